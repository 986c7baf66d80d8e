"""Which documents does a file hold? The one entry to every format's reader."""

import io
from collections.abc import Iterator
from importlib import import_module
from typing import BinaryIO, NamedTuple

from conspect.reading.archives import Allowance, list_members, open_archive, unpack
from conspect.reading.content import Content
from conspect.reading.jsonl import JSON_LINES, as_object, parse_json, scan_objects
from conspect.reading.limits import (
    MAX_FILE_BYTES,
    MAX_MARKUP_BYTES,
    MAX_TEXT_BYTES,
    MEGABYTE,
    UnreadableError,
    damaged,
    read_within,
    too_large,
)
from conspect.reading.papers import find_abstract
from conspect.reading.rows import header_names, record_documents, table_documents
from conspect.reading.smart import is_smart, smart_records
from conspect.reading.tables import TABLES, parse_sheets
from conspect.reading.text import decode, suffix_of, unzipped
from conspect.records import Columns, Document, Skipped

VERSION = 1
"""Raised whenever the same bytes would give other text or passages, so that they are reread."""


class _Format(NamedTuple):
    """A function from bytes to `Content`, whose module is imported when a file first needs it."""

    module: str
    function: str
    limit: int


_SUFFIXES = {
    _Format("plain", "read_plain", MAX_TEXT_BYTES): "txt text log",
    _Format("plain", "read_code", MAX_TEXT_BYTES): (
        "c h cc cpp hpp cs go java js ts kt m php py r rb rs scala sh sql swift"
    ),
    _Format("markdown", "read_markdown", MAX_TEXT_BYTES): "md markdown mdx qmd rmd",
    _Format("rst", "read_rst", MAX_TEXT_BYTES): "rst rest",
    _Format("latex", "read_latex", MAX_MARKUP_BYTES): "tex latex ltx",
    _Format("notebooks", "read_notebook", MAX_FILE_BYTES): "ipynb",
    _Format("subtitles", "read_subtitles", MAX_MARKUP_BYTES): "srt vtt sbv",
    _Format("html", "read_html", MAX_MARKUP_BYTES): "html htm xhtml",
    _Format("xml", "read_xml", MAX_MARKUP_BYTES): "xml nxml tei dbk",
    _Format("pdf", "read_pdf", MAX_FILE_BYTES): "pdf",
    _Format("slides", "read_slides", MAX_FILE_BYTES): "pptx pptm ppsx",
    _Format("office", "read_office", MAX_FILE_BYTES): "doc docx docm odt odp ppt pps rtf epub",
}
_FORMATS = {f".{suffix}": form for form, names in _SUFFIXES.items() for suffix in names.split()}


def is_streamed(name: str) -> bool:
    """Whether a file is read a line at a time, so that it may be of any size."""
    return suffix_of(name) in JSON_LINES


def read_file(name: str, stream: BinaryIO, columns: Columns) -> Iterator[Document | Skipped]:
    """The documents in a file, and whatever of it had to be skipped. Bad input never raises.

    `name` tells the format and is the id of a file that is one document. A file yields at
    least one item. Only a zip file's stream must be seekable.
    """
    return _guarded(name, _read(name, stream, columns, Allowance(), depth=0))


def _guarded(name: str, items: Iterator[Document | Skipped]) -> Iterator[Document | Skipped]:
    try:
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


def _read(
    name: str, stream: BinaryIO, columns: Columns, allowance: Allowance, depth: int
) -> Iterator[Document | Skipped]:
    suffix, stream = suffix_of(name), unzipped(name, stream)
    if suffix in JSON_LINES:
        yield from record_documents(name, scan_objects(stream), columns)
    elif suffix == ".zip":
        archive = open_archive(stream)
        for path, info in list_members(archive, allowance, depth):
            inner = f"{name}/{path}"
            yield from _guarded(
                inner, _read_member(inner, archive, info, columns, allowance, depth)
            )
    elif suffix in TABLES:
        sheets = parse_sheets(_whole(stream, MAX_TEXT_BYTES), suffix, header_names(columns))
        yield from table_documents(name, sheets, columns)
    elif suffix == ".json":
        yield from _read_json(name, _whole(stream, MAX_TEXT_BYTES), columns)
    else:
        yield from _read_whole(name, stream, suffix, columns)


def _read_member(name, archive, info, columns, allowance, depth):  # type: ignore[no-untyped-def]
    yield from _read(name, io.BytesIO(unpack(archive, info)), columns, allowance, depth + 1)


def _read_json(name: str, data: bytes, columns: Columns) -> Iterator[Document | Skipped]:
    """A list of records, one record, or JSON Lines under the wrong suffix."""
    try:
        value = parse_json(data)
    except UnreadableError:
        if not data.partition(b"\n")[0].rstrip().endswith(b"}"):
            raise
        return record_documents(name, scan_objects(io.BytesIO(data)), columns)
    records = value if isinstance(value, list) else [value]
    return record_documents(name, enumerate(map(as_object, records), 1), columns)


def _read_whole(
    name: str, stream: BinaryIO, suffix: str, columns: Columns
) -> Iterator[Document | Skipped]:
    head = stream.read(_HEAD)
    if is_smart(head.decode("latin-1").replace("\r", "")):
        records = smart_records(decode(head + read_within(stream, MAX_TEXT_BYTES)))
        yield from record_documents(name, records, columns)
        return
    form = _FORMATS.get(suffix) or _format_by_content(suffix, head)
    data = head + read_within(stream, form.limit - len(head))
    if not data:
        raise _empty()
    content: Content = getattr(import_module(f"conspect.reading.{form.module}"), form.function)(
        data
    )
    if not content.text or content.text.isspace():
        raise _empty()
    if len(content.text) > MAX_TEXT_BYTES:
        raise too_large(f"{MAX_TEXT_BYTES // MEGABYTE} million characters")
    abstract = content.abstract or find_abstract(content)
    metadata = {"abstract": abstract} if abstract else {}
    yield Document(name, content.text, content.title, metadata, content.headings, content.pages)


_HEAD = 512


def _format_by_content(suffix: str, head: bytes) -> _Format:
    """The format of a file such as `README` or `2004.04906`, whose name tells none."""
    if not suffix or suffix[1].isdigit():
        if head.startswith(b"%PDF"):
            return _FORMATS[".pdf"]
        if b"\0" not in head and b"PRIVATE KEY" not in head:
            return _FORMATS[".txt"]
    raise UnreadableError(
        "unsupported", "is not in a format that Conspect reads. Convert it to PDF or text."
    )


def _whole(stream: BinaryIO, limit: int) -> bytes:
    data = read_within(stream, limit)
    if not data:
        raise _empty()
    return data


def _empty() -> UnreadableError:
    return UnreadableError("empty", "holds no text. Fill it in or remove it.")
