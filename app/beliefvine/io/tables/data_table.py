"""A table of cases to fit a model to, and the form in which it is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from beliefvine.errors import InvalidInputError
from beliefvine.io.tables.cells import Cells, check_extent, read_cells
from beliefvine.io.tables.columns import Column, Kind, Reason, Spelling, StrayWordError, read_column
from beliefvine.io.tables.dialect import MISSING
from beliefvine.io.tables.missing import codes_for, offered_as_code, refuse_likely_codes
from beliefvine.io.tables.unit_rows import without_unit_rows
from beliefvine.messages import Message, Quoted, Series
from beliefvine.progress import tracked
from beliefvine.values import Value

_KEY, _MOST_NAMED = b"beliefvine", 8


class _About(Value):
    kind: Kind
    states: tuple[str, ...]
    needs_order: bool
    reason: Reason | None
    is_percentage: bool
    unit: str = ""


class _Stored(Value):
    format: Literal[1] = 1
    columns: tuple[_About, ...]
    notes: tuple[str, ...]
    censored: tuple[int, ...] = ()  # the columns whose sides follow all values, in this order


@dataclass(frozen=True, eq=False)
class DataTable:
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()  # for the user: what was skipped or renamed

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    def column(self, name: str) -> Column:
        for column in self.columns:
            if column.name in (name, " ".join(name.split())):
                return column
        raise InvalidInputError("The data has no column {column}.", column=Quoted(name))

    def usable(self, names: Sequence[str] | None = None) -> list[Column]:
        """These columns, which must be usable, or by default all that are."""
        if names is None:
            if usable := [column for column in self.columns if not column.reason]:
                return usable
            reasons = [
                Message("{column} ({reason})", column=Quoted(each.name), reason=each.reason)
                for each in self.columns[:_MOST_NAMED]
            ]
            raise InvalidInputError(
                "No column is usable: {reasons}.", reasons=Series(reasons, last=" and ")
            )
        columns = [self.column(name) for name in dict.fromkeys(names)]
        if not columns:
            raise InvalidInputError("Choose at least one column.")
        for column in columns:
            if column.reason:
                raise InvalidInputError(
                    "Column {column} is unusable: {reason}.",
                    column=Quoted(column.name),
                    reason=column.reason,
                )
        return columns

    def having(self, changed: Column) -> Self:
        """The table with this column in place of the one that has its name."""
        columns = (changed if each.name == changed.name else each for each in self.columns)
        return replace(self, columns=tuple(columns))

    @property
    def has_gaps(self) -> bool:
        return any(np.isnan(each.values).any() for each in self.columns if not each.reason)

    def to_bytes(self) -> bytes:
        """Parquet, with a column of doubles for each column and the rest in its metadata.

        The sides of censored values follow, under names that no column can have.
        """
        about = tuple(_About.model_validate(each, from_attributes=True) for each in self.columns)
        sides = {at: c.censored for at, c in enumerate(self.columns) if c.censored is not None}
        stored = _Stored(columns=about, notes=self.notes, censored=tuple(sides))
        metadata = {_KEY: stored.model_dump_json()}
        arrays = {column.name: column.values for column in self.columns}
        arrays |= {f" {place}": each.astype(float) for place, each in sides.items()}
        table = pa.table(arrays, metadata=metadata)
        out = pa.BufferOutputStream()
        pq.write_table(table, out, compression="zstd", use_dictionary=False)
        return out.getvalue().to_pybytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Read what `to_bytes` wrote. Its size is checked before it is unpacked."""
        try:
            file = pq.ParquetFile(pa.BufferReader(content))
            schema = file.schema_arrow
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            rows = max(sum(group.num_rows for group in groups), file.metadata.num_rows)
            count = sum(not name.startswith(" ") for name in schema.names)
            check_extent("A data set", rows, max(count, len(schema) // 2))
            stored = _Stored.model_validate_json((schema.metadata or {})[_KEY])
            described = len(stored.columns), len(stored.censored)
            if set(schema.types) != {pa.float64()} or described != (count, len(schema) - count):
                raise ValueError
            arrays = [each.to_numpy() for each in file.read().columns]
            signs = (np.sign(np.nan_to_num(each)).astype(np.int8) for each in arrays[count:])
            sides = dict(zip(stored.censored, signs, strict=True))
            columns = tuple(
                Column(schema.names[at], values=arrays[at], censored=sides.get(at), **dict(each))
                for at, each in enumerate(stored.columns)
            )
        except (pa.ArrowException, OSError, KeyError, ValueError):
            raise InvalidInputError("This is not a stored table of data.") from None
        return cls(columns, stored.notes)


def read_data(
    name: str, content: bytes, most_bytes: int | None = None, spelling: Spelling | None = None
) -> DataTable:
    """Read a CSV or xlsx file. Raises `AmbiguityError` where the `spelling` must be given."""
    cells, spelling = read_cells(name, content, most_bytes), spelling or Spelling()
    if not len(cells.lines):
        raise InvalidInputError("{file} has no rows below its header.", file=name)
    codes = codes_for(cells.header, spelling.missing)
    cells, units = without_unit_rows(cells, codes)

    def column(place: int, own: Sequence[str]) -> Column:
        try:
            return read_column(cells, place, spelling.decimal, own).having_unit(units[place])
        except StrayWordError as refusal:
            raise offered_as_code(refusal, cells.header[place], spelling.missing) from None

    columns = tuple(column(place, own) for place, own in enumerate(tracked(codes)))
    refuse_likely_codes(name, columns, spelling.missing)
    return DataTable(columns, (*cells.notes, *notes_on_missing(cells, columns)))


def notes_on_missing(cells: Cells, columns: Sequence[Column]) -> list[str]:
    """Notes on the words that were read as missing values, and could have meant more."""
    return [*_on_none(cells, columns), *_on_states(cells, columns)[:_MOST_NAMED]]


def _on_states(cells: Cells, columns: Sequence[Column]) -> list[str]:
    """On a word such as `NA` among states that are on no known scale."""
    return [
        f"In '{column.name:.80}', '{word}' was read as a missing value. If it is a state, give "
        f"'not {word}' as a code for missing values."
        for column, texts in zip(columns, cells.columns, strict=True)
        if column.needs_order
        for word in texts.filter(np.isnan(column.values)).unique().to_pylist()
        if 0 < len(word) <= 2 and word.lower() in MISSING
    ]


def _on_none(cells: Cells, columns: Sequence[Column]) -> list[str]:
    """A note on `none` among numbers: programs write it for a missing value, and people for 0."""
    names = [
        f"'{column.name:.80}'"
        for column, texts in zip(columns, cells.columns, strict=True)
        if column.kind == "numeric"
        and "none" in pc.utf8_lower(texts.filter(np.isnan(column.values)).unique()).to_pylist()
    ]
    if not names:
        return []
    where = ", ".join(names[:_MOST_NAMED]) + (" and others" if names[_MOST_NAMED:] else "")
    return [f"In {where}, 'none' was read as a missing value. Where it means zero, write 0."]
