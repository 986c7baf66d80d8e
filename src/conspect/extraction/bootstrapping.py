"""Growing a few seed words into a dictionary, by the patterns that they share (Basilisk)."""

from __future__ import annotations

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from conspect.extraction.candidates import Candidate
from conspect.extraction.patterns import PHRASE, Pattern
from conspect.extraction.proposing import Tally, ranked
from conspect.extraction.results import Entry
from conspect.language.lexicon import lexicon

ROUNDS = 10  # later rounds reach more words, and drift from the class
POOL = 20  # the best patterns, whose fillers compete in the first round; one more each round
WORDS_A_ROUND = 5
LEAST_LIKENESS = 0.3  # to the seeds, as a cosine in the lexicon: lower lets a class drift


def rlogf(known: int, extracted: int) -> float:
    """How good a pattern is, from how many of its distinct fillers are known members.

    One is added inside the logarithm, so that a single seed counts in a small collection.
    """
    return known / extracted * math.log2(known + 1)


class _Fillers:
    """Which words each pattern extracts, and the other way round."""

    def __init__(self, documents: Iterable[list[Candidate]]) -> None:
        self.words: dict[Pattern, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        self.patterns: dict[str, set[Pattern]] = defaultdict(set)
        self.tallies: dict[tuple[Pattern, str], Tally] = defaultdict(Tally)
        self.lemmas: dict[str, str] = {}
        for candidates in documents:
            for candidate in candidates:
                if not candidate.phrase.long and candidate.kind != "number":
                    self._add(candidate)

    def _add(self, candidate: Candidate) -> None:
        word = candidate.matches[-1].pattern.trigger
        self.lemmas.setdefault(candidate.last_word, word)
        for match in candidate.matches:
            self.tallies[match.pattern, word].add(candidate, match)
            if match.pattern.slot != PHRASE:
                self.words[match.pattern][word] += 1
                self.patterns[word].add(match.pattern)

    def known(self, members: Iterable[str]) -> dict[Pattern, int]:
        """How many of the members each pattern extracts."""
        counts: dict[Pattern, int] = defaultdict(int)
        for word in members:
            for pattern in self.patterns.get(word, ()):
                counts[pattern] += 1
        return counts

    def best_patterns(self, known: Mapping[Pattern, int], count: int) -> list[Pattern]:
        return sorted(known, key=lambda p: (-rlogf(known[p], len(self.words[p])), p))[:count]

    def average_log(self, word: str, known: Mapping[Pattern, int]) -> float:
        """Basilisk's AvgLog: how many members the word's patterns extract."""
        patterns = self.patterns[word]
        return math.fsum(math.log2(known.get(p, 0) + 1) for p in patterns) / len(patterns)


def from_seeds(
    documents: Iterable[list[Candidate]], seeds: Mapping[str, Sequence[str]], rounds: int = ROUNDS
) -> tuple[list[Entry], list[str]]:
    """Entries for each class's words and patterns, best first, and the seeds that never occur."""
    fillers = _Fillers(documents)
    written = {name: [" ".join(s.lower().split()) for s in some] for name, some in seeds.items()}
    members = {
        name: list(dict.fromkeys(fillers.lemmas.get(w := s.split()[-1], w) for s in some))
        for name, some in written.items()
    }
    sown = {name: len(words) for name, words in members.items()}
    for number in range(rounds):
        known = {name: fillers.known(words) for name, words in members.items()}
        for name, words in members.items():
            taken = {word for some in members.values() for word in some}
            pool = fillers.best_patterns(known[name], POOL + number)
            fresh = sorted({word for pattern in pool for word in fillers.words[pattern]} - taken)
            likeness = _likeness(fresh, written, name)
            scores = {w: likeness[w] * _lead(fillers, w, known, name) for w in likeness}
            words += sorted((w for w in scores if scores[w] > 0), key=lambda w: -scores[w])[
                :WORDS_A_ROUND
            ]
    entries = [
        entry
        for name, words in members.items()
        for entry in _entries(fillers, name, words, sown[name], POOL + rounds)
    ]
    absent = [s for some in written.values() for s in some if s.split()[-1] not in fillers.lemmas]
    return ranked(entries), [s for s in absent if s.split()[-1] not in fillers.patterns]


def _lead(
    fillers: _Fillers, word: str, known: Mapping[str, Mapping[Pattern, int]], name: str
) -> float:
    """The word's score in this class, less half that in its best rival, which limits drift."""
    rivals = [fillers.average_log(word, known[other]) for other in known if other != name]
    return fillers.average_log(word, known[name]) - max(rivals, default=0.0) / 2


def _likeness(words: list[str], seeds: Mapping[str, list[str]], name: str) -> dict[str, float]:
    """The words that the lexicon does not place far from the class, with their squared cosine."""
    vectors = lexicon().vectors(lexicon().find(words))
    cosines = {n: vectors @ lexicon().centre(" ".join(s).split()) for n, s in seeds.items()}
    unknown_seeds = not lexicon().centre(" ".join(seeds[name]).split()).any()
    found = {}
    for at, word in enumerate(words):
        own = float(cosines[name][at])
        if unknown_seeds or not vectors[at].any():  # a domain's own word: the patterns decide
            found[word] = (LEAST_LIKENESS / 2) ** 2
        elif own >= max(LEAST_LIKENESS, *(float(other[at]) for other in cosines.values())):
            found[word] = own**2
    return found


def _entries(
    fillers: _Fillers, name: str, words: list[str], sown: int, patterns: int
) -> Iterable[Entry]:
    for at, word in enumerate(words):
        pattern = Pattern(word, PHRASE, "noun")
        tally = fillers.tallies.get((pattern, word), Tally(name=f"<… {word}>"))
        entry = tally.entry(name, pattern, tally.right)
        yield entry if at >= sown and tally.right else dataclasses.replace(entry, status="keep")
    for pattern in fillers.best_patterns(fillers.known(words), patterns):
        merged = Tally()
        for word in words:
            merged.absorb(fillers.tallies.get((pattern, word), Tally()))
        yield merged.entry(name, pattern, sum(fillers.words[pattern].values()), merged.kinds)
