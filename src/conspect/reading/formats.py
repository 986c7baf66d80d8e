"""Which reader takes a file? Its suffix tells, unless its first bytes plainly say otherwise."""

import re
from importlib import import_module
from typing import NamedTuple, cast

from conspect.reading.content import Content
from conspect.reading.limits import (
    MAX_FILE_BYTES,
    MAX_MARKUP_BYTES,
    MAX_TEXT_BYTES,
    UnreadableError,
)


class Format(NamedTuple):
    """A function from bytes to `Content`, whose module is imported when a file first needs it."""

    module: str
    function: str
    limit: int

    def read(self, data: bytes) -> Content:
        """The text and structure of a file of this format."""
        reader = getattr(import_module(f"conspect.reading.{self.module}"), self.function)
        return cast(Content, reader(data))


_SUFFIXES = {
    Format("plain", "read_plain", MAX_TEXT_BYTES): "txt text log",
    Format("plain", "read_code", MAX_TEXT_BYTES): (
        "c h cc cpp hpp cs go java js ts kt m php py r rb rs scala sh sql swift"
    ),
    Format("markdown", "read_markdown", MAX_TEXT_BYTES): "md markdown mdx qmd rmd",
    Format("rst", "read_rst", MAX_TEXT_BYTES): "rst rest",
    Format("latex", "read_latex", MAX_MARKUP_BYTES): "tex latex ltx",
    Format("notebooks", "read_notebook", MAX_FILE_BYTES): "ipynb",
    Format("subtitles", "read_subtitles", MAX_MARKUP_BYTES): "srt vtt sbv",
    Format("html", "read_html", MAX_MARKUP_BYTES): "html htm xhtml",
    Format("html", "read_web_archive", MAX_FILE_BYTES): "mht mhtml",
    Format("xml", "read_xml", MAX_MARKUP_BYTES): "xml nxml tei dbk",
    Format("pdf", "read_pdf", MAX_FILE_BYTES): "pdf",
    Format("slides", "read_slides", MAX_FILE_BYTES): "pptx pptm ppsx potx ppt pps odp otp",
    Format("office", "read_office", MAX_FILE_BYTES): "doc docx docm dotx odt ott rtf epub",
}
_FORMATS = {f".{suffix}": form for form, names in _SUFFIXES.items() for suffix in names.split()}

_PDF = re.compile(rb"%PDF-\d")
_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.I)
_WEB_ARCHIVE = re.compile(rb"^MIME-Version: 1.0", re.MULTILINE)
_SAVED_PAGES = (".doc", ".asp", ".aspx", ".jsp")  # wikis and course sites export pages as these


def format_of(suffix: str, head: bytes) -> Format:
    """The format of a file with this suffix and these first bytes."""
    unnamed = not suffix or suffix[1:2].isdigit()  # such as `README` or `2004.04906`
    if _PDF.match(head):
        return _FORMATS[".pdf"]
    if (unnamed or suffix in _SAVED_PAGES) and _PAGE.match(head):
        return _FORMATS[".html"]
    if suffix == ".doc" and _WEB_ARCHIVE.search(head):
        return _FORMATS[".mht"]
    if unnamed and b"\0" not in head and b"PRIVATE KEY" not in head:
        return _FORMATS[".txt"]
    if suffix not in _FORMATS:
        raise UnreadableError(
            "unsupported", "is not in a format that Conspect reads. Convert it to PDF or text."
        )
    return _FORMATS[suffix]
