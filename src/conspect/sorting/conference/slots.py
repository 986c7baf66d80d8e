"""A conference's slots and rooms, read from a table as people write it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import combinations
from typing import NamedTuple
from unicodedata import normalize

from conspect.errors import InputError, LimitError
from conspect.reading.tables.sheets import Table, read_table
from conspect.reading.values import as_date, as_number, iso, iso_dates
from conspect.records import Source
from conspect.sorting.results import by_number

MOST_SLOTS = 1000
MOST_TALKS = 500  # in one slot, as a poster session may have
MOST_PLACES = 30  # a larger "capacity" counts seats, not talks
EARLIEST_HOUR = 7  # an earlier one, written without a leading zero, is in the afternoon

_COLUMNS = {
    "day": ("day", "date"),
    "start": ("start", "start time", "starts", "begin", "from", "time", "time slot", "slot"),
    "end": ("end", "end time", "ends", "finish", "to", "until"),
    "room": ("room", "rooms", "room name", "hall", "location", "venue"),
    "talks": ("talks", "papers", "size", "number of talks", "number of papers", "max papers"),
    "title": ("title", "session title", "event"),
}
_SERIAL_ORIGIN = datetime(1899, 12, 30)
_CLOCK = r"(\d\d?)(?:[:.h](\d\d)?(?::\d\d)?)?\s*(?:([ap])\.?m\.?)?"
_TIME = re.compile(rf"(?:(\d{{4}}-\d\d-\d\d)[T ])?{_CLOCK}", re.IGNORECASE)
_RANGE = re.compile(rf"{_CLOCK}\s*(?:[-–—]|to)\s*{_CLOCK}", re.IGNORECASE)


class Slot(NamedTuple):
    """`start` and `end` read `09:30`. A slot that only has a name, such as "Morning", has no end.

    `talks` is 0 for a break or a keynote, and None where the papers are to be shared out evenly.
    """

    day: str
    start: str
    end: str
    room: str
    talks: int | None
    title: str

    def overlaps(self, other: Slot) -> bool:
        return self.is_on_at(other.day, other.start) or other.is_on_at(self.day, self.start)

    def is_on_at(self, day: str, time: str) -> bool:
        return day == self.day and (time == self.start or self.start <= time < self.end)


def read_slots(path: Source, minutes: int | None) -> list[Slot]:
    """The slots in order of time and room. `minutes` for each talk size those that have no size."""
    table = read_table(path, [name for names in _COLUMNS.values() for name in names])
    table.require(*_COLUMNS["start"])
    rows = list(_rows(table))
    dates = iso_dates({cells["day"] for _, cells in rows})  # 15/03 shows how 02/03 is to be read
    for _, cells in rows:
        cells["day"] = dates.get(cells["day"], cells["day"])
    numbered = [(line, _slot(f"{path}, line {line},", cells, minutes)) for line, cells in rows]
    if len(numbered) > MOST_SLOTS:
        raise LimitError(f"{path} has over {MOST_SLOTS:,} slots. Plan the conference in parts.")
    unsized = [line for line, slot in numbered if slot.talks is None]
    if unsized and any(slot.talks for _, slot in numbered):
        raise InputError(
            f"{path}, line {unsized[0]}, has no number of talks. Give one, or a title."
        )
    sessions = [(line, slot) for line, slot in numbered if slot.talks != 0]
    if not sessions:
        raise InputError(f"{path} has no slot for talks. Give each session a row, with its time.")
    for (line, one), (later, other) in combinations(sessions, 2):
        if one.room.casefold() == other.room.casefold() and one.overlaps(other):
            raise InputError(
                f"{path}, lines {line} and {later}, use {one.room or 'the one room'} at the same "
                "time. Check their days, times and rooms."
            )
    return _in_order([slot for _, slot in numbered])


def _rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    """The cells of each slot. Rooms may be listed in one cell, or have a column each."""
    places = {name: table.find(*names) for name, names in _COLUMNS.items()}
    if places["talks"] is None and (at := table.find("capacity")) is not None:
        seats = any((as_number(row[at]) or 0) > MOST_PLACES for row in table.rows)
        places["talks"] = None if seats else at
    others = [at for at in range(len(table.columns)) if at not in places.values()]
    is_grid = places["room"] is None and places["talks"] is None
    rooms = [at for at in others if is_grid and any(row[at].isdigit() for row in table.rows)]
    above = dict.fromkeys(_COLUMNS, "")
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = {
            name: "" if at is None else " ".join(row[at].split()) for name, at in places.items()
        }
        merged = ("day",) if cells["start"] else ("day", "start", "end")  # filled only at the top
        above = cells = cells | {name: above[name] for name in merged if not cells[name]}
        if not rooms:
            listed = re.split(r"\s*[;|]\s*", cells["room"])
            yield from ((line, cells | {"room": room}) for room in listed)
        for at in (at for at in rooms if row[at]):
            field = "talks" if row[at].isdigit() else "title"
            yield line, cells | {"room": table.columns[at], field: row[at]}


def _slot(where: str, cells: dict[str, str], minutes: int | None) -> Slot:
    day, start, end = cells["day"], cells["start"], cells["end"]
    if not start:
        raise InputError(f"{where} has no time. Write one, such as 09:30.")
    if both := _RANGE.fullmatch(start):
        start, end = _clock(where, *both.groups()[:3]), _clock(where, *both.groups()[3:])
    elif time := _TIME.fullmatch(start):
        until = _TIME.fullmatch(end)
        if end and not until:
            raise InputError(f"{where} ends at {end!r}. Write a time, such as 10:30.")
        day = day or time[1] or ""
        if until or not start.isdigit():  # a bare number with no end only counts the slots
            start = _clock(where, *time.groups()[1:])
            end = _clock(where, *until.groups()[1:]) if until else ""
    elif end or re.match(r"\d+[:.]\d", start):
        raise InputError(f"{where} starts at {start!r}. Write a time, such as 09:30.")
    if end and end <= start:
        raise InputError(f"{where} ends at {end}, which is not after {start}. Check its times.")
    day = _day(day)
    return Slot(
        day, start, end, cells["room"], _talks(where, cells, start, end, minutes), cells["title"]
    )


def _day(written: str) -> str:
    """A date in ISO 8601, also from a spreadsheet's serial number. A day's name stays as it is."""
    if re.fullmatch(r"[45]\d{4}", written):
        return iso(_SERIAL_ORIGIN + timedelta(int(written)))
    return iso(date) if (date := as_date(written)) else written


def _talks(
    where: str, cells: dict[str, str], start: str, end: str, minutes: int | None
) -> int | None:
    if written := normalize("NFKC", cells["talks"]).strip("-–— "):
        talks = as_number(re.sub(r"\s*(?:talks?|papers?)$", "", written).replace(",", "."))
        if (
            talks is None
            or talks != int(talks)
            or not 0 <= talks <= MOST_TALKS
            or "-" in cells["talks"]
        ):
            raise InputError(f"{where} has {cells['talks']!r} talks. Write a whole number.")
        return int(talks)
    if cells["title"]:
        return 0
    if minutes and not end:
        raise InputError(f"{where} has no end, so `minutes` cannot size it. Add an end or a size.")
    return (_minute(end) - _minute(start)) // minutes if minutes else None


def _clock(where: str, hours: str, minutes: str | None, half: str | None) -> str:
    hour = int(hours)
    if half:
        hour = hour if hour > 12 else hour % 12 + 12 * (half.lower() == "p")
    elif hour < EARLIEST_HOUR and not hours.startswith("0"):
        hour += 12
    if hour > 24 or int(minutes or 0) > 59:
        raise InputError(f"{where} has the time {hours}:{minutes or '00'}. Write one like 09:30.")
    return f"{hour:02}:{minutes or '00'}"


def _minute(time: str) -> int:
    return 60 * int(time[:2]) + int(time[3:])


def _in_order(slots: list[Slot]) -> list[Slot]:
    """Days and times that are only names keep the table's order. Names get one spelling each."""
    spelled: dict[str, str] = {}

    def first(name: str) -> str:
        return spelled.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)

    slots = [slot._replace(day=first(slot.day), room=first(slot.room)) for slot in slots]
    days = list(dict.fromkeys(slot.day for slot in slots))
    starts = list(dict.fromkeys(slot.start for slot in slots))
    days = sorted(days) if all(map(as_date, days)) else days
    starts = sorted(starts) if all(start[2:3] == ":" for start in starts) else starts
    return sorted(
        slots,
        key=lambda slot: (days.index(slot.day), starts.index(slot.start), by_number(slot.room)),
    )
