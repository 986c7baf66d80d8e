"""Text as bytes in which everything beyond ASCII is a letter, so that scanning needs no Unicode."""

from __future__ import annotations

import re
import unicodedata

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from conspect.native import native

Codes = NDArray[np.uint32]

_SPACE, _DROPPED = ord(" "), 0x110000
_MARKS = {"’": ord("'"), "‐": ord("-"), **dict.fromkeys("\u00ad\u200c\u200d\ufe0f", _DROPPED)}
_UNSPACED = ((0xE00, 0xEFF), (0x3040, 0x30FF), (0x3400, 0x9FFF), (0xAC00, 0xD7AF), (0xF900, 0xFAFF))
_RAISED = re.compile("[⁰¹²³⁴-⁻]+")  # a power or a footnote's mark is no part of the word before it

_folded = np.zeros(_DROPPED, np.uint32)  # what each character becomes, or 0 until it is first met
_folded[:128] = [_SPACE, *range(1, 128)]


def fold(text: str) -> bytes:
    """The text in UTF-8. Beyond ASCII, letters are in lower case and all else is a space.

    Scripts that are written without spaces become their characters and pairs of characters.
    """
    if not unicodedata.is_normalized("NFKC", text):
        # This is NFKC, in two steps of which the slow second is mostly found needless.
        text = unicodedata.normalize("NFKD", _RAISED.sub(r" \g<0>", text))
        text = unicodedata.normalize("NFC", text)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    out = np.empty(12 * len(codes), np.uint8)  # a pair and a character of three bytes, and spaces
    while (size := _write_folded(codes, _folded, out)) < 0:
        for code in set(codes[_folded.take(codes) == 0].tolist()):
            in_word = unicodedata.category(chr(code))[0] in "LMN"
            _folded[code] = _MARKS.get(chr(code), ord(chr(code).lower()[0]) if in_word else _SPACE)
    return out[:size].tobytes()


def is_unspaced(word: str) -> bool:
    """Whether a word is a character, or a pair of them, of a script without spaces."""
    return any(first <= ord(word[0]) <= last for first, last in _UNSPACED)


@native
def _write_folded(codes: Codes, folded: Codes, out: NDArray[np.uint8]) -> int:
    """Write what the characters become, and return the size, or -1 if one of them is new."""
    size = previous = int(np.int64(0))  # a literal would have callees compiled twice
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
