"""Plain text, source code and reStructuredText, which read well as they were written."""

import re
from collections.abc import Iterator
from itertools import accumulate

from conspect.language.markup import has_any
from conspect.reading.content import MAX_TITLE, Content, one_line, opening_title
from conspect.reading.scripts import marked, spell_scripts
from conspect.reading.text import decode
from conspect.records import Heading

_LINES = {"format": "lines"}  # the text has the file's own, by which it can be cited
_RULE = r"""(?:={3,}+|-{3,}+|[~^*+#"'._:]{3,}+)"""
_HEADING = re.compile(rf"\n\n(?:({_RULE}) *+\n *+)?+(\S.*+)\n({_RULE})[ \t]*+(?=\n|\Z)")
_SCRIPT = re.compile(r"(?:\\ :|:)su([bp])(?:erscript|script)?:`([^`\n]{1,40})`(?:\\ )?")
_TRANSITION = re.compile(rf"\n\n{_RULE}(?<=\S{{4}})(?=\n\n)")
_TITLE_FIELD = re.compile(r"^:?Title: +(.+)", re.MULTILINE)

# These begin with a line feed, which is sought far more quickly than a `^`, and leave the last one.
_TARGET = re.compile(r"\n\.\. _[^:\n]++:[ \t]*+\n*(?=\n)")  # a name for what follows
_COMMENT = re.compile(
    r"\n( *+)\.\.(?: +(?![_\[|]|[\w:+.-]+? ?::)\S.*+|(?=\n\1 +\S))"
    r"(?:\n++\1[ \t].*+)*+(?:\n*(?=\n))?"
)
_MARKUP = re.compile(r":[\w:-]{1,30}:(?=`)|`+")


def read_plain(data: bytes) -> Content:
    """A text, with underlined lines as its headings and form feeds between its pages."""
    text = decode(data)
    headings = tuple(Heading(start, level, title) for start, _, level, title in _underlined(text))
    pages: tuple[int, ...] = ()
    if "\f" in text:
        pages = (0, *accumulate(len(page) + 1 for page in text.split("\f")[:-1]))
    return Content(text, opening_title(headings), headings, pages, metadata=_LINES)


def read_code(data: bytes) -> Content:
    """A program, in which nothing is taken for a heading."""
    return Content(decode(data), metadata=_LINES)


def read_rst(data: bytes) -> Content:
    """A reStructuredText file, less its comments and the lines under and over its headings."""
    source = _TRANSITION.sub("", _TARGET.sub("", _COMMENT.sub("", f"\n{decode(data)}"))[1:])
    if has_any(source, [":su"]):
        source = spell_scripts(
            _SCRIPT.sub(lambda role: marked(role[2], "sub" if role[1] == "b" else "super"), source)
        )
    parts: list[str] = []
    headings, at, length = [], 0, 0
    for start, end, level, title in _underlined(source):
        parts += (source[at:start], title)
        headings.append(Heading(length := length + start - at, level, title))
        at, length = end, length + len(title)
    text = "".join(parts) + source[at:]
    field = _TITLE_FIELD.search(text, 0, 300) if "Title: " in text[:300] else None
    return Content(text, one_line(field[1]) if field else opening_title(headings), tuple(headings))


def has_rst_comment(data: bytes) -> bool:
    """Whether a reStructuredText file has a comment, which reading leaves out."""
    return _COMMENT.search(f"\n{decode(data)}") is not None


def _underlined(text: str) -> Iterator[tuple[int, int, int, str]]:
    """The span, level and title of each line that is ruled below or on both sides.

    A new style of rule is a level deeper.
    """
    levels: dict[tuple[str, bool], int] = {}
    for found in _HEADING.finditer("\n\n" + text):
        overline, title, underline = found.groups()
        title = title.rstrip()
        if len(title) > 2 * len(underline) + 2 or len(title) > MAX_TITLE:
            continue
        if "`" in title:
            title = _MARKUP.sub("", title).strip()
        if title.strip(underline[0] + " "):  # a table's border is no title
            level = levels.setdefault((underline[0], not overline), len(levels) + 1)
            yield found.start(), found.end() - 2, level, title
