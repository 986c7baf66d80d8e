"""Results as JSON: the same from the command line, from the server and in a table's cell."""

from __future__ import annotations

from typing import Any

import orjson

from conspect.records import Document

EXPORTED = ("id", "title", "text", "metadata")


def to_json(value: Any) -> bytes:
    """A dataclass or mapping, with its sets and arrays as lists."""
    return orjson.dumps(value, default=list, option=orjson.OPT_SERIALIZE_NUMPY)


def exported(document: Document) -> dict[str, Any]:
    """A document as a record that `index` can read again."""
    return {name: getattr(document, name) for name in EXPORTED}
