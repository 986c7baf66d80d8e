"""Words become terms: stemmed, without accents, and the same in documents and queries."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

from conspect.language.scanner import Hashes, hash_lines, hash_words, scan
from conspect.language.stopwords import STOP_WORDS

VERSION = 1  # raise it whenever a text would give other terms, so that postings are rebuilt

_MAY_HAVE_ACCENTS = re.compile(r"[^0-9a-z\u3400-\u9fff\uac00-\ud7af]")  # Han and Hangul have none
_ACCENTS = re.compile(r"[\u0300-\u036f]")


def words_of(text: str, *, compounds: bool = False) -> list[str]:
    """The text's lower-case words in order, stop words included."""
    found = scan([text], compounds=compounds)
    return [found.words[token] for token in found.tokens.tolist()]


def stem(words: Sequence[str]) -> list[str]:
    """The term of each lower-case word. A term is a stop word only if its word is one."""
    stems = _stemmer().stemWords([word if word.isascii() else _unaccented(word) for word in words])
    return [
        word if word in STOP_WORDS or term in STOP_WORDS else term
        for word, term in zip(words, stems, strict=True)
    ]


def terms_of_lines(lines: bytes) -> Hashes:
    """The hashes of the terms that `stem` gives, for a whole vocabulary of a word a line."""
    plain = lines.split(b"\n")
    if not lines.isascii():
        plain = [word if word.isascii() else _unaccented(word.decode()).encode() for word in plain]
    words, stems = hash_lines(lines), hash_lines(b"\n".join(_stemmer().stemWords(plain)))
    return np.where(are_stops(words) | are_stops(stems), words, stems)


def are_stops(hashes: Hashes) -> NDArray[np.bool_]:
    """Which of these are the hashes of stop words."""
    table = _stop_table()
    return np.asarray(table[hashes % np.uint64(len(table))] == hashes)


def content_words(text: str) -> list[str]:
    """The text's lower-case words in order, without stop words."""
    return [word for word in words_of(text) if word not in STOP_WORDS]


def content_stems(text: str) -> list[str]:
    """The terms of those words."""
    return stem(content_words(text))


def is_compound(word: str) -> bool:
    """Whether the scanner made this word of others, as it does `real-time` and `c++`."""
    return not word.isalnum() and any(mark in word for mark in "-_.+#")


def _stemmer() -> Stemmer.Stemmer:
    """A new one for each call, since threads cannot share it."""
    return Stemmer.Stemmer("english", 0)


@cache
def _stop_table() -> Hashes:
    """The stop words' hashes, each at its remainder by the table's length."""
    hashes = hash_words(sorted(STOP_WORDS))
    size = np.uint64(len(hashes) ** 2 // 4)  # about one in eight of such lengths has no collision
    while len(set((hashes % size).tolist())) < len(hashes):
        size += np.uint64(1)
    table = np.zeros(size, np.uint64)
    table[hashes % size] = hashes
    return table


def _unaccented(word: str) -> str:
    if not _MAY_HAVE_ACCENTS.search(word):
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare) or word
