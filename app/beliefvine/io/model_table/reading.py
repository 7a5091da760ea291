"""A file as rows of a model's table: its columns recognised, and its numbers in one spelling."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from beliefvine.errors import AmbiguityError, InvalidInputError
from beliefvine.io.model_table.columns import (
    COLUMNS,
    IN_UNIT,
    POINTS,
    Cells,
    Column,
    Header,
    Kind,
    level_text,
    number_text,
    squeezed,
)
from beliefvine.io.model_table.marginal_cells import chance_cell, read_chance_cell
from beliefvine.io.model_table.rows import Stamp, TableRow, plain, quantities_of
from beliefvine.io.tables.spreadsheet import Row, find_rows, plain_name
from beliefvine.messages import Message, Quoted, Series
from beliefvine.model.model import Model
from beliefvine.model.names import id_for, is_id
from beliefvine.model.phrases import some_titles
from beliefvine.numerals import DecimalMark, read_number

_TOTAL = r"(grand |(?P<part>sub) ?-?)?(totals?|sum|totaal|summe|gesamt)"
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


class TableFile(NamedTuple):
    kind: Kind
    rows: list[TableRow]
    notes: list[Message]
    has_total: bool  # it had a row for a total that the model lacks


def read_table(
    name: str,
    content: bytes,
    model: Model,
    kind: Kind | None = None,
    *,
    most_bytes: int | None = None,
    decimal: DecimalMark = None,
    percent: bool | None = None,
) -> TableFile:
    """The rows for this model. A cell that cannot be read stays as it is, to be corrected."""
    lines = find_rows(name, content, lambda each: Header.of(each).names_rows, most_bytes, decimal)
    if not lines:
        raise InvalidInputError(
            "{file} has no rows under a header that names columns such as Label, Low, Middle and "
            "High. Download the table to see them all.",
            file=name,
        )
    # Of a workbook's sheets, the one with the most columns to read, and any with the same header.
    headers = dict.fromkeys(tuple(line.headings.values()) for line in lines)
    headings = max(headers, key=lambda each: len(Header.of(each).columns))
    header, own = Header.of(headings), [x for x in lines if tuple(x.headings.values()) == headings]
    if kind and kind != header.kind and header.columns.keys() & {"stamp", "realisation", *POINTS}:
        raise InvalidInputError(
            "{file} is a table of {found}. Upload it in the table of {found}.",
            file=name,
            found=header.kind,
        )
    reader = _Reader(header, headings, kind or header.kind, model, percent)
    if len(own) < len(lines):
        reader.notes.append(Message("Sheets with other columns are not read."))
    return reader.table(own)


class _Reader:
    def __init__(
        self,
        header: Header,
        headings: Sequence[str],
        kind: Kind,
        model: Model,
        percent: bool | None,
    ) -> None:
        self.header, self.headings, self.kind, self.model = header, headings, kind, model
        self.percent = percent
        self.places = {c: header.columns[c] for c in COLUMNS[kind] if c in header.columns}
        self.keys = [plain_name(each) for each in headings]
        self.notes: list[Message] = []
        units = (header.units.get(self.places.get(each, -1), "") for each in IN_UNIT)
        self.unit = next(filter(None, units), "")

    def table(self, lines: Sequence[Row]) -> TableFile:
        self._note_unused(lines)
        self._settle_percent(lines)
        rows = self._without_headings([self._row(each) for each in lines])
        rows, has_total = self._without_totals(rows)
        self._match(rows)
        is_summed = any(self.model.inputs.values()) or any(r.cells.get("formula") for r in rows)
        return TableFile(self.kind, rows, self.notes, has_total and not is_summed)

    def _note_unused(self, lines: Sequence[Row]) -> None:
        used = {*self.places.values(), *self.header.parameters.values()}
        unused = [
            Quoted(heading[:40])
            for place, heading in enumerate(self.headings)
            if place not in used
            and place != self.header.columns.get("stamp")
            and any(line.text(self.keys[place]) for line in lines)
        ]
        if unused:
            columns = Series(unused, last=" and ", most=12)
            self.notes.append(Message("These columns are not read: {columns}.", columns=columns))

    def _settle_percent(self, lines: Sequence[Row]) -> None:
        if (place := self.places.get("chance")) is None or self.percent is not None:
            return
        self.percent = self.header.units.get(place) == "%"
        texts = (line.text(self.keys[place]) for line in lines)
        large = [each for each in texts if each.isdecimal() and len(each) < 4 and int(each) > 1]
        if large and not self.percent:
            raise AmbiguityError(
                "Is {number} under {column} a percentage? A score, as from 1 to 5, is no chance.",
                {Message("Percentages"): {"percent": True}, Message("No"): {"percent": False}},
                number=large[0],
                column=Quoted(self.headings[place]),
                field="percent",
            )

    def _row(self, line: Row) -> TableRow:
        header = self.header
        cells: Cells = {column: line.text(self.keys[at]) for column, at in self.places.items()}
        marked = line.text(self.keys[header.columns["stamp"]]) if "stamp" in header.columns else ""
        stamp = Stamp(marked, self.kind)
        if self.unit and not cells.get("unit"):
            cells["unit"] = self.unit
        for column in (*IN_UNIT, "chance"):
            if cells.get(column) and not stamp.held(column, cells[column]):
                cells[column] = self._number(line, column, cells.get("unit", ""))
        if any(cells.get(each) for each in POINTS) and not cells.get("family"):
            levels = list(map(level_text, header.levels))
            if len(levels) == 2:
                is_median = squeezed(self.headings[self.places["middle"]]).startswith("median")
                levels.insert(1, "P50" if is_median else "mode")
            cells["family"] = " ".join(levels)
        given = [
            f"{name} = {self._spelt(line, place, '')}"
            for name, place in header.parameters.items()
            if line.text(self.keys[place])
        ]
        if given:
            cells["parameters"] = "; ".join(filter(None, [cells.get("parameters"), *given]))
        if (id := cells.get("id")) and not is_id(id):
            cells["id"] = id_for(id, (), self.kind.removesuffix("s"))
        return TableRow.model_construct(cells=cells, stamp=marked[:300], line=line.line)

    def _number(self, line: Row, column: Column, unit: str) -> str:
        place = self.places[column]
        if column != "chance":
            return self._spelt(line, place, unit)
        text = self._spelt(line, place, "%" if self.percent else "")
        written = line.text(self.keys[place])
        with suppress(InvalidInputError):
            if re.search(r"\d *(in|/|:|of) *\d", written):
                return chance_cell(read_chance_cell(written))
            return chance_cell(read_chance_cell(f"{text}%" if self.percent else text))
        return written

    def _spelt(self, line: Row, place: int, unit: str) -> str:
        text = line.text(self.keys[place])
        try:
            return number_text(line.number(self.keys[place], unit))
        except InvalidInputError:
            if not (found := _GROUPED.search(text)) or "/" in text:
                return text
        try:
            read_number(text, unit=unit, decimal=".")
        except InvalidInputError:
            return text
        raise AmbiguityError(
            "{place} has {text} under {column}. Which is the decimal mark?",
            {Message("The point"): {"decimal": "."}, Message("The comma"): {"decimal": ","}},
            place=line.place,
            text=Quoted(found[0]),
            column=Quoted(self.headings[place]),
            field="decimal",
        )

    def _without_totals(self, rows: list[TableRow]) -> tuple[list[TableRow], bool]:
        """A total's own numbers are of no use, as lows and highs do not add up."""
        kept: list[TableRow] = []
        skipped, start, has_total = [], 0, False
        for row in rows:
            cells = row.cells
            title = _title(row)
            word = re.search(rf"\b{_TOTAL}\b", title)
            is_ours = row.stamp or cells.get("formula") or cells.get("id") in self.model.by_id
            is_closing = row is rows[-1] and len(kept) > 2 and all(map(cells.get, POINTS))
            if self.kind == "nodes" and not is_ours and (word or not title or is_closing):
                is_whole = _adds_up(row, kept)
                is_part = (word or not title) and _adds_up(row, kept[start:])
                if is_whole or is_part or (word and word[0] == title):
                    skipped.append(str(row.line))
                    start, has_total = len(kept), has_total or not (word and word["part"])
                    continue
            if any(text for column, text in cells.items() if column != "unit"):
                kept.append(row)
        if skipped:
            self.notes.append(
                Message.plural(
                    "Row {lines} is not read, as it is a total of other rows.",
                    "Rows {lines} are not read, as they are totals of other rows.",
                    count=len(skipped),
                    lines=Series(skipped, last=" and ", most=8),
                )
            )
        return kept, has_total

    def _without_headings(self, rows: list[TableRow]) -> list[TableRow]:
        """In a list of amounts, a row with only a name heads a section or is a footnote."""
        if "family" in self.places or not any(row.cells.get("middle") for row in rows):
            return rows

        def is_bare(row: TableRow) -> bool:
            filled = {column for column, text in row.cells.items() if text} - {"unit", "group"}
            return filled in ({"label"}, {"id"}) and not re.fullmatch(_TOTAL, _title(row))

        titles = [row.cells.get("label") or row.cells["id"] for row in filter(is_bare, rows)]
        if titles:
            self.notes.append(
                Message("Not read, as they have no numbers: {rows}.", rows=some_titles(titles))
            )
        return [row for row in rows if not is_bare(row)]

    def _match(self, rows: Sequence[TableRow]) -> None:
        """Gives a row without an id that of the node with its label, and a new one their group."""
        free = defaultdict[str, deque[str]](deque)
        given = {row.cells.get("id") for row in rows}
        for each in quantities_of(self.model, self.kind):
            if each.id not in given:
                free[plain(each.title).casefold()].append(each.id)
        for row in rows:
            namesakes = free.get(plain(row.cells.get("label", "")).casefold())
            if namesakes and not row.cells.get("id") and not row.stamp:
                row.cells["id"] = namesakes.popleft()
        if self.kind == "nodes" and "group" not in self.places:
            known = [self.model.by_id.get(row.cells.get("id", "")) for row in rows]
            group, *others = {node.group for node in known if node} or {None}
            for row, node in zip(rows, known, strict=True):
                if group and not others and not node and not row.cells.get("formula"):
                    row.cells["group"] = group


def _title(row: TableRow) -> str:
    return plain(row.cells.get("label") or row.cells.get("id") or "").casefold().rstrip(":")


def _adds_up(total: TableRow, rows: Sequence[TableRow]) -> bool:
    """Whether each of its points is the sum of those in the rows, but for rounding."""

    def amount(row: TableRow, column: Column) -> float:
        try:
            return float(row.cells.get(column) or 0)
        except ValueError:
            return math.nan

    filled = [column for column in POINTS if total.cells.get(column)]
    return bool(filled and rows) and all(
        math.isclose(amount(total, each), sum(amount(row, each) for row in rows), rel_tol=5e-3)
        for each in filled
    )
