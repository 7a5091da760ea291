"""The cells of a large xlsx file, as text."""

import io
import re
from collections.abc import Iterator
from typing import Any

from openpyxl.utils import column_index_from_string
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from app.errors import InvalidInputError, TooLargeError
from app.formats.text import unzip

# A sheet is held as a full rectangle, however few of its cells are filled.
_MOST_CELLS = 10_000_000
_ADDRESS = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')
_CELL_END = re.compile(rb"</(?:\w+:)?c\s*>")
_ANY_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")
_ROW, _CELL = re.compile(rb"<(?:\w+:)?row\b"), re.compile(rb"<(?:\w+:)?c\b")


def sheets(name: str, content: bytes, most_bytes: int) -> Iterator[tuple[str, list[list[Any]]]]:
    """The title and the rows of each visible sheet, from its first row and column on."""
    members = unzip(name, content, most_bytes)
    if "xl/workbook.xml" not in members:
        raise InvalidInputError(f"{name} is neither a CSV nor an xlsx file.")
    if sum(_area(xml) for xml in members.values() if b"sheetData" in xml) > _MOST_CELLS:
        raise TooLargeError(
            f"{name} spans more than {_MOST_CELLS:,} cells. Delete any cells far outside the table."
        )
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                yield about.name, sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except CalamineError as error:
        raise InvalidInputError(f"{name} is not a whole xlsx file ({error!s:.100}).") from None


def as_text(cell: object) -> str:
    """A number is written so that it cannot be taken for one with a thousands separator."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." else text
    return cell.value if isinstance(cell, CellError) else str(cell).strip()


def _area(xml: bytes) -> int:
    """At least that of the rectangle from A1 that holds all filled cells."""
    addresses, more_rows, more_columns = _ADDRESS.findall(xml), 0, 0
    if len(addresses) != len(_CELL_END.findall(xml)):  # a cell may just follow the one before it
        addresses, rows = _ANY_ADDRESS.findall(xml), _ROW.split(xml)
        more_rows, more_columns = len(rows), max(len(_CELL.findall(row)) for row in rows)
    height = max((int(row[:12]) for row in {row for _, row in addresses}), default=0)
    width = max(map(_column_number, {letters for letters, _ in addresses}), default=0)
    return (height + more_rows) * (width + more_columns)


def _column_number(letters: bytes) -> int:
    if len(letters) > 3:
        return _MOST_CELLS
    return column_index_from_string(letters.decode()) if letters else 0
