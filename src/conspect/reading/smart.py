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
    record: dict[str, str] = {}
    before, *parts = _MARKER.split(text)
    line = opened_at = before.count("\n") + 1
    for number, letter, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if number:
            if record:
                yield opened_at, record
            opened_at, record = line, {"id": number.lstrip("0") or "0", "text": ""}
        elif field := _FIELDS.get(letter):
            record[field] = one_line(f"{record.get(field, '')} {body}")
        line += body.count("\n")
    if record:
        yield opened_at, record
