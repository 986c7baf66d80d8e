"""PowerPoint decks of Office Open XML."""

import posixpath
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from conspect.reading.archives import unpack
from conspect.reading.content import Shape, table_text
from conspect.reading.limits import MAX_MARKUP_BYTES, misnamed
from conspect.reading.xml import local_name, parse_xml

_TITLES = {"title", "ctrTitle"}
_FURNITURE = {"sldNum", "dt", "ftr", "hdr", "sldImg"}


def slides_of(deck: ZipFile) -> Iterator[list[Shape]]:
    """Each slide's shapes, and then those of its diagrams and notes."""
    mains = [path for kind, path in _links(deck, "").values() if kind == "officeDocument"]
    if not mains or local_name(listing := _part(deck, mains[0])) != "presentation":
        raise misnamed()
    links = _links(deck, mains[0])
    for slide in listing.iterfind("{*}sldIdLst/{*}sldId"):
        yield from (_slide(deck, links[id][1]) for key, id in slide.items() if key.endswith("}id"))


def _slide(deck: ZipFile, path: str) -> list[Shape]:
    shapes = list(_shapes(_part(deck, path)))
    for kind, target in sorted(_links(deck, path).values()):
        if kind == "diagramData":
            shapes.append(Shape("text", _paragraphs(_part(deck, target))))
        elif kind == "notesSlide":
            shapes += (shape for shape in _shapes(_part(deck, target)) if shape.role == "text")
    return shapes


def _shapes(parent: Element) -> Iterator[Shape]:
    for element in parent:
        name = local_name(element)
        if name == "sp":
            placeholder = element.find(".//{*}ph")
            kind = None if placeholder is None else placeholder.get("type")
            if kind not in _FURNITURE:
                yield Shape("title" if kind in _TITLES else "text", _paragraphs(element))
        elif name == "tbl":
            rows = (row.iterfind("{*}tc") for row in element.iterfind("{*}tr"))
            yield Shape("text", table_text([_paragraphs(cell) for cell in row] for row in rows))
        elif name != "Fallback":
            yield from _shapes(element)


def _paragraphs(shape: Element) -> str:
    lines = (
        "".join(
            "\n" if local_name(run) == "br" else run.text or ""
            for run in paragraph.iter()
            if local_name(run) in ("t", "br")
        )
        for paragraph in shape.iterfind(".//{*}p")
    )
    return "\n".join(filter(None, map(str.rstrip, lines)))


def _links(deck: ZipFile, path: str) -> dict[str, tuple[str, str]]:
    """The kind and path of each part that a part refers to, by the reference's id."""
    folder, name = posixpath.split(path)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in deck.NameToInfo:
        return {}
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in _part(deck, listing)
    }


def _part(deck: ZipFile, path: str) -> Element:
    return parse_xml(unpack(deck, deck.getinfo(path), MAX_MARKUP_BYTES))
