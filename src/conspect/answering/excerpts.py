"""What the re-ranker is shown of a passage: where it stands, and its pertinent part as prose."""

from __future__ import annotations

import re

from conspect.answering.question import Question
from conspect.answering.signs import own_heading
from conspect.answering.statements import directness, sentences_of, tells
from conspect.records import Passage

STRETCH = 890  # characters that are sure to fit the re-ranker, so the subject must lie in them
MOST_CHARACTERS = 1400

# The re-ranker learned from plain text. Markup misleads it, and takes the room of words.
_MARKUP = re.compile(
    r"""</?[a-z]+(?:\ [^<>\n=]*+=[^<>\n]*+)?>  # a tag
    | (?<=\])\([^()\s]++\)  # a link's target
    | [-=~^\#|]{2,} | `+ | \*\* | ^\#
    | ^\.\.\ .* | :\w++:(?=`)  # reStructuredText's directives and roles""",
    re.MULTILINE | re.VERBOSE,
)


def excerpt(passage: Passage, question: Question) -> str:
    """The title and heading, and the text from where it holds most of the question's subject."""
    start = _best_start(passage, question)
    heading = _plain(own_heading(passage))
    text = _plain(passage.text[start : start + MOST_CHARACTERS]).removeprefix(heading)
    names = dict.fromkeys(name.lstrip("0123456789. ") for name in (passage.title, heading))
    place = ": ".join(filter(None, names))
    return f"{place}. {text.lstrip()}" if place else text


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub("", text).split())


def _best_start(passage: Passage, question: Question) -> int:
    if len(passage.text) <= STRETCH:
        return 0
    sentences = list(sentences_of(passage, question))
    pertinent = [
        (one, directness(one, question) * tells(one, passage)) for one in sentences if one.terms
    ]

    def merit(start: int) -> float:
        end = start + STRETCH
        inside = [(one, worth) for one, worth in pertinent if start <= one.start and one.end <= end]
        held = {term for sentence, _ in inside for term in sentence.terms}
        return question.coverage(held) + max((worth for _, worth in inside), default=0.0)

    starts = [one.start for one in sentences if one.start <= len(passage.text) - 0.7 * STRETCH]
    return max([0, *starts], key=merit)
