"""Tables as people save them, in CSV or xlsx, and tables that a spreadsheet opens safely."""

import csv
import io
import re
import unicodedata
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


class _Percent(float):
    """A cell that a spreadsheet shows as a percentage, and stores as a fraction."""


@dataclass(frozen=True)
class Row:
    place: str
    cells: Mapping[str, Any]  # by the column's plain name, without those that a short row lacks
    levels: Mapping[str, float]  # of the columns that are headed by one, such as `5%` or `0,05`
    decimal: DecimalMark
    has_grouping: bool

    def text(self, column: str) -> str:
        cell = self.cells.get(column)
        return "" if cell is None else exact(cell) if isinstance(cell, float) else str(cell).strip()

    def number(self, column: str, unit: str = "") -> float | None:
        cell, text = self.cells.get(column), self.text(column)
        if isinstance(cell, _Percent):
            return read_number(f"{100 * cell:.15g}%", unit=unit, decimal=".")
        if type(cell) in (int, float):
            return float(self.cells[column])
        if text.lower() in ("", "nan", "na", "n/a", "#n/a", "-"):
            return None
        number = read_number(text, unit=unit, decimal=self.decimal)
        is_doubtful = self.decimal and self.decimal not in text and not self.has_grouping
        if is_doubtful and re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text):
            raise InvalidInputError(
                f"Is '{text}' {exact(number)}? Other numbers here have a decimal '{self.decimal}'. "
                "Write it without a separator, or with that mark."
            )
        return number

    def require_known(self, columns: Sequence[str]) -> None:
        """A number under a heading that means nothing to the reader would be lost."""
        for column in set(self.cells) - {*columns, *self.levels}:
            if re.fullmatch(r"[-+]?[\d.,]*\d%?", self.text(column)) and column not in (
                "",
                "#",
                "no",
                "nr",
            ):
                raise InvalidInputError(f"It is not clear what the number under '{column:.40}' is.")


def plain_name(header: object) -> str:
    text = unicodedata.normalize("NFKC", "" if header is None else str(header))
    return re.sub(r"[\s_\u200b\ufeff]+", "", text).casefold()


def find_rows(
    name: str, content: bytes, columns: Sequence[str], most_bytes: int
) -> list[Row] | None:
    """The rows below a header that holds all of `columns`, with any separator or in every sheet."""
    tables = []
    for place, grid in _grids(name, content, most_bytes):
        for _, cells in islice(grid, _TITLE_ROWS):
            header = [plain_name(cell) for cell in cells]
            if set(columns) <= set(header):
                tables.append(_rows(name, place, header, grid))
                break
    return [row for rows in tables for row in rows] if tables else None


def _rows(name: str, place: str, header: list[str], grid: Grid) -> list[Row]:
    if repeated := [column for column in header if column and header.count(column) > 1]:
        raise InvalidInputError(f"{name} has the column '{repeated[0]}' twice.")
    lines = [
        (n, cells) for n, cells in grid if any(c is not None and str(c).strip() for c in cells)
    ]
    texts = [cell for _, cells in lines for cell in cells if isinstance(cell, str)]
    decimal, levels = decimal_mark(texts), _levels(header)
    has_grouping = any(
        re.fullmatch(r"[-+]?\d{1,3}([.,]\d{3})+[.,]\d+", text.strip()) for text in texts
    )
    rows = []
    for number, cells in lines:
        where = place.replace("#", str(number), 1)
        if place.startswith("Line") and any(cell.strip() for cell in cells[len(header) :]):
            raise InvalidInputError(f"{where} has more cells than the header. Is a quote missing?")
        rows.append(
            Row(where, dict(zip(header, cells, strict=False)), levels, decimal, has_grouping)
        )
    return rows


def _levels(header: Sequence[str]) -> dict[str, float]:
    found = (re.fullmatch(r"[pq]?(\d*[.,]?\d+(?:e-\d+)?)%?", column) for column in header)
    numbers = {each[0]: float(each[1].replace(",", ".")) for each in found if each}
    levels = {
        column: round(number / 100, 12) if max(numbers.values()) >= 1 or "%" in column else number
        for column, number in numbers.items()
    }
    return dict(sorted(levels.items(), key=lambda pair: pair[1]))


def _grids(name: str, content: bytes, most_bytes: int) -> Iterator[tuple[str, Grid]]:
    """Each way to see the file as rows, with words for a place in it."""
    if not is_zip(content):
        text = read_text(content)
        for separator in ";,\t|":
            yield f"Line # of {name}", _csv_rows(name, text, separator)
    elif "xl/workbook.xml" in unzip(name, content, most_bytes):
        for title, rows in _sheets(name, content).items():
            yield f"Row # of the sheet {title}", enumerate(rows, start=1)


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


def _sheets(name: str, content: bytes) -> dict[str, list[list[Any]]]:
    def value(cell: Any) -> Any:
        is_percent = type(cell.value) in (int, float) and re.search(r'%(?!")', cell.number_format)
        return _Percent(cell.value) if is_percent else cell.value

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = islice(sheet.iter_rows(), _MOST_ROWS + 1)
            sheets[sheet.title] = [
                [value(cell) for cell in cells[:_MOST_COLUMNS]] for cells in rows
            ]
    except Exception as error:  # openpyxl passes on whatever its XML parser raises
        raise InvalidInputError(f"{name} is not a whole xlsx file ({error!s:.100}).") from None
    _check_size(name, max(map(len, sheets.values()), default=0))
    return sheets


def _check_size(name: str, rows: int) -> None:
    if rows > _MOST_ROWS:
        raise TooLargeError(f"{name} has more than {_MOST_ROWS:,} rows.")


def write_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """With a byte order mark, without which Excel misreads other scripts."""
    out = io.StringIO()
    csv.writer(out).writerows(
        [inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return out.getvalue().encode("utf-8-sig")


def inert(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


XLSX_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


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
