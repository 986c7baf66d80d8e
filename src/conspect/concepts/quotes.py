"""Quoting a sentence, and whether it makes sense when it is quoted alone."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence

from conspect.concepts.results import Quote
from conspect.language.markup import simplified
from conspect.records import Document

_MARKS = re.compile(
    r"(?P<role>(?::[a-z-]+)+:|\{[a-z]+\})?`+[~!]?(?P<code>[^`]*?)"
    r"(?:(?(role)(?<=[^`])\s?|\s)<[^`<>]*>)?`+_*(?:\\ ?)?|`"
    r"|\s?\[[#\w-]+\]_|\b(?P<target>[A-Z][a-z][^\W_]*+)_(?!\w)"  # a footnote and a link of reST
    r"|(?:\[(?P<link>[^\[\]]*))?\]\([^()]*\)|"
    r"(?<!/)(?!\*[./]\w)"  # a wildcard in a path
    r"(?:(?<![\w*])\*+(?=[^\s*,;)])|(?<=[^\s*])\*+(?![\w*]))"
)

# Where a small letter is meant, as in "grep finds lines".
_OPENING = re.compile(r"(?:\A|\n\n|[.!?]\s+)\Z")
_LOOSE_MARK = re.compile(r" (?=[,;)]|: |['’]s\b)")

# Each sign that a sentence cannot stand alone, with the share of its worth that is left.
_FAULTS = [
    (re.compile(pattern), left)
    for pattern, left in [
        (
            r"^\W*(?:This|That|These|Those|It|They|He|She|Such|Here|Now|Then|There|Both|Its|Their|His|Her|Another)\b",
            0.3,
        ),
        (
            r"^\W*(?:However|But|And|Or|So|Thus|Therefore|Hence|Also|Instead|Rather|Again|Finally)\b",
            0.4,
        ),
        (
            r"^\W*(?:Similarly|Conversely|First|Second|Third|Step|Note|Notice|Recall|Let|Perhaps)\b",
            0.4,
        ),
        (r"(?i)\b(?:for example|for instance|in this case|in other words)\b", 0.4),
        (r"(?i)\b(?:suppose|consider|imagine)\b", 0.4),
        (
            r"(?i)\b(?:figure|table|fig|following|previous|chapter|section)\b"
            r"|\b(?:above|below)\b(?! (?:an?|the|its|their|\d)\b)",
            0.35,
        ),
        (r"(?i)\b(?:this|these|those|we|our|us|I)\b", 0.7),
        (r"\d\D+\d+\D+\d|[$=]", 0.5),
        (r"(?<![.!])(?<![.!]\W)(?<![.!]\W\W)\Z", 0.3),
        (r"\b[A-Z]{1,2}\d\b|\b[b-zB-HJ-Z]\b(?<!['’.-].)(?![.-]\w)", 0.3),  # a symbol of a diagram
        (r"[A-Z]\w+ [A-Z]\w+\Z", 0.2),  # a caption
        (r"^\W*[a-z]|`", 0.7),
        (r"^The \w+ (?:is|has|\w+s|\w+ed) (?!an? )", 0.5),  # which one?
    ]
]


def spelled(text: str, start: int, end: int) -> str:
    """A span on one line, without the marks of code, emphasis and links."""
    span = simplified(text, start, end)
    if "`" in span or "*" in span or "_" in span or "](" in span:
        span = _MARKS.sub(r"\g<code>\g<target>\g<link>", span)
    return " ".join(span.split()).rstrip(",;")


def joined(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Spans as one sentence, without its full stop."""
    line = _LOOSE_MARK.sub("", " ".join(spelled(text, *span) for span in spans))
    first = line.partition(" ")[0]
    start = spans[0][0] if spans else 0
    written_so = text[start : start + 1] == "`" or _OPENING.search(text, max(start - 3, 0), start)
    is_word = first.isalpha() and first.islower() and not written_so
    return line[:1].upper() + line[1:] if is_word else line


def quote(document: Document, start: int, end: int) -> Quote:
    """A span of a document, with its page."""
    page = bisect_right(document.pages, start) or None
    return Quote(document.id, page, start, end, document.text[start:end])


def standalone_score(sentence: str) -> float:
    """How well a sentence stands alone, from near 0 to 1."""
    return math.prod(left for fault, left in _FAULTS if fault.search(sentence))
