"""Spreadsheets, with each cell as the text that its value spells."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import datetime
from xml.etree.ElementTree import Element

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from conspect.reading.archives import check_package, open_archive, unpack
from conspect.reading.html import html_tables
from conspect.reading.limits import (
    MAX_CELLS,
    MAX_MARKUP_BYTES,
    MEGABYTE,
    damaged,
    locked,
    misnamed,
    too_large,
)
from conspect.reading.values import iso
from conspect.reading.xml import parse_xml

Sheets = Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]

_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"
_MOST_COLUMNS = 16_384
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*+>')


def worksheets(data: bytes) -> Sheets:
    """The name and numbered rows of each sheet that is not hidden."""
    if not data.removeprefix(BOM_UTF8).lstrip().startswith(b"<"):
        return _binary_sheets(data)
    if len(data) > MAX_MARKUP_BYTES:
        raise too_large(f"{MAX_MARKUP_BYTES // MEGABYTE} MB")
    if _EXCEL.strip("{}").encode() in data:
        return _xml_sheets(parse_xml(data))
    if not (tables := html_tables(data)):
        raise misnamed()
    return ((f"Table {number}", enumerate(rows, 1)) for number, rows in enumerate(tables, 1))


def _xml_sheets(book: Element) -> Sheets:
    """Excel 2003's XML, in which conference systems export submissions."""
    for sheet in book.iterfind("{*}Worksheet"):
        if not sheet.findtext(".//{*}Visible", "").endswith("Hidden"):
            rows = map(_xml_cells, sheet.iterfind("{*}Table/{*}Row"))
            yield sheet.get(f"{_EXCEL}Name", ""), enumerate(rows, 1)


def _xml_cells(row: Element) -> list[str]:
    cells: list[str] = []
    for cell in row.iterfind("{*}Cell"):
        place = int(cell.get(f"{_EXCEL}Index", len(cells) + 1))  # given after empty cells
        merged = int(cell.get(f"{_EXCEL}MergeAcross", 0))
        if place + merged > _MOST_COLUMNS:
            raise damaged("a cell lies past the last column")
        text = "".join(part for data in cell.iterfind("{*}Data") for part in data.itertext())
        cells += [*[""] * (place - len(cells) - 1), text, *[""] * merged]
    return cells


def _binary_sheets(data: bytes) -> Sheets:
    check_package(data)
    _check_reach(data)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                continue
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if sheet.height * sheet.width > MAX_CELLS:
                raise too_large(f"{MAX_CELLS:,} cells")
            rows = ([_spelled(cell) for cell in row] for row in sheet.to_python())
            yield about.name, enumerate(rows, sheet.start[0] + 1 if sheet.start else 1)
    except PasswordError:
        raise locked() from None
    except CalamineError as error:
        raise damaged(error) from None


def _check_reach(data: bytes) -> None:
    """Refuse an xlsx file with a value in a far corner, for which calamine would fill the grid."""
    if not data.startswith(b"PK"):
        return
    archive = open_archive(io.BytesIO(data))
    for info in archive.infolist():
        if info.filename.startswith("xl/worksheets/"):
            columns, height = {b"A"}, 0
            for cell in _FILLED_CELL.finditer(unpack(archive, info)):
                columns.add(cell[1])
                height = max(height, int(cell[2]))
            last = max(columns, key=lambda letters: (len(letters), letters))
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
            if height * width > MAX_CELLS:
                raise too_large(f"{MAX_CELLS:,} cells")


def _spelled(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # the digits that a spreadsheet shows; 7.0 is the id 7
    return iso(cell) if isinstance(cell, datetime) else str(cell).replace("\r\n", "\n")
