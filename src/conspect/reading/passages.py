"""Where do a document's passages begin and end?

Headings and pages part a document into sections, and a long section is cut into even passages
at the best breaks nearby. Lengths are reckoned in characters, from a sample of the document's
words, because counting every word would cost more than all the rest of reading.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from conspect.language.markup import fenced_blocks, has_any
from conspect.records import Document, Extent

PASSAGE_WORDS = 200  # longer passages hold more answers, but embed and read less well
LONGEST = 1.5  # in passages: a section up to this long is not cut
LONGEST_WHOLE = 2.5  # in passages: code, a formula or a worked example up to this long is not cut
SHORTEST = 0.3  # in passages: no cut leaves less than this
LONGEST_TABLE = 4000  # characters: a part of a table that is longer has cells of prose, and is cut
LEAD_IN = 0.15  # in passages: less than this under a heading joins its first subsection

_Break = tuple[re.Pattern[str], int, int]

_VISIBLE = re.compile(r"\S")
_RULE = r"[-=~^*+#\"'._:]{3,}+ *+"
_BARE = re.compile(rf"(?:{_RULE}\n)?+.*+(?:\n{_RULE})?+\s*+")  # a heading with nothing under it
_EXAMPLE = re.compile(r"\b(?:example|worked|work it out|exercise|solution|proof)\b", re.IGNORECASE)

# A paragraph that neither follows a colon nor is indented, code, a formula, an item or a step.
_NEW_THOUGHT = re.compile(
    r"\n\n(?<![:\n]\n\n)\n*+(?![ \t]|```|~~~|\$\$|[-*] |\d+\. |\W{0,2}Step \d)"
)
_PARAGRAPH = re.compile(r"\n(?<![:\n]\n)[ \t]*+\n")
# It begins with one class of marks, which is sought far more quickly than alternatives.
_SENTENCE = re.compile(r"[.!?。！？](?:(?<![.!?])|[\"”’)]?\s(?=\s?[^a-z]))")
_LINE = re.compile(r"\n")
_SPACE = re.compile(r"\s")

# Breaks from best to worst, each with how far before and after the ideal cut it may lie.
_BLANK_LINES = (
    (_NEW_THOUGHT, 0.2, 0.3),
    (_NEW_THOUGHT, 0.5, 0.5),
    (_PARAGRAPH, 0.2, 0.4),
    (_PARAGRAPH, 0.5, 0.0),
)
_OTHER_BREAKS = (
    (_SENTENCE, 0.1, 0.3),
    (_LINE, 0.1, 0.3),
    (_SPACE, 0.0, 0.3),
)
_FORMULA_OR_TABLE = re.compile(  # a pattern that begins with one letter is sought far more quickly
    r"\n(?:[ \t]*+(\$\$|\\\[|\\begin\{[a-z*]{1,20}\})|\|.*+(?:\n\|.*+)++)"
)


def split_passages(document: Document) -> list[Extent]:
    """Passages in order, which never overlap and cover all the text but white space.

    A document without text has one empty passage, by which its title is found.
    """
    text, pages = document.text, document.pages
    if len(text) <= (5 if text.isascii() else 3) * PASSAGE_WORDS and not (
        document.headings or pages
    ):
        end = len(text.rstrip())
        return [Extent(end - len(text.strip()), end, "", None)]
    size = _passage_size(text)
    if document.metadata.get("format") == "cells":  # which are cited, but too small to stand alone
        document = replace(document, pages=())
    extents = []
    for opens, closes, heading in _sections(document, size):
        for start, end in _cut(text, opens, closes, heading, size):
            if first := _VISIBLE.search(text, start, end):
                start = first.start()
                while text[end - 1].isspace():
                    end -= 1
                page = max(bisect_right(pages, start), 1) if pages else None
                extents.append(Extent(start, end, heading, page))
    return extents or [Extent(0, 0, "", None)]


def _passage_size(text: str) -> int:
    """How many characters of this text make a passage."""
    third = len(text) // 3
    sample = text if third < 500 else text[third : third + 500] + text[2 * third : 2 * third + 500]
    if not sample.isascii() and len(sample.encode(errors="replace")) > 2.2 * len(sample):
        return 2 * PASSAGE_WORDS  # Chinese and Japanese, whose words are short and unspaced
    return int(PASSAGE_WORDS * min(len(sample) / (len(sample.split()) or 1), 7.0)) or 1


def _sections(document: Document, size: int) -> Iterator[tuple[int, int, str]]:
    """The stretches between headings and page turns. A bare heading joins what follows it."""
    text = document.text
    marks: Sequence[tuple[int, int, str]] = document.headings
    if document.pages:
        marks = sorted([*marks, *_page_turns(document, size)], key=lambda mark: (mark[0], -mark[1]))
    path: list[tuple[int, str]] = []
    start = opened = 0
    heading = ""
    for at, level, title in marks:
        leads_in = level > (path[-1][0] if path else 0) and not document.pages
        # Bare headings join up only to a point, since a table of contents has nothing else.
        if at - start > size or (
            not (leads_in and at - start < LEAD_IN * size)
            and not (path and opened >= start and _BARE.fullmatch(text, opened, at))
        ):
            yield start, at, heading
            start = at
        if level:
            while path and path[-1][0] >= level:
                path.pop()
            heading = f"{path[-1][1]} > {title}" if path else title
            path.append((level, heading))
            opened = at
    yield start, len(text), heading


def _page_turns(document: Document, size: int) -> Iterator[tuple[int, int, str]]:
    """Where each page starts, or else the end of the paragraph or sentence that runs onto it.

    The last few lines of a section stay with it, though they are on the next page.
    """
    text = document.text
    headings = [*(heading.start for heading in document.headings), len(text) + size]
    pages = document.pages
    for before, start, after in zip(pages, pages[1:], (*pages[2:], len(text)), strict=False):
        heading = headings[bisect_left(headings, start)]
        if start - before > size and start < heading < min(after, start + LEAD_IN * size):
            continue
        if text.endswith(("\n", "\f"), 0, start):
            yield start, 0, ""
        elif turn := (
            _PARAGRAPH.search(text, start, start + int(SHORTEST * size))
            or _SENTENCE.search(text, max(start - 3, 0), start + size)
        ):
            yield turn.end(), 0, ""


def _cut(text: str, start: int, end: int, heading: str, size: int) -> list[tuple[int, int]]:
    """The spans of a section's passages."""
    if end - start <= LONGEST * size or (
        end - start <= LONGEST_WHOLE * size and _EXAMPLE.search(heading.rpartition(" > ")[2])
    ):
        return [(start, end)]
    spans, blocks = [], _whole_blocks(text, start, end, int(LONGEST_WHOLE * size))
    breaks = _breaks_for(size, _PARAGRAPH.search(text, start, end) is not None)
    while end - start > LONGEST * size:
        ideal = start + (end - start) // round((end - start) / size)
        cut = _best_break(text, (start, ideal, end), size, breaks, blocks)
        if end - cut < SHORTEST * size:
            break
        spans.append((start, cut))
        start = cut
    return [*spans, (start, end)]


def _best_break(
    text: str, around: tuple[int, int, int], size: int, breaks: list[_Break], blocks: list[int]
) -> int:
    start, ideal, end = around
    margin = int(SHORTEST * size)
    earliest, latest = start + margin, end - margin
    for pattern, before, after in breaks:
        at = ideal - before if ideal - before > earliest else earliest  # `max` is far slower
        stop = ideal + after if ideal + after < latest else latest
        while found := pattern.search(text, at, stop + 12):
            at = found.end()
            if at > stop:
                break
            inside = bisect_right(blocks, at)
            if inside % 2 == 0:
                return at
            at = blocks[inside]
    inside = bisect_right(blocks, ideal)
    return blocks[inside] if inside % 2 else ideal


@cache
def _breaks_for(size: int, has_paragraphs: bool) -> list[_Break]:
    """The breaks that are worth seeking in a section, with their distances in characters."""
    breaks = (*_BLANK_LINES, *_OTHER_BREAKS) if has_paragraphs else _OTHER_BREAKS
    return [(pattern, int(before * size), int(after * size)) for pattern, before, after in breaks]


def _whole_blocks(text: str, start: int, end: int, longest: int) -> list[int]:
    """The starts and ends, in turn, of the code blocks and formulas that are not to be cut."""
    edges: list[int] = []
    for block in fenced_blocks(text, "`~", start, end, unclosed=False):
        if not block.fence.startswith("~~~~"):  # which underlines a heading
            edges += _unfenced(text, start, block.start, longest)
            edges += (block.start - 2, block.end) * (block.end - block.start < longest)
            start = block.end
    return edges + _unfenced(text, start, end, longest)


def _unfenced(text: str, start: int, end: int, longest: int) -> list[int]:
    """The same for formulas, and for tables, which reading has cut into parts with their header."""
    edges: list[int] = []
    if not has_any(text, ("$$", "\\[", "\\begin{", "|\n|"), start, end):
        return edges
    padded, at = "\n" + text[start:end], 0
    while opening := _FORMULA_OR_TABLE.search(padded, at):
        at, is_whole = opening.end(), len(opening[0]) < LONGEST_TABLE
        if opening[1]:
            closer = opening[1].replace("begin", "end").replace("[", "]")
            closing = padded.find(closer, at, opening.start() + longest)
            at, is_whole = (at, False) if closing < 0 else (closing + len(closer), True)
        edges += (start - 1 + opening.start() + (not opening[1]) * 2, start - 1 + at) * is_whole
    return edges
