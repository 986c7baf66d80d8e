"""Searching what the documents state by role: who acts, what they do, and to what."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.columns import ColumnTable, StringArray
from conspect.concepts.corpus import Corpus
from conspect.concepts.findings import TOPIC, kept_findings
from conspect.concepts.generic import SUPPORT_VERBS
from conspect.concepts.phrases import wording
from conspect.concepts.quotes import joined, quote, spelled
from conspect.concepts.results import DETAILS, Fact, Facts
from conspect.concepts.sections import in_template
from conspect.concepts.statements.clauses import CLAUSES, details_of, spans_of
from conspect.concepts.terminology import Terms, terms_of
from conspect.concepts.verification import statement_pair, verified
from conspect.errors import InputError
from conspect.language.sentences import split_sentences
from conspect.numeric import best, ranks_within
from conspect.records import Document

if TYPE_CHECKING:
    from conspect.store.entries import Entries

QUOTES = 20  # the most sentences given for one fact; `count` has them all
IDENTITY = ("agent", "action", "object", "rest", "negated", "modality")
ONE_SIDED = 0.15  # the worth of a statement with a term on one side only, against one with two
EMPTY_VERB = 0.25  # the worth of "see" or "consider", against a verb of substance
SUBORDINATE = 0.5  # the worth of a clause inside another, against a main clause
HEDGED = 0.6  # the worth of what is only possible or supposed, against what is asserted
PASSIVE = 0.8  # the worth of one whose agent follows its verb, so that the active words a fact
BEST_CHARACTERS = 140  # of a sentence: a longer one is harder to take in, and more often misread
VERIFIED = 800  # of the leading facts, which are all that an overview can hold: each takes 4 ms
FIRST_CAUTION = 6  # the power of their probability of holding alone, in choosing those
SURE = 0.87  # the least such probability once they are verified: lower shows more, and more junk
CAUTION = 120  # its power in an overview's order: higher prefers sure to weighty
OTHER_ROLE = 0.25  # the worth of a match in another role than the one that was asked


@dataclass(frozen=True, slots=True)
class Roles:
    """The words that each role must hold. An `object` may be a recipient, and `about` anything."""

    agent: str | None = None
    action: str | None = None
    object: str | None = None
    about: str | None = None
    recipient: str | None = None
    time: str | None = None
    place: str | None = None
    amount: str | None = None

    def words(self, role: str) -> list[str]:
        """The stems asked of one role."""
        asked = getattr(self, role)
        stems = wording(asked or "").split()
        if asked is not None and not stems:
            raise InputError(
                f"the {role} {asked!r} has no word to look for. Give a name or a word."
            )
        return stems


def find_facts(corpus: Corpus, entries: Entries, roles: Roles, n: int, offset: int = 0) -> Facts:
    """The facts that match, one for all the sentences that state the same. Findings come first.

    With no role asked for, they are an overview: only those that make sense out of their context.
    """
    found = [fact for fact in extracted_facts(corpus, entries) if _fits(fact, roles)]
    table, terms, overview = corpus.table(CLAUSES), terms_of(corpus), roles == Roles()
    worth = _closeness(table, roles) * (strengths(table, terms) + 0.01)
    worth *= quotable(corpus, table) ** FIRST_CAUTION if overview else quotable(corpus, table) + 0.3
    worth *= np.minimum(BEST_CHARACTERS / (table["sentence_end"] - table["sentence"]), 1) ** 2
    worth *= np.where(table["agent_start"] > table["verb"], PASSIVE, 1)
    if overview:  # a main clause speaks for those that it hedges, and is less often misread
        worth *= table["main"] | (table["modality"] == table.names("modality").find(""))
    rows = np.flatnonzero(worth)
    rows = rows[np.argsort(-worth[rows], kind="stable")]
    facts = np.zeros(len(rows), np.int64)
    for column in IDENTITY:
        facts = np.unique((facts << 32) + table[column][rows], return_inverse=True)[1]
    scores = np.asarray(np.bincount(facts, worth[rows]) / np.sqrt(np.bincount(facts)), np.float64)
    if overview:
        scores = _overview(corpus, terms, rows[np.unique(facts, return_index=True)[1]], scores)
    chosen = best(scores, max(offset + n - len(found), 0))[max(offset - len(found), 0) :]
    stated = [fact_of(corpus, table, rows[facts == fact]) for fact in chosen]
    return Facts(found[offset : offset + n] + stated, len(found) + int(np.count_nonzero(scores)))


def _overview(
    corpus: Corpus, terms: Terms, rows: NDArray[np.intp], scores: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The scores of the facts that these clauses state, or 0 for those that are not verified."""
    table = corpus.table(CLAUSES)
    endings = [name.rpartition(" ")[2] for name in table.names("object")]
    formulas = np.unique(endings, return_inverse=True)[1][table["object"][rows]]
    formulas = formulas * len(table.names("action")) + table["action"][rows]

    def varied(scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Lower for each further fact of a term or of a formula, and 0 for those of a sentence.

        A formula is a verb and its object's last word, as in "… can generate … errors".
        """
        scores = scores * (ranks_within(table["digest"][rows], scores) == 0)
        scores /= 1 + ranks_within(formulas, scores) ** 2
        for role in ("agent", "object"):
            scores /= 1 + ranks_within(terms.at(table.places(f"{role}_head")[rows]), scores)
            scores *= np.where(table[f"{role}_end"][rows], 1, ONE_SIDED)
        return np.asarray(scores, np.float64)

    leading = sorted(best(varied(scores), VERIFIED), key=rows.__getitem__)  # by document
    pairs = [statement_pair(_statement(corpus, table, row)) for row in rows[leading].tolist()]
    first = table["standalone"][rows[leading]]
    sure = _against_surest(verified(corpus, pairs, first), SURE)
    revision = np.zeros(len(rows))
    revision[leading] = sure**CAUTION / first**FIRST_CAUTION
    return varied(scores * revision)


def quotable(corpus: Corpus, table: ColumnTable, least: float = 0.0) -> NDArray[np.float64]:
    """How surely each clause holds out of context: 0 in the template, or if it is below `least`."""
    return _against_surest(table["standalone"] * ~in_template(corpus.snapshot, table), least)


def _against_surest(sure: NDArray[np.float64], least: float) -> NDArray[np.float64]:
    """Probabilities as shares of the highest, so that a few lines of narrative have an overview."""
    sure = sure / max(sure.max(initial=0), 1e-9)
    return np.asarray(sure * (sure >= least), np.float64)


def strengths(
    table: ColumnTable, terms: Terms, scores: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """How much each clause says about the subject, from 0 to 1, by the terms that it joins."""
    scores = terms.scores if scores is None else scores
    worth = np.append(np.sqrt(scores / max(scores.max(initial=0), 1e-9)), 0)
    agents, objects = (terms.at(table.places(f"{role}_head")) for role in ("agent", "object"))
    joined = np.sqrt(worth[agents] * worth[objects]) * (agents != objects)
    strength = np.maximum(joined, ONE_SIDED * np.maximum(worth[agents], worth[objects]))
    empty = np.array([action.split()[0] in SUPPORT_VERBS for action in table.names("action")], bool)
    hedged = np.array([bool(modality) for modality in table.names("modality")], bool)
    strength *= np.where(empty[table["action"]], EMPTY_VERB, 1)
    strength *= np.where(hedged[table["modality"]], HEDGED, 1)
    strength *= np.where(table["main"], 1, SUBORDINATE)
    in_term = terms.at(table.places("verb")) >= 0  # "quantity demanded" states nothing
    return np.asarray(strength * ~in_term)


def fact_of(corpus: Corpus, table: ColumnTable, rows: NDArray[np.intp]) -> Fact:
    """The fact that these clauses state, in the words of the first."""
    row = int(rows[0])
    text = corpus.document(corpus.ids[table["document"][row]]).text
    agent, patient = (
        spelled(text, table[f"{role}_start"][row], table[f"{role}_end"][row])
        for role in ("agent", "object")
    )
    return Fact(
        agent,
        table.string("action", row),
        patient,
        bool(table["negated"][row]),
        table.string("modality", row),
        len(rows),
        tuple(dict.fromkeys(corpus.quote(table, row) for row in rows[:QUOTES].tolist())),
        {role: spelled(text, *span) for role, span in details_of(table.string("details", row))},
        statement=_statement(corpus, table, row),
    )


def _statement(corpus: Corpus, table: ColumnTable, row: int) -> str:
    text = corpus.document(corpus.ids[table["document"][row]]).text
    return joined(text, spans_of(table.string("statement", row)))


def extracted_facts(corpus: Corpus, entries: Entries) -> list[Fact]:
    """What `extract` found, most frequent first. The agent of a lone role is its document."""

    def build() -> list[Fact]:
        facts = []
        for document, model, findings in kept_findings(entries, corpus.snapshot):
            sentences = split_sentences(document.text)
            starts = [start for start, _ in sentences]
            for label, tail, head in findings:
                start, end = min(*tail, *head or tail), max(*tail, *head or tail)
                first, last = (
                    sentences[max(at - 1, 0)] for at in np.searchsorted(starts, [start + 1, end])
                )
                source = quote(document, min(first[0], start), max(last[1], end))
                agent = spelled(document.text, *head) if head else document.title or document.id
                patient = spelled(document.text, *tail)
                said = f"{label}: {agent} → {patient}" if head else f"{label}: {patient}"
                facts.append(Fact(agent, label, patient, False, "", 1, (source,), {}, model, said))
        return facts

    asked = set(corpus.ids)
    same: dict[tuple[str | None, ...], list[Fact]] = {}
    for fact in corpus.snapshot.memo("findings", build, entries.revision(TOPIC)):
        if fact.evidence[0].document in asked:
            identity = (fact.model, wording(fact.agent), fact.action, wording(fact.object))
            same.setdefault(identity, []).append(fact)
    return [
        replace(
            facts[0], count=len(facts), evidence=tuple(one.evidence[0] for one in facts[:QUOTES])
        )
        for facts in sorted(same.values(), key=len, reverse=True)
    ]


def _fits(fact: Fact, roles: Roles) -> bool:
    texts = {"agent": fact.agent, "action": fact.action, "object": fact.object}
    texts["about"] = f"{fact.agent} {fact.object}"
    texts |= {role: fact.object * (fact.action.lower() == role) for role in DETAILS}
    return all(set(roles.words(role)) <= set(wording(text).split()) for role, text in texts.items())


def _closeness(table: ColumnTable, roles: Roles) -> NDArray[np.float64]:
    """For each clause, from 0 if it does not match to 1 if its roles hold just what is asked."""
    closeness = np.ones(len(table["document"]))
    for role in ("agent", *DETAILS):
        if words := roles.words(role):
            closeness *= _share(table, role, words)
    if words := roles.words("object"):
        received = _share(table, "recipient", words) * OTHER_ROLE
        closeness *= np.maximum(_share(table, "object", words), received)
    if words := roles.words("about"):
        shares = [_share(table, role, words) for role in ("agent", "object")]
        closeness *= np.max([*shares, _share(table, "rest", words) * OTHER_ROLE], axis=0)
    if roles.action and roles.words("action"):
        closeness *= _matching_actions(table, roles.action)[table["action"]]
    return closeness


def _share(table: ColumnTable, role: str, words: list[str]) -> NDArray[np.float64]:
    names = table.names(role)
    shares = np.zeros(len(names))
    for number in np.flatnonzero(names.containing(words)).tolist():
        shares[number] = min(1, len(words) / len(names[number].split())) ** 2
    return np.asarray(shares[table[role]])


def _matching_actions(table: ColumnTable, asked: str) -> NDArray[np.bool_]:
    """Which actions hold the words asked for, in any tense or voice: "buy" for "was bought by"."""
    actions = StringArray.of(map(wording, table.names("action")))
    matches = actions.containing(wording(asked).split())
    if matches.any():
        return matches
    from conspect.language.analysis import analyze

    sentences = analyze(Document("action", f"They {asked.lower()} it")).sentences
    lemmas = [token.lemma for sentence in sentences for token in sentence.tokens][1:-1]
    main = [lemma for lemma in lemmas if lemma not in ("be", "have", "by")] or lemmas[-1:]
    return actions.containing(wording(" ".join(main) or asked).split())
