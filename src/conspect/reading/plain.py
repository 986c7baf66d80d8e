"""Plain text and source code, which are kept as they were written."""

import re
from itertools import accumulate

from conspect.reading.content import Content, one_line, opening_title
from conspect.reading.papers import find_abstract
from conspect.reading.rst import underlined_headings
from conspect.reading.text import decode

_FIRST_PARAGRAPH = re.compile(r"\s*(?:Title: *)?(\S[^\n]{3,200})\n")


def read_plain(data: bytes) -> Content:
    """A text, with underlined lines as its headings and form feeds between its pages."""
    text = decode(data)
    headings = underlined_headings(text)
    pages: tuple[int, ...] = ()
    if "\f" in text:
        pages = (0, *accumulate(len(page) + 1 for page in text.split("\f")[:-1]))
    content = Content(text, opening_title(text, headings), headings, pages)
    abstract = find_abstract(content)
    if abstract and content.title.lower() in ("", "abstract"):
        first = _FIRST_PARAGRAPH.match(text)
        title = one_line(first[1]) if first else ""
        content = content._replace(title="" if title.lower().startswith("abstract") else title)
    return content._replace(abstract=abstract)


def read_code(data: bytes) -> Content:
    """A program, in which nothing is taken for a heading."""
    return Content(decode(data))
