"""The signs in a text of what it is for: to define, instruct, work a case or explain."""

from __future__ import annotations

import math
import re
from collections import Counter
from itertools import pairwise

from conspect.answering.phrasing import END, START, tokens_of
from conspect.records import Passage

READ_CHARACTERS = 4_000  # of a passage or question; the rest says nothing new about its kind

_VERBS = (
    "add adjust apply begin calculate call check choose click compare compute convert copy count "
    "create declare define determine divide draw enter fill find identify insert install label "
    "make measure move multiply open pass pick place plot press put read record remove repeat "
    "replace run select set sort start subtract take type use write"
)
_SOURCES = {
    "definition": r"\b(?:(?:is|are) (?:an?|called|known as|defined as|termed|said to be)|we call"
    r"|refers? to|means|stands for|consists? of|the term|defines?|denotes?|states that)\b",
    "listing": r"\b(?:(?:two|three|four|five|six) (?:\w+ )?(?:types|kinds|categories|parts|classes)"
    r"|includes?|such as|1[5-9]\d\d|20[0-2]\d)\b",
    "command": rf"(?:^|[.:,] |\d\. |\bthen |\band |\bwe )(?:{_VERBS.replace(' ', '|')})\b",
    "sequence": r"\b(?:first|second|third|next|then|finally|afterwards|step \d|steps)\b|^\d+[.)] ",
    "method": rf"\b(?:to|can|by|must|should) (?:{_VERBS.replace(' ', '|')}|using)\b|\bhow to\b"
    r"|\b(?:syntax|formula|procedure|algorithm|method|as follows|like this|general form)\b",
    "fault": r"\b(?:errors?|bugs?|mistakes?|wrong|incorrect\w*|fail\w*|crash\w*|fix\w*|fault"
    r"|warn\w+|beware|pitfalls?|forg[eo]t\w*|undefined|invalid|garbage|problem|debug\w*)\b",
    "case": r"\b(?:suppose|imagine|consider|say|let's|let us|assume|in this (?:case|example)"
    r"|solution|solve|the answer|we (?:get|have|obtain)|gives)\b",
    "figure": r"[$£€]\s?\d|\d ?(?:%|[-+×*/=] ?\(?\d)|= ?[-$(]?\d",
    "number": r"\b\d+(?:[.,]\d+)*",
    "cause": r"\b(?:because|why|reasons?|therefore|thus|hence|since|as a result|leads? to"
    r"|caus\w+|consequen\w+|so that|explains?|due to|tends? to|in turn|effects?|affects?)\b",
    "contrast": r"\b(?:whereas|unlike|differ\w*|however|rather than|instead of|in contrast|versus"
    r"|on the other hand|compared|(?:dis)?advantages?|trade-?offs?|benefits?|drawbacks?"
    r"|although)\b",
    "idea": r"\b(?:ideas?|intuiti\w+|think of|in other words|principles?|theory|understand\w*"
    r"|purpose|argu\w+|relationship|works by)\b",
    "code": r"[;{}]$|^```",
    "entry": r"^(?:[-*] )?\**[\w ()'’/-]{2,50}\**(?::|\s[–—]) ?\S",
}
_SIGNS = {name: re.compile(source, re.MULTILINE) for name, source in _SOURCES.items()}
_HEADING_SOURCES = {
    "definition": r"^what (?:is|are)|\b(?:definitions?|terms|glossary|types|summary|reference)\b",
    "method": r"^how (?:to|do)|^\w+ing (?!and\b)\w|\b(?:steps?|procedure|syntax|implementation)\b",
    "case": r"\b(?:examples?|exercises?|problems?|practice|case|worked|try it|work it out)\b",
    "fault": r"\b(?:errors?|mistakes?|pitfalls?|troubleshoot\w*|debug\w*|wrong|fix\w*|crash\w*)\b",
    "idea": r"^why\b|^how (?!to|do)|\b(?:versus|vs|causes?|role|purpose|understanding|effects?)\b",
}
_HEADING_SIGNS = {name: re.compile(source) for name, source in _HEADING_SOURCES.items()}


def own_heading(passage: Passage) -> str:
    """The innermost heading above a passage, or else its document's title."""
    return (passage.heading or passage.title).rpartition(" > ")[2]


def density(sign: str, text: str) -> float:
    """The root of a sign's occurrences in a hundred words."""
    text = text[:READ_CHARACTERS].lower().replace("’", "'")
    count = len(_SIGNS[sign].findall(text))
    return math.sqrt(100 * count / (len(text.split()) + 20)) if count else 0.0


def signs_of(text: str) -> dict[str, float]:
    """The density of each sign that a text has."""
    return {sign: value for sign in _SIGNS if (value := density(sign, text))}


def passage_features(heading: str, text: str) -> dict[str, float]:
    """What the classifier of passages sees: signs in the text and heading, and the words."""
    features = {f"sign {name}": value / 2 for name, value in signs_of(text).items()}
    heading = heading.lower().lstrip("0123456789. ")
    features |= {
        f"heading {name}": 1.0 for name, sign in _HEADING_SIGNS.items() if sign.search(heading)
    }
    tokens = tokens_of(text[:READ_CHARACTERS])
    counts = Counter(tokens).items()
    return features | {word: math.sqrt(count / len(tokens)) for word, count in counts}


def question_features(question: str) -> dict[str, float]:
    """What the classifier of questions sees: the opening, words, pairs of words and signs."""
    tokens = [token for token in tokens_of(question[:READ_CHARACTERS]) if token != "?"]
    features = dict.fromkeys([*tokens, *map(" ".join, pairwise([START, *tokens, END]))], 0.5)
    features |= {" ".join([START, *tokens[:length]]): 1.0 for length in (1, 2, 3)}
    features |= {f"sign {name}": 0.7 for name in signs_of(question)}
    return features | {"length": math.log1p(len(tokens)) / 2}
