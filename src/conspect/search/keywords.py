"""Stop words that are mentioned as names: the WHO, `this`, a for loop, "What does while do?"."""

from __future__ import annotations

import re
from collections.abc import Iterator

from conspect.language.languages import ENGLISH
from conspect.language.markup import WORD

_CONTROL = r"(?<!how )(?<!what )(?<!why )do\W+while|if|unless|for|while|until"
_RESERVED = f"{_CONTROL}|do|then|with|as|in|is|not|and|or|from|where|having|this|any|all"
_CONSTRUCT = r"(?:loop|statement|keyword|operator|clause|block)s?\b"

# Places in a question where a word cannot be doing its work in the grammar.
_MENTIONS = [
    re.compile(rf"(?<!\w){pattern}(?!\w)")
    for pattern in (
        rf"""[`'"‘“]({_RESERVED})[`'"’”]""",
        rf"(?:an?|the) ({_RESERVED})[ -]{_CONSTRUCT}",
        rf"({_RESERVED}) keyword",
        rf"({_CONTROL})[ -]loops?",
        r"(if|while)[ /-](?:statements?|else)",
        rf"what does ({_CONTROL}|with|not) (?:do|mean)",
        rf"(?:between|use) ({_CONTROL})(?= and | or | instead |\W*$)",
        rf"(?:between .{{1,40}} and|vs\.?|versus|instead of) ({_CONTROL})\W*$",
        rf"({_CONTROL}) (?:vs|versus)",
    )
]


def keywords_of(text: str) -> tuple[str, ...]:
    """The stop words that an English text names. Those in capitals keep them. Do-while is `do`."""
    capitals, lowered = list(_capitalized(text)), text.lower()
    named = [WORD.findall(found)[0] for one in _MENTIONS for found in one.findall(lowered)]
    return tuple(dict.fromkeys(capitals + [one for one in named if one.upper() not in capitals]))


def keyword_pattern(word: str) -> re.Pattern[str]:
    """Matches a keyword where a passage has it as a name, or as code."""
    if word.isupper():
        return re.compile(rf"\b{word}\b")
    follows = rf"[*_]*[ /-](?:{_CONSTRUCT}|else\b|while\b)| ?[({{]"
    quoted = rf"""(?<=`{word})|(?<=['"‘“]{word})(?=['"’”])"""
    return re.compile(rf"\b{word}\b(?<!\bdo[ -]while)(?:(?={follows})|{quoted})", re.IGNORECASE)


def _capitalized(text: str) -> Iterator[str]:
    """Among small letters, they are names. Beside a content word, AND, OR and NOT only join."""
    words, stops = WORD.findall(text) if not text.isupper() else [], ENGLISH.stop_words
    for at, word in enumerate(words):
        around = {each.lower() for each in words[max(at - 1, 0) : at + 2]}
        named = len(word) > 1 and word.isupper() and word.lower() in stops
        if named and (word not in ("AND", "OR", "NOT") or around <= stops):
            yield word
