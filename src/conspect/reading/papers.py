"""A paper's title and abstract, wherever its format does not mark them."""

import re

from conspect.reading.content import Content, one_line

FRONT = 5000  # characters within which an abstract begins
MAX_ABSTRACT = 3500
MIN_ABSTRACT_WORDS = 8

_LABEL = re.compile(
    r"^[#*_ \t]{0,9}(?:Abstract|ABSTRACT)[*_ \t]{0,4}"
    r"(?:\n(?:[-=~^*]{3,}\n)?|[:.—–][*_]{0,2}|-(?= )|(?<= )(?=[A-Z][a-z]* [a-z]))\s*",
    re.MULTILINE,
)
_FIRST_LINE = re.compile(r"\s*+(?:Title: *)?[#* ]*(\w[^\n]{3,200}?)[* ]*\n")
_END = re.compile(
    r"\n[#*_ \t]{0,9}(?:key ?words|index terms|ccs concepts|(?:1|I)?\.? *introduction\b)",
    re.IGNORECASE,
)


def as_paper(content: Content) -> Content:
    """The content with its abstract if it has one, and then its first line as a missing title."""
    abstract = content.abstract or _find_abstract(content)
    if not abstract:
        return content
    title = content.title
    if title.lower() in ("", "abstract"):
        first = _FIRST_LINE.match(content.text)
        title = one_line(first[1]) if first and not _LABEL.match(first[0].lstrip()) else ""
    return content._replace(title=title, abstract=abstract)


def _find_abstract(content: Content) -> str:
    """The text under an opening "Abstract", up to the keywords or the next heading."""
    front = content.text[:FRONT]
    if not ("Abstract" in front or "ABSTRACT" in front) or not (label := _LABEL.search(front)):
        return ""
    start, text = label.end(), content.text
    ends = [heading.start for heading in content.headings if heading.start >= start][:1]
    if end := _END.search(text, start, start + MAX_ABSTRACT):
        ends.append(end.start())
    stop = min(ends, default=len(text))
    abstract = text[start : min(stop, start + MAX_ABSTRACT)]
    if not ends or stop - start > MAX_ABSTRACT:
        abstract = abstract.partition("\n\n")[0]
    return one_line(abstract) if len(abstract.split()) >= MIN_ABSTRACT_WORDS else ""
