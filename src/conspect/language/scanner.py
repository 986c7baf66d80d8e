"""The byte-level word scanner behind every count in the library.

A word is a run of letters and digits. Words joined by `-`, `_` or `.`, or followed by `++` or `#`,
also count as one compound, so `max_len` yields `max`, `len` and `max_len`. A word is known by the
64-bit hash of its lower-case bytes, which lets separately built indexes agree without a shared
vocabulary.
"""

from __future__ import annotations

import operator
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.kernels import kernel

LONGEST_WORD = 64  # bytes; a SHA-256 digest is found, a line of base64 is not

_HASH_START = np.uint64(0xCBF29CE484222325)  # FNV-1a
_HASH_PRIME = np.uint64(0x100000001B3)
_LOWER = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_IN_WORD = np.array([byte > 127 or chr(byte).isalnum() for byte in range(256)])
_APOSTROPHE, _HYPHEN, _UNDERSCORE, _DOT, _PLUS, _SHARP, _NEWLINE = b"'-_.+#\n"
_LOOK_AHEAD = b"\n" * 4

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+")
_MARKS = {"’": "'", "‐": "-", "\u00ad": "", "\u200c": "", "\u200d": "", "\ufe0f": ""}


class Scan(NamedTuple):
    """Texts as word numbers: text `i` is `tokens[bounds[i] : bounds[i + 1]]`."""

    tokens: NDArray[np.int32]
    bounds: NDArray[np.int64]
    words: list[str]
    hashes: NDArray[np.uint64]


def scan(texts: Sequence[str], *, compounds: bool = True) -> Scan:
    """Split texts into lower-case words, numbered in order of first appearance."""
    encoded = [_fold(text).encode() for text in texts]
    data = np.frombuffer(b"\n".join([*encoded, _LOOK_AHEAD]), np.uint8)
    ends = np.cumsum([len(text) + 1 for text in encoded], dtype=np.int64)
    bits = (len(data) // 32 + 64).bit_length()
    while True:
        tokens, bounds, spellings, hashes = _scan(data, ends, bits, compounds)
        if len(bounds):
            return Scan(tokens, bounds, spellings.tobytes().decode().split("\n")[:-1], hashes)
        bits += 2


def hash_words(words: Sequence[str]) -> NDArray[np.uint64]:
    """The hashes that `scan` gives these words."""
    return _hash_lines(np.frombuffer("\n".join([*words, ""]).encode(), np.uint8), len(words))


def word_spans(text: bytes, hashes: NDArray[np.uint64]) -> list[tuple[int, int]]:
    """Where the text has words with these hashes, in bytes."""
    found = _spans_of(np.frombuffer(text + _LOOK_AHEAD, np.uint8), len(text), hashes)
    return [(start, end) for start, end in found.tolist()]


class _Folding(dict[int, str]):
    """What each character becomes: itself if it belongs in a word, and else a space."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        self[code] = _MARKS.get(char, char if unicodedata.category(char)[0] in "LMN" else " ")
        return self[code]


_FOLDING = _Folding()


def _fold(text: str) -> str:
    """Leave only letters beyond ASCII, in lower case, so that the kernel needs no Unicode."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text)
    text = _NOT_ASCII.sub(lambda run: run[0].lower().translate(_FOLDING), text)
    return text if text.isascii() else _UNSPACED.sub(_characters_and_pairs, text)


def _characters_and_pairs(found: re.Match[str]) -> str:
    """Scripts that are written without spaces are found by their characters and pairs."""
    run = found[0]
    pieces = [*run, *run[1:]]
    pieces[::2], pieces[1::2] = run, map(operator.add, run, run[1:])
    return f" {' '.join(pieces)} "


@kernel
def _hash(data: NDArray[np.uint8], start: int, end: int) -> np.uint64:
    value = _HASH_START
    for at in range(start, end):
        value = (value ^ np.uint64(_LOWER[data[np.uint64(at)]])) * _HASH_PRIME
    return value


@kernel
def _hash_lines(data: NDArray[np.uint8], count: int) -> NDArray[np.uint64]:
    hashes = np.empty(count, np.uint64)
    start = line = 0
    for at in range(len(data)):
        if data[at] == _NEWLINE and line < count:
            hashes[line] = _hash(data, start, at)
            start, line = at + 1, line + 1
    return hashes


@kernel
def _find_words(
    data: NDArray[np.uint8], at: int, end: int, compounds: bool, spans: NDArray[np.int64]
) -> int:
    """Write the span of each word of one text, and return how many there are."""
    count = 0
    while at < end:
        if not _IN_WORD[data[at]]:
            at += 1
            continue
        first = at
        while True:
            start = at
            while _IN_WORD[data[np.uint64(at)]]:
                at += 1
            if data[at] == _APOSTROPHE and _IN_WORD[data[at + 1]]:  # it's and we'll, not l'homme
                if not _IN_WORD[data[at + 2]]:
                    at += 2
                elif not _IN_WORD[data[at + 3]]:
                    at += 3
            spans[count, 0], spans[count, 1] = start, at
            count += 1
            mark = data[at]
            if not (mark in (_HYPHEN, _UNDERSCORE, _DOT) and _IN_WORD[data[at + 1]]):
                break
            at += 1
        suffix = 2 if mark == _PLUS and data[at + 1] == _PLUS else int(mark == _SHARP)
        if suffix and _IN_WORD[data[at + 1]]:
            suffix = 0
        if compounds and (suffix or start > first):
            spans[count, 0], spans[count, 1] = first, at + suffix
            count += 1
    return count


@kernel
def _scan(
    data: NDArray[np.uint8], ends: NDArray[np.int64], bits: int, compounds: bool
) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.uint8], NDArray[np.uint64]]:
    """Number the words with a table of `2 ** bits` slots. Empty bounds ask for a larger table."""
    slots = np.zeros(1 << bits, np.int32)
    hashes = np.empty(len(slots) // 2, np.uint64)
    spellings = np.empty(len(hashes) * (LONGEST_WORD + 1), np.uint8)
    tokens = np.empty(len(data), np.int32)
    bounds = np.zeros(len(ends) + 1, np.int64)
    longest = start = 0
    for end in ends:
        longest, start = max(longest, end - start), end
    spans = np.empty((longest, 2), np.int64)
    count = words = written = start = 0
    for text in range(len(ends)):
        for word in range(_find_words(data, start, ends[text], compounds, spans)):
            first, last = spans[word, 0], spans[word, 1]
            if last - first > LONGEST_WORD:
                continue
            value = _hash(data, first, last)
            slot = np.int64((value * _HASH_START) >> np.uint64(64 - bits))
            while slots[slot] and hashes[slots[slot] - 1] != value:
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                if words == len(hashes):
                    return tokens[:0], bounds[:0], spellings[:0], hashes[:0]
                hashes[words] = value
                words += 1
                slots[slot] = words
                for at in range(first, last):
                    spellings[written] = _LOWER[data[at]]
                    written += 1
                spellings[written] = _NEWLINE
                written += 1
            tokens[count] = slots[slot] - 1
            count += 1
        start = ends[text]
        bounds[text + 1] = count
    return tokens[:count], bounds, spellings[:written], hashes[:words]


@kernel
def _spans_of(data: NDArray[np.uint8], end: int, hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
    spans = np.empty((len(data), 2), np.int64)
    count = 0
    for word in range(_find_words(data, 0, end, False, spans)):
        if _hash(data, spans[word, 0], spans[word, 1]) in hashes:
            spans[count, 0], spans[count, 1] = spans[word, 0], spans[word, 1]
            count += 1
    return spans[:count]
