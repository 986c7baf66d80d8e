"""Numbers and dates, as people spell them in cells and options. Nothing ambiguous is guessed."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

Number = int | float

_GROUPING = " \u00a0\u202f'’"
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+)(?:[{mark}]\d+)?"
        rf"|[{mark}]\d+)(?:[eE][-+]?\d{{1,3}})?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_PLAIN = str.maketrans("−０１２３４５６７８９", "-0123456789")
_WHOLE = re.compile(rf"(\d+|[1-9]\d{{0,2}}(?:[,{_GROUPING}]\d{{3}})+)(?:[.,]00?)?", re.ASCII)
_UNIT = re.compile("[%$€£¥]")
_AMOUNT = re.compile(r"(-|\((?=[$€£¥].*\)$))?[$€£¥]?\s?(-?[\d.,'’\s]*\d)\s?([%$€£¥])?(?(1)\)?)")
# Postcodes, telephone numbers and long ids; and amounts, whose signs a number would lose.
_CODE = re.compile(r"^(?:0\d|\+|\d{16}|\d+[eE]\d)|[%$€£¥]")
_MISSING = {"", "-", "n/a", "na", "#n/a", "null", "nan", "#div/0!", "#value!", "#ref!"}

_MONTHS = "january february march april may june july august september october november december"
_TIME = re.compile(r"(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m)?$", re.IGNORECASE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_DATE = re.compile(
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]{1,2}"
    r"(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]{1,2}(\d{1,4})",
    re.ASCII,
)


def as_number(value: object, decimal: str = ".") -> Number | None:
    """The number that a value is or spells, with `decimal` as its decimal mark, or None.

    `$40` is 40, and `15%` is 0.15.
    """
    if isinstance(value, int | float):
        return value if not isinstance(value, bool) and abs(value) < math.inf else None
    if not isinstance(value, str):
        return None
    text = value.strip().translate(_PLAIN)
    if len(text) <= 40 and _UNIT.search(text) and (amount := _AMOUNT.fullmatch(text)):
        number = as_number("-" * bool(amount[1]) + amount[2], decimal)
        return round(number / 100, 14) if number and amount[3] == "%" else number
    if len(text) > 40 or not _NUMBERS[decimal].fullmatch(text):
        return None
    digits = re.sub(rf"[^-+\deE{decimal}]", "", text).replace(decimal, ".")
    return as_number(int(digits) if digits.lstrip("+-").isdigit() else float(digits))


def plain_id(id: str) -> str:
    """An id that is a whole number, in plain digits: 1007 for `1007.0`, `1,007` or `01007`."""
    whole = _WHOLE.fullmatch(id.translate(_PLAIN))
    return (re.sub(r"\D", "", whole[1]).lstrip("0") or "0") if whole else id


class KnownIds:
    """Ids that a table may name, after a spreadsheet or a data frame has respelled its numbers."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)

    def meant_by(self, cell: str) -> str:
        """The cell's own id, or else the only one of the same number, or else the cell."""
        return cell if cell in self._ids else self._numbered.get(plain_id(cell), cell)

    @cached_property
    def _numbered(self) -> dict[str, str]:
        numbers = {id: plain_id(id) for id in self._ids}
        counts = Counter(numbers.values())
        return {number: id for id, number in numbers.items() if counts[number] == 1}


def as_date(value: object, day_first: bool | None = None) -> datetime | None:
    """The moment that a text spells, without a time zone (UTC if it had one), or None.

    `01/02/2024` is read only if `day_first` says which way; `13/02/2024` needs no telling.
    """
    if not isinstance(value, str) or len(text := value.strip()) > 40:
        return None
    orders = (True, False) if day_first is None else (day_first,)
    readings = {_read_date(text, order) for order in orders} - {None}
    return readings.pop() if len(readings) == 1 else None


def is_ambiguous_date(value: object) -> bool:
    """Whether a text is a date whose day and month could be either way round."""
    return as_date(value) is None and as_date(value, day_first=True) is not None


def iso(moment: datetime) -> str:
    """A moment in ISO 8601, without the time if that is midnight."""
    return moment.isoformat().removesuffix("T00:00:00")


def typed_column(cells: Sequence[str], decimal: str = ".") -> list[Any]:
    """A column as numbers, or as ISO dates, if all of it reads one way; otherwise as it is.

    One cell can settle the rest: `13/02/2024` shows that the column's days come first.
    `decimal` decides a column such as `1,234` that reads under either mark.
    """
    spellings = {cell for cell in cells if cell.lower() not in _MISSING}
    values = _numbers(spellings, decimal) or iso_dates(spellings)
    return [values.get(cell) for cell in cells] if values else list(cells)


def _numbers(spellings: set[str], decimal: str) -> dict[str, Any]:
    if any(map(_CODE.search, spellings)):
        return {}
    for mark in (decimal, "," if decimal == "." else "."):
        if all(as_number(cell, mark) is not None for cell in spellings):
            values = {cell: as_number(cell, mark) for cell in spellings}
            # Sections 1.1 and 1.10 are names, and would fall together as numbers.
            return values if len(set(values.values())) == len(values) else {}
    return {}


def iso_dates(spellings: set[str]) -> dict[str, Any]:
    """Each spelling's date, if all are dates and only one order of day and month fits them."""
    readings = [
        {cell: iso(moment) for cell in spellings if (moment := as_date(cell, order))}
        for order in (True, False)
        if all(as_date(cell, order) for cell in spellings)
    ]
    return readings[0] if readings and readings[0] == readings[-1] else {}


def _read_date(text: str, day_first: bool) -> datetime | None:
    try:
        if _ISO.match(text) and not text.lower().endswith("m"):
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        hour = minute = second = 0
        if time := _TIME.search(text):
            text = text[: time.start()]
            hour, minute, second = (int(part or 0) for part in time.groups()[:3])
            if time[4]:
                hour = hour % 12 + 12 * (time[4].lower() == "pm")
        if parts := _DATE.fullmatch(text.lower()):
            return datetime(*_year_month_day(parts, day_first), hour, minute, second)
    except (ValueError, OverflowError):
        pass
    return None


def _year_month_day(parts: re.Match[str], day_first: bool) -> tuple[int, int, int]:
    first, second, last = parts.groups()
    if len(first) == 4 and first.isdigit():
        return int(first), _month(second), int(last)
    # Dots rule out a short year, since 1.10.21 is more often a version, and put the day first.
    dotted = parts[0].count(".") == 2
    if len(last) != 4 and (len(last) != 2 or dotted):
        raise ValueError(last)
    year = int(last) if len(last) == 4 else datetime.strptime(last, "%y").year
    if second.isalpha() or (first.isdigit() and (day_first or dotted)):
        return year, _month(second), int(first)
    return year, _month(first), int(second)


def _month(word: str) -> int:
    names = enumerate(_MONTHS.split(), 1)
    return next((number for number, name in names if name.startswith(word)), 0) or int(word)
