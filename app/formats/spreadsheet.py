"""Tables as people save them, in CSV or xlsx, and tables that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from app.errors import InvalidInputError, TooLargeError
from app.formats.text import is_zip, read_text, unzip
from app.numerals import DecimalMark, decimal_mark, exact, read_number

_MOST_ROWS, _MOST_COLUMNS, _TITLE_ROWS = 200_000, 250, 30
Grid = Iterator[tuple[int, Sequence[Any]]]


@dataclass(frozen=True)
class Row:
    place: str
    cells: Mapping[str, Any]  # by the column's plain name
    decimal: DecimalMark

    def text(self, column: str) -> str:
        cell = self.cells.get(column)
        return "" if cell is None else exact(cell) if isinstance(cell, float) else str(cell).strip()

    def number(self, column: str, unit: str = "") -> float | None:
        if type(cell := self.cells.get(column)) in (int, float):
            return float(self.cells[column])
        if str(cell).strip().lower() in ("", "none", "nan", "na", "n/a", "#n/a", "-"):
            return None
        return read_number(str(cell), unit=unit, decimal=self.decimal)


@dataclass(frozen=True)
class Table:
    levels: dict[str, float]  # of the columns that are headed by one, such as `5%` or `0,05`
    rows: list[Row]


def plain_name(header: object) -> str:
    return re.sub(r"[\s_]+", "", "" if header is None else str(header)).casefold()


def find_table(name: str, content: bytes, columns: Sequence[str], most_bytes: int) -> Table | None:
    """The rows below the first one that holds all of `columns`, in any sheet or separator."""
    for noun, grid in _grids(name, content, most_bytes):
        for _, cells in islice(grid, _TITLE_ROWS):
            header = [plain_name(cell) for cell in cells]
            if set(columns) <= set(header):
                return _table(name, noun, header, grid)
    return None


def _table(name: str, noun: str, header: list[str], grid: Grid) -> Table:
    if repeated := [column for column in header if column and header.count(column) > 1]:
        raise InvalidInputError(f"{name} has the column '{repeated[0]}' twice.")
    lines = [
        (n, cells)
        for n, cells in grid
        if any(cell not in (None, "") and str(cell).strip() for cell in cells)
    ]
    decimal = decimal_mark(c for _, cells in lines for c in cells if isinstance(c, str))
    rows = []
    for number, cells in lines:
        place = f"{noun} {number} of {name}"
        if noun == "Line" and any(cell.strip() for cell in cells[len(header) :]):
            raise InvalidInputError(f"{place} has more cells than the header. Is a quote missing?")
        rows.append(Row(place, dict(zip(header, cells, strict=False)), decimal))
    numeric = [column for column in header if re.fullmatch(r"\d*[.,]?\d+(e-\d+)?%?", column)]
    numbers = [float(column.removesuffix("%").replace(",", ".")) for column in numeric]
    in_percent = any(number >= 1 for number in numbers)
    levels = {
        column: round(number / 100, 12) if in_percent or "%" in column else number
        for column, number in zip(numeric, numbers, strict=True)
    }
    return Table(dict(sorted(levels.items(), key=lambda pair: pair[1])), rows)


def _grids(name: str, content: bytes, most_bytes: int) -> Iterator[tuple[str, Grid]]:
    if not is_zip(content):
        text = read_text(content)
        for separator in ";,\t|":
            yield "Line", _csv_rows(name, text, separator)
    elif "xl/workbook.xml" in unzip(name, content, most_bytes):
        for rows in _sheets(name, content):
            yield "Row", enumerate(rows, start=1)


def _csv_rows(name: str, text: str, separator: str) -> Grid:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            _check_size(name, reader.line_num)
            yield reader.line_num, [re.sub(r"^'(?=\s*[=+@-])", "", cell) for cell in cells]
    except csv.Error as error:
        raise InvalidInputError(
            f"Line {reader.line_num} of {name} cannot be read: {error}."
        ) from None


def _sheets(name: str, content: bytes) -> list[list[Sequence[Any]]]:
    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets: list[list[Sequence[Any]]] = []
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = islice(sheet.iter_rows(values_only=True), _MOST_ROWS + 1)
            sheets.append([cells[:_MOST_COLUMNS] for cells in rows])
    except Exception as error:  # openpyxl passes on whatever its XML parser raises
        raise InvalidInputError(f"{name} is not a whole xlsx file ({error!s:.100}).") from None
    _check_size(name, max(map(len, sheets), default=0))
    return sheets


def _check_size(name: str, rows: int) -> None:
    if rows > _MOST_ROWS:
        raise TooLargeError(f"{name} has more than {_MOST_ROWS:,} rows.")


def write_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """With a byte order mark, without which Excel misreads other scripts."""
    out = io.StringIO()
    csv.writer(out).writerows([_as_text(cell) for cell in row] for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _as_text(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if is_formula else cell


def write_xlsx(sheets: Mapping[str, Sequence[Sequence[Any]]]) -> bytes:
    """The first row of each sheet is its header. Text is stored as text, never as a formula."""
    book, out, bold = openpyxl.Workbook(write_only=True), io.BytesIO(), Font(bold=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for place, column in enumerate(zip(*rows[:200], strict=False), start=1):
            width = max(len(cell) if isinstance(cell, str) else 8 for cell in column)
            sheet.column_dimensions[get_column_letter(place)].width = min(width + 2, 50)
        for row in rows:
            cells = [WriteOnlyCell(sheet, value) for value in row]
            for cell, value in zip(cells, row, strict=True):
                if isinstance(value, str):
                    cell.data_type = "s"
                elif isinstance(value, float):  # openpyxl would write only 16 digits
                    cell.value, cell.data_type = repr(value), "n"
                if row is rows[0]:
                    cell.font = bold
            sheet.append(cells)
    book.save(out)
    return out.getvalue()
