"""A glossary's entries, which define their terms by layout alone."""

from __future__ import annotations

import re
from typing import NamedTuple

from conspect.concepts.context import Outline
from conspect.concepts.definitions import FEWEST_WORDS, is_noun_phrase
from conspect.concepts.generic import LABELS
from conspect.concepts.sections import HEADING, RUNNING, Prose
from conspect.concepts.syntax import DependencyTree

_ONE_LINE = re.compile(r"(?P<term>\w[\w -]{1,50}?)[*_]*(?: \([^()]*\))?[*_]*: [a-z“(]\S* \S+ \S")
_UNDER = re.compile(r"[*_ ]*\n[\s:-]*")  # what parts a term from its explanation on the next line


class Entry(NamedTuple):
    """How many of a line's tokens make the term, and the offset at which its explanation ends."""

    length: int
    end: int


def glossary_entry(
    text: str, line: Prose, following: Prose | None, outline: Outline
) -> Entry | None:
    """The entry that a line opens: "premium: a payment…", or a term with a noun phrase under it."""
    start, end, tokens = line.sentence.start, line.sentence.end, line.sentence.tokens
    if not outline.is_glossary(start - 1):
        return None
    if (entry := _ONE_LINE.match(text, start, end)) and entry["term"].lower() not in LABELS:
        return Entry(sum(token.start < entry.end("term") for token in tokens), end)
    if line.form != RUNNING and following and _explains(text, end, following):
        remarks = (at for at, token in enumerate(tokens) if text[token.start] in "(¶")
        return Entry(next(remarks, len(tokens)), following.sentence.end)
    return None


def _explains(text: str, term_end: int, found: Prose) -> bool:
    if found.form == HEADING or not _UNDER.fullmatch(text, term_end, found.sentence.start):
        return False
    tree = DependencyTree(text, found.sentence)
    whole = text[found.sentence.end - 1] == "." and len(tree.tokens) > FEWEST_WORDS
    return whole and tree.word(0) in ("a", "an", "the") and is_noun_phrase(tree, 0)
