"""A document's metadata, under the same names whichever format stated it."""

import io
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING, Any

from conspect.reading.values import as_date, iso
from conspect.records import INTERNAL_FIELDS

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from conspect.reading.packages import Package

Metadata = dict[str, Any]

MOST_FIELDS = 40
LONGEST_VALUE = 500  # characters

_NAMES = {"authors": "author", "creator": "author", "initial-creator": "author", "by": "author"}
_NAMES |= {"tag": "tags", "alias": "aliases", "keyword": "keywords", "key words": "keywords"}
_PROPERTIES = {
    "title",
    "subject",
    "keywords",
    "category",
    "created",
    "creation-date",
    *_NAMES,
    "author",
}
_LISTS = ("tags", "aliases", "keywords", "categories")
_FILLER = re.compile(
    r"untitled\b.*|unspecified|anonymous|unknown|\(.*\)|(?:microsoft|windows) .*|admin\w*|user\d*"
    r"|owner|author|python-\w+|openpyxl|(?:\w+ )?(?:presentation|document)|slide \d+|\W*",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"\.\w{3,4}$")
_SECRET = re.compile("answer|solution|secret|password|token")
_FIELD_LINE = re.compile(
    r"\s*+(?:[-*] )?[*_:]{0,2}([^\W\d_][\w -]{0,24}?)[*_]{0,2}:[*_]{0,2}"
    r"[ \t]++(\S.{0,300}+(?:\n[ \t]++\S.*+)*+)(?=\n|\Z)"
)
_USUAL_FIELDS = re.compile(
    "title|authors?|by|date|year|created|updated|subject|topic|course|class|unit|week|term|instructor"
    "|teacher|lecturer|student|name|tags|keywords|category|status|version|type|from|to|source|client"
    "|project|department|due"
)


def normalized(fields: Mapping[Any, Any]) -> Metadata:
    """Fields with plain names and values: authors and tags as lists, and dates in ISO 8601.

    A field that may be an answer key is left out, since a rendered page would not show it.
    """
    metadata: Metadata = {}
    for key, value in list(fields.items())[:MOST_FIELDS]:
        name = " ".join(str(key).lower().split())
        name = _NAMES.get(name, name)
        items = [
            item.get("name") if isinstance(item, dict) else item
            for item in (value if isinstance(value, list) else [value])
        ]
        items = [
            _scalar(item)
            for item in items[:200]
            if isinstance(item, str | int | float | date) and item != ""
        ]
        if not items or name in INTERNAL_FIELDS or _SECRET.search(name):
            continue
        if name == "author":
            metadata[name] = [person for item in items for person in _people(str(item))]
        elif name in _LISTS:
            parts = items if isinstance(value, list) else re.split("[,;]", str(items[0]))
            metadata[name] = [part for each in parts if (part := str(each).strip(" #."))]
        else:
            metadata[name] = items if isinstance(value, list) else items[0]
    if (moment := as_date(metadata.get("date"))) and "year" not in metadata:
        metadata["year"] = moment.year
    return metadata


def _scalar(value: str | float | date) -> Any:
    if not isinstance(value, str):
        return value.isoformat() if isinstance(value, date) else value
    text = " ".join(value.split())[:LONGEST_VALUE]
    if re.fullmatch(r"[1-9]\d{0,8}", text):
        return int(text)
    return iso(moment) if (moment := as_date(text)) else text


def _people(names: str) -> list[str]:
    """The people in `A, B and C`. One comma between short parts is that of `Last, First`."""
    people: list[str] = []
    for part in re.split(r";|,? and | & ", names):
        pieces = [piece.strip() for piece in part.split(",") if piece.strip()]
        is_inverted = len(pieces) == 2 and " " not in pieces[0]
        people += [f"{pieces[1]} {pieces[0]}"] if is_inverted else pieces
    return people


def from_properties(properties: Mapping[str, Any]) -> tuple[str, Metadata]:
    """The title and metadata in a file's properties, less what a program put there unasked."""
    stated = {
        name.lower(): value
        for name, value in properties.items()
        if value and not (isinstance(value, str) and _FILLER.fullmatch(value.strip()))
    }
    for name in ("creationdate", "creation-date", "created"):
        if day := re.match(r"(?:D:)?(199\d|2\d{3})-?(\d\d)-?(\d\d)", str(stated.pop(name, ""))):
            stated["created"] = "-".join(day.groups())
    title = " ".join(stated.pop("title", "").split())
    return title if " " in title and not _FILE_NAME.search(title) else "", normalized(stated)


def package_properties(package: "Package") -> tuple[str, Metadata]:
    """The same for an Office Open XML or OpenDocument file."""
    stated = [*package.part("docProps/core.xml"), *package.part("meta.xml").iterfind("*/*")]
    return xml_properties(stated, creator="meta.xml" not in package.names)


def xml_properties(elements: Iterable["Element"], *, creator: bool = True) -> tuple[str, Metadata]:
    """The same from Dublin Core's elements. OpenDocument's `creator` is only the last editor."""
    values: dict[str, list[str]] = {}
    for element in elements:
        if (name := element.tag.rpartition("}")[2].lower()) in _PROPERTIES and element.text:
            values.setdefault(name, []).append(element.text.strip())
    if not creator:
        values.pop("creator", None)
    return from_properties({name: "; ".join(each) for name, each in values.items()})


def ole_properties(data: bytes) -> tuple[str, Metadata]:
    """The same for a file of Office 97-2003."""
    import olefile

    stated = olefile.OleFileIO(io.BytesIO(data)).get_metadata()
    page = (stated.codepage or 1252) % 65536
    properties = {"created": stated.create_time}
    for name in ("title", "author", "subject", "keywords"):
        with suppress(LookupError, AttributeError):
            properties[name] = getattr(stated, name).decode(f"cp{page}", "replace")
    return from_properties(properties)


def opening_fields(text: str) -> dict[str, str]:
    """The `Field: value` lines that open a text or follow its first line.

    One of them must have a usual name, so that a dialogue or a note is not taken for fields.
    """
    if ":" not in text[:300]:
        return {}
    fields: dict[str, str] = {}
    text = text[:5000].lstrip()
    at = 0 if _FIELD_LINE.match(text) else text.find("\n", 0, 200) + 1
    while line := _FIELD_LINE.match(text, at):
        fields.setdefault(line[1].lower(), line[2])
        at = line.end()
        if len(fields) > 1 and line[0].count("\n") == 1 and text.startswith("\n\n", at):
            break  # the end of a block of lines, as against fields that each have a paragraph
    return fields if any(map(_USUAL_FIELDS.fullmatch, fields)) else {}
