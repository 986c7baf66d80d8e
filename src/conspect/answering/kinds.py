"""The kinds of one library's passages and questions: the shipped models, as a teacher taught them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from conspect.answering.classifiers import (
    Floats,
    NaiveBayes,
    Subject,
    example_counts,
    linear_model,
    softmax,
    stems_of,
)
from conspect.answering.anchors import Anchor, anchor_of, relocate
from conspect.answering.results import Classified, Lesson, Method
from conspect.answering.signs import (
    READ_CHARACTERS,
    own_heading,
    passage_features,
    question_features,
)
from conspect.errors import InputError, NotFoundError
from conspect.language.embeddings import DEFAULT_MODEL
from conspect.language.stopwords import STOP_WORDS
from conspect.records import KINDS, Kind, Passage
from conspect.search.dense import embed_query
from conspect.store.entries import Entries
from conspect.store.matrices import passage_vectors
from conspect.store.segment import Rows
from conspect.store.snapshot import Snapshot

LESSONS = "kinds"  # the topic of entries
CUE_LIFT = 3.0  # log-odds that a teacher's cue word adds to its kind
LESSON_LIFT = 6.0  # log-odds that a correction adds to a passage with just the same features
UNRELATED = 0.35  # the likeness below which a correction says nothing about a passage
REMEMBERED_PASSAGES = 20_000


class _Example(NamedTuple):
    kind: Kind
    passage: Passage
    profile: dict[str, float]


class Kinds:
    """Probabilities in the order of `KINDS`. Get one from `kinds_of`."""

    def __init__(self, snapshot: Snapshot, entries: Entries | None, method: Method) -> None:
        self._snapshot = snapshot
        self._method = method
        self._embedded = snapshot.model == DEFAULT_MODEL
        self._cues: list[tuple[str, Kind]] = []
        self.corrected: dict[int, Kind] = {}
        for _, lesson in entries.items(LESSONS) if entries else ():
            if "cue" in lesson:
                self._cues.append((lesson["cue"], lesson["kind"]))
            elif (row := relocate(snapshot, Anchor(**lesson["passage"]))) is not None:
                self.corrected[row] = lesson["kind"]
        self._of_row = lru_cache(REMEMBERED_PASSAGES)(self._classify)

    def of_question(self, question: str) -> Floats:
        """What a question asks for."""
        if self._method == "naive-bayes":
            return softmax(self._bayes["questions"].logits(question))
        vector = embed_query(DEFAULT_MODEL, question) if self._embedded else None
        model = linear_model("questions", embedded=self._embedded)
        return softmax(model.logits(question_features(question), vector) + self._cued(question))

    def of_rows(self, rows: Rows) -> Floats:
        """What each of these passages offers."""
        return np.array([self._of_row(row) for row in rows.tolist()]).reshape(-1, len(KINDS))

    def _classify(self, row: int) -> Floats:
        if row in self.corrected:
            return np.eye(len(KINDS))[KINDS.index(self.corrected[row])]  # type: ignore[no-any-return]
        (passage,) = self._snapshot.passages([row])
        if self._method == "naive-bayes":
            return softmax(self._bayes["passages"].logits(_with_heading(passage)))
        vectors = passage_vectors(self._snapshot, [row]) if self._embedded else None
        features = passage_features(own_heading(passage), passage.text)
        model = linear_model("passages", embedded=self._embedded)
        logits = model.logits(features, None if vectors is None else vectors[0])
        return softmax(logits + self._cued(_with_heading(passage)) + self._by_likeness(passage))

    def _cued(self, text: str) -> Floats:
        lifts = np.zeros(len(KINDS))
        stems = _stem_line(text) if self._cues else ""
        for cue, kind in self._cues:
            lifts[KINDS.index(kind)] += CUE_LIFT * (_stem_line(cue) in stems)
        return lifts

    def _by_likeness(self, passage: Passage) -> Floats:
        """Each kind is lifted by the likest passage that a teacher gave that kind."""
        likeness = np.zeros(len(KINDS))
        profile = _profile(passage) if self._examples else {}
        for kind, _, other in self._examples:
            cosine = sum(value * other.get(name, 0.0) for name, value in profile.items())
            likeness[KINDS.index(kind)] = max(likeness[KINDS.index(kind)], cosine)
        return LESSON_LIFT * np.maximum(likeness - UNRELATED, 0) / (1 - UNRELATED)

    @cached_property
    def _examples(self) -> list[_Example]:
        passages = self._snapshot.passages(list(self.corrected))
        pairs = zip(self.corrected.values(), passages, strict=True)
        return [_Example(kind, passage, _profile(passage)) for kind, passage in pairs]

    @cached_property
    def _bayes(self) -> dict[Subject, NaiveBayes]:
        passages = example_counts("passages")
        for kind, passage, _ in self._examples:
            passages[kind].update(stems_of(_with_heading(passage)))
        return {
            "questions": NaiveBayes(example_counts("questions"), self._cues),
            "passages": NaiveBayes(passages, self._cues),
        }


def kinds_of(snapshot: Snapshot, entries: Entries | None, method: Method = "auto") -> Kinds:
    """A snapshot's classifier, which is made again whenever a teacher has taught it something."""
    if method not in ("auto", "naive-bayes"):
        raise InputError(f"there is no method {method!r} for kinds. Use auto or naive-bayes.")
    newest: dict[Method, tuple[int, Kinds]] = snapshot.memo("kinds", dict)
    revision = entries.revision(LESSONS) if entries else 0
    kept = newest.get(method)
    if kept is None or kept[0] != revision:
        kept = newest[method] = (revision, Kinds(snapshot, entries, method))
    return kept[1]


def likeliest(probabilities: Floats) -> Kind:
    """The kind with the highest probability."""
    return KINDS[int(probabilities.argmax())]


def by_name(probabilities: Floats) -> dict[Kind, float]:
    """Probabilities as a result shows them."""
    return dict(zip(KINDS, np.round(probabilities, 4).tolist(), strict=True))


def require_kind(name: str) -> Kind:
    """A kind, however its words are joined or capitalized."""
    spelled = name.strip().lower().replace("-", "_").replace(" ", "_")
    if spelled not in KINDS:
        raise InputError(f"there is no kind {name!r}. Use {', '.join(KINDS)}.")
    return spelled


def classify_question(kinds: Kinds, question: str) -> Classified:
    """A question's kind."""
    found = kinds.of_question(question)
    return Classified(None, None, "", likeliest(found), *by_name(found).values(), False, question)  # type: ignore[call-arg, arg-type]


def classify_documents(
    snapshot: Snapshot, kinds: Kinds, ids: Sequence[str]
) -> Iterator[Classified]:
    """The kind of each passage of these documents, in reading order."""
    for id in ids:
        rows = np.array(snapshot.rows_of(id))
        for row, passage, found in zip(
            rows, snapshot.passages(rows), kinds.of_rows(rows), strict=True
        ):
            place = (passage.document, passage.start, passage.heading or passage.title)
            corrected = row in kinds.corrected
            yield Classified(
                *place, likeliest(found), *by_name(found).values(), corrected, passage.text
            )  # type: ignore[call-arg, arg-type]


def correct(entries: Entries, passage: Passage, kind: Kind) -> Lesson:
    """Keep a teacher's correction, in place of any earlier one for the same passage."""
    return _teach(
        entries, f"{passage.document}\n{passage.text}", kind, passage=anchor_of(passage)._asdict()
    )


def add_cue(entries: Entries, cue: str, kind: Kind) -> Lesson:
    """Keep a word or phrase that signals a kind."""
    if not _stem_line(cue).strip():
        raise InputError(
            f"the cue {cue!r} has no words. Give a word or a phrase, such as 'derive'."
        )
    return _teach(entries, _stem_line(cue), kind, cue=" ".join(cue.split()))


def lessons(snapshot: Snapshot, entries: Entries) -> list[Lesson]:
    """The cues, and the corrections in documents that the snapshot has, oldest first."""
    found = (_lesson(key, value) for key, value in entries.items(LESSONS))
    return [lesson for lesson in found if lesson.document is None or lesson.document in snapshot]


def forget(entries: Entries, id: str) -> None:
    """Remove a cue or a correction."""
    if not entries.delete(LESSONS, id):
        raise NotFoundError(f"there is no cue or correction {id!r}. See `conspect kinds lessons`.")


def _teach(entries: Entries, subject: str, kind: Kind, **about: object) -> Lesson:
    key, value = sha256(subject.encode()).hexdigest()[:10], {"kind": kind, **about}
    with entries.transaction():
        entries.delete(LESSONS, key)  # the newest lesson must be the last
        entries.put(LESSONS, key, value)
    return _lesson(key, value)


def _lesson(key: str, value: dict) -> Lesson:  # type: ignore[type-arg]
    passage = value.get("passage", {})
    return Lesson(
        key, value["kind"], value.get("cue"), passage.get("document"), passage.get("text")
    )


def _with_heading(passage: Passage) -> str:
    return f"{own_heading(passage)}\n{passage.text[:READ_CHARACTERS]}"


def _stem_line(text: str) -> str:
    return f" {' '.join(stems_of(text))} "


def _profile(passage: Passage) -> dict[str, float]:
    """A unit vector in which the heading counts as much as the signs, and as the text's words."""
    heading = [word for word in stems_of(own_heading(passage)) if word.isalpha()]
    parts: dict[str, dict[str, float]] = defaultdict(dict, heading=dict.fromkeys(heading, 1.0))
    for name, value in passage_features("", passage.text).items():
        if name not in STOP_WORDS:
            parts["signs" if name.startswith("sign ") else "words"][name] = value
    filled = {part: values for part, values in parts.items() if values}
    lengths = {
        part: math.hypot(*values.values()) * math.sqrt(len(filled))
        for part, values in filled.items()
    }
    return {
        f"{part} {name}": value / lengths[part]
        for part, values in filled.items()
        for name, value in values.items()
    }
