"""Frames become statements of who does what to whom, the same in the active and the passive."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conspect.concepts.classifiers import Features, classifier
from conspect.concepts.columns import TableSpec
from conspect.concepts.context import Outline, SentenceInContext
from conspect.concepts.generic import QUANTITIES, word_set
from conspect.concepts.phrases import wording
from conspect.concepts.results import DETAILS
from conspect.concepts.sections import ASIDE, HEADING, Prose, prose
from conspect.concepts.statements.compression import compressed, core_of
from conspect.concepts.statements.factuality import UNSTATED, Factuality, factuality
from conspect.concepts.statements.standalone import (
    is_broken,
    is_pronominal,
    points_elsewhere,
    statement_features,
)
from conspect.concepts.syntax import SUBJECTS
from conspect.concepts.verb_arguments import ROLE_NAMES, structures
from conspect.language.coreference import referents
from conspect.records import Analysis, Argument, Document, Frame

Span = tuple[int, int]

CORE_ROLES = ("ARG0", "ARG1", "ARG2", "ARG3", "ARG4")
TRANSFERS = word_set(
    """
    allocate assign award bring convey deliver distribute donate export give grant hand issue lease
    lend loan offer owe pass pay provide rent report return sell send ship show submit supply teach
    tell transfer transmit
    """
)
NOTHING = re.compile(
    r"(?i)(?:no one|no|none of|none|nobody|nothing|neither of|neither|not one|not a single)(?:\s|$)"
    r"(?!but |(?:more|less|fewer|other) than)"
)
NOT_ALL = re.compile(r"(?i)\bnot\s+(all|every\w*)\b")

_MODIFYING = ("amod", "compound", "case", "fixed", "mark", "flat")
_OBJECTS = ("obj", "obl", "nsubj:pass", "ccomp", "xcomp", "iobj", "obl:unmarked", "obl:npmod")


class Clause(NamedTuple):
    """One verb's statement. `agent`, `object`, `rest` and the next four are wordings, to match.

    A missing argument has an empty span, and a pronoun has that of the name it surely stands for.
    A head is the offset of an argument's main word, or -1. `main` marks a sentence's main clause,
    `verb` is its verb's offset, `details` lists the other arguments as "role:start:end", and
    `statement` lists the spans that state it as "start:end". `standalone` is the probability that
    those hold without their context, and is 0 if they surely do not.
    """

    agent: str
    action: str
    object: str
    rest: str
    recipient: str
    time: str
    place: str
    amount: str
    negated: int
    modality: str
    main: int
    verb: int
    agent_start: int
    agent_end: int
    agent_head: int
    object_start: int
    object_end: int
    object_head: int
    details: str
    statement: str
    standalone: float
    sentence: int
    sentence_end: int
    form: int
    section: int
    digest: int


class _Filler(NamedTuple):
    """An agent or an object: as it is `written`, and the `span` that names it best.

    `token` is its head in the sentence, and `head` is the offset of the main word of `span`.
    """

    preposition: str = ""
    written: Span = (0, 0)
    span: Span = (0, 0)
    token: int = -1
    head: int = -1
    negative: bool = False


def clauses(document: Document, analysis: Analysis) -> Iterator[Clause]:
    """The statements of a document's prose that have an agent or an object. Headings make none."""
    probability = classifier("statements").probability
    for clause, features in clauses_with_features(document, analysis):
        yield clause._replace(standalone=probability(features)) if features else clause


def clauses_with_features(
    document: Document, analysis: Analysis
) -> Iterator[tuple[Clause, Features | None]]:
    """The clauses before they are classified. One that cannot stand alone has no features."""
    names = {
        (mention.start, mention.end): (
            (name.start, name.end),
            analysis.sentences[name.sentence].tokens[name.head].start,
        )
        for name, mentions in referents(document.text, analysis.sentences)
        for mention in mentions
        if mention.sure
        and (mention.kind != "name" or mention.end - mention.start < name.end - name.start)
    }
    outline = Outline(document)
    for found in prose(document, analysis):
        if found.form != HEADING and (frames := structures(found.sentence)):
            reader = _ClauseReader(document.text, found, outline, names)
            for frame in frames:
                if reader.tokens[frame.predicate].deprel not in _MODIFYING:
                    yield from reader.clause(frame)


def spans_of(listed: str) -> list[Span]:
    """The spans in a clause's `statement`."""
    return [(int(start), int(end)) for start, end in (one.split(":") for one in listed.split())]


def details_of(listed: str) -> list[tuple[str, Span]]:
    """The roles and spans in a clause's `details`."""
    fields = (one.split(":") for one in listed.split(",") if one)
    return [(role, (int(start), int(end))) for role, start, end in fields]


def _replaced(spans: list[Span], old: Span, new: Span) -> Iterator[Span]:
    for start, end in spans:
        inside = start <= old[0] and old[1] <= end
        pieces = [(start, old[0]), new, (old[1], end)] if inside else [(start, end)]
        yield from (piece for piece in pieces if piece[0] < piece[1])


class _ClauseReader(SentenceInContext):
    """Reads the clauses of one sentence from its frames and its tree."""

    def __init__(
        self, text: str, found: Prose, outline: Outline, names: dict[Span, tuple[Span, int]]
    ) -> None:
        super().__init__(text, found, outline)
        self.names = names

    def clause(self, frame: Frame) -> Iterator[tuple[Clause, Features | None]]:
        verb = self.tokens[frame.predicate]
        top = verb.head if verb.deprel == "cop" else frame.predicate
        doer, patient = self._agent_and_object(frame)
        rest = [part for part in frame.args if part not in (doer, patient)]
        details = {part: name for part in rest if (name := self._detail(frame, part))}
        agent = self._filler(doer)
        object = self._filler(patient, self._complements(frame, patient, details))
        if doer and self.text[doer.start : doer.end].lower() in ("neither", "no"):
            return  # the noun after it was taken for a verb
        status = factuality(self, top)
        partly = NOT_ALL.search(self.text, self.sentence.start, verb.start)
        if partly and partly.start() <= agent.span[0] <= partly.start(1) < agent.span[1]:
            agent = agent._replace(span=(partly.start(1), agent.span[1]), negative=True)
            status.hedges.append("not all")
        if not (agent.span[1] or object.span[1]):
            return
        particles = self.lemmas_under(frame.predicate, "compound:prt")
        action = [self.lemmas[frame.predicate], *particles, *object.preposition.split()]
        runs = self._runs(top, status.scope, frame)
        statement = self._statement(runs, (agent, object))
        clause = Clause(
            wording(self.text[slice(*agent.span)]),
            " ".join(dict.fromkeys(action)),
            wording(self.text[slice(*object.span)]),
            self._wording(details),
            *self._searched(details | ({patient: self._detail(frame, patient)} if patient else {})),
            int(status.negated != (agent.negative or object.negative)),
            ", ".join(dict.fromkeys(status.hedges)),
            int(self.tokens[top].head < 0),
            verb.start,
            *agent.span,
            agent.head,
            *object.span,
            object.head,
            ",".join(f"{name}:{part.start}:{part.end}" for part, name in details.items()),
            " ".join(f"{start}:{end}" for start, end in statement),
            0.0,
            self.sentence.start,
            self.sentence.end,
            *self.found[1:],
        )
        yield clause, self._features(top, status, agent, object, runs)

    def _wording(self, parts: Iterable[Argument]) -> str:
        return wording(" ".join(self.text[part.start : part.end] for part in parts))

    def _searched(self, names: dict[Argument, str]) -> tuple[str, str, str, str]:
        found = dict.fromkeys(DETAILS, "")
        for name in found.keys() & names.values():
            found[name] = self._wording(part for part in names if names[part] == name)
        recipient, time, place, amount = found.values()
        return recipient, time, place, amount

    def _agent_and_object(self, frame: Frame) -> tuple[Argument | None, Argument | None]:
        """The doer and what it acts on. With no ARG0, as in "prices rise", the subject acts."""
        verb = self.tokens[frame.predicate]
        core = [part for part in frame.args if part.role in CORE_ROLES]
        core.sort(key=lambda part: part.role)
        auxiliaries = self.lemmas_under(frame.predicate, "aux", "aux:pass")
        passive = verb.xpos == "VBN" and auxiliaries[-1:] != ["have"] and verb.deprel != "cop"
        doers = [part for part in core if part.role == "ARG0"]
        if verb.deprel == "cop" and len(core) == 2:  # whose subject may follow: "It is true that…"
            doers += core[:1]
        elif passive:
            by = [part for part in core if self.text[part.start : part.end][:3].lower() == "by "]
            doers += [part for part in by if not self.text[part.start + 3].isdigit()]
        else:
            doers += [part for part in core if part.end <= verb.start]
        agent = doers[0] if doers else None
        return agent, next((part for part in core if part is not agent), None)

    def _detail(self, frame: Frame, part: Argument) -> str:
        """The name of an argument that is not the agent, or nothing for one not worth showing."""
        inside = self.between(part.start, part.end)
        if part.role in ("ARGM-MOD", "ARGM-NEG") or not inside:
            return ""
        opening, head = self.words[inside[0]], self._head(inside)
        if part.role in (*CORE_ROLES, "ARGM-GOL") and head >= 0:
            token = self.tokens[head]
            if token.upos in ("NUM", "SYM") or self.under(head, "nummod"):
                return "amount"
            given = self.lemmas[frame.predicate] in TRANSFERS and part.role != "ARG1"
            if token.deprel == "iobj" or (given and (opening == "to" or token.deprel in SUBJECTS)):
                return "recipient" if token.upos != "VERB" else ROLE_NAMES[part.role]
        return ROLE_NAMES.get(part.role, "")

    def _complements(
        self, frame: Frame, patient: Argument | None, details: dict[Argument, str]
    ) -> int:
        """Where the object ends with what completes it, as in "prevent a price from rising"."""
        end = patient.end if patient else 0
        if patient and patient.start > self.tokens[frame.predicate].start:
            for part in frame.args:
                needed = details.get(part) == "complement" or part.role == "C-ARG1"
                if needed and part.start >= end and not self.text[end : part.start].strip(" \n*`"):
                    end = part.end
                    details.pop(part, None)
        return end

    def _filler(self, part: Argument | None, end: int = 0) -> _Filler:
        """An argument up to `end`, without a preposition, a negative or a remark that follows."""
        inside = self.between(part.start, part.end) if part else []
        if not part or not inside:
            return _Filler()
        preposition = self.lemmas[inside[0]] if len(inside) > 1 and self._opens(inside) else ""
        inside = inside[bool(preposition) :]
        start, token = self.tokens[inside[0]].start, self._head(inside)
        written = (start, end if end > part.end else self.tokens[core_of(self, inside)[-1]].end)
        main = token
        if token >= 0 and self.lemmas[token] in QUANTITIES:  # "firms" in "a number of small firms"
            measured = (at for at in self.children[token] if "of" in self.lemmas_under(at, "case"))
            main = next(measured, token)
        negative = NOTHING.match(self.text, *written)  # the whole clause is then marked instead
        span = (negative.end(), written[1]) if negative else written
        span, head = self.names.get(span, (span, self.tokens[main].start if main >= 0 else -1))
        return _Filler(preposition, written, span, token, head, bool(negative))

    def _opens(self, inside: list[int]) -> bool:
        """Whether the first token is a preposition of all the rest, unlike "at" in "at least"."""
        first = self.tokens[inside[0]]
        return first.upos == "ADP" and (
            first.head not in inside or self.tokens[first.head].head not in inside
        )

    def _head(self, inside: list[int]) -> int:
        tops = (at for at in inside if self.tokens[at].head not in inside)
        return next((at for at in tops if self.tokens[at].upos not in ("ADP", "PUNCT", "DET")), -1)

    def _runs(self, top: int, scope: int, frame: Frame) -> list[Span]:
        """The first and last token of each stretch that states a clause."""
        verb = self.tokens[frame.predicate]
        later = (part for part in frame.args if part.role in CORE_ROLES and part.start > verb.start)
        shared = [at for part in later for at in core_of(self, self.between(part.start, part.end))]
        return compressed(self, top, scope, shared)

    def _statement(self, runs: list[Span], fillers: Iterable[_Filler]) -> list[Span]:
        """Those stretches as spans, with the full name for a pronoun or a short name."""
        spans = [(self.tokens[first].start, self.tokens[last].end) for first, last in runs]
        for filler in fillers:
            if filler.written == filler.span or filler.negative or not spans:
                continue
            before = self.between(spans[0][0], filler.written[0])
            named = (self.names.get((self.tokens[at].start, self.tokens[at].end)) for at in before)
            if spans[0][0] <= filler.head or any(one and one[0] == filler.span for one in named):
                continue  # "Acme said it bought Zed"
            spans = list(_replaced(spans, filler.written, filler.span))
        return spans

    def _features(
        self, top: int, status: Factuality, agent: _Filler, object: _Filler, runs: list[Span]
    ) -> Features | None:
        stated = self.is_finite(status.scope) and UNSTATED.isdisjoint(status.hedges)
        if not (runs and stated) or self.tokens[top].deprel.startswith("acl"):
            return None
        if self.deprels[top] == "ccomp" and top < self.tokens[top].head and status.hedges:
            return None  # more often the first of two joined sentences than a report
        if self.found.section >= ASIDE or not self._agree(top, agent, object):
            return None
        for filler in (agent, object):
            unresolved = filler.token >= 0 and (filler.written == filler.span or filler.negative)
            if unresolved and is_pronominal(self, filler.written, filler.token, filler is agent):
                return None
        kept = [at for first, last in runs for at in range(first, last + 1)]
        if is_broken(self, kept) or points_elsewhere(self, kept):
            return None
        return statement_features(self, kept, top, agent.token, object.token)

    def _agree(self, top: int, agent: _Filler, object: _Filler) -> bool:
        """Whether the tree puts the agent and the object where the semantic roles do."""
        first = self.tokens[top].head if self.tokens[top].deprel in ("conj", "xcomp") else top
        owners = (top, first, *self.under(top, "conj"))
        doer, patient = self.tokens[agent.token], self.tokens[object.token]
        if agent.token >= 0:
            by = "by" in self.lemmas_under(agent.token, "case")
            if doer.head not in owners or not (by or doer.deprel in ("nsubj", "csubj")):
                return False
        if object.token < 0 or object.token == top:
            return agent.token >= 0
        return patient.head in owners and patient.deprel in _OBJECTS


CLAUSES = TableSpec("clauses", 31, Clause, clauses)
