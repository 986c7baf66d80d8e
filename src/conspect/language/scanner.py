"""The byte-level word scanner behind every count in the library.

A word is a run of letters and digits. Words joined by `-`, `_` or `.`, or followed by `++` or `#`,
also count as one compound, so `max_len` yields `max`, `len` and `max_len`. The index also has the
parts of `parseTotal` and `250mg`, and `12500` for `12,500`. A word is known by the
64-bit hash of its lower-case bytes, which lets separately built indexes agree without a shared
vocabulary.

The kernels avoid branching on the text, since a wrong guess costs more than a whole word does, and
index with unsigned numbers, which spares numba's check for negative ones.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from conspect.language.folding import fold
from conspect.native import native

LONGEST_WORD = 64  # bytes; a SHA-256 digest is found, a line of base64 is not
MOST_PARTS = 8  # a word with more is a key or a digest

Bytes = NDArray[np.uint8]
Hashes = NDArray[np.uint64]
Offsets = NDArray[np.int64]

NO_WORD = uint64(0xCBF29CE484222325)  # the hash of no bytes, by FNV-1a
_HASH_PRIME = uint64(0x100000001B3)
_MIXER = uint64(0x9E3779B97F4A7C15)
_IN_WORD = np.array([byte > 127 or chr(byte).isalnum() for byte in range(256)])
_JOINS = np.array([chr(byte) in "-_." for byte in range(256)])
_OF_COMPOUNDS = np.array([chr(byte) in "-_.+#" for byte in range(256)])
_APOSTROPHE, _PLUS, _SHARP, _COMMA, _POINT, _NEWLINE, _SPACE = b"'+#,.\n "
_LOOK_AHEAD = b"\n" * 16
_FIRST_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], uint64)


@dataclass(frozen=True)
class Scan:
    """Texts as word numbers: text `i` is `tokens[bounds[i] : bounds[i + 1]]`."""

    tokens: NDArray[np.int32]
    bounds: Offsets
    lines: Bytes  # each word's spelling, and a line feed
    hashes: Hashes

    @cached_property
    def words(self) -> list[str]:
        """Each word, by its number."""
        return self.lines.tobytes().decode().split("\n")[:-1]

    def are_compounds(self) -> NDArray[np.bool_]:
        """Which words the scanner made of others, as it does `real-time` and `c++`."""
        ends, compounds = np.flatnonzero(self.lines == _NEWLINE), np.zeros(len(self.hashes), bool)
        compounds[ends.searchsorted(np.flatnonzero(_OF_COMPOUNDS[self.lines]))] = True
        return compounds

    @classmethod
    def joined(cls, scans: Sequence[Scan]) -> Scan:
        """Scans of the same texts as one, where each text is empty in all of them but one."""
        bounds = np.sum([each.bounds for each in scans], axis=0)
        tokens, first = np.empty(bounds[-1], np.int32), 0
        for each in scans:
            tokens[np.repeat(np.diff(each.bounds) > 0, np.diff(bounds))] = each.tokens + first
            first += len(each.hashes)
        lines = np.concatenate([each.lines for each in scans])
        return cls(tokens, bounds, lines, np.concatenate([each.hashes for each in scans]))


class _Table(NamedTuple):
    """An open-addressing table of one scan's words. A slot holds a word's number, plus 1."""

    bits: int
    slots: NDArray[np.uint32]
    keys: Hashes  # by a slot's value
    hashes: Hashes
    lines: Bytes

    @classmethod
    def of(cls, bits: int) -> _Table:
        words = 1 << bits - 1
        keys, hashes = np.empty(words + 1, uint64), np.empty(words, uint64)
        lines = np.empty(words * (LONGEST_WORD + 1), np.uint8)
        return cls(bits, np.zeros(2 * words, np.uint32), keys, hashes, lines)


def scan(texts: Sequence[str], *, compounds: bool = True, parts: bool = False) -> Scan:
    """Split texts into lower-case words, numbered in order of first appearance."""
    folded = fold(texts)
    data = np.frombuffer(bytearray(b"\n").join([*folded, _LOOK_AHEAD]), np.uint8)
    bounds = np.array([0, *accumulate(sizes := [len(text) + 1 for text in folded])], np.int64)
    if parts:
        plain, data = data, np.empty(3 * len(data), np.uint8)
        data = data[: _with_parts(plain, bounds, np.empty(len(plain), np.uint8), data)]
    tokens, counted = np.empty(len(data), np.int32), np.zeros_like(bounds)
    longest = 3 * max(sizes, default=0) + len(_LOOK_AHEAD)  # with its parts
    room, bits = np.empty((3, longest), np.int64), (len(data) // 32 + 64).bit_length()
    while True:
        table = _Table.of(bits)
        if (size := _scan(data, bounds, compounds, room, table, (tokens, counted))) >= 0:
            lines = table.lines[:size]
            words = np.count_nonzero(lines == _NEWLINE)
            return Scan(tokens[: counted[-1]], counted, lines, table.hashes[:words])
        bits += 2


def words_of(text: str, *, compounds: bool = False) -> list[str]:
    """The text's lower-case words in order, stop words included."""
    found = scan([text], compounds=compounds)
    return [found.words[token] for token in found.tokens.tolist()]


def parts_of(text: str) -> list[str]:
    """What the index has for a text besides its words and compounds."""
    found = scan([text], compounds=False, parts=True)
    return [found.words[token] for token in found.tokens[len(words_of(text)) :].tolist()]


def hash_words(words: Sequence[str]) -> Hashes:
    """The hashes that `scan` gives these words."""
    return hash_lines("\n".join([*words, ""]).encode())[: len(words)]


def hash_lines(lines: bytes) -> Hashes:
    """The same for words that are each followed by a line feed."""
    hashes = np.empty(lines.count(b"\n"), uint64)
    _hash_lines(np.frombuffer(lines.lower(), np.uint8), hashes)
    return hashes


def hash_with(hashes: Hashes, suffix: str) -> Hashes:
    """The hashes that words would have if they ended in this suffix."""
    for byte in suffix.encode():
        hashes = (hashes ^ uint64(byte)) * _HASH_PRIME
    return hashes


def word_spans(text: bytes, hashes: Hashes) -> list[tuple[int, int]]:
    """Where the text has words with these hashes, in bytes."""
    data = np.frombuffer(text.lower() + _LOOK_AHEAD, np.uint8)
    room = np.empty((3, len(data)), np.int64)
    count = _spans_of(data, len(text), np.ascontiguousarray(hashes), room)
    return list(zip(*room[1:, :count].tolist(), strict=True))


@native
def _with_parts(data: Bytes, bounds: Offsets, signs: Bytes, out: Bytes) -> int:
    """Write each text, then the parts of its words and its numbers without grouping.

    Moves the bounds to suit, and returns the size.
    """
    _mark_signs(data, signs)
    size = start = int(np.int64(0))  # a literal would have callees compiled twice
    for text in range(1, len(bounds)):
        end = bounds[text]
        size, at = _copy(data, start, end, out, size), start + 1
        while at < end:
            if signs[uint64(at)]:
                size, at = _write_parts(data, start, at, out, size)
            else:
                at += 1 if _eight_bytes(signs, at, end) else 8
        bounds[text], start = size, end
    return _copy(data, start, len(data), out, size)


@native
def _mark_signs(data: Bytes, signs: Bytes) -> None:
    """Mark each byte before which a word may be cut, or a number grouped. This is vectorized."""
    for at in range(len(data) - 2):
        before, own, after = data[uint64(at)], data[uint64(at + 1)], data[uint64(at + 2)]
        grouping = ((own == _COMMA) | (own == _POINT)) & _is_digit(after)
        capital = _is_letter(before) & _is_upper(own) & (_is_lower(before) | _is_lower(after))
        number_ends = _is_digit(before) & (_is_letter(own) | grouping)
        signs[uint64(at + 1)] = capital | number_ends | (_is_letter(before) & _is_digit(own))


@native
def _copy(data: Bytes, start: int, end: int, out: Bytes, size: int) -> int:
    for at in range(end - start):
        out[uint64(size + at)] = data[uint64(start + at)]
    return size + end - start


@native
def _write_parts(data: Bytes, floor: int, at: int, out: Bytes, size: int) -> tuple[int, int]:
    """Write the parts of the word before a place. Returns the new size, and where to go on."""
    start = end = at
    while start > floor and _IN_WORD[data[start - 1]]:
        start -= 1
    while _IN_WORD[data[end]]:
        end += 1
    written, cuts, figures = size, 0, 0
    for place in range(start, min(end, start + LONGEST_WORD)):
        if place > start and _is_cut(data, start, place):
            out[written] = _SPACE
            written, cuts = written + 1, cuts + 1
        figures += place > start and _is_digit(data[place]) != _is_digit(data[place - 1])
        out[written] = data[place]
        written += 1
    number = end - start <= 3 and _is_digit(data[start]) and not figures
    while number and _is_group(data, end):
        for place in range(end + 1, end + 4):
            out[written] = data[place]
            written += 1
        end, cuts = end + 4, 1
    out[written] = _SPACE
    kept = 0 < cuts < MOST_PARTS and figures < 2 and end - start <= LONGEST_WORD
    return written + 1 if kept else size, end + 1


@native
def _is_digit(byte: int) -> bool:
    return bool(np.uint8(byte - 48) < 10)


@native
def _is_upper(byte: int) -> bool:
    return bool(np.uint8(byte - 65) < 26)


@native
def _is_lower(byte: int) -> bool:
    return bool(np.uint8(byte - 97) < 26)


@native
def _is_letter(byte: int) -> bool:
    return _is_upper(byte) | _is_lower(byte) | (byte > 127)


@native
def _is_group(data: Bytes, at: int) -> bool:
    """Whether a comma or point, and three digits, end a word here."""
    digits = _is_digit(data[at + 1]) & _is_digit(data[at + 2]) & _is_digit(data[at + 3])
    return bool(((data[at] == _COMMA) | (data[at] == _POINT)) & digits & ~_IN_WORD[data[at + 4]])


@native
def _is_cut(data: Bytes, start: int, at: int) -> bool:
    """`250|mg`, `lab|7`, `parse|Total` and `HTTP|Server`; but not `p53`, `mRNA` or `URLs`."""
    before, own, after = data[at - 1], data[at], data[at + 1]
    if _is_digit(before) != _is_digit(own):
        return _is_digit(before) | (at > start + 1)
    word = _is_lower(after) & _is_lower(data[at + 2])
    hump = _is_lower(before) & (_is_lower(after) | _is_upper(after))
    return _is_upper(own) & (at >= start + 2) & (word | hump)


@native
def _hash(data: Bytes, start: int, end: int) -> uint64:
    value = NO_WORD
    for at in range(start, end):
        value = (value ^ uint64(data[uint64(at)])) * _HASH_PRIME
    return value


@native
def _hash_lines(data: Bytes, hashes: Hashes) -> None:
    value, line = NO_WORD, 0
    for at in range(len(data)):
        if data[at] == _NEWLINE:
            hashes[line] = value
            value, line = NO_WORD, line + 1
        else:
            value = (value ^ uint64(data[at])) * _HASH_PRIME


@native
def _eight_bytes(data: Bytes, start: int, end: int) -> uint64:
    """The first eight bytes of a span, or all that it has. The compiler makes this one load."""
    value = uint64(0)
    for byte in range(8):
        value |= uint64(data[uint64(start + byte)]) << uint64(8 * byte)
    return value & _FIRST_BYTES[uint64(min(max(end - start, 0), 8))]  # type: ignore[no-any-return]


@native
def _key(data: Bytes, start: int, end: int) -> uint64:
    """What tells words apart within one scan. Unlike `_hash`, it takes no step for each byte."""
    if end - start > 16:
        return _hash(data, start, end) * _MIXER
    mixed = _eight_bytes(data, start, end) * _MIXER
    return ((mixed ^ (mixed >> uint64(32))) + _eight_bytes(data, start + 8, end)) * _MIXER


@native
def _find_words(data: Bytes, text: tuple[int, int], compounds: bool, room: Offsets) -> int:
    """Write the starts and ends of one text's words in the last two rows, and count them."""
    edges, starts, ends = room[0], room[1], room[2]
    size, inside = 0, False
    for at in range(text[0], text[1]):
        edges[uint64(size)] = at
        size += _IN_WORD[data[uint64(at)]] != inside
        inside = _IN_WORD[data[uint64(at)]]
    edges[size] = -1
    count, edge, first = 0, 0, edges[0]
    while edge < size:
        start, end = edges[uint64(edge)], edges[uint64(edge + 1)]
        edge += 2
        if data[uint64(end)] == _APOSTROPHE and edges[edge] == end + 1 >= edges[edge + 1] - 2:
            end, edge = edges[edge + 1], edge + 2  # it's and we'll, not l'homme
        starts[uint64(count)], ends[uint64(count)] = start, end
        count += 1
        mark, following = data[uint64(end)], edges[uint64(edge)]
        if _JOINS[mark] & (following == end + 1):
            continue
        suffix = 0
        if (mark == _PLUS) | (mark == _SHARP) and following != end + 1:
            suffix = 1 if mark == _SHARP else 2 * (data[end + 1] == _PLUS)
        starts[uint64(count)], ends[uint64(count)] = first, end + suffix
        count += compounds & ((suffix > 0) | (start > first))
        first = following
    return count


@native
def _scan(
    data: Bytes,
    bounds: Offsets,
    compounds: bool,
    room: Offsets,
    table: _Table,
    out: tuple[NDArray[np.int32], Offsets],
) -> int:
    """Write the words' numbers and their bounds. Returns the lines' size, or -1 if it is full."""
    for at in range(len(data)):
        data[at] |= 32 * _is_upper(data[at])
    (bits, slots, keys, hashes, lines), (tokens, counted) = table, out
    count = words = written = int(np.int64(0))
    for text in range(1, len(bounds)):
        for word in range(_find_words(data, (bounds[text - 1], bounds[text]), compounds, room)):
            first, last = room[1, word], room[2, word]
            if last - first > LONGEST_WORD:
                continue
            key = _key(data, first, last)
            slot = key >> uint64(64 - bits)
            while slots[slot] and keys[slots[slot]] != key:
                slot = (slot + uint64(1)) & uint64(len(slots) - 1)
            if not slots[slot]:
                if words == len(hashes):
                    return -1
                hashes[words], keys[words + 1] = _hash(data, first, last), key
                words += 1
                slots[slot] = words
                written = _copy(data, first, last, lines, written) + 1
                lines[written - 1] = _NEWLINE
            tokens[uint64(count)] = slots[slot] - 1
            count += 1
        counted[text] = count
    return written


@native
def _spans_of(data: Bytes, end: int, hashes: Hashes, room: Offsets) -> int:
    """As `_find_words`, for only the words with these hashes."""
    count = 0
    for word in range(_find_words(data, (int(np.int64(0)), end + 1), bool(np.bool_(False)), room)):
        value = _hash(data, room[1, word], room[2, word])
        room[1, count], room[2, count] = room[1, word], room[2, word]
        for at in range(len(hashes)):
            if value == hashes[at]:
                count += 1
                break
    return count
