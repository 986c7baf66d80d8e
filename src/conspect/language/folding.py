"""Text as bytes in which everything beyond ASCII is a letter, so that scanning needs no Unicode."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import accumulate, filterfalse, pairwise

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from conspect.native import native

Codes = NDArray[np.uint32]
Bounds = NDArray[np.int64]

_SPACE, _DROPPED = ord(" "), 0x110000
_MARKS = {"’": ord("'"), "‐": ord("-"), **dict.fromkeys("\u00ad\u200c\u200d\ufe0f", _DROPPED)}
_UNSPACED = ((0xE00, 0xEFF), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0xAC00, 0xD7AF), (0xF900, 0xFAFF))
_RAISED = re.compile("[⁰¹²³⁴-⁻]+")  # a power or a footnote's mark is no part of the word before it

_folded = np.zeros(_DROPPED, np.uint32)  # what each character becomes, or 0 until it is first met
_folded[:128] = [_SPACE, *range(1, 128)]


def fold(texts: Sequence[str]) -> list[bytes]:
    """The texts in UTF-8. Beyond ASCII, letters are in lower case and all else is a space.

    Scripts that are written without spaces become their characters and pairs of characters.
    """
    if all(map(str.isascii, texts)):
        return list(map(str.encode, texts))
    others = _beyond_ascii([_normalized(text) for text in filterfalse(str.isascii, texts)])
    return [text.encode() if text.isascii() else next(others) for text in texts]


def _normalized(text: str) -> str:
    """NFKC, in two steps of which the slow second is mostly found needless."""
    if unicodedata.is_normalized("NFKC", text):
        return text
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", _RAISED.sub(r" \g<0>", text)))


def _beyond_ascii(texts: list[str]) -> Iterator[bytes]:
    """All in one call of the kernel, which costs more than a passage's characters do."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    bounds = np.array([0, *accumulate(map(len, texts))], np.int64)
    out = np.empty(12 * len(codes), np.uint8)  # a pair and a character of three bytes, and spaces
    written = np.zeros_like(bounds)
    while _write_texts(codes, bounds, _folded, (out, written)) < 0:
        for code in set(codes[_folded.take(codes) == 0].tolist()):
            in_word = unicodedata.category(chr(code))[0] in "LMN"
            _folded[code] = _MARKS.get(chr(code), ord(chr(code).lower()[0]) if in_word else _SPACE)
    return (out[start:end].tobytes() for start, end in pairwise(written.tolist()))


def is_unspaced(word: str) -> bool:
    """Whether a word is a character, or a pair of them, of a script without spaces."""
    return any(first <= ord(word[0]) <= last for first, last in _UNSPACED)


@native
def _write_texts(
    codes: Codes, bounds: Bounds, folded: Codes, out: tuple[NDArray[np.uint8], Bounds]
) -> int:
    """Write what the texts become, and their bounds. Returns -1 if a character is new."""
    data, written = out
    for text in range(1, len(bounds)):
        own = codes[bounds[text - 1] : bounds[text]]
        written[text] = _write_folded(own, folded, data, written[text - 1])
        if written[text] < 0:
            return -1
    return int(written[-1])


@native
def _write_folded(codes: Codes, folded: Codes, out: NDArray[np.uint8], size: int) -> int:
    """Append one text, and return the new size or -1."""
    previous = int(np.int64(0))  # a literal would have callees compiled twice
    for at in range(len(codes)):
        code, unspaced = int(np.int64(folded[codes[uint64(at)]])), False
        if not code:
            return -1
        if code == _DROPPED:
            continue
        if code >= _UNSPACED[0][0]:
            for first, last in _UNSPACED:
                unspaced |= first <= code <= last
        if unspaced:
            if previous:
                size = _write_utf8(code, out, _write_utf8(previous, out, size))
            out[size] = _SPACE
        size = _write_utf8(code, out, size + unspaced)
        out[uint64(size)] = _SPACE
        size, previous = size + unspaced, code * unspaced
    return size


@native
def _write_utf8(code: int, out: NDArray[np.uint8], size: int) -> int:
    if code < 0x80:
        out[uint64(size)] = code
        return size + 1
    following = 1 + (code >= 0x800) + (code >= 0x10000)
    out[size] = 0xFF80 >> following | code >> 6 * following
    for byte in range(1, following + 1):
        out[size + byte] = 0x80 | code >> 6 * (following - byte) & 0x3F
    return size + following + 1
