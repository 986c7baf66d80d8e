"""The library at one commit, less its hidden documents. It never changes, so threads share it.

A row numbers a passage within one snapshot. Some rows belong to removed or hidden passages:
`live` marks the others, and no statistic counts them.
"""

from __future__ import annotations

import copy
import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from conspect.errors import NotFoundError
from conspect.language.access_tokens import PREFIX, mask_tokens, without_tokens
from conspect.language.languages import CODE, Language, language
from conspect.records import Document, Passage
from conspect.store.arrays import Arrays
from conspect.store.catalogue import Catalogue
from conspect.store.derived import Derived
from conspect.store.hiding import Rules
from conspect.store.segment import Hashes, Rows, Segment

Value = TypeVar("Value")

_UNBUILT = (-1, None)  # a memo's revision and value


class Form(NamedTuple):
    """A word of the library, its term, its language's code, and how many passages hold it."""

    word: str
    term: int
    code: str
    passages: int


class Snapshot:
    """Documents, passages and their statistics, as one consistent whole.

    `model` is None until every passage has an embedding of the `chosen_model`. Until then, only
    `partly_embedded` has the embeddings that are made.
    """

    def __init__(self, folder: Path, rules: Rules | None = None) -> None:
        self.catalogue = Catalogue(folder)
        self.catalogue.sql.freeze()
        self.chosen_model = self.catalogue.model
        self.model = None if self.catalogue.unembedded() else self.chosen_model
        self.hidden = rules.ids_in(self.catalogue) if rules else frozenset[str]()
        self.takes_paths = rules is None  # whether a name may be looked up on this machine's disk
        self._derived = Derived(self.catalogue)
        self.commit = self._derived.commit
        self.state = self.catalogue.state()
        self._memos: dict[str, tuple[int, Any]] = {}
        self._building: dict[str, threading.RLock] = {}
        parts, removed = self._derived.segments()
        withheld = [key for id in self.hidden if (key := self.catalogue.key_of(id)) is not None]
        absent = np.array(removed + withheld, np.int64)
        self.segments: list[Segment] = []
        self.rows = 0
        for arrays in parts:
            if len(arrays["keys"]):
                whole = self._derived.with_vectors(arrays, self.model) if self.model else arrays
                self.segments.append(Segment(whole, self.rows, absent))
                self.rows += self.segments[-1].size
        self.live = np.ones(self.rows, np.bool_)
        for segment in self.segments:
            self.live[segment.first + segment.dead] = False
        self.size = int(np.count_nonzero(self.live))

    @cached_property
    def for_remote(self) -> Snapshot:
        """The same snapshot, with the same memos, for a caller who may not name paths."""
        other = copy.copy(self)
        other.takes_paths = False
        return other

    @cached_property
    def ids(self) -> list[str]:
        """The documents' ids, sorted."""
        rows = self.catalogue.sql.run("SELECT id FROM documents")
        return sorted(id for (id,) in rows if id not in self.hidden)

    def without_embeddings(self) -> Snapshot:
        """The same commit, as if the library were a fast one."""
        return self.memo("without embeddings", lambda: self._with_model(None))

    def partly_embedded(self) -> tuple[Snapshot, NDArray[np.bool_]] | None:
        """While embeddings are being made: this commit with those so far, and their live rows."""

        def build() -> tuple[Snapshot, NDArray[np.bool_]] | None:
            catalogue, model = self.catalogue, self.chosen_model
            if not (model and catalogue.unembedded() and catalogue.embedded_steps()):
                return None
            if not self.live[: self.keys.searchsorted(catalogue.embedded_key)].any():
                return None
            other = self._with_model(model)
            other.segments = list(map(copy.copy, self.segments))
            for segment in other.segments:
                segment.arrays = self._derived.with_vectors(segment.arrays, model)
            made = np.concatenate([one.arrays["signs"].any(axis=1) for one in other.segments])
            return other, made & self.live

        return self.memo("partly embedded", build)

    def __contains__(self, id: str) -> bool:
        return id not in self.hidden and self.catalogue.key_of(id) is not None

    def key_of(self, id: str) -> int:
        """A document's key in the catalogue. A hidden document is as one that does not exist."""
        key = None if id in self.hidden else self.catalogue.key_of(id)
        if key is None:
            raise NotFoundError(f"the library has no document {id!r}. Check its list.")
        return key

    def document(self, id: str) -> Document:
        """A whole document. One that an earlier release read may still hold an access token."""
        return without_tokens(self.catalogue.document(self.key_of(id)))

    def documents(self, ids: Iterable[str] | None = None) -> Iterator[Document]:
        """The given documents, or all, one at a time."""
        return map(self.document, self.ids if ids is None else ids)

    def titles(self) -> dict[str, str]:
        """Every document's title, by id."""
        rows = self.catalogue.sql.run("SELECT id, title FROM documents ORDER BY id")
        return {id: title for id, title in rows if id not in self.hidden}

    def original(self, id: str, *, as_read: bool = False) -> Path | None:
        """The file that a document was read from: for a record, its table or archive.

        With `as_read`, only while that file is still the one that gave the document's text.
        """
        name = self.catalogue.sql.value("SELECT file FROM documents WHERE key = ?", self.key_of(id))
        file = self.catalogue.files.named(name)
        if file is None or not file.path.is_absolute():
            return None
        return None if as_read and not self.catalogue.files.is_as_read(file) else file.path

    def passages(self, rows: ArrayLike) -> list[Passage]:
        """The passages in these rows."""
        found = self.catalogue.passages(self.keys[np.asarray(rows, np.int64)].tolist())
        return [replace(p, text=mask_tokens(p.text)) if PREFIX in p.text else p for p in found]

    def rows_of(self, id: str) -> range:
        """The rows of a document's passages, in reading order."""
        first = int(self.keys.searchsorted(self.key_of(id)))
        return range(first, int(self.document_starts[self.owners[first] + 1]))

    def ids_of(self, rows: Rows) -> list[str]:
        """The id of each row's document."""
        owners = self.owners[rows]
        ids, known = self._ids
        new = rows[~known[owners]]
        for segment, places, _ in self.split(new) if len(new) else ():
            documents = np.unique(self.owners[new[places]])
            ids[documents] = segment.ids(documents - self.owners[segment.first])
            known[documents] = True
        found: list[str] = ids[owners].tolist()
        return found

    @cached_property
    def _ids(self) -> tuple[NDArray[np.object_], NDArray[np.bool_]]:
        """The ids that have been decoded, by their documents' numbers, and which those are."""
        size = len(self.document_starts)
        return np.empty(size, object), np.zeros(size, np.bool_)

    def split(self, rows: Rows) -> Iterator[tuple[Segment, Rows, Rows]]:
        """Each segment, with the places in `rows` that fall in it, and its own numbers for them."""
        for segment in self.segments:
            places = np.flatnonzero((rows >= segment.first) & (rows < segment.first + segment.size))
            yield segment, places, rows[places] - segment.first

    @cached_property
    def keys(self) -> Rows:
        """Each row's key in the catalogue, ascending."""
        return self._joined("keys", np.empty(0, np.int64))

    @cached_property
    def ties(self) -> Hashes:
        """What orders rows of equal score: a number made of the document's id and the place."""
        return self._joined("ties", np.empty(0, np.uint64))

    @cached_property
    def lengths(self) -> NDArray[np.float32]:
        """Each row's terms other than stop words: in all, and in its title and headings."""
        return self._joined("lengths", np.empty((0, 2), np.float32))

    @cached_property
    def owners(self) -> NDArray[np.int32]:
        """The number of each row's document."""
        return np.cumsum(self._joined("opens", np.empty(0, np.bool_)), dtype=np.int32) - 1

    @cached_property
    def document_starts(self) -> Rows:
        """The first row of each numbered document, and last, the number of rows."""
        starts = [segment.first + segment.document_starts[:-1] for segment in self.segments]
        return np.concatenate([*starts, np.array([self.rows])])

    @cached_property
    def languages(self) -> dict[Language, int]:
        """How many passages each language has."""
        codes, counts = np.unique(self._codes[self.live].view(np.uint32), return_counts=True)
        spoken = (language(code.decode()) for code in codes.view(CODE))
        return dict(zip(spoken, counts.tolist(), strict=True))

    def language_of(self, id: str) -> Language:
        """The language that a document is written in."""
        return language(self._codes[self.rows_of(id).start].decode())

    def written_in(self, spoken: Language) -> NDArray[np.bool_]:
        """Which rows are in a language."""
        return self.memo(f"in {spoken.code}", lambda: np.isin(self._codes, spoken.code.encode()))

    @cached_property
    def _codes(self) -> NDArray[np.bytes_]:
        return self._joined("languages", np.empty(0, CODE))

    def with_substring(self, text: str) -> NDArray[np.bool_]:
        """Which live rows have these very characters. It reads all the text."""
        found = self.catalogue.sql.run("SELECT key FROM passages WHERE instr(text, ?)", text)
        return np.asarray(self.live & np.isin(self.keys, [key for (key,) in found]))

    def frequencies(self, terms: Hashes) -> NDArray[np.int64]:
        """Two rows: the passages that hold each term, and its occurrences in them."""
        none = np.zeros((2, len(terms)), np.int64)
        return sum((segment.frequencies(terms) for segment in self.segments), none)

    def postings(self, term: int) -> tuple[Rows, NDArray[np.uint8]]:
        """The live rows that hold a term, and its counts: in all, and in title and headings."""
        rows, counts = [np.empty(0, np.int64)], [np.empty((0, 2), np.uint8)]
        for segment in self.segments:
            (number,) = segment.find_terms(np.array([term], np.uint64))
            if number >= 0:
                span = slice(*segment.arrays["posting_starts"][number : number + 2])
                rows.append(segment.arrays["posting_rows"][span] + np.int64(segment.first))
                counts.append(segment.arrays["posting_counts"][span])
        found = np.concatenate(rows)
        return found[self.live[found]], np.concatenate(counts)[self.live[found]]

    def vocabulary(self) -> dict[str, int]:
        """Every lower-case word of the library, and how many passages hold it."""
        return self.memo("vocabulary", self._vocabulary)

    def forms(self, terms: Hashes) -> Iterator[Form]:
        """The words of some terms. A word comes once for each segment and language that has it."""
        for segment in self.segments:
            numbers, arrays = segment.find_terms(np.unique(terms)), segment.arrays
            words = segment.words_of(numbers[numbers >= 0])
            words = words[segment.word_passages[words] > 0]
            yield from map(
                Form,
                segment.spell(words),
                arrays["terms"][arrays["term_of"][words]].tolist(),
                arrays["word_languages"][words].astype(str).tolist(),
                segment.word_passages[words].tolist(),
            )

    def has_terms(self, languages: Sequence[Language], terms: Hashes) -> NDArray[np.bool_]:
        """Which terms the live documents of a language have, given a row of terms for each."""
        distinct, places = np.unique(terms, return_inverse=True)
        codes = np.array([each.code for each in languages], CODE).view(np.uint32)
        held = np.zeros((len(languages), len(distinct)), np.bool_)
        for segment in self.segments:
            numbers, arrays = segment.find_terms(distinct), segment.arrays
            found = np.flatnonzero(numbers >= 0)
            words = segment.words_of(numbers[found])
            words = words[segment.word_passages[words] > 0]
            rows, own = np.nonzero(
                codes[:, None] == arrays["word_languages"][words].view(np.uint32)
            )
            held[rows, found[numbers[found].searchsorted(arrays["term_of"][words[own]])]] = True
        return np.take_along_axis(held, places.reshape(terms.shape), 1)

    def word_counts(self, terms: Hashes) -> Counter[str]:
        """The words of some terms, and how many passages hold each."""
        counts: Counter[str] = Counter()
        for form in self.forms(terms):
            counts[form.word] += form.passages
        return counts

    def spellings(self, terms: Hashes) -> list[str]:
        """The commonest word of each term, or "" for a term that the library lacks."""
        counts: Counter[tuple[str, int]] = Counter()
        for form in self.forms(terms):
            counts[form.word, form.term] += form.passages
        ranked = sorted(counts, key=lambda pair: (-counts[pair], pair))
        commonest = {term: word for word, term in reversed(ranked)}
        return [commonest.get(term, "") for term in terms.tolist()]

    def memo(self, name: str, build: Callable[[], Value], revision: int = 0) -> Value:
        """A value computed once for this snapshot, in memory.

        One that also depends on entries gives their `revision`, and a later one replaces it.
        """
        if self._memos.get(name, _UNBUILT)[0] < revision:
            with self._building.setdefault(name, threading.RLock()):
                if self._memos.get(name, _UNBUILT)[0] < revision:
                    self._memos[name] = (revision, build())
        value: Value = self._memos[name][1]
        return value

    def cached(self, name: str, build: Callable[[], Arrays]) -> Arrays:
        """Arrays computed once for this commit and hidden set, kept on disk and memory-mapped.

        Put a version in the name. A rebuilt base drops dead rows, so their number is in the stamp.
        """
        stamp = sha256(json.dumps([name, self.rows, sorted(self.hidden)]).encode()).hexdigest()
        return self.memo(f"cached {name}", lambda: self._derived.cached(stamp[:20], build))

    def cached_by_keys(self, name: str, build: Callable[[range], Arrays]) -> list[Arrays]:
        """Arrays for ranges of keys, hidden or not. A small change to the library spares most."""
        return self.memo(f"by keys {name}", lambda: self._derived.by_segment(name, build))

    def _with_model(self, model: str | None) -> Snapshot:
        other = copy.copy(self)
        other.model, other._memos, other._building = model, {}, {}
        return other

    def _vocabulary(self) -> dict[str, int]:
        counts, *others = [segment.vocabulary() for segment in self.segments] or [{}]
        for other in others:
            counts.update({word: counts.get(word, 0) + count for word, count in other.items()})
        return counts

    def _joined(self, name: str, empty: NDArray[Any]) -> NDArray[Any]:
        parts = [segment.arrays[name] for segment in self.segments]
        return parts[0] if len(parts) == 1 else np.concatenate([empty, *parts])
