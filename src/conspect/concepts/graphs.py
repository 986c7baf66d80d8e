"""Conceptual graphs: of a sentence, and around one concept of a collection."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from conspect.concepts.columns import ColumnTable
from conspect.concepts.corpus import Corpus
from conspect.concepts.drawing import Graph
from conspect.concepts.facts import extracted_facts, quotable, strengths
from conspect.concepts.keyphrases import evidence_for, term_scores
from conspect.concepts.phrases import wording
from conspect.concepts.quotes import spelled
from conspect.concepts.results import Edge, Node, Quote
from conspect.concepts.statements.clauses import CLAUSES, details_of
from conspect.concepts.terminology import Terms, terms_of, unknown_word
from conspect.concepts.verb_arguments import ROLE_NAMES, enclosing, levels, structures
from conspect.errors import InputError, LimitError, NotFoundError
from conspect.numeric import best
from conspect.records import Document, Sentence

if TYPE_CHECKING:
    from conspect.store.entries import Entries

MOST_CHARACTERS = 5_000  # of a text drawn sentence by sentence: no one can read a larger picture
KINDS = 5  # narrower terms shown, as "natural monopoly" is for "monopoly"
LONGEST_LABEL = 14  # words of an argument in a box
LONGEST_CENTRE = 4  # words of an argument that qualifies the central concept, to be drawn
QUALIFIED = 0.05  # the worth of its relations, against those of the concept itself
LIKELY = 0.5  # the least probability that a relation holds alone: higher empties rare terms' graphs
CAUTION = 6  # the power of that probability in a relation's strength
NEGATED = 0.5  # the worth of a denial, which tends to be about one case, against an assertion

# What is only supposed, planned or asked is not drawn. "Will" states general truths.
_MODALS = {"": "", "will": "", "say": "reportedly "} | {
    modal: f"{modal} " for modal in ("can", "could", "may", "might", "must", "should", "sometimes")
}
_ARTICLE = re.compile(r"^(?:an?|the) ", re.IGNORECASE)


class _Link(NamedTuple):
    """A relation between the central concept and another, which is its agent if `inward`."""

    other: str
    relation: str
    inward: bool
    times: int
    evidence: Quote
    concept: str | None = None


class _GraphBuilder:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.edges: list[Edge] = []

    def add(self, label: str, kind: Literal["concept", "relation"], **fields: Any) -> str:
        node = Node(f"n{len(self.nodes)}", label, kind, **fields)
        self.nodes[node.id] = node
        return node.id

    def relate(self, source: str, relation: str, target: str) -> None:
        middle = self.add(relation, "relation")
        self.edges += [Edge(source, middle), Edge(middle, target)]

    def graph(self, title: str, roots: list[str]) -> Graph:
        return Graph(title, tuple(roots), tuple(self.nodes.values()), tuple(self.edges))


def sentence_graph(text: str) -> Graph:
    """The conceptual ontological graph of a sentence or a few: verbs, roles and nested clauses."""
    from conspect.language.analysis import analyze

    if len(text) > MOST_CHARACTERS:
        raise LimitError(f"the text is over {MOST_CHARACTERS:,} characters. Draw a few sentences.")
    analysis = analyze(Document("sentence", text))
    if not analysis.english:
        raise InputError("the sentence is not English, the only language analysed. Translate it.")
    builder = _GraphBuilder()
    roots = [root for one in analysis.sentences for root in _add_sentence(builder, text, one)]
    if not roots:
        raise InputError("the text has no verb with an argument to draw. Give a whole sentence.")
    return builder.graph(" ".join(text.split()), roots)


def _add_sentence(builder: _GraphBuilder, text: str, sentence: Sentence) -> list[str]:
    frames = structures(sentence)
    verbs, arguments = [], {}
    for index, (frame, level) in enumerate(zip(frames, levels(sentence, frames), strict=True)):
        token = sentence.tokens[frame.predicate]
        verbs.append(builder.add(text[token.start : token.end], "concept", level=level))
        for part in frame.args:
            if role := ROLE_NAMES.get(part.role.removeprefix("C-")):
                arguments[index, part] = builder.add(spelled(text, part.start, part.end), "concept")
                builder.relate(verbs[-1], role, arguments[index, part])
    roots = []
    for frame, verb in zip(frames, verbs, strict=True):
        if (held := enclosing(sentence, frames, frame)) and held in arguments:
            builder.relate(arguments[held], "holds", verb)
        else:
            roots.append(verb)
    return roots


def concept_graph(corpus: Corpus, entries: Entries, concept: str | None, n: int) -> Graph:
    """A concept's n strongest relations in the documents, its kinds, and `extract`'s findings."""
    terms = terms_of(corpus)
    if concept is None:
        leading = best(term_scores(corpus, terms), 1)
        if not leading:
            raise NotFoundError("the documents have no concept to draw. Index some English prose.")
        concept = terms.keys[leading[0]]
    term = terms.find(concept)
    links = list(_found_links(corpus, entries, concept))[:n]
    builder = _GraphBuilder()
    if term is not None:
        links += [*_stated_links(corpus, terms, term, n), *_kinds(corpus, terms, term)]
        shown = evidence_for(corpus, terms, term)
        concept, count = terms.spellings[term], int(terms.counts[term])
    elif links:
        shown, count = [], sum(link.times for link in links)
    else:
        raise unknown_word(concept, terms.keys, terms.counts, "concept")
    centre = builder.add(concept, "concept", count=count, evidence=shown[0] if shown else None)
    for link in links:
        stated = {"count": link.times, "evidence": link.evidence}
        middle = builder.add(link.relation, "relation", **stated)
        end = builder.add(link.other, "concept", concept=link.concept, **stated)
        pairs = [(centre, middle), (middle, end)]
        builder.edges += [Edge(*(pair[::-1] if link.inward else pair)) for pair in pairs]
    return builder.graph(concept, [centre])


def _stated_links(corpus: Corpus, terms: Terms, term: int, n: int) -> Iterator[_Link]:
    """What is stated of the concept itself, and then of phrases such as "a higher price"."""
    table = corpus.table(CLAUSES)
    agents, objects = (terms.at(table.places(f"{role}_head")) for role in ("agent", "object"))
    strength = strengths(table, terms) * quotable(corpus, table, LIKELY) ** CAUTION
    strength *= np.where(table["negated"], NEGATED, 1)
    copula = table["action"] == table.names("action").find("be")
    strength *= ~copula | (table["negated"] == 0)  # what something is not says little of it
    both = (table["agent_end"] > 0) & (table["object_end"] > 0)
    rows = np.flatnonzero(((agents == term) != (objects == term)) & both & (strength > 0))
    exact = {wording(terms.keys[term]), wording(terms.acronyms[term])}
    alike: dict[tuple[str, str, str, str], list[int]] = {}
    for row in rows[np.argsort(-strength[rows], kind="stable")].tolist():
        own, other = ("object", "agent") if objects[row] == term else ("agent", "object")
        modal, centre = _MODALS.get(table.string("modality", row)), table.string(own, row)
        if modal is not None and len(centre.split()) <= LONGEST_CENTRE and _fits(table, row, own):
            relation = modal + "not " * int(table["negated"][row]) + table.string("action", row)
            relation = re.sub(r"^be\b", "is", relation)
            alike.setdefault((own, centre, relation, table.string(other, row)), []).append(row)
    links = list(alike.items())
    worth = [strength[same].sum() * (1 if key[1] in exact else QUALIFIED) for key, same in links]
    for number in best(np.array(worth), n):
        (own, centre, relation, _), (row, *others) = links[number]
        inward = own == "object"
        other = agents[row] if inward else objects[row]
        yield _Link(
            _argument(corpus, table, row, "agent" if inward else "object", with_details=not inward),
            relation if centre in exact else f"{relation} ({_argument(corpus, table, row, own)})",
            inward,
            1 + len(others),
            corpus.quote(table, row),
            terms.spellings[other] if other >= 0 else None,
        )


def _fits(table: ColumnTable, row: int, role: str) -> bool:
    """Whether two boxes can hold the clause, with the concept in this role, and not mislead."""
    starts = [start for _, (start, _) in details_of(table.string("details", row))]
    if role == "object":
        return all(start > table["verb"][row] and not table["negated"][row] for start in starts)
    return all(start >= table["object_end"][row] > table["verb"][row] for start in starts)


def _argument(
    corpus: Corpus, table: ColumnTable, row: int, role: str, *, with_details: bool = False
) -> str:
    """The argument as written, without its article. A long one is cut with an ellipsis."""
    text = corpus.document(table.ids[table["document"][row]]).text
    start, end = table[f"{role}_start"][row], table[f"{role}_end"][row]
    if with_details:  # "are rare in labor markets"
        for _, (first, last) in details_of(table.string("details", row)):
            end = last if 0 <= first - end <= 2 else end
    written = spelled(text, start, end)
    words = _ARTICLE.sub("", written).split()
    return " ".join(words[:LONGEST_LABEL]) + " …" * (len(words) > LONGEST_LABEL)


def _kinds(corpus: Corpus, terms: Terms, term: int) -> Iterator[_Link]:
    for kind in terms.narrower(term)[:KINDS]:
        name, source = terms.spellings[kind], evidence_for(corpus, terms, kind)[0]
        yield _Link(name, "kind of", True, int(terms.counts[kind]), source, name)


def _found_links(corpus: Corpus, entries: Entries, concept: str) -> Iterator[_Link]:
    asked = f" {wording(concept)} "
    for fact in extracted_facts(corpus, entries):
        for own, other, inward in (
            (fact.agent, fact.object, False),
            (fact.object, fact.agent, True),
        ):
            if asked in f" {wording(own)} ":
                yield _Link(other, fact.action, inward, fact.count, fact.evidence[0])
