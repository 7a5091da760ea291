"""The rows of a model's table, each with a stamp that says what its cells held."""

import zlib
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from beliefvine.io.model_table.columns import (
    COLUMNS,
    IN_UNIT,
    Cells,
    Column,
    Kind,
    heading_of,
    number_text,
)
from beliefvine.io.model_table.marginal_cells import marginal_cells, read_chance_cell
from beliefvine.io.tables.spreadsheet import write_csv, write_xlsx
from beliefvine.model.copula_words import copula_name
from beliefvine.model.model import Model
from beliefvine.model.quantities import Arc, Node, Seed
from beliefvine.values import Line, Value


class TableRow(Value):
    """A node or seed as text."""

    cells: Cells = Field(
        description="By column. One that is absent stays as it is, and an empty one is cleared"
    )
    stamp: Line = Field(
        default="",
        description="As it was read with the row. Cells that still hold what they held then undo "
        "no edit that was made since",
    )
    line: int | None = Field(default=None, description="In a file, by which faults name the row")


class Stamp:
    """The key of a row's node or seed, and a checksum of each cell as the row was written."""

    def __init__(self, text: str, kind: Kind) -> None:
        self.key, *sums = text.strip().split(".")
        self._sums = dict(zip(COLUMNS[kind], sums, strict=False))
        self.is_whole = len(sums) == len(COLUMNS[kind])

    @staticmethod
    def of(key: str, cells: Cells, kind: Kind) -> str:
        return ".".join([key, *(_checksum(cells[column]) for column in COLUMNS[kind])])

    def held(self, column: Column, text: str) -> bool:
        return self._sums.get(column) == _checksum(text)


def plain(text: str) -> str:
    """A cell without what a way through a spreadsheet may add or drop."""
    return " ".join(text.split()).lstrip("' ")


def _checksum(text: str) -> str:
    content = plain(text).encode(errors="replace")
    return f"{zlib.crc32(content):x}" if content else ""


def quantities_of(model: Model, kind: Kind) -> Sequence[Node | Seed]:
    return model.nodes if kind == "nodes" else model.seeds


def arc_text(arc: Arc) -> str:
    """Such as `load`, `load = 0.6` or `load = 0.6 (Gumbel)`."""
    value = arc.rank_correlation
    text = arc.id if value is None else f"{arc.id} = {number_text(value)}"
    return text if arc.copula == "normal" else f"{text} ({copula_name(arc.copula)})"


def cells_of(quantity: Node | Seed) -> Cells:
    cells: Cells = {
        "id": quantity.id,
        "label": quantity.label,
        "unit": quantity.unit,
        "lower_bound": number_text(quantity.low),
        "upper_bound": number_text(quantity.high),
        "scale": "log" if quantity.scale == "log" else "",
        "definition": quantity.description,
    }
    if isinstance(quantity, Seed):
        return cells | {"realisation": number_text(quantity.realisation)}
    cells["parents"] = "; ".join(map(arc_text, quantity.parents))
    cells["formula"], cells["group"] = quantity.formula or "", quantity.group or ""
    return cells | marginal_cells(quantity)


def table_rows(model: Model, kind: Kind) -> list[TableRow]:
    pairs = ((each.key, cells_of(each)) for each in quantities_of(model, kind))
    return [
        TableRow.model_construct(cells=cells, stamp=Stamp.of(key, cells, kind))
        for key, cells in pairs
    ]


def table_file(model: Model, kind: Kind, format: Literal["csv", "xlsx"]) -> bytes:
    """The rows with their stamps. Numbers are numbers, and text is never a formula."""

    def written(column: Column, text: str) -> str | float | None:
        if not text:
            return None
        if column == "chance":
            return read_chance_cell(text)
        return float(text) if column in IN_UNIT else text

    rows: list[Sequence[str | float | None]] = [
        [*map(heading_of, COLUMNS[kind]), "Stamp"],
        *(
            [*(written(column, row.cells[column]) for column in COLUMNS[kind]), row.stamp]
            for row in table_rows(model, kind)
        ),
    ]
    return write_csv(rows) if format == "csv" else write_xlsx({kind.capitalize(): rows})
