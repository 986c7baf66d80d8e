"""What `concepts`, `facts`, `graph` and `summarize` return."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, get_args

from conspect.language.markup import unquoted

Scheme = Literal["tf", "ctf", "df", "combined", "cog"]

Level = Literal["one", "unreferenced", "main", "container", "referenced"]
LEVELS: tuple[Level, ...] = get_args(Level)

DETAILS = ("recipient", "time", "place", "amount")
"""The roles of a fact that can be searched, besides its agent, action and object."""

# A line before a blank one, or one in lower case before an indented one. No sentence has either.
_HEADWORD = re.compile(r"\A(.+(?=\n\s*\n)|[a-z].*(?=\n ))\s[\s:-]*(?=[*_]*(?:An?|The) )")


@dataclass(frozen=True, slots=True)
class Quote:
    """A sentence as its document has it: `text` is the document's text from `start` to `end`."""

    document: str
    page: int | None
    start: int
    end: int
    text: str

    @property
    def line(self) -> str:
        """The text on one line. A glossary's term, which had a line of its own, gets a colon."""
        return " ".join(_HEADWORD.sub(r"\1: ", unquoted(self.text)).split())


@dataclass(frozen=True, slots=True)
class Concept:
    """A key phrase, how often and in how many documents it occurs, and sentences that show it."""

    concept: str
    score: float
    count: int
    documents: int
    evidence: tuple[Quote, ...]


@dataclass(frozen=True, slots=True)
class Fact:
    """Who does what to whom, with the sentences that say so.

    `statement` says it in the first sentence's own words, with whatever denies or qualifies it.
    `modality` names what keeps the text from asserting it, such as "may", "if" or "plan to".
    `details` holds the other roles, such as recipient, time, place and amount. `model` names the
    extraction model that found the fact, and is None for a fact read from a verb.
    """

    agent: str
    action: str
    object: str
    negated: bool
    modality: str
    count: int
    evidence: tuple[Quote, ...]
    details: dict[str, str] = field(default_factory=dict)
    model: str | None = None
    statement: str = ""


class Facts(list[Fact]):
    """Some of the facts that match, and their `total` number."""

    def __init__(self, facts: Iterable[Fact] = (), total: int = 0) -> None:
        super().__init__(facts)
        self.total = total


@dataclass(frozen=True, slots=True)
class Node:
    """A concept (drawn as a box) or a relation (an ellipse). A sentence's verbs have a `level`.

    `concept` is the term whose own graph a box leads to, if it has one.
    """

    id: str
    label: str
    kind: Literal["concept", "relation"]
    count: int = 1
    level: Level | None = None
    evidence: Quote | None = None
    concept: str | None = None


@dataclass(frozen=True, slots=True)
class Edge:
    """An arrow between a concept and a relation."""

    source: str
    target: str


@dataclass(frozen=True, slots=True)
class KeyPoint:
    """A sentence of a summary, and the relation for which it was chosen."""

    agent: str
    action: str
    object: str
    negated: bool
    modality: str
    sentence: Quote


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of one document that keeps to one subtopic."""

    document: str
    start: int
    end: int
    concepts: tuple[str, ...]
    points: tuple[KeyPoint, ...]


@dataclass(frozen=True, slots=True)
class TopicSummary:
    """Documents on one topic: its concepts, their ids, and a paragraph of their sentences."""

    concepts: tuple[str, ...]
    documents: tuple[str, ...]
    text: str
    points: tuple[KeyPoint, ...]


@dataclass(frozen=True, slots=True)
class Summary:
    """What documents are about. `text` joins the sentences of `points`, a paragraph a topic."""

    documents: int
    concepts: tuple[str, ...]
    points: tuple[KeyPoint, ...]
    segments: tuple[Segment, ...] = ()
    text: str = ""
    topics: tuple[TopicSummary, ...] = ()
