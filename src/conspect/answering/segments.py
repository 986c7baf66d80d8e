"""A passage cut into what can be quoted: sentences, list items, table rows and blocks of code.

Documents keep their Markdown or reStructuredText, so both are understood here.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from textwrap import dedent
from typing import Literal, NamedTuple

from conspect.language.markup import WORD, code_blocks
from conspect.language.sentences import split_sentences

Form = Literal["prose", "item", "row", "code", "signature", "heading", "caption"]
_Block = tuple[int, int, Form]

REMEMBERED = 4096  # passages: memory against cutting up a popular one again

_PARAGRAPH = re.compile(r"^[ \t]*+\S.*+(?:\n[ \t]*+\S.*+)*+", re.MULTILINE)
_RULE = r"[ \t]*+[-=~^*+#\"'._]{3,}+[ \t]*+"
_HEADING = re.compile(
    rf"\#{{1,6}} (?P<marked>.++)\n?|(?:{_RULE}\n)?(?P<underlined>\S.*+)\n{_RULE}(?:\n|\Z)"
)
_LINE = re.compile(r"(.++)\n?")
_DIRECTIVE = re.compile(r"\.\. (?:(?P<name>[\w:-]+?)::[ \t]*+(?:[\d.]++\s*+)?)?")
_CODE_DIRECTIVE = re.compile(r"code|doctest|test|math|literal|productionlist")
_SIGNATURE_DIRECTIVE = re.compile(
    r"(?:function|method|class|data|attribute|exception|option|envvar|decorator|macro|type|member"
    r"|describe|var|struct)\Z"
)
_SETTING_DIRECTIVE = re.compile(r"index|toctree|contents|include|highlight|module|author|only|\A\Z")
_MARKER = re.compile(r"^[ \t>]*+([-*+–•◦▪‣●■]|\(?(?:\d{1,2}|[a-z])[.)])[ \t]++", re.MULTILINE)
_CAPTION = re.compile(  # one that goes on in whole sentences tells something, and is prose
    r"(?:Figure|Fig\.|Table|Listing) [A-Z]?[\d.–-]*\d[.:]? \W?[A-Z](?:(?!\. ).){0,120}(?<![.:])"
)
_ROW = re.compile(r"^[ \t]*+(\|.*+)", re.MULTILINE)
_FENCE = re.compile(r"\A(?:```|~~~|\$\$).*+\n|\n[ \t>]*+(?:`{3,}+|~{3,}+|\$\$)[ \t]*+\Z")
_INLINE = re.compile(
    r"""(?=[`:*\[!<])(?:
      ``(?P<literal>.{1,200}?)``
    | :(?P<series>pep|rfc):`(?P<number>\d++)`
    | (?::[\w+-]++){1,2}:`[~!.]?(?P<target>[^`]{1,200}?)(?:\ <[^`<>]++>)?`
    | `(?P<name>[^`]{1,200}?)(?:\ <[^`<>]++>`_++|`_*+)
    | (?<![\w*])(?P<stars>\*{1,3}+)(?P<stressed>[^\s*][^*]{0,200}+)(?<!\s)(?P=stars)(?![\w*])
    | !?\[(?P<link>[^\[\]]{0,200}+)\]\([^()\s]*[./\#][^()\s]*+\)
    | </?(?:[abipu]|em|strong|code|br|span|div|sub|sup)(?:\ [^<>=]*+=[^<>]*+)?/?>
    | (?<=:):\Z )""",
    re.VERBOSE,
)


class Segment(NamedTuple):
    """Offsets in a passage, and the text between them without markup.

    `block` numbers its paragraph, and `marker` is the bullet or number of an item that it opens.
    """

    start: int
    end: int
    form: Form
    block: int
    marker: str
    text: str


@lru_cache(REMEMBERED)
def segments_of(text: str, heading: str) -> tuple[Segment, ...]:
    """A passage's segments in order. What only directs a typesetter lies outside all of them."""
    found = (
        segment
        for number, block in enumerate(_blocks(text, heading.split(" > ")))
        for segment in _segments(text, number, block)
    )
    return tuple(segment for segment in found if WORD.search(segment.text))


def without_markup(text: str, heading: str, start: int, end: int) -> str:
    """Part of a passage as a person reads it. Lists, rows and code keep their lines."""
    pieces: list[str] = []
    last = None
    for one in segments_of(text, heading):
        if start < one.end and one.start < end:
            if last:
                runs_on = last.block == one.block and not one.marker and one.form != "row"
                stands_alone = text[last.end - 1].isalnum() and "\n" in text[last.end : one.start]
                pieces.append(" " if runs_on and not stands_alone else "\n")
            pieces.append(f"{one.marker} {one.text}" if one.marker else one.text)
            last = one
    return "".join(pieces)


def _plain(text: str) -> str:
    return _INLINE.sub(_content, " ".join(text.split())).removesuffix(" :")


def _content(markup: re.Match[str]) -> str:
    if markup["series"]:
        return f"{markup['series'].upper()} {markup['number']}"
    nested = markup["stressed"] or markup["link"]
    return (
        _plain(nested) if nested else markup["literal"] or markup["target"] or markup["name"] or ""
    )


def _segments(text: str, number: int, block: _Block) -> Iterator[Segment]:
    start, end, form = block
    body = text[start:end]
    if form == "code":
        indent = text[text.rfind("\n", 0, start) + 1 : start]
        code = dedent(_FENCE.sub("", body) if _FENCE.match(body) else indent + body)
        yield Segment(start, end, form, number, "", code.strip("\n"))
    elif form != "prose":
        yield Segment(start, end, form, number, "", _plain(body.replace("\\\n", "")))
    elif body.startswith(("|", "+-")):
        for row in _ROW.finditer(body):
            first, last = row.span(1)
            yield Segment(start + first, start + last, "row", number, "", _plain(row[1]))
    elif _CAPTION.fullmatch(plain := _plain(body)):
        yield Segment(start, end, "caption", number, "", plain)
    else:
        markers = {found.end(): found[1] for found in _MARKER.finditer(body)}
        for first, last in split_sentences(body):
            form = "item" if first in markers else form
            marker = markers.get(first, "")
            yield Segment(
                start + first, start + last, form, number, marker, _plain(body[first:last])
            )


def _blocks(text: str, headings: Container[str]) -> Iterator[_Block]:
    at = 0
    for fenced in code_blocks(text):
        yield from _paragraphs(text, at, fenced.start, headings)
        yield text.index(fenced.fence, fenced.start), fenced.end, "code"
        at = fenced.end
    yield from _paragraphs(text, at, len(text), headings)


def _paragraphs(text: str, at: int, stop: int, headings: Container[str]) -> Iterator[_Block]:
    """The blocks between fenced code."""
    while paragraph := _PARAGRAPH.search(text, at, stop):
        start, at = paragraph.end() - len(paragraph[0].lstrip()), paragraph.end()
        if heading := _heading(text, start, at, headings):
            yield *heading.span(heading.lastindex or 0), "heading"
            at = heading.end()
        elif directive := _DIRECTIVE.match(text, start, at):
            name = directive["name"] or ""
            if _SIGNATURE_DIRECTIVE.search(name):
                yield directive.end(), at, "signature"
            elif _CODE_DIRECTIVE.search(name):
                start, at = _indented(text, at, stop, _indent(paragraph[0]))
                yield start, at, "code"
            elif not _SETTING_DIRECTIVE.search(name):
                yield directive.end(), at, "prose"
        else:
            yield start, at, "code" if text.startswith(">>> ", start) else "prose"
            if text.endswith("::", start, at) and not text.endswith(":::", start, at):
                start, at = _indented(text, at, stop, _indent(paragraph[0].rpartition("\n")[2]))
                yield start, at, "code"


def _heading(text: str, start: int, end: int, headings: Container[str]) -> re.Match[str] | None:
    line = _LINE.match(text, start, end)
    known = line and len(line[1]) < 200 and _plain(line[1]) in headings
    return _HEADING.match(text, start, end) or (line if known else None)


def _indented(text: str, at: int, stop: int, indent: int) -> tuple[int, int]:
    """The span of the paragraphs that follow an offset and are indented further than `indent`."""
    end = at
    while (paragraph := _PARAGRAPH.search(text, end, stop)) and _indent(paragraph[0]) > indent:
        end = paragraph.end()
    return end - len(text[at:end].lstrip()), end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
