"""The phrases of a document that a dictionary could extract, and which of them were wanted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from conspect.extraction.examples import Example
from conspect.extraction.patterns import PHRASE, Match, matches
from conspect.extraction.phrases import Phrase, Tree, filler_kind, last_word, noun_phrases


class Candidate(NamedTuple):
    """A noun phrase, where it lies, its kind of filler, and the patterns that reach it."""

    tree: Tree
    phrase: Phrase
    start: int
    end: int
    kind: str
    matches: list[Match]

    @property
    def text(self) -> str:
        return self.tree.text[self.start : self.end]

    @property
    def last_word(self) -> str:
        word = self.tree.words[self.phrase.last]
        return word if word.isalpha() else last_word(self.text)

    def is_denied(self, match: Match) -> bool:
        """Whether the match is negated. A final word is, if any slot of its phrase is."""
        if not self.tree.negated:
            return False
        judged = self.matches if match.pattern.slot == PHRASE else [match]
        return not self.tree.negated.isdisjoint(
            [self.phrase.head, *(at for each in judged for at in each.tokens)]
        )


def candidates_of(trees: Sequence[Tree]) -> list[Candidate]:
    """Every noun phrase of the sentences, in their order."""
    return [
        Candidate(
            tree,
            phrase,
            *tree.span(phrase.first, phrase.last),
            filler_kind(tree, phrase.head),
            matches(tree, phrase),
        )
        for tree in trees
        for phrase in noun_phrases(tree)
    ]


class Marked(NamedTuple):
    """An example's sentences and candidates, with the roles that each candidate fills."""

    trees: list[Tree]
    candidates: list[Candidate]
    roles: list[set[str]]


def mark(example: Example, trees: list[Tree]) -> Marked:
    """Give each marked span, and each occurrence of a wanted string, to the closest phrase."""
    candidates = candidates_of(trees)
    roles: list[set[str]] = [set() for _ in candidates]
    ending: dict[int, list[int]] = defaultdict(list)
    for number, candidate in enumerate(candidates):
        ending[candidate.end].append(number)
    for role, start, end in example.all_spans():
        near = ending.get(end) or [
            number for stop in range(start + 1, end) for number in ending.get(stop, ())
        ]
        if near:
            best = min(near, key=lambda number: _distance(candidates[number], start, end))
            roles[best].add(role)
    return Marked(trees, candidates, roles)


def _distance(candidate: Candidate, start: int, end: int) -> tuple[bool, int]:
    """A phrase whose head lies outside the span is about something else."""
    head = candidate.tree.tokens[candidate.phrase.head]
    outside = candidate.phrase.long and head.end <= start
    return outside, abs(candidate.start - start) + abs(candidate.end - end)
