"""Spreadsheets, with each cell as the text that its value spells."""

import io
from collections.abc import Iterator
from datetime import datetime

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

from conspect.reading.archives import check_package
from conspect.reading.limits import MAX_CELLS, damaged, locked, too_large
from conspect.reading.values import iso


def worksheets(data: bytes) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """The name and numbered rows of each sheet that is not hidden."""
    check_package(data)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                continue
            sheet = workbook.get_sheet_by_name(about.name)
            if sheet.height * sheet.width > MAX_CELLS:
                raise too_large(f"{MAX_CELLS:,} cells")
            rows = ([_spelled(cell) for cell in row] for row in sheet.to_python())
            yield about.name, enumerate(rows, sheet.start[0] + 1 if sheet.start else 1)
    except PasswordError:
        raise locked() from None
    except CalamineError as error:
        raise damaged(error) from None


def _spelled(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # the digits that a spreadsheet shows; 7.0 is the id 7
    return iso(cell) if isinstance(cell, datetime) else str(cell).replace("\r\n", "\n")
