"""OpenDocument presentations."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from conspect.reading.archives import unpack
from conspect.reading.content import Shape, table_text
from conspect.reading.limits import MAX_MARKUP_BYTES, locked, misnamed
from conspect.reading.xml import local_name, parse_xml

CONTENT = "content.xml"
_MANIFEST = "META-INF/manifest.xml"
_CLASS = "{urn:oasis:names:tc:opendocument:xmlns:presentation:1.0}class"
_FURNITURE = ("page-number", "date-time", "header", "footer")
_SPACING = {"s": " ", "tab": "\t", "line-break": "\n"}
_REPEATS = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}c"
_WIDEST_INDENT = 80


def slides_of(deck: ZipFile) -> Iterator[list[Shape]]:
    """Each slide's shapes, and then those of its notes."""
    if _MANIFEST in deck.NameToInfo and b"encryption-data" in unpack(deck, deck.getinfo(_MANIFEST)):
        raise locked()
    content = parse_xml(unpack(deck, deck.getinfo(CONTENT), MAX_MARKUP_BYTES))
    if (slides := content.find("{*}body/{*}presentation")) is None:
        raise misnamed()
    return (list(_shapes(slide)) for slide in slides.iterfind("{*}page"))


def _shapes(parent: Element) -> Iterator[Shape]:
    for element in parent:
        name, kind = local_name(element), element.get(_CLASS)
        if name in ("g", "a", "notes"):
            yield from _shapes(element)
        elif (table := element.find("{*}table")) is not None:
            rows = (row.iterfind("{*}table-cell") for row in table.iterfind(".//{*}table-row"))
            yield Shape("text", table_text([_paragraphs(cell) for cell in row] for row in rows))
        elif name != "annotation" and kind not in _FURNITURE:
            yield Shape("title" if kind == "title" else "text", _paragraphs(element))


def _paragraphs(shape: Element) -> str:
    lines = (_spelled(each) for each in shape.iter() if local_name(each) in ("p", "h"))
    return "\n".join(filter(None, map(str.rstrip, lines)))


def _spelled(element: Element) -> str:
    name = local_name(element)
    if name in _SPACING:
        return _SPACING[name] * min(int(element.get(_REPEATS, 1)), _WIDEST_INDENT)
    if name == "page-number":
        return ""
    return (element.text or "") + "".join(_spelled(each) + (each.tail or "") for each in element)
