"""What sorting is asked and what it returns. Importing this loads no numeric library."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from conspect.records import Skipped, Source

ClusterMethod = Literal["auto", "hac", "single-pass", "knn", "kmeans"]
CategoryMethod = Literal["auto", "matcher", "bayes", "knn", "patterns"]
Weighting = Literal["auto", "tfidf", "embeddings", "tf", "ctf", "df", "combined", "cog"]
CategoryWeighting = Literal["auto", "tfidf", "tf", "ctf", "df", "combined", "cog"]
Reason = Literal["", "close_call", "fits_none"]
Concern = Literal["same_text", "same_title", "paraphrase", "placeholder"]
FileRole = Literal["papers", "needs_columns", "authors", "examples"]
Names = Source | Mapping[str, str] | Sequence[str]

CONCEPT_WEIGHTINGS = ("tf", "ctf", "df", "combined", "cog")


@dataclass(frozen=True, slots=True)
class Cluster:
    """A group of documents, the most typical first. Clusters are numbered from 1, by size.

    `titles` are those of the representatives.
    """

    cluster: int
    label: str
    terms: list[str]
    documents: list[str]
    representatives: list[str]
    subclusters: list[Cluster] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Placed:
    """A document in the nearest of some saved clusters, with its cosine to that one's centre."""

    document: str
    title: str
    cluster: int
    label: str
    similarity: float


@dataclass(frozen=True, slots=True)
class Point:
    """A document's place on a map. Both coordinates run from 0 to 1."""

    document: str
    title: str
    x: float
    y: float
    cluster: int


@dataclass(frozen=True, slots=True)
class Categorized:
    """A document's category. `confidence` estimates the chance that it is the right one.

    `reason` says why an answer is unsure. `categories` holds every category that applies, if
    several were asked for. `given` marks an answer that a person gave rather than the model.
    `margin` is the confidence's lead over the runner-up's: a decision teaches most where it is
    small. `moved_from` is the category that the document had before the last sorting, if another.
    """

    document: str
    title: str
    category: str
    confidence: float
    unsure: bool
    reason: Reason
    runner_up: str
    evidence: list[str]
    categories: list[str]
    given: bool = False
    margin: float = 1.0
    moved_from: str = ""


def by_number(id: str) -> list[str | int]:
    """A sort key that puts paper 9 before paper 10."""
    parts = re.split(r"([0-9]{1,18})", id)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def unsure_pile(answers: Iterable[Categorized]) -> list[Categorized]:
    """The unsure answers, in the order in which to decide them: by margin sampling."""
    return sorted((each for each in answers if each.unsure), key=lambda each: each.margin)


def expected_errors(answers: Iterable[Categorized]) -> float:
    """How many of these answers are likely to be wrong."""
    return sum(1 - each.confidence for each in answers)


@dataclass(frozen=True, slots=True)
class LearnedCategories:
    """A saved model of categories. `accuracy` is held-out, and None if examples were too few."""

    model: str
    method: str
    categories: list[str]
    examples: int
    accuracy: float | None


@dataclass(frozen=True, slots=True)
class Pattern:
    """Words that recur in this order, gaps allowed, in `documents` of a category's examples."""

    category: str
    pattern: str
    documents: int
    weight: float


@dataclass(frozen=True, slots=True)
class Duplicates:
    """Versions of one text. Each shares at least `similarity` of its wording with another."""

    documents: list[str]
    similarity: float
    titles: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Flag:
    """Papers that a chair should look at before reviewing, and why.

    `similarity` says how alike they are, and is None for a placeholder, which stands alone.
    """

    concern: Concern
    documents: list[str]
    titles: list[str]
    similarity: float | None


@dataclass(frozen=True, slots=True)
class Submitted:
    """What some files changed. The counts are those that `index` gives, and the lists hold ids.

    `changed` are the papers with another title or abstract. `corrections` counts the decisions that
    were read from a `correction` column.
    """

    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    corrections: int = 0


@dataclass(frozen=True, slots=True)
class SubmittedFile:
    """A file that the library keeps for sorting. `columns` are a table's headings."""

    name: str
    role: FileRole
    documents: int
    columns: list[str]
    text_column: str | None = None
    id_column: str | None = None


@dataclass(frozen=True, slots=True)
class Session:
    """A slot of the programme, with `talks` places. One with none, such as lunch, has only a title.

    `titles`, `authors` and `speakers` go with `documents`. `edited` marks a session that the chair
    has renamed or moved a paper into, and `problems` says what such edits have broken.
    """

    session: int
    day: str
    start: str
    end: str
    room: str
    talks: int
    title: str
    documents: list[str]
    titles: list[str]
    authors: list[str]
    speakers: list[str]
    edited: bool
    problems: list[str]


@dataclass(frozen=True, slots=True)
class LastSorted:
    """How a library was last sorted. `answers` is None if some document has not been sorted.

    `unlearned` counts the decisions that were made or taken back since.
    """

    names: dict[str, str]
    label_column: str | None
    text_column: str | None
    known_column: str | None
    answers: list[Categorized] | None
    unlearned: int


@dataclass(frozen=True, slots=True)
class LastPlanned:
    """The conditions that chose a programme's papers, and a number that changes with each edit."""

    where: list[str]
    revision: int


@dataclass(frozen=True, slots=True)
class ClusterScores:
    """How well one clustering agrees with known labels. Only entropy is better when lower."""

    method: str
    weighting: str
    clusters: int
    f_measure: float
    entropy: float
    nmi: float
    ari: float


@dataclass(frozen=True, slots=True)
class CategoryScores:
    """Cross-validated results. `confusion[i][j]` counts category i answered as category j.

    `unsure` is the share of answers so flagged, and `sure_accuracy` the accuracy of the others.
    """

    method: str
    documents: int
    accuracy: float
    macro_f1: float
    unsure: float
    sure_accuracy: float | None
    calibration_error: float
    categories: list[str]
    confusion: list[list[int]]
