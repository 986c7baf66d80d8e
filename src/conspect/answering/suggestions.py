"""Queries to ask next: the senses of an ambiguous one, and readable ways to narrow it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from conspect.answering.anatomy import REMEMBERED, anatomy_of
from conspect.answering.classifiers import Floats
from conspect.answering.phrasing import phrasing
from conspect.answering.question import Question
from conspect.language.stopwords import STOP_WORDS
from conspect.language.terms import content_stems, words_of
from conspect.records import Passage
from conspect.search.bm25 import bm25
from conspect.search.expansion import unit_vectors
from conspect.search.query import terms_of
from conspect.search.request import Request
from conspect.store.matrices import passage_vectors
from conspect.store.segment import Rows

SUGGESTIONS = 3
SOURCE_PASSAGES = 6  # the best hits, whose phrases are offered
PHRASE_BONUS = 1.6  # two words say more to a reader than one
EVERYDAY_SHARE = 2e-4  # of English; so common a word is no suggestion by itself
SENSE_PASSAGES = 40
SENSE_SHARE = 0.1  # of those passages, for a group to count as a sense
MOST_SENSES = 4
SAME_MEANING = 0.27  # mean cosine of embeddings above which two groups are one sense
SAME_WORDS = 0.02  # the same for tf-idf vectors

_RUN = re.compile(r"(?<![\w`$\\{/.-])[^\W\d_]{2,}(?: [^\W\d_]{2,})*(?![\w`'’(/-])")
_FURNITURE = frozenset(
    [
        "example",
        "examples",
        "figure",
        "figures",
        "table",
        "section",
        "chapter",
        "code",
        "line",
        "lines",
        "following",
        "previous",
        "step",
        "steps",
        "note",
        "feature",
        "program",
        "output",
    ]
)


def expansions(request: Request, question: Question, passages: Sequence[Passage]) -> list[str]:
    """The question with a phrase that several of the best passages use."""
    phrases = _ranked_phrases(request, question, passages[:SOURCE_PASSAGES], ())
    chosen: list[str] = []
    covered = set(question.subject)
    for phrase in phrases:
        new = set(content_stems(phrase)) - set(question.subject)
        if len(chosen) < SUGGESTIONS and not new & covered:
            chosen.append(_with_subject(question, phrase))
            covered |= new
    return chosen


def senses(request: Request, question: Question) -> list[str]:
    """If the passages that hold a one-word subject fall into unrelated groups, a query for each."""
    if len(question.subject) != 1:  # a second word says which sense is meant
        return []
    snapshot = request.snapshot
    rows = bm25(replace(request, depth=SENSE_PASSAGES)).top(snapshot, SENSE_PASSAGES).rows
    for term in request.query.terms.tolist():
        rows = rows[np.isin(rows, snapshot.postings(term)[0])]
    if len(rows) < 2:
        return []
    groups = [group for group in _groups(request, rows) if len(group) >= SENSE_SHARE * len(rows)]
    if len(groups) < 2:
        return []
    passages = [snapshot.passages(rows[group]) for group in groups[:MOST_SENSES]]
    found = []
    for own in passages:
        others = [passage for group in passages if group is not own for passage in group]
        found += _ranked_phrases(request, question, own, others)[:1]
    queries = list(dict.fromkeys(_with_subject(question, phrase) for phrase in found))
    return queries if len(queries) > 1 else []


def _groups(request: Request, rows: Rows) -> list[list[int]]:
    """Average-link clusters of the rows, as places among them, largest first."""
    cosines, floor = _cosines(request, rows)
    groups = [[place] for place in range(len(rows))]
    np.fill_diagonal(cosines, -np.inf)
    while cosines.max() > floor:
        kept, merged = sorted(np.unravel_index(cosines.argmax(), cosines.shape))
        sizes = len(groups[kept]), len(groups[merged])
        cosines[kept] = cosines[:, kept] = np.average(cosines[[kept, merged]], 0, sizes)
        cosines[merged] = cosines[:, merged] = -np.inf
        groups[kept], groups[merged] = groups[kept] + groups[merged], []
    return sorted(filter(None, groups), key=len, reverse=True)


def _cosines(request: Request, rows: Rows) -> tuple[Floats, float]:
    if (vectors := passage_vectors(request.snapshot, rows)) is not None:
        return (vectors @ vectors.T).astype(float), SAME_MEANING
    cells = unit_vectors(request.snapshot, request.statistics, rows)
    matrix = np.zeros((len(rows), len(cells.terms)))
    matrix[cells.owners, cells.columns] = cells.counts
    matrix[:, np.isin(cells.terms, request.query.terms)] = 0
    return matrix @ matrix.T, SAME_WORDS


def _ranked_phrases(
    request: Request, question: Question, passages: Sequence[Passage], rivals: Sequence[Passage]
) -> list[str]:
    """Phrases that add to the subject, by how many passages have them and how rare they are."""
    holders = Counter(phrase for passage in passages for phrase in _phrases(passage))
    uses: Counter[str] = sum(map(_phrases, passages), Counter())
    holders.subtract(phrase for passage in rivals for phrase in _phrases(passage))
    least = min(2, max(holders.values(), default=0)) or 1
    phrases = sorted(phrase for phrase, count in holders.items() if count >= least)
    words = sorted({word for phrase in phrases for word in phrase.split()})
    terms = terms_of(words)
    rarities = request.statistics.idf(terms) * ~np.isin(terms, terms_of(words_of(question.text)))
    rarity = dict(zip(words, rarities.tolist(), strict=True))

    def worth(phrase: str) -> float:
        use = holders[phrase] + np.log(uses[phrase])
        return float(
            use * max(map(rarity.__getitem__, phrase.split())) * PHRASE_BONUS ** phrase.count(" ")
        )

    return sorted((phrase for phrase in phrases if worth(phrase) > 0), key=worth, reverse=True)


@lru_cache(REMEMBERED)
def _phrases(passage: Passage) -> Counter[str]:
    """The nouns of a passage's prose, alone and with the noun or adjective before them."""
    found: Counter[str] = Counter()
    english = phrasing()
    for sentence in anatomy_of(passage).sentences:
        for run in _RUN.findall(passage.text[sentence.start : sentence.end].lower()):
            modifier = None
            for word in run.split():
                tags = () if word in STOP_WORDS or word in _FURNITURE else english.tags(word)
                if "NN" in tags or "NNS" in tags:
                    if modifier:
                        found[f"{modifier} {word}"] += 1
                    if len(word) > 3 and english.in_english.get(word, 0) < EVERYDAY_SHARE:
                        found[word] += 1
                modifier = word if "NN" in tags or "JJ" in tags else None
    return found


def _with_subject(question: Question, phrase: str) -> str:
    """The question with its word narrowed (`null pointer`), or else followed by the phrase."""
    *modifier, head = phrase.split()
    for word in re.finditer(r"\w+", question.text) if modifier else ():
        narrowed = question.text[: word.start()]
        alone = not content_stems(" ".join(narrowed.split()[-1:]))
        if alone and content_stems(word[0]) == content_stems(head):
            article = "an " if phrase[0] in "aeio" else "a "
            narrowed = re.sub(r"\ban? $", article, narrowed)
            return f"{narrowed}{modifier[0]} {question.text[word.start() :]}"
    asked = question.text.strip()
    if len(asked.split()) == len(question.subject):
        return f"{asked} {phrase}"
    return f"{asked} ({phrase})"
