"""Which phrases are terms of the collection, how they are spelled, and how much each matters."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.columns import ColumnTable, StringArray
from conspect.concepts.corpus import Corpus
from conspect.concepts.generic import names_nothing
from conspect.concepts.phrases import LINKS, MENTIONS, defining, term_key, wording
from conspect.concepts.sections import HEADING, RUNNING, in_template, sampled
from conspect.errors import UnknownWordError
from conspect.numeric import best, ranks_within
from conspect.store.arrays import Arrays

VERSION = 11  # raise it whenever the same mentions would give other terms or scores
COHESION = 0.02  # the least Dice score of a term's two halves: lower admits chance pairings
ROLE_WEIGHTS = np.array([1.0, 1.5, 0.1])  # plain, subject or object, minor
FORM_WEIGHTS = np.array([1.0, 0.4, 3.0])  # in running text, a fragment, a heading
DEFINED_WEIGHT = 5.0  # added for a mention that is surely defined
COMMON_RANK = 4_000  # in general English: the commoner a word is than this, the less it tells
LEAST_FORM_SHARE = 0.25  # of its lemma's uses that a form needs to be taken for a word of its own
USUAL_EXPANSION = 0.9  # of those that an acronym is given, for the rest to be taken for slips
PHRASE_BONUS = 1.5  # for terms of several words, which are rarer and say more than their heads
NAME_PENALTY = 0.8  # for proper names, which are more often the setting than the subject
GENERIC_PENALTY = 0.05  # for "way" and "example": enough to rank last, yet found in a tiny text

_NUMBERS = ("term", "chosen", "weights", "counts", "documents", "scores")
_BETWEEN_NAMES = re.compile(r"<[^<>]*>|[,;&\[\]'\"]|\band\b")


@dataclass(frozen=True, slots=True)
class Terms:
    """The collection's terms, numbered as the `term` names of its table of mentions.

    For each mention, `term` is what it stands for (an acronym stands for its full form), and
    `chosen` says whether it counts: whether it is of a term, and inside no longer one. Its
    `weights` entry is 0 if it is of the collection's template, or names one of the authors.
    `counts`, `documents` and `scores` sum those up, and are 0 for a phrase that is no term.
    """

    mentions: ColumnTable
    keys: StringArray
    spellings: StringArray
    acronyms: StringArray
    term: NDArray[np.int32]
    chosen: NDArray[np.bool_]
    weights: NDArray[np.float32]
    counts: NDArray[np.intp]
    documents: NDArray[np.intp]
    scores: NDArray[np.float64]

    def find(self, typed: str) -> int | None:
        """The term that a user means, whatever its case, number or hyphens."""
        return look_up(typed, self.keys, self.counts, self.acronyms)

    def broader(self, term: int) -> int | None:
        """The term of which this one is a kind: "cost" for "marginal cost"."""
        words = self.keys[term].split()
        link = min((words.index(word) for word in LINKS.intersection(words)), default=None)
        heads = [words[cut:] for cut in range(1, len(words))] if link is None else [words[:link]]
        found = (self.keys.find(" ".join(head)) for head in heads)
        return next((other for other in found if other is not None and self.counts[other]), None)

    def narrower(self, term: int) -> list[int]:
        """The terms that are kinds of this one, the leading ones first."""
        scores = np.zeros(len(self.scores))
        for other in np.flatnonzero(self.keys.containing([self.keys[term]]) & (self.counts > 1)):
            scores[other] = self.scores[other] * (self.broader(int(other)) == term)
        return best(scores, len(scores))

    def at(self, places: NDArray[np.int64]) -> NDArray[np.intp]:
        """The term whose chosen mention covers each of these places, or -1."""
        starts, ends = (self.mentions.places(side)[self.chosen] for side in ("start", "end"))
        terms = np.append(self.term[self.chosen], -1)
        before = np.searchsorted(starts, places, "right") - 1
        return np.where(places < np.append(ends, -1)[before], terms[before], -1)


def terms_of(corpus: Corpus) -> Terms:
    """The terms of a corpus."""
    mentions = corpus.table(MENTIONS)
    arrays = corpus.cached(f"terms {VERSION}", MENTIONS, lambda: _find_terms(corpus))
    return Terms(
        mentions,
        mentions.names("term"),
        StringArray.stored(arrays, "spellings"),
        StringArray.stored(arrays, "acronyms"),
        *(arrays[name] for name in _NUMBERS),
    )


def look_up(
    typed: str, keys: StringArray, counts: NDArray[np.integer], acronyms: StringArray
) -> int | None:
    """The used key that a word in any form, or an acronym, stands for.

    A form that is a word of its own, such as "building", means itself unless it is rarely so used.
    """
    from conspect.language.network import dictionary_forms

    key = term_key([typed.lower()])
    if not key:
        return None
    *before, last = key.split()
    forms = (term_key([*before, form]) for form in dictionary_forms(last))
    found = [number for form in (key, *forms) if (number := keys.find(form)) is not None]
    used = [number for number in found if counts[number]]
    short = typed.strip().removesuffix("s")
    abbreviated = np.flatnonzero(acronyms.containing([short.upper()]) & bool(short))
    if len(abbreviated) and (short.isupper() or not used):
        return int(abbreviated[0])
    if used:
        return max(used, key=lambda at: counts[at] * (1 if keys[at] == key else LEAST_FORM_SHARE))
    stems = wording(key)
    first = bisect_left(keys, stems[:2]) if stems else len(keys)
    near = range(first, bisect_left(keys, stems[:2] + "\U0010ffff", first))
    same = [number for number in near if counts[number] and wording(keys[number]) == stems]
    return max(same, key=lambda number: counts[number], default=None)


def unknown_word(
    typed: str, keys: StringArray, counts: NDArray[np.integer], kinds: str
) -> UnknownWordError:
    """The error for a word that `look_up` does not find, with the nearest spelling."""
    from rapidfuzz import fuzz, process

    used = [key for key, count in zip(keys, counts.tolist(), strict=True) if count]
    near = process.extractOne(typed.lower(), used, scorer=fuzz.ratio, score_cutoff=75)
    return UnknownWordError(f"{typed!r} is no {kinds} of the library.", near[0] if near else None)


def _find_terms(corpus: Corpus) -> Arrays:
    mentions = corpus.table(MENTIONS)
    keys = list(mentions.names("term"))
    single = np.array([" " not in key for key in keys], bool)
    term, acronyms = _spelled_out(mentions, _usual_keys(mentions))
    accepted = single | _cohesive(keys, mentions, term)
    chosen = _outermost(mentions, accepted[term])
    # A phrase that hardly ever stands alone, such as "total cost curve" inside "average total
    # cost curve", is a fragment. Without it, the mentions that it covered go to shorter terms.
    defined = np.bincount(term, defining(mentions), len(keys)) > 0
    accepted &= single | defined | (np.bincount(term[chosen], minlength=len(keys)) >= 2)
    accepted[list(acronyms)] = True
    chosen = _outermost(mentions, accepted[term])

    spellings = _spellings(keys, mentions)
    weights = ROLE_WEIGHTS[mentions["role"]] * FORM_WEIGHTS[mentions["form"]]
    weights += DEFINED_WEIGHT * defining(mentions)
    weights *= ~in_template(corpus.snapshot, mentions) & ~_authors(corpus, keys)[term]
    weights *= _in_running_text(mentions, term)[term]
    documents, scores = _termhood(mentions, term, chosen, weights)
    rarity, counts = _rarity(keys, single), np.bincount(term[chosen], minlength=len(keys))
    scores *= np.array(list(map(_form_worth, keys, spellings))) * rarity**2
    return {
        "term": term,
        "chosen": chosen,
        "weights": weights.astype(np.float32),
        "counts": counts,
        "documents": documents,
        "scores": scores,
        **StringArray.of(spellings).arrays("spellings"),
        **StringArray.of(acronyms.get(at, "") for at in range(len(keys))).arrays("acronyms"),
    }


def _usual_keys(mentions: ColumnTable) -> NDArray[np.int32]:
    """The key that each mention's letters mostly have: "Waves" in a title is "wave"."""
    lower = [spelling.lower() for spelling in mentions.names("spelling")]
    numbers = {written: number for number, written in enumerate(lower)}
    form = np.array([numbers[written] for written in lower], np.int64)[mentions["spelling"]]
    cells, counts = np.unique((form << 32) + mentions["term"], return_counts=True)
    commonest = cells[ranks_within(cells >> 32, counts) == 0]
    usual = np.zeros(len(lower), np.int32)
    usual[commonest >> 32] = commonest & 0xFFFFFFFF
    return np.asarray(usual[form])


def _authors(corpus: Corpus, keys: list[str]) -> NDArray[np.bool_]:
    """The names, full or last, that the documents' metadata give as their authors'."""
    names = set()
    for document in corpus.snapshot.documents(sampled(corpus.ids)):
        for field, value in document.metadata.items():
            if field.lower() in ("author", "authors", "creator"):
                for name in _BETWEEN_NAMES.split(str(value).lower()):
                    names |= {term_key([name]), *name.split()[1:][-1:]}
    return np.array([key in names for key in keys], bool)


def _in_running_text(mentions: ColumnTable, term: NDArray[np.int32]) -> NDArray[np.float64]:
    """For each term, from near 0 if sentences never use it to 1 if they do as much as any term.

    Labels such as "Worked Example", and the names in a byline, stand outside sentences.
    """
    running, size = mentions["form"] == RUNNING, len(mentions.names("term"))
    usual = running.sum() / max(len(running), 1)
    shares = np.bincount(term, running, size) / np.maximum(np.bincount(term, minlength=size), 1)
    # Slides have hardly any sentences, so there it says nothing that a term is in none.
    return np.asarray(np.minimum((shares + 1.02 - min(2 * usual, 1)) / 0.5, 1) ** 2)


def _termhood(
    mentions: ColumnTable,
    term: NDArray[np.int32],
    chosen: NDArray[np.bool_],
    weights: NDArray[np.float64],
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """In how many documents each term occurs, and how much they dwell on it."""
    size, texts = len(mentions.names("term")), max(len(mentions.ids), 1)
    term, weights = term[chosen].astype(np.int64), weights[chosen]
    cells, cell = np.unique(term * texts + mentions["document"][chosen], return_inverse=True)
    owners, sums = cells // texts, np.bincount(cell, weights)
    # One long example uses its props often, so more documents count for more than more uses.
    spread = np.bincount(owners, np.sqrt(sums), size)
    # A topic comes in bursts, where a word that is merely common is spread thin.
    burst = np.bincount(owners, np.sqrt(sums) * np.log1p(sums), size) / np.maximum(spread, 1)
    named = np.bincount(term, _is_named(mentions)[chosen] * np.minimum(weights, 1), size)
    return np.bincount(owners, minlength=size), np.sqrt(spread) * burst * (1 + np.log1p(named))


def _is_named(mentions: ColumnTable) -> NDArray[np.bool_]:
    return np.asarray((mentions["form"] == HEADING) | (defining(mentions) > 0))


def _form_worth(key: str, spelling: str) -> float:
    if names_nothing(key, spelling):
        return GENERIC_PENALTY
    return NAME_PENALTY if spelling.istitle() else PHRASE_BONUS if " " in key else 1


def _rarity(keys: list[str], single: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Below 1 for the single words that all English uses often."""
    from conspect.language.lexicon import UNKNOWN, lexicon

    ranks = lexicon().find(keys)
    common = single & (ranks != UNKNOWN) & (ranks < COMMON_RANK)
    return np.where(common, np.log(ranks.clip(2)) / np.log(COMMON_RANK), 1)


def _spelled_out(
    mentions: ColumnTable, term: NDArray[np.int32]
) -> tuple[NDArray[np.int32], dict[int, str]]:
    """Each mention's term once acronyms are resolved, and each term's acronym.

    An acronym stays a word of its own unless the documents mostly give it to one term.
    """
    short, written = mentions.names("acronym"), mentions.names("spelling")
    expansions: dict[str, Counter[int]] = {}
    for row in np.flatnonzero(mentions["acronym"] != short.find("")).tolist():
        expansions.setdefault(short[mentions["acronym"][row]], Counter())[int(term[row])] += 1
    acronyms = {
        full: acronym
        for acronym, terms in expansions.items()
        for full, count in terms.most_common(1)
        if count >= USUAL_EXPANSION * terms.total()
    }
    meant = np.full(len(written), -1, np.int32)
    for full, acronym in acronyms.items():
        found = [written.find(spelling) for spelling in (acronym, f"{acronym}s")]
        meant[[number for number in found if number is not None]] = full
    meant = meant[mentions["spelling"]]
    return np.where(meant >= 0, meant, term), acronyms


def _cohesive(keys: list[str], mentions: ColumnTable, term: NDArray[np.int32]) -> NDArray[np.bool_]:
    """The recurring phrases whose halves seek each other or that the text names."""
    counts = np.bincount(term, minlength=len(keys))
    named = np.bincount(term, _is_named(mentions), len(keys))
    defined = np.bincount(term, defining(mentions), len(keys))
    count_of = dict(zip(keys, counts.tolist(), strict=True))
    least = 2 if len(term) < 5_000 else 3
    accepted = np.zeros(len(keys), bool)
    for number in np.flatnonzero((counts >= least) | (defined > 0)).tolist():
        words = keys[number].split()
        halves = [(" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(1, len(words))]
        parts = max((sum(count_of.get(half, 0) for half in both) for both in halves), default=0)
        dice = 2 * counts[number] / max(parts, 1)
        linked = " of " in keys[number] or " to " in keys[number]
        accepted[number] = dice * (1 + 2 * named[number]) >= COHESION * (3 if linked else 1)
    return accepted | (defined > 0)


def _outermost(mentions: ColumnTable, eligible: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The eligible mentions that lie inside no other eligible one."""
    rows = np.flatnonzero(eligible)
    starts, ends = mentions.places("start")[rows], mentions.places("end")[rows]
    order = np.lexsort((-ends, starts))
    reach = np.maximum.accumulate(ends[order])
    chosen = np.zeros(len(eligible), bool)
    chosen[rows[order]] = np.diff(reach, prepend=-1) > 0
    return chosen


def _spellings(keys: list[str], mentions: ColumnTable) -> list[str]:
    """Each phrase's usual spelling, leaning to the singular and away from a sentence's capital."""
    written = mentions.names("spelling")
    pairs, counts = np.unique(
        mentions["term"].astype(np.int64) * len(written) + mentions["spelling"], return_counts=True
    )
    best = [(0.0, "")] * len(keys)
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        number, spelling = pair // len(written), written[pair % len(written)]
        singular = spelling.lower().replace("-", " ") == keys[number]
        votes = count * (6 if singular else 1) * (4 if spelling.islower() else 1)
        best[number] = max(best[number], (votes, spelling))
    return [spelling for _, spelling in best]
