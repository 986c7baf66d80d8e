"""Spreadsheets, with each cell as the text that its value spells."""

import io
import re
from collections.abc import Iterator
from datetime import datetime

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from conspect.reading.archives import check_package, open_archive, unpack
from conspect.reading.limits import MAX_CELLS, damaged, locked, too_large
from conspect.reading.values import iso

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*+>')


def worksheets(data: bytes) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """The name and numbered rows of each sheet that is not hidden."""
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
