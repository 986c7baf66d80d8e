"""Where sentences begin and end, in prose as it comes: wrapped, bulleted, or without case."""

import re
from collections.abc import Iterator
from itertools import pairwise

from conspect.language.markup import prose_spans
from conspect.language.tokenizer import (
    LEADING_ABBREVIATIONS,
    NUMBER_ABBREVIATIONS,
    OTHER_ABBREVIATIONS,
    Span,
)

SHORT_LINE = 35  # A line this short stands alone unless the next one clearly continues it.
LONG_LINE = 160  # Nobody wraps text this wide, so a line this long ended on purpose.
OPENING_MARKS = 12  # Quotes, brackets and figures that may come before a sentence's first letter.
RAGGED = 0.65  # A line that fills less of its neighbours' width was not ended by wrapping.

_LINE = re.compile(r"[^\n\r\f]*+(?:\r\n|[\n\r\f]|\Z)")
_LINE_START = re.compile(
    r"""[\s>]*+(?:
        (?P<fence>`{3,}+(?![^`]*+`)|~~~(?!~)|:{3,}+|\$\$(?=\s*+\Z))
      | (?P<heading>\#{1,6}[ \t]++)
      | (?P<row>\|)
      | (?P<rule>[-=_*~^+]{3,}+\s*+\Z|:[\w-]+:(?:\s.*+)?\s*+\Z|\([\w:-]+\)=\s*+\Z)
      | (?P<item>(?:[-*+–]|\(?(?:\d{1,2}|[a-z\#])[.)])[ \t]++|[•◦▪‣●■·\uf0b7][ \t]*+)
    )?""",
    re.VERBOSE,
)
_CELL = re.compile(r"(?:[^|\\]|\\.)++")
_STOP = re.compile(
    r"([.!?…]++)([\"'”’)\]*_]*+)(?:\[\d{1,3}\]|[⁰¹²³⁴-⁹])*+\s++(?=[\"'“‘(\[*_`$]*+(\w{0,12}))"
)
_WIDE_STOP = re.compile(r"[。！？।؟]++[」』”’）]*+")  # no space need follow these
_RUN_IN = re.compile(  # a heading on its text's line, unlike "Abstract Syntax Trees are…"
    r"(Abstract|ABSTRACT)(?:\s*+[.:—–]\s*+|\s++(?=[A-Z][\w-]*+,?\s(?!is\b|are\b)[a-z]))(?=\w)"
)
_LETTER = re.compile(r"[^\W\d_]")
_LAST_WORD = re.compile(r"[\w.]*\Z")
_INITIALS = re.compile(r"(?:[a-z]\.)+[a-z]")
_LEADING = frozenset([*LEADING_ABBREVIATIONS, "e.g", "i.e", "v"])
_OPENING_WORDS = """
    The This That These Those There It He She They We You In But However If When What How Why A
    An As For So Then Our Their His Her Its Each Please
"""
_OPENERS = frozenset(_OPENING_WORDS.split())
_UNFINISHED = re.compile(r"(?:[,(-]|\b(?:the|an?|of|to|in|and|or|for|with|by|from|that|is))\Z")


def split_sentences(text: str) -> list[Span]:
    """The offsets of each sentence, heading, list item and table cell.

    Fenced code, and the marks that open a heading, quotation or item, lie outside all of them.
    """
    blocks = _blocks(text) if text.isascii() else _at_wide_stops(text, _blocks(text))
    return [sentence for block in blocks for sentence in _sentences(text, *block)]


def _at_wide_stops(text: str, blocks: Iterator[Span]) -> Iterator[Span]:
    for start, end in blocks:
        yield from pairwise(
            [start, *(stop.end() for stop in _WIDE_STOP.finditer(text, start, end)), end]
        )


def _blocks(text: str) -> Iterator[Span]:
    """Stretches of text that no sentence crosses."""
    paragraph: list[Span] = []
    for opening, end in _prose_lines(text):
        kind, start = opening.lastgroup, opening.end()
        if kind or start >= end:
            yield from _unwrap(text, paragraph)
            paragraph = []
        if kind == "heading":
            yield start, end
        elif kind == "row":
            cells = _CELL.finditer(text, start, end)
            yield from (cell.span() for cell in cells if cell[0].strip(" -:"))
        elif start < end and kind in (None, "item"):
            paragraph.append((start, end))
    yield from _unwrap(text, paragraph)


def _prose_lines(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """The opening marks and the end of each line outside fenced code."""
    for first, last in prose_spans(text):
        for line in _LINE.finditer(text, first, last):
            end = line.start() + len(line[0].rstrip())
            opening = _LINE_START.match(text, line.start(), end)
            assert opening  # Every part of the pattern is optional.
            yield opening, end


def _unwrap(text: str, lines: list[Span]) -> Iterator[Span]:
    """Join the lines that only wrapping has parted."""
    first = 0
    for number, (start, end) in enumerate(lines):
        if number + 1 < len(lines):
            width = max(right - left for left, right in lines[max(number - 1, 0) : number + 3])
            wrapped = max(SHORT_LINE, RAGGED * min(width, LONG_LINE)) <= end - start < LONG_LINE
            continued = text[lines[number + 1][0]].islower() and text[end - 1] not in ";{}"
            if wrapped or continued or _UNFINISHED.search(text, max(start, end - 5), end):
                continue
        yield lines[first][0], end
        first = number + 1


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    block = text[start:end]
    start, end = end - len(block.lstrip()), start + len(block.rstrip())
    if heading := _RUN_IN.match(text, start, end):
        yield heading.span(1)
        start = heading.end()
    for stop in _STOP.finditer(text, start, end):
        before = text[max(start, stop.start() - 16) : stop.start()]
        first_letter = _LETTER.search(text, start, start + OPENING_MARKS + 1)
        if _ends_sentence(stop, before, uncased=not (first_letter and first_letter[0].isupper())):
            yield start, stop.start() + len(stop[0].rstrip())
            start = stop.end()
    if start < end:
        yield start, end


def _ends_sentence(stop: re.Match[str], before: str, *, uncased: bool) -> bool:
    """Where sentences begin with capitals, `panic! macro` and `a dot (.) and` run on."""
    marks, closers, following = stop.groups()
    if not following or (not any(map(str.isalpha, before)) and len(before) < 4):
        return False
    if marks == ".." and before[-1].isalpha():  # a doubled full stop, and no range or path
        return following[0].isupper()
    if marks.startswith(("..", "…")):
        return following in _OPENERS
    if closers or marks != ".":
        may_end = marks == "." if closers else before[-1] != " "
        return not following[0].islower() or (uncased and may_end)
    last_word = _LAST_WORD.search(before)
    word = last_word[0].lower() if last_word else ""
    if word in _LEADING or (word in NUMBER_ABBREVIATIONS and following[0].isdigit()):
        return False
    initial = len(word) == 1 and word.isalpha() and before[-2:-1] not in ("'", "’")
    if initial and before[-1].islower() and following[0].isupper():
        return True
    if initial or word in OTHER_ABBREVIATIONS or _INITIALS.fullmatch(word):
        return following in _OPENERS
    return True
