"""Plain text and source code, which are kept as they were written."""

from itertools import accumulate

from conspect.reading.content import Content, opening_title
from conspect.reading.rst import underlined_headings
from conspect.reading.text import decode


def read_plain(data: bytes) -> Content:
    """A text, with underlined lines as its headings and form feeds between its pages."""
    text = decode(data)
    headings = underlined_headings(text)
    pages: tuple[int, ...] = ()
    if "\f" in text:
        pages = (0, *accumulate(len(page) + 1 for page in text.split("\f")[:-1]))
    return Content(text, opening_title(headings), headings, pages)


def read_code(data: bytes) -> Content:
    """A program, in which nothing is taken for a heading."""
    return Content(decode(data))
