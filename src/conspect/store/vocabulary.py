"""The words and terms of a segment under construction, numbered in order of first appearance."""

from __future__ import annotations

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from conspect.language.languages import CODE, Words, distinct_codes, language
from conspect.language.scanner import Bytes, Hashes
from conspect.native import native
from conspect.store.arrays import Arrays, starts_of, with_room

Numbers = NDArray[np.int32]

_MIXER = uint64(0x9E3779B97F4A7C15)
_NEWLINE = ord("\n")


class _Numbering:
    """A hash table that gives each hash the next free number."""

    def __init__(self) -> None:
        self._hashes, self._size = np.empty(0, uint64), 0
        self._slots = np.zeros(0, np.int32)

    @property
    def hashes(self) -> Hashes:
        """Each number's hash."""
        return self._hashes[: self._size]

    def number(self, hashes: Hashes) -> Numbers:
        most = self._size + len(hashes)
        self._hashes = with_room(self._hashes, most)
        self._hashes[self._size : most] = hashes
        if 2 * most >= len(self._slots):
            self._slots = np.zeros(4 << most.bit_length(), np.int32)
            _number(self._slots, self.hashes, 0, np.empty(self._size, np.int32))
        numbers = np.empty(len(hashes), np.int32)
        self._size = _number(self._slots, self._hashes[:most], self._size, numbers)
        return numbers


class Vocabulary:
    """Numbers words across scans, and stems each once."""

    def __init__(self) -> None:
        self._term_of = np.empty(0, np.int32)
        self._words, self._terms = _Numbering(), _Numbering()
        self._lines = bytearray()
        self._codes, self._stops = [np.empty(0, CODE)], [np.empty(0, np.bool_)]

    @property
    def term_of(self) -> Numbers:
        """The number of each word's term."""
        return self._term_of[: len(self._words.hashes)]

    @property
    def terms(self) -> Hashes:
        """Each term's hash."""
        return self._terms.hashes

    def number(self, found: Words) -> Numbers:
        """The number of each of a scan's words."""
        known = len(self._words.hashes)
        numbers = self._words.number(found.scan.hashes)
        new, terms = numbers >= known, np.empty(len(numbers), uint64)
        for code in distinct_codes(found.codes):
            own = new & (found.codes == code)
            lines = _some_lines(found.scan.lines, own)
            terms[own] = language(code.decode()).terms_of_lines(lines)
        self._term_of = with_room(self._term_of, len(self._words.hashes))
        self.term_of[known:] = self._terms.number(terms[new])
        self._lines += _some_lines(found.scan.lines, new)
        self._codes.append(found.codes[new])
        self._stops.append(found.stops[new])
        return numbers

    def arrays(self, order: NDArray[np.int64]) -> Arrays:
        """The vocabulary as it is stored, with its terms in the given order."""
        places = np.empty(len(order), np.int32)
        places[order] = np.arange(len(order))
        terms, term_of = self.terms[order], places[self.term_of]
        ends = np.flatnonzero(np.frombuffer(self._lines, np.uint8) == _NEWLINE)
        by_term = np.sort(term_of.astype(np.int64) << 32 | np.arange(len(term_of)))
        return {
            "terms": terms,
            "term_of": term_of,
            "stops": np.bincount(term_of, np.concatenate(self._stops), len(terms)) > 0,
            "word_languages": np.concatenate(self._codes),
            "term_words": by_term.astype(np.int32),
            "term_word_starts": starts_of(np.bincount(term_of, minlength=len(terms))),
            "spellings": np.frombuffer(self._lines.translate(None, b"\n"), np.uint8),
            "spelling_starts": np.append(0, ends - np.arange(len(ends))),
        }


@native
def _number(slots: Numbers, hashes: Hashes, known: int, numbers: Numbers) -> int:
    """Number the hashes after the known ones. New ones move up to follow those, and are counted."""
    first, last = known, uint64(len(slots) - 1)
    for at in range(len(numbers)):
        value = hashes[first + at]
        slot = (value * _MIXER) >> uint64(32) & last
        while slots[slot] and hashes[slots[slot] - 1] != value:
            slot = (slot + uint64(1)) & last
        if not slots[slot]:
            hashes[known] = value
            known += 1
            slots[slot] = known
        numbers[at] = slots[slot] - 1
    return known


def _some_lines(lines: Bytes, wanted: NDArray[np.bool_]) -> bytes:
    kept = np.empty(len(lines), np.uint8)
    return kept[: _keep_lines(lines, wanted, kept)].tobytes()


@native
def _keep_lines(lines: Bytes, wanted: NDArray[np.bool_], kept: Bytes) -> int:
    size = line = 0
    for at in range(len(lines)):
        kept[uint64(size)] = lines[at]
        size += wanted[uint64(line)]
        line += lines[at] == _NEWLINE
    return size
