"""How Conspect knows the files and folders that it wrote, wherever they have been moved."""

import os
import re
import zipfile
from pathlib import Path

MAKER = "Conspect"  # as the author, creator or generator, where a format has a place for one
FOLDER_MARK = ".conspect-output"

_HEAD_BYTES = 4096
_PDF_TAIL_BYTES = 32_768  # the creator comes just before the table of objects
_BOM = rb"\xef\xbb\xbf"
_OPENINGS = re.compile(
    b"|".join(
        [
            rb'<!doctype html>.{0,200}<meta name="generator" content="Conspect">',
            rb"\x89PNG.{0,200}tEXtSoftware\0Conspect",
            rb"<\?xml.{0,900}<dc:creator>\s*<cc:Agent>\s*<dc:title>Conspect<",
            rb'<svg [^>]*data-generator="Conspect"',
            rb"<\?xml[^>]*>\s*<!-- Conspect -->",
            rb'\{"title":"(?:[^"\\]|\\.)*","roots":\[',
            rb"@prefix [^\n]*\s*<urn:conspect:",
            rb"%%MatrixMarket[^\n]*\n%rows are terms, columns are documents",
            rb"PK\x03\x04.{26}model\.json",
            rb"# A Conspect dictionary",
            # Unlike a spreadsheet program, we write a byte order mark with plain line feeds.
            _BOM + rb"(?:term|document)\n",
            _BOM + rb"_*term,[^\r\n]*(?:\Z|\n[^\r\n,]*(?:,\d+)+(?:\n|,?\Z))",
        ]
    ),
    re.DOTALL,
)
# A CSV file has no place for its maker, so these runs of columns stand for it.
_COLUMNS = re.compile(
    rb"(?:^|,)document,(?:category,confidence,unsure|cluster,label|role,text,start,end,confidence)"
    rb"|^document,.* \(sentences\)$|^term,acronym,count,broader"
)


def is_output(path: Path) -> bool:
    """Whether Conspect wrote a file. A table is still ours after a spreadsheet program saves it."""
    name = str(path)
    suffix = name[name.rfind(".") :].lower()
    try:
        if suffix == ".xlsx":
            with zipfile.ZipFile(name) as book, book.open("docProps/core.xml") as properties:
                return f">{MAKER}</dc:creator>".encode() in properties.read(_HEAD_BYTES)
        if suffix == ".pdf":
            with path.open("rb") as file:
                file.seek(max(path.stat().st_size - _PDF_TAIL_BYTES, 0))
                return f"/Creator ({MAKER})".encode() in file.read()
        head = _head(name)
    except (OSError, KeyError, zipfile.BadZipFile):
        return False
    if suffix == ".csv":
        header = re.sub(_BOM + rb'|["\r]', b"", head.partition(b"\n")[0])
        if _COLUMNS.search(re.sub(rb"[;\t]", b",", header)):
            return True
    return _OPENINGS.match(head) is not None


def _head(path: str) -> bytes:
    """`index` asks this of every new file, and a file object would double the time."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        return os.read(descriptor, _HEAD_BYTES)
    finally:
        os.close(descriptor)
