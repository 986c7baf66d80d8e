"""PowerPoint decks. They are read here, and not by anydoc, which does not say where slides end."""

import io
import posixpath
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from conspect.reading.archives import check_package, open_archive, unpack
from conspect.reading.content import Content, Draft, table_text
from conspect.reading.limits import MAX_MARKUP_BYTES, MAX_PAGES, no_text_layer, too_large
from conspect.reading.xml import local_name, parse_xml

_TITLES = {"title", "ctrTitle"}
_FURNITURE = {"sldNum", "dt", "ftr", "hdr", "sldImg"}


def read_slides(data: bytes) -> Content:
    """A page for each slide: its title as a heading, its text and tables, then its notes."""
    if not data.startswith(b"PK"):  # an encrypted deck, or an older one under this suffix
        from conspect.reading.office import read_office

        return read_office(data)
    check_package(data)
    deck = open_archive(io.BytesIO(data))
    slides = _slide_paths(deck)
    if len(slides) > MAX_PAGES:
        raise too_large(f"{MAX_PAGES:,} pages")
    draft = Draft()
    for path in slides:
        draft.begin_page()
        _add_slide(draft, deck, path)
    content = draft.content()
    if not content.text and any("/media/" in name for name in deck.namelist()):
        raise no_text_layer()
    # A later slide's title, such as "Agenda", is not the deck's.
    return content if content.text.startswith(content.title) else content._replace(title="")


def _slide_paths(deck: ZipFile) -> list[str]:
    main = next(path for kind, path in _links(deck, "").values() if kind == "officeDocument")
    links = _links(deck, main)
    return [
        links[value][1]
        for slide in _part(deck, main).iterfind("{*}sldIdLst/{*}sldId")
        for key, value in slide.items()
        if key.endswith("}id")
    ]


def _add_slide(draft: Draft, deck: ZipFile, path: str) -> None:
    shapes = list(_shapes(_part(deck, path)))
    draft.add_heading(1, " ".join(text for role, text in shapes if role in _TITLES))
    for kind, target in sorted(_links(deck, path).values()):
        if kind == "diagramData":
            shapes.append(("", _paragraphs(_part(deck, target))))
        elif kind == "notesSlide":
            shapes += _shapes(_part(deck, target))
    for role, text in shapes:
        if role not in _TITLES | _FURNITURE:
            draft.add(text)


def _shapes(parent: Element) -> Iterator[tuple[str, str]]:
    """The placeholder role and the text of each shape and table."""
    for element in parent:
        name = local_name(element)
        if name == "sp":
            placeholder = element.find(".//{*}ph")
            yield "" if placeholder is None else placeholder.get("type", ""), _paragraphs(element)
        elif name == "tbl":
            rows = (row.iterfind("{*}tc") for row in element.iterfind("{*}tr"))
            yield "", table_text([_paragraphs(cell) for cell in row] for row in rows)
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
