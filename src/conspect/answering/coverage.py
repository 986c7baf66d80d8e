"""Does the library answer a question at all?

Two logistic regressions give the probability that the question is on the library's subject, and
that a question on its subject is answered by the best passages. Their product is the confidence.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from itertools import chain

import numpy as np

from conspect.answering.fitted import probability
from conspect.answering.question import Question, has_phrase, sides_of, subject_of
from conspect.answering.ranking_features import heading_match
from conspect.answering.rerank import Ranked
from conspect.answering.sentence import Candidates
from conspect.answering.spelling.bigrams import bigram_model
from conspect.language.embeddings import DEFAULT_MODEL
from conspect.language.languages import ENGLISH
from conspect.language.scanner import words_of
from conspect.records import Passage, context_of
from conspect.search.dense import cosines, embed_query
from conspect.search.query import QUOTED
from conspect.search.request import Request

COVERED = 0.4  # the least confidence; lower refuses fewer answered questions, and fewer others
EXAMINED = 5  # the best hits, among which an answer is looked for
RIVALS = 2  # the best passage's lead is over the last of these, so that one copy of it does no harm
MOST_LEAD = 4.0  # log-odds; a greater lead says only that the rivals are on other subjects
UNKNOWN_SHARE = 2e-7  # of English, for a word that its model lacks
NAME_SHARE = 2e-6  # of English; a rarer word names something, and has no everyday synonym
MOST_KEYNESS = 3.0  # nats that one word gives by being commoner, or rarer, here than in English
FULL_USES = 4  # of a word in a passage; more says no more about what the passage is about
CHARACTERS_A_USE = 200  # a short passage needs fewer
SHORT_QUESTION = 3  # terms; up to here, each is likely to be what the question is about
LONG_QUESTION = 12  # terms; up to here, the more a question has, the fewer any passage holds
INFLECTION_ODDS = 1.5  # log-odds for other languages, whose stems match less often than English's
ON_TOPIC, ANSWERED, IN_ANY_LANGUAGE = "on topic", "answered", "answered, in any language"

_JOINED = re.compile(r"[a-z]{2}[._][a-z]{2}")
_PERSONAL = re.compile(r"\b(?:i|my|me|we|our|you)\b")


def confidence_in(
    request: Request, question: Question, ranked: Ranked, best: Sequence[Candidates]
) -> float:
    """The probability that an answer is among the hits, of which `best` are the first."""
    query, options = request.query, request.options
    # To find the title in `When was "Hamlet" written?` is not yet to answer.
    asks_more = query.phrases and query.language.content_words(QUOTED.sub(" ", question.text))
    exact = (query.exact and not asks_more) or options.regex or options.traits.exact
    if not best or exact or ranked.vouched or query.mentions_operator:
        return float(bool(best))
    if not question.subject:  # such as `while`, which is looked for as it stands
        return float(any(has_phrase(one.passage.text, question.text) for one in best))
    if not query.language.content_words(subject_of(question.text)):  # it asks about a symbol
        only_used = not words_of(" ".join(question.subject))  # an operator that nothing speaks of
        return any(any(one.terms) for one in best) * (COVERED if only_used else 1.0)
    found = coverage_features(request, question, ranked, best[:EXAMINED])
    keywords = query.language.stop_words.isdisjoint(words_of(question.text))
    if (keywords or query.literal) and math.isclose(found["subject"], 1):
        return 1.0  # they ask only for a passage that has them
    if question.english:
        return by_regression(found)
    return probability(IN_ANY_LANGUAGE, found, 0.0 if question.cross_lingual else INFLECTION_ODDS)


def by_regression(features: dict[str, float]) -> float:
    """The confidence, by the regressions that have just these features."""
    means = variant(embeddings="closeness" in features, cross_encoder="passage" in features)
    return probability(ON_TOPIC + means, features) * probability(ANSWERED + means, features)


def variant(*, embeddings: bool, cross_encoder: bool) -> str:
    """The end of the name of the regressions that have these means, beside words."""
    return ", by words" + ", embeddings" * embeddings + ", cross-encoder" * cross_encoder


def coverage_features(
    request: Request, question: Question, ranked: Ranked, best: Sequence[Candidates]
) -> dict[str, float]:
    """What speaks for an answer among the best hits."""
    terms_in = question.forms.terms_in
    above = [terms_in(context_of(one.passage.title, one.passage.heading)) for one in best]
    held = [terms_in(one.passage.text) | terms for one, terms in zip(best, above, strict=True)]
    sentences = [own | terms for one, terms in zip(best, above, strict=True) for own in one.terms]
    if sides_of(question):  # each side may have a passage of its own
        held, sentences = (_in_pairs(terms) for terms in (held, sentences))
    found = {
        "bias": 1.0,
        "subject": max(map(question.coverage, held)),
        "subject in the first": question.coverage(held[0]),
        "subject in a sentence": max(map(question.coverage, sentences), default=0.0),
        "repeats": max(_repeats(question, one.passage) for one in best),
        "length": math.log(min(question.length, LONG_QUESTION)),
    }
    if not question.english:
        return found
    found |= _of_english(request, question, set().union(*held))
    # A title's words are in all of its document, and say nothing for one passage.
    found["subject in the title"] = question.coverage(terms_in(best[0].passage.title))
    found["heading"] = max(heading_match(question, one.passage) for one in best)
    found["definition"] = max(
        (one.features["definition"].max() for one in best if one.segments), default=0.0
    )
    if request.snapshot.model == DEFAULT_MODEL:  # another model's cosines have another scale
        vector = embed_query(DEFAULT_MODEL, question.text)
        rows = ranked.top.rows[:EXAMINED]
        english = rows[request.snapshot.written_in(ENGLISH)[rows]]
        found["closeness"] = float(cosines(request.snapshot, vector, english).max(initial=0))
    return found | _of_close_reading([one.evidence for one in ranked.read.values()])


def _of_close_reading(evidence: list[dict[str, float]]) -> dict[str, float]:
    """The best of each score, and its lead: an answer stands out from passages on its subject."""
    found = {}
    for name in dict.fromkeys(chain.from_iterable(evidence)):
        best = nlargest(RIVALS + 1, (one[name] for one in evidence if name in one))
        found[name], found[f"lead in {name}"] = best[0], min(best[0] - best[-1], MOST_LEAD)
    return found


def _in_pairs(terms: list[set[str]]) -> list[set[str]]:
    """Each set of terms, joined with the largest of what another adds to it."""
    return [own | max((other - own for other in terms), key=len) for own in terms]


def _of_english(request: Request, question: Question, held: set[str]) -> dict[str, float]:
    """How the question's words stand in the library, against how they stand in English."""
    words, statistics = ENGLISH.content_words(subject_of(question.text)), request.statistics
    frequencies, uses = statistics.frequencies(ENGLISH.terms(words))
    usual = np.array([bigram_model().in_english.get(word, UNKNOWN_SHARE) for word in words])
    keyness = np.log(np.maximum(uses, 1e-9) / max(statistics.length, 1.0) / usual)
    names = (usual < NAME_SHARE) & [word.isalpha() for word in words]
    missed = [term not in held for term in ENGLISH.stem(words)]
    # A name such as `setup.toml` is unknown as a whole, though the library may have its parts.
    joined = [word for word in words_of(question.text, compounds=True) if _JOINED.search(word)]
    unknown = not statistics.frequencies(ENGLISH.terms(joined))[0].all()
    brevity = SHORT_QUESTION / max(len(words), SHORT_QUESTION)
    return {
        "keyness": float(np.clip(keyness, -MOST_KEYNESS, MOST_KEYNESS).mean()),
        "burstiness": float(np.log((uses + 1) / (frequencies + 1)).max()),  # a topic's words recur
        "unknown word": brevity * (not frequencies.all()),
        "unknown name": brevity * (unknown or not frequencies[names].all()),
        "missed name": brevity * (unknown or bool(names[missed].any())),
        "factual": question.wants["factual"],
        "problem": question.wants["problem_solving"],
        "personal": float(bool(_PERSONAL.search(question.text.lower()))),
    }


def _repeats(question: Question, passage: Passage) -> float:
    """The share of the subject that a passage holds, less for words that it has only in passing."""
    uses = Counter(mention.term for mention in question.forms.mentions(passage.text))
    full = min(max(len(passage.text) / CHARACTERS_A_USE, 1), FULL_USES)
    return sum(
        share * math.sqrt(min(uses[term] / full, 1)) for term, share in question.shares.items()
    )
