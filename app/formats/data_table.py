"""A table of cases to fit a model to, and the form in which it is stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from app.engine.normal import Array
from app.errors import InvalidInputError
from app.formats.cells import read_cells
from app.formats.columns import Column, read_column
from app.numerals import DecimalMark

_FORMAT, _KEY = 1, b"beliefvine"


@dataclass(frozen=True, eq=False)
class DataTable:
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()  # for the user: what was skipped or renamed

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    def column(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise InvalidInputError(f"The data has no column '{name[:80]}'.")

    def usable(self, names: Sequence[str]) -> list[Column]:
        columns = [self.column(name) for name in names]
        if not columns:
            raise InvalidInputError("Choose at least one column.")
        for column in columns:
            if column.reason:
                raise InvalidInputError(f"Column '{column.name}' is unusable: {column.reason}.")
        return columns

    def values(self, names: Sequence[str]) -> Array:
        """These columns side by side, if they are ready to be fitted."""
        columns = self.usable(names)
        for column in columns:
            if column.needs_order:
                raise InvalidInputError(f"Put the states of column '{column.name}' in order.")
        return np.array([column.values for column in columns]).T

    def to_bytes(self) -> bytes:
        """Parquet, with a column of doubles for each column and the rest in its metadata."""
        about = [
            {"kind": c.kind, "states": c.states, "needs_order": c.needs_order, "reason": c.reason}
            for c in self.columns
        ]
        metadata = {_KEY: json.dumps({"format": _FORMAT, "columns": about, "notes": self.notes})}
        table = pa.table({c.name: c.values for c in self.columns}, metadata=metadata)
        out = pa.BufferOutputStream()
        pq.write_table(table, out, compression="zstd", use_dictionary=False)
        return out.getvalue().to_pybytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            table = pq.ParquetFile(pa.BufferReader(content)).read()
            stored = json.loads((table.schema.metadata or {})[_KEY])
        except (pa.ArrowException, OSError, KeyError, ValueError):
            raise InvalidInputError("This is not a stored table of data.") from None
        if stored["format"] != _FORMAT:
            raise InvalidInputError(
                f"This table of data has format {stored['format']}, which needs a newer version."
            )
        columns = (
            Column(name, values=table[name].to_numpy(), **each | {"states": tuple(each["states"])})
            for name, each in zip(table.column_names, stored["columns"], strict=True)
        )
        return cls(tuple(columns), tuple(stored["notes"]))


def read_data(name: str, content: bytes, most_bytes: int, decimal: DecimalMark = None) -> DataTable:
    """From CSV or xlsx. `decimal` is for a file whose numbers do not show their decimal mark."""
    cells = read_cells(name, content, most_bytes)
    if not len(cells.lines):
        raise InvalidInputError(f"{name} has no rows below its header.")
    columns = (read_column(cells, place, decimal) for place in range(len(cells.header)))
    return DataTable(tuple(columns), cells.notes)
