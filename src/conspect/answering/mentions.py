"""Where a text has a query's words, in any of their forms."""

from __future__ import annotations

import re
from typing import NamedTuple

from conspect.language.scanner import hash_words, word_spans
from conspect.language.terms import stem, words_of
from conspect.store.segment import Hashes
from conspect.store.snapshot import Snapshot

_WIDE = re.compile(r"[^\W\x00-\x7f]|[\u0300-\u036f]")
_WORD = re.compile(r"[\w\u0300-\u036f]+")


class Mention(NamedTuple):
    """A word's offsets in a text, and its stem."""

    start: int
    end: int
    term: str


class Forms:
    """The words that a library has for some terms. With them, no text needs stemming."""

    def __init__(self, snapshot: Snapshot, terms: Hashes) -> None:
        words = list(snapshot.word_counts(terms))
        self.stems = dict(zip(words, stem(words), strict=True))
        self._hashes = hash_words(words)
        self._found: dict[str, list[Mention]] = {}

    def mentions(self, text: str) -> list[Mention]:
        """Each use of one of the words, in order."""
        if text not in self._found:
            self._found[text] = self._find(text)
        return self._found[text]

    def terms_in(self, text: str) -> set[str]:
        """The stems that a text has."""
        return {mention.term for mention in self.mentions(text)}

    def _find(self, text: str) -> list[Mention]:
        # One byte a character keeps the offsets, and shows the scanner each word that is all ASCII.
        plain = text.replace("’", "'").encode("ascii", "replace").lower()
        found = [
            Mention(start, end, self.stems[plain[start:end].decode()])
            for start, end in word_spans(plain, self._hashes)
        ]
        if text.isascii() or not _WIDE.search(text):
            return found
        wide = [run for run in _WORD.finditer(text) if not run[0].isascii()]
        inside = {at for run in wide for at in range(*run.span())}
        return sorted(
            [mention for mention in found if mention.start not in inside]
            + [
                Mention(*run.span(), self.stems[word])
                for run in wide
                for word in self.stems.keys() & words_of(run[0])
            ]
        )
