"""The format of the SMART test collections: `.I 1` opens a record, and `.T` or `.W` a field."""

import re
from collections.abc import Iterator

from conspect.reading.content import one_line

_OPENING = re.compile(r"\s*\.I[ \t]+\d+[ \t]*\n\s*\.[A-Z][ \t]*\n")
_MARKER = re.compile(r"^\.(?:I[ \t]+(\d+)|([A-Z]))[ \t]*$", re.MULTILINE)
_FIELDS = {"T": "title", "W": "text", "A": "author", "B": "source", "K": "keywords"}


def is_smart(text: str) -> bool:
    """Whether a text opens as a SMART file does."""
    return _OPENING.match(text) is not None


def smart_records(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each record with its line number. Ids lose leading zeros, as they do in judgements."""
    parts: dict[str, list[str]] = {}
    _, *marked = _MARKER.split(records := text.lstrip())
    line = opened_at = text.count("\n", 0, len(text) - len(records)) + 1
    for number, letter, body in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
        if number:
            if parts:
                yield opened_at, _joined(parts)
            opened_at, parts = line, {"id": [number.lstrip("0") or "0"], "text": []}
        elif field := _FIELDS.get(letter):
            parts.setdefault(field, []).append(body)
        line += body.count("\n")
    if parts:
        yield opened_at, _joined(parts)


def _joined(parts: dict[str, list[str]]) -> dict[str, str]:
    return {field: one_line(" ".join(bodies)) for field, bodies in parts.items()}
