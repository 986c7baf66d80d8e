"""Which documents does a file hold? The one entry to every format's reader."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module
from types import MappingProxyType
from typing import BinaryIO, NamedTuple, cast

from conspect.reading.archives import (
    Allowance,
    Member,
    zip_members,
)
from conspect.reading.bibliographies import BIBLIOGRAPHIES, bibliography_records, linked_pdf
from conspect.reading.content import Content, as_paper, one_line
from conspect.reading.jsonl import JSON_LINES, json_objects, scan_objects
from conspect.reading.limits import (
    INSTALL_OCR,
    MAX_ARCHIVE_DEPTH,
    MAX_FILE_BYTES,
    MAX_MARKUP_BYTES,
    MAX_TEXT_BYTES,
    UnreadableError,
    check_length,
    damaged,
    read_within,
    shows_no_text,
    too_large,
)
from conspect.reading.metadata import normalized, opening_fields
from conspect.reading.tables.row_documents import (
    header_names,
    is_smart,
    record_documents,
    smart_records,
    table_documents,
)
from conspect.reading.tables.sheets import TABLES, parse_sheets
from conspect.reading.text import decode, suffix_of, unzipped
from conspect.records import Columns, Document, Skipped

VERSION = 10
"""Raised whenever the same bytes would give other text or passages, so that they are reread."""

_FORWARDS = 2  # messages may lie this much deeper in one another than archives may
_HEAD_BYTES = 512  # enough to tell a format that has no suffix

_Items = Iterator[Document | Skipped]


class Format(NamedTuple):
    """A function from bytes to `Content`, whose module is imported when a file first needs it."""

    module: str
    function: str
    limit: int

    def read(self, data: bytes) -> Content:
        """The text and structure of a file of this format."""
        return _reader(self)(data)


@cache
def _reader(form: Format) -> Callable[[bytes], Content]:
    module = import_module(f"conspect.reading.{form.module}")
    return cast("Callable[[bytes], Content]", getattr(module, form.function))


_SUFFIXES = {
    Format("markup.plain", "read_plain", MAX_TEXT_BYTES): "txt text log",
    Format("markup.plain", "read_code", MAX_TEXT_BYTES): (
        "c h cc cpp hpp cs go java js ts kt m php py r rb rs scala sh sql swift"
    ),
    Format("markup.markdown", "read_markdown", MAX_TEXT_BYTES): "md markdown mdx qmd rmd",
    Format("markup.plain", "read_rst", MAX_TEXT_BYTES): "rst rest",
    Format("markup.latex", "read_latex", MAX_MARKUP_BYTES): "tex latex ltx",
    Format("markup.markdown", "read_notebook", MAX_FILE_BYTES): "ipynb",
    Format("markup.subtitles", "read_subtitles", MAX_MARKUP_BYTES): "srt vtt sbv",
    Format("markup.html", "read_html", MAX_MARKUP_BYTES): "html htm xhtml",
    Format("markup.html", "read_web_archive", MAX_FILE_BYTES): "mht mhtml",
    Format("markup.xml", "read_xml", MAX_MARKUP_BYTES): "xml nxml tei dbk rss atom fodt fodp",
    Format("pdf.document", "read_pdf", MAX_FILE_BYTES): "pdf",
    Format("pdf.document", "read_picture", MAX_FILE_BYTES): "jpg jpeg png tif tiff webp bmp",
    Format("office.slides", "read_slides", MAX_FILE_BYTES): "pptx pptm ppsx potx ppt pps odp otp",
    Format("office.word", "read_office", MAX_FILE_BYTES): "doc docx docm dotx odt ott rtf epub",
}
_FORMATS = {f".{suffix}": form for form, names in _SUFFIXES.items() for suffix in names.split()}

_CONTAINERS = (".zip", ".imscc", ".mbz", ".eml", ".mbox")
# What conference systems export under other suffixes: CMT's tabs, and Excel 2003's XML.
_EXPORTED_TABLE = re.compile(
    rb'^\W{0,4}Paper ID"?\t.*\t"?Abstract|<(?:\w+:)?Workbook\b', re.MULTILINE
)
_PDF = re.compile(rb"%PDF-\d")
_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.I)
_WEB_ARCHIVE = re.compile(rb"^MIME-Version: 1.0", re.MULTILINE)
_SAVED_PAGES = (".doc", ".asp", ".aspx", ".jsp")  # wikis and course sites export pages as these


def is_streamed(name: str) -> bool:
    """Whether a file is read a line at a time, so that it may be of any size."""
    return suffix_of(name) in JSON_LINES


def read_file(
    name: str,
    stream: BinaryIO,
    columns: Columns,
    linked: Mapping[str, Member] = MappingProxyType({}),
) -> Iterator[Document | Skipped]:
    """The documents in a file, and whatever of it had to be skipped. Bad input never raises.

    `name` tells the format and is the id of a file that is one document. A file yields at
    least one item. Only an archive's stream must be seekable. `linked` has the PDFs that give
    their text to a bibliography's entries, by the paths that it has for them.
    """
    return _guarded(name, lambda: stream, _Context(columns, Allowance(), linked))


class _Context(NamedTuple):
    """What a file's reading shares with that of the files inside it."""

    columns: Columns
    allowance: Allowance
    linked: Mapping[str, Member]
    depth: int = 0


def _guarded(name: str, fetch: Callable[[], BinaryIO], context: _Context) -> _Items:
    try:
        items = _read(name, unzipped(name, fetch()), context)
        yield next(items)
        yield from items
        return
    except StopIteration:
        problem = _empty()
    except UnreadableError as error:
        problem = error
    except (MemoryError, RecursionError):
        problem = too_large("memory or nesting")
    except Exception as error:  # parsers raise all sorts on bad bytes, and one file stops no run
        problem = damaged(error)
    yield Skipped(name, problem.cause, f"{name} {problem.reason}")


def _read(name: str, stream: BinaryIO, context: _Context) -> _Items:
    suffix, columns = suffix_of(name), context.columns
    if suffix in JSON_LINES:
        return record_documents(name, scan_objects(stream), columns)
    if suffix in _CONTAINERS:
        return _read_container(name, stream, context)
    if suffix == ".json":
        return record_documents(name, json_objects(_whole(stream, MAX_TEXT_BYTES)), columns)
    if suffix in BIBLIOGRAPHIES:
        return _read_bibliography(name, decode(_whole(stream, MAX_TEXT_BYTES)), context)
    head = stream.read(_HEAD_BYTES)
    if suffix in TABLES or (suffix in (".txt", ".xml") and _EXPORTED_TABLE.search(head)):
        return _read_table(name, _whole(stream, MAX_TEXT_BYTES, head), columns)
    if is_smart(head.decode("latin-1").replace("\r", "")):
        records = smart_records(decode(_whole(stream, MAX_TEXT_BYTES, head)))
        return record_documents(name, records, columns)
    return _read_document(name, stream, head)


def _read_document(name: str, stream: BinaryIO, head: bytes) -> _Items:
    """A file that is one document, and a report on any pages of it that need OCR."""
    form = format_of(suffix_of(name), head)
    content = as_paper(form.read(data := _whole(stream, form.limit, head)))
    if not content.text or content.text.isspace():
        from conspect.reading.unread import holds_unread

        has_more = data.strip() and holds_unread(name.removesuffix(".gz"), data, margins=True)
        raise shows_no_text() if has_more else _empty()
    yield _document(name, content)
    if pages := content.unread_pages:
        listed = ", ".join(map(str, pages[:8])) + ", …" * (len(pages) > 8)
        where = f"on {len(pages)} of its {len(content.pages)} pages ({listed})"
        message = f"{name} has no text layer {where}. {INSTALL_OCR}"
        yield Skipped(f"{name}:pages", "no_text_layer", message)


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


def _read_table(name: str, data: bytes, columns: Columns) -> _Items:
    suffix = suffix_of(name).replace(".xml", ".xls")
    return table_documents(name, parse_sheets(data, suffix, header_names(columns)), columns)


def _read_container(name: str, stream: BinaryIO, context: _Context) -> _Items:
    """An archive, a course export or mail, with the files inside it."""
    from conspect.reading import courses, mail

    suffix = suffix_of(name)
    if context.depth >= MAX_ARCHIVE_DEPTH + (_FORWARDS if suffix == ".eml" else 0):
        raise too_large(f"{MAX_ARCHIVE_DEPTH} archives inside one another")
    items: Iterable[Document | Member]
    if suffix == ".mbz":
        items = courses.backup_items(name, stream, context.allowance)
    elif suffix == ".mbox":
        items = mail.mailbox_items(stream)
    elif suffix == ".eml":
        items = mail.message_items(name, stream)
    else:
        items = members = zip_members(stream, context.allowance)
        if any(member.path == courses.MANIFEST for member in members):
            items = courses.cartridge_items(name, members)
    inside = context._replace(depth=context.depth + 1, linked={})
    for item in items:
        if not isinstance(item, Member):
            yield item
            continue
        for found in _guarded(f"{name}/{item.path}", item.open, inside):
            if isinstance(found, Document):
                restricted = found.restricted or item.restricted
                found = replace(found, title=found.title or item.title, restricted=restricted)
            yield found


def _read_bibliography(name: str, text: str, context: _Context) -> _Items:
    """A document for each entry: its abstract, or the text of its linked PDF."""
    records = bibliography_records(text, suffix_of(name))
    for entry in record_documents(name, records, context.columns):
        if isinstance(entry, Skipped):
            yield entry
            continue
        pdf = context.linked.get(linked_pdf(entry.metadata))
        found = list(_guarded(pdf.path, pdf.open, context)) if pdf else []
        paper = next((each for each in found if isinstance(each, Document)), entry)
        yield replace(described(paper, entry), id=entry.id)
        yield from (each for each in found if isinstance(each, Skipped))


def described(paper: Document, entry: Document) -> Document:
    """A paper with the title and fields of its entry in a bibliography, but not the path to it."""
    abstract = {"abstract": entry.text} if entry.text and entry is not paper else {}
    metadata = paper.metadata | entry.metadata | abstract
    metadata.pop("file", None)
    return replace(paper, title=entry.title or paper.title, metadata=metadata)


def _document(name: str, content: Content) -> Document:
    check_length(len(content.text))
    fields = opening_fields(content.text)
    title = content.title or one_line(fields.get("title", ""))
    fields.pop("title", None)
    metadata = {**content.metadata, **normalized(fields)} if fields else dict(content.metadata)
    if content.abstract:
        metadata["abstract"] = content.abstract
    return Document(name, content.text, title, metadata, content.headings, content.pages)


def _whole(stream: BinaryIO, limit: int, head: bytes = b"") -> bytes:
    data = read_within(stream, limit, head)
    if not data:
        raise _empty()
    return data


def _empty() -> UnreadableError:
    return UnreadableError("empty", "holds no text. Fill it in or remove it.")
