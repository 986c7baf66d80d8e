"""A sentence's dependency tree, in the form in which rules ask about it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from conspect.records import Sentence

SUBJECTS = ("nsubj", "nsubj:pass", "csubj", "csubj:pass", "expl")

_FINITE = ("VBZ", "VBP", "VBD", "MD")
_PAIRS = (("(", ")"), ("[", "]"), ("“", "”"))
_SETTING_OFF = frozenset({",", "(", "—", "–", "--"})


class DependencyTree:
    """Tokens are named by their index. `lemmas` and `words` are in lower case."""

    def __init__(self, text: str, sentence: Sentence) -> None:
        self.text, self.sentence, self.tokens = text, sentence, sentence.tokens
        self.lemmas = [token.lemma.lower().strip("_") for token in self.tokens]
        self.words = [text[token.start : token.end].lower() for token in self.tokens]
        self.deprels = [token.deprel for token in self.tokens]
        self._starts = [token.start for token in self.tokens]
        self.children: list[list[int]] = [[] for _ in self.tokens]
        self.root = 0
        for index, token in enumerate(self.tokens):
            if token.head >= 0:
                self.children[token.head].append(index)
            else:
                self.root = index

    def under(self, head: int, *relations: str) -> list[int]:
        """A token's dependents in these relations."""
        deprels = self.deprels
        return [at for at in self.children[head] if deprels[at] in relations]

    def lemmas_under(self, head: int, *relations: str) -> list[str]:
        """Their lemmas."""
        deprels = self.deprels
        return [self.lemmas[at] for at in self.children[head] if deprels[at] in relations]

    def subtree(self, head: int) -> list[int]:
        """A token and all below it, in order."""
        found = [head]
        for at in found:
            found += self.children[at]
        return sorted(found)

    def between(self, start: int, end: int) -> list[int]:
        """The tokens that begin within a span of the text."""
        return list(range(bisect_left(self._starts, start), bisect_left(self._starts, end)))

    def word(self, at: int) -> str:
        """The word at an index, or nothing beyond the sentence's ends."""
        return self.words[at] if 0 <= at < len(self.words) else ""

    def is_finite(self, head: int) -> bool:
        """Whether a clause has a tense."""
        return any(self.tokens[at].xpos in _FINITE for at in self._verbs(head))

    def is_past(self, head: int) -> bool:
        """Whether a clause is in the past tense."""
        return any(self.tokens[at].xpos == "VBD" for at in self._verbs(head))

    def is_set_off(self, head: int) -> bool:
        """Whether a comma, dash or bracket opens a phrase."""
        first = self.subtree(head)[0]
        return not _SETTING_OFF.isdisjoint((self.word(first - 1), self.words[first]))

    def opens_option(self, at: int) -> bool:
        """Whether a token is the hyphens of an option such as `--force`, and so no dash."""
        start, end = self.tokens[at].start, self.tokens[at].end
        apart = not self.text[start - 1 : start].strip()
        return self.words[at] in ("-", "--") and apart and self.text[end : end + 1].isalnum()

    def is_cut_off(self, tokens: Sequence[int]) -> bool:
        """Whether these tokens leave a bracket or quotation open, or end where text trails off."""
        words = [self.words[at] for at in tokens]
        unmatched = any(words.count(left) != words.count(right) for left, right in _PAIRS)
        unmatched = unmatched or words.count('"') % 2 == 1
        last = max((at for at, word in enumerate(self.words) if word.strip(".…")), default=0)
        trailing = "".join(self.words[last + 1 :]) not in ("", ".") and self.words[last] != ","
        return unmatched or (trailing and tokens[-1] >= last)

    def _verbs(self, head: int) -> list[int]:
        return [head, *self.under(head, "aux", "aux:pass", "cop")]
