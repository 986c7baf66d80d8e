"""JSON Lines, a line at a time."""

import codecs
import io
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

import orjson

from conspect.errors import InputError
from conspect.reading.limits import (
    MAX_TEXT_BYTES,
    MEGABYTE,
    UnreadableError,
    read_within,
    too_large,
)
from conspect.reading.text import decode, encodable, opened, suffix_of
from conspect.records import Source

JSON_LINES = (".jsonl", ".ndjson", ".jsonlines")

Object = dict[str, Any]

_LISTED = "opens a list. Write an object on each line, or end the file's name with .json."


def read_objects(path: Source) -> Iterator[tuple[int, Object]]:
    """Each object with its line number, or its place in a list. A bad one is an `InputError`."""
    with opened(path) as stream:
        whole = suffix_of(path) == ".json"
        items = json_objects(read_within(stream, MAX_TEXT_BYTES)) if whole else scan_objects(stream)
        for line, item in items:
            if isinstance(item, UnreadableError):
                raise InputError(f"{path}, line {line}, {item.reason}")
            yield line, item


def json_objects(data: bytes) -> Iterator[tuple[int, Object | UnreadableError]]:
    """A list of records, one record, or JSON Lines under the wrong suffix."""
    try:
        value = parse_json(data)
    except UnreadableError:
        if not data.lstrip().partition(b"\n")[0].rstrip().endswith(b"}"):
            raise
        return scan_objects(io.BytesIO(data))
    if isinstance(value, dict) and isinstance(value.get("notes"), list) and "text" not in value:
        value = value["notes"]  # as OpenReview's API answers
    return enumerate(map(as_object, value if isinstance(value, list) else [value]), 1)


def scan_objects(stream: BinaryIO) -> Iterator[tuple[int, Object | UnreadableError]]:
    """Each line's object, or what is wrong with the line. The stream need not be seekable."""
    for number, line in enumerate(_lines(stream), 1):
        if line.isspace():
            continue
        try:
            yield number, as_object(parse_json(line))
        except UnreadableError as error:
            listed = number == 1 and line.lstrip().startswith(b"[")
            yield number, UnreadableError("damaged", _LISTED) if listed else error


def parse_json(data: bytes) -> Any:
    """The value that JSON text spells, free of lone surrogates, NaN and infinities."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        pass
    # Python's own encoder writes NaN and lone surrogates, which orjson refuses.
    try:
        value = json.loads(decode(data), parse_constant=lambda _: None, strict=False)
        return orjson.loads(encodable(json.dumps(value, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
    except (RecursionError, ValueError):
        problem = "it nests too deeply, or a number is too long"
    raise UnreadableError("damaged", f"is not valid JSON ({problem}). Mend or remove it.")


def as_object(value: Any) -> Object:
    """The value, which must be a JSON object."""
    if not isinstance(value, dict):
        raise UnreadableError("damaged", 'is not an object. Write each as {"id": …, "text": …}.')
    return value


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    lines: Iterator[bytes]
    head = stream.read(2)
    if head in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # what Windows PowerShell writes
        codec = "utf-16-le" if head == codecs.BOM_UTF16_LE else "utf-16-be"
        text = io.TextIOWrapper(stream, codec, errors="replace")
        lines = map(str.encode, iter(partial(text.readline, MAX_TEXT_BYTES + 1), ""))
    else:
        first = head + stream.readline(MAX_TEXT_BYTES)
        rest = iter(partial(stream.readline, MAX_TEXT_BYTES + 1), b"")
        lines = chain(first.splitlines(keepends=True), rest)
    for line in lines:
        if len(line) > MAX_TEXT_BYTES:
            raise too_large(f"{MAX_TEXT_BYTES // MEGABYTE} MB in one line")
        yield line
