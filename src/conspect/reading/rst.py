"""reStructuredText. Its markup reads well as it is, so only its headings are looked for."""

import re

from conspect.reading.content import MAX_TITLE, Content, one_line, opening_title
from conspect.reading.text import decode
from conspect.records import Heading

_RULE = re.compile(r"""\n([-=~^*+#"'._:])\1\1+[ \t]*(?=\n|\Z)""")
_TITLE_FIELD = re.compile(r"^:?Title: +(.+)", re.MULTILINE)
_MARKUP = re.compile(r":[\w:-]{1,30}:(?=`)|`+")


def read_rst(data: bytes) -> Content:
    """A reStructuredText file, titled by its `Title` field or its opening heading."""
    text = decode(data)
    headings = underlined_headings(text)
    field = _TITLE_FIELD.search(text, 0, 300) if "Title: " in text[:300] else None
    return Content(text, one_line(field[1]) if field else opening_title(text, headings), headings)


def underlined_headings(text: str) -> tuple[Heading, ...]:
    """Lines that are underlined, or ruled on both sides. Each new style is one level deeper."""
    levels: dict[tuple[str, bool], int] = {}
    headings = []
    for rule in _RULE.finditer(text):
        end = rule.start()
        start = text.rfind("\n", 0, end) + 1
        title = text[start:end].strip()
        if (
            not title
            or len(title) > min(MAX_TITLE, 2 * len(rule[0]))
            or title[0] == title[-1] == rule[1]
        ):
            continue
        above_start = text.rfind("\n", 0, max(start - 1, 0)) + 1
        above = text[above_start:start].strip()
        overlined = above == rule[0].strip()
        if not overlined and (above or text[start] in " \t"):
            continue
        if "`" in title:
            title = _MARKUP.sub("", title)
        level = levels.setdefault((rule[1], overlined), len(levels) + 1)
        headings.append(Heading(above_start if overlined else start, level, title))
    return tuple(headings)
