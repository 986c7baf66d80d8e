"""What the cross-encoder is shown of a passage and of its sentences, and what is learned from it.

Each passage's `evidence` gains the log-odds of the "passage", and again as "likely passage" where
they are positive, since differences tell more there. It gains the "probe" score of its segments
taken together, and for the first few, the log-odds of the best "sentence".
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from conspect.answering.fitted import Floats, cross_encoder, linear, weights
from conspect.answering.kinds.kind_features import own_heading
from conspect.answering.question import Question, asks_why
from conspect.answering.sentence import UNREAD, Candidates, candidates_in
from conspect.language.cross_encoder import Encoding, Pair
from conspect.numeric import softmax
from conspect.records import Passage

IN_PASSAGE, PROBE, ALONE = "sentence in its passage", "probe", "sentence alone"
LATE_START = 0.1  # of the probability of holding the answer, which a later start must gain
SENTENCE_CHARACTERS = 400  # that are read of a sentence on its own: time against long ones' ends


def read_passages(question: Question, passages: Sequence[Passage]) -> list[Candidates]:
    """Each passage's segments, scored with the cross-encoder's states as it read the passage."""
    found = []
    for one, shown, encoding in encoded(question, passages):
        scores = np.full(len(one.segments), UNREAD)
        if shown:
            by_words = linear(IN_PASSAGE, one.features) + UNREAD * one.features["barred"]
            scores[shown] = by_words[shown] + encoding.states[1:] @ np.array(weights()[PROBE])
        odds, together = encoding.log_odds, float(np.logaddexp.reduce(scores, initial=UNREAD / 2))
        evidence = {"passage": odds, "likely passage": max(odds, 0.0), "probe": together}
        found.append(replace(one, scores=scores, choice=scores, evidence=evidence))
    return found


def encoded(
    question: Question, passages: Sequence[Passage]
) -> list[tuple[Candidates, list[int], Encoding]]:
    """For each passage, its candidates, the places of those that were shown, and their encoding."""
    each = [candidates_in(passage, question) for passage in passages]
    shown = [passage_pair(question, one) for one in each]
    encodings = cross_encoder().encode([pair for pair, _ in shown])
    return list(zip(each, [places for _, places in shown], encodings, strict=True))


def passage_pair(question: Question, candidates: Candidates) -> tuple[Pair, list[int]]:
    """A passage as it is read, after its title, and the places of the segments that fit."""
    places, title = _shown(question, candidates), f"{_place(candidates.passage)}.".lstrip(".")
    texts = [candidates.segments[at].text for at in places]
    pair = cross_encoder().pair(question.text, [title, *texts])
    return pair, places[: len(pair.spans[1:])]


def _place(passage: Passage) -> str:
    """The title and the nearest heading, without their numbers."""
    names = (name.lstrip("0123456789. ") for name in (passage.title, own_heading(passage)))
    return ": ".join(filter(None, dict.fromkeys(names)))


def _shown(question: Question, candidates: Candidates) -> list[int]:
    """The segments from which the stretch that fits is likeliest to hold the answer."""
    model, place = cross_encoder(), _place(candidates.passage)
    places = [
        at
        for at, one in enumerate(candidates.segments)
        if one.form != "heading" or one.text.lstrip("0123456789. ") not in place
    ]
    edges = np.cumsum([0, *(len(model.tokens(candidates.segments[at].text)) for at in places)])
    room = model.room(question.text) - len(model.tokens(f"{place}."))
    if edges[-1] <= room or room <= 0:
        return places
    reach = edges.searchsorted(edges[:-1] + room, "right") - 1
    before = np.cumsum([0, *softmax(candidates.scores[places])])
    chances = before[np.maximum(reach, np.arange(len(places)) + 1)] - before[:-1]
    chances[0] += LATE_START
    return places[int(chances.argmax()) :]


def read_sentences(
    question: Question, passages: Sequence[Candidates], counts: Sequence[int]
) -> list[Candidates]:
    """Choose among so many of each passage's best segments, by reading each on its own."""
    found = []
    for one, (best, features) in zip(passages, alone(question, passages, counts), strict=True):
        choice = np.full(len(one.segments), 2 * UNREAD)
        choice[best] = linear(ALONE, features)
        odds = float(features["log-odds"].max()) if best else one.evidence["passage"]
        found.append(replace(one, choice=choice, evidence=one.evidence | {"sentence": odds}))
    return found


def alone(
    question: Question, passages: Sequence[Candidates], counts: Sequence[int]
) -> list[tuple[list[int], dict[str, Floats]]]:
    """For each passage, the places of its best segments, and their features once read alone."""
    best = [
        np.argsort(-one.scores, kind="stable")[:count].tolist()
        for one, count in zip(passages, counts, strict=False)
    ]
    pairs = [
        sentence_pair(question, one, at)
        for one, places in zip(passages, best, strict=True)
        for at in places
    ]
    encodings, found = iter(cross_encoder().encode(pairs)), []
    for one, places in zip(passages, best, strict=True):
        odds = np.array([encoding.log_odds for encoding in islice(encodings, len(places))])
        features = {
            "in its passage": one.scores[places],
            "log-odds": odds,
            "log-odds, if no fact is wanted": odds * (1 - question.wants["factual"]),
            "log-odds, if asked why": odds * asks_why(question),
        }
        found.append((places, features))
    return found


def sentence_pair(question: Question, candidates: Candidates, at: int) -> Pair:
    """A segment as it is read: after the signature that it describes, before what it leads in."""
    segments = candidates.segments
    first = at - bool(candidates.features["follows signature"][at])
    last = at + (segments[at].form == "signature" or segments[at].text.endswith(":"))
    text = " ".join(one.text for one in segments[first : last + 1])
    title = f"{_place(candidates.passage)}:".lstrip(":")
    return cross_encoder().pair(question.text, [title, text[:SENTENCE_CHARACTERS]])
