"""Markup in a text: code fences, emphasis and quotations. It imports no numeric library."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

WORD = re.compile(r"[\w\u0300-\u036f]+")
"""Letters, digits and underscores, with any combining accents."""

MOST_NESTING = 10  # of directives within directives; deeper ones are taken as code
LONGEST_EMPHASIS = 1000  # characters between two underscores

_FENCE = r"([ \t>]*+(`{3,}+|~{3,}+|:{3,}+(?= ?\{)|\$\$(?=[ \t]*+\r?$))([^`\n]*+)$)"
_OPENING = re.compile(f"^{_FENCE}", re.MULTILINE)
_LATER_OPENING = re.compile(f"\n{_FENCE}", re.MULTILINE)  # which is sought far more quickly
_SHORTEST_FENCES = {"`": "```", "~": "~~~", ":": ":::", "$": "$$"}
_DIRECTIVE = re.compile(r" *\{([\w-]+)\}")
_CODE_DIRECTIVE = re.compile("code|math|literal|raw|eval|toctree|mermaid")
_BLANK_LINES = re.compile(r"\A(?:[ \t]*+\n)++")
_BACKTICKS = re.compile("`{3,}")
_QUOTING = re.compile(r"(?<=\n)[ \t]*+>[ \t>]*+(?![\d=$]|[-.]\d|[b-z]\b)")  # not a wrapped "x > 5"
_UNDERSCORED = re.compile(
    rf"""_(?<![^\s("“\[*]_)(?!\s)((?:[^_`\n]|\n(?!\s*?\n)){{1,{LONGEST_EMPHASIS}}}+)(?<!\s)_"""
    r"""(?![^\s.,;:!?)"”'’\]*—–-])"""
)


class Fenced(NamedTuple):
    """A fenced block, from the start of its opening line to the end of its closing one.

    The body begins with the line feed that ends the opening line. `info` follows the opening fence.
    """

    start: int
    end: int
    body_start: int
    body_end: int
    fence: str
    info: str

    @property
    def closed(self) -> bool:
        """Whether the block has a closing fence."""
        return self.body_end < self.end


def has_any(text: str, signs: Iterable[str], start: int = 0, end: int = sys.maxsize) -> bool:
    """Whether a span of a text has one of these signs, for which `in` would take twice as long.

    `find` is quick for a single character, and `re` for a few marks in a row.
    """
    for sign in signs:
        if (first := text.find(sign[0], start, end)) >= 0 and _seeker(sign)(text, first, end):
            return True
    return False


@cache
def _seeker(sign: str) -> Callable[[str, int, int], object]:
    return re.compile(re.escape(sign)).search


def fenced_blocks(
    text: str, marks: str = "`~", start: int = 0, end: int | None = None, *, unclosed: bool = True
) -> Iterator[Fenced]:
    """The outermost blocks that are fenced with one of these marks: any of ` ~ : and $.

    A fence that nothing closes runs to the end, as in Markdown. Without `unclosed` it is no fence.
    """
    end = len(text) if end is None else end
    if not has_any(text, map(_SHORTEST_FENCES.__getitem__, marks), start, end):
        return
    never_closed: dict[str, int] = {}  # by mark, the shortest such fence; it spares a search
    while opening := _OPENING.match(text, start, end) or _LATER_OPENING.search(text, start, end):
        fence, start = opening[2], opening.end()
        if fence[0] not in marks or len(fence) >= never_closed.get(fence[0], end + 1):
            continue
        closing = _closer(fence).search(text, start, end)
        if closing or unclosed:
            body_end, start = closing.span() if closing else (end, end)
            yield Fenced(opening.start(1), start, opening.end(), body_end, fence, opening[3])
        else:
            never_closed[fence[0]] = len(fence)


@lru_cache(maxsize=32)
def _closer(fence: str) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t>]*+{re.escape(fence[0])}{{{len(fence)},}}+[ \t]*+(?=\r?\n|\r?\Z)")


def code_blocks(text: str, start: int = 0, end: int | None = None, depth: int = 0) -> list[Fenced]:
    """The closed listings and display formulas in a document of any format, in order.

    A directive that holds prose is searched within. A long row of tildes underlines a heading.
    """
    found = []
    for block in fenced_blocks(text, "`~$", start, end, unclosed=False):
        named = _DIRECTIVE.match(block.info)
        is_prose = block.fence.startswith("~~~~") or (
            named and not _CODE_DIRECTIVE.search(named[1])
        )
        if is_prose and depth < MOST_NESTING:
            found += code_blocks(text, block.body_start, block.body_end, depth + 1)
        else:
            found.append(block)
    return found


def prose_spans(text: str) -> list[tuple[int, int]]:
    """The stretches before, between and after a text's `code_blocks`."""
    edges = [0, *(edge for block in code_blocks(text) for edge in block[:2]), len(text)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def without_code(text: str) -> str:
    """The text without its `code_blocks`."""
    return "".join(text[start:end] for start, end in prose_spans(text))


def unquoted(span: str) -> str:
    """A span with spaces for the marks that open the later lines of a block quotation."""
    return _QUOTING.sub(lambda marks: " " * len(marks[0]), span) if ">" in span else span


def simplified(text: str, start: int, end: int) -> str:
    """A span, `unquoted` and with asterisks for any underscore of emphasis. Offsets are kept."""
    span = text[start:end]
    if "_" in span:  # whose partner may lie outside it
        first = max(start - LONGEST_EMPHASIS, 0)
        around = _UNDERSCORED.sub(r"*\1*", text[first : end + LONGEST_EMPHASIS])
        span = around[start - first : end - first]
    return unquoted(span)


def fenced(code: str, language: str = "") -> str:
    """Code between fences that are longer than any inside it."""
    fence = max(_BACKTICKS.findall(code), key=len, default="``") + "`"
    body = _BLANK_LINES.sub("", code).rstrip()
    return f"{fence}{language}\n{body}\n{fence}"
