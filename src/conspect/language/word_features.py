"""What the sentence model sees of a word: its vocabulary entry, its endings and its shape."""

import re
import unicodedata
import zlib
from collections.abc import Mapping

MAX_TOKENS = 100  # The longest sentence parsed whole; decoding a tree is cubic in its length.
ENDING_ROWS = 8192  # More rows mean fewer collisions between endings and a larger file.
SHAPE_ROWS = 1024
LONGEST_ENTRY = 20

_TYPOGRAPHY = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "--", "•": "*"})
_REPEATS = re.compile(r"(.)\1{2,}")


def plain_spelling(word: str) -> str:
    """The word without accents, ligatures or typographic quotes."""
    if word.isascii():
        return word
    letters = unicodedata.normalize("NFKD", word.translate(_TYPOGRAPHY))
    return "".join(letter for letter in letters if not unicodedata.combining(letter)) or word


def word_features(word: str, vocabulary: Mapping[str, int]) -> tuple[int, int, int, int, int]:
    """Rows for the longest known beginning (0 if none), three endings, and the shape."""
    word = plain_spelling(word)
    lower = word.lower()
    known = lower[:LONGEST_ENTRY]
    while known and known not in vocabulary:
        known = known[:-1]
    coverage = "whole" if known == lower else "most" if len(known) > 3 else "little"
    return (
        vocabulary.get(known, 0),
        _row("2" + lower[-2:], ENDING_ROWS),
        _row("3" + lower[-3:], ENDING_ROWS),
        _row("4" + lower[-4:], ENDING_ROWS),
        ENDING_ROWS + _row(coverage + _shape(word), SHAPE_ROWS),
    )


def _shape(word: str) -> str:
    if len(word) > 2 and word.isascii() and word.isalpha() and word[1:].islower():
        return "Xxx" if word[0].isupper() else "xx"
    classes = (
        "X" if mark.isupper() else "x" if mark.isalpha() else "d" if mark.isdigit() else mark
        for mark in word[:LONGEST_ENTRY]
    )
    return _REPEATS.sub(r"\1\1", "".join(classes))[:8]


def _row(feature: str, rows: int) -> int:
    return zlib.crc32(feature.encode(errors="replace")) % rows
