"""Results that are tables: they convert to data frames, and show in terminals and notebooks."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from html import escape
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beliefvine.numerals import counted, show

Column = Sequence[Any] | NDArray[Any]

_MOST_ROWS, _MOST_COLUMNS = 30, 16
_ROWS_AT_EACH_END = 5
_MOST_WRAPPED, _LINE_WIDTH = 48, 100  # in columns and in characters


class Tabular(ABC):
    """A result with named columns of equal length.

    A subclass defines `to_dict`, and may define `caption`. A dataclass must pass `repr=False`.
    Columns are named in words with spaces, which leaves underscores to the ids of nodes.
    """

    _index: Any = None  # that of pandas, if the rows answer those of a data frame

    @abstractmethod
    def to_dict(self) -> dict[str, Column]:
        """The columns by name. NaN stands for a missing number, and None for missing text."""

    @property
    def caption(self) -> str:
        """What the numbers are and what they rest on, which is shown with the table."""
        return ""

    def to_pandas(self) -> Any:
        """The table as a `pandas.DataFrame`. Its `attrs` keep the `caption`. This needs pandas."""
        frame = import_module("pandas").DataFrame(self.to_dict(), index=self._index)
        frame.attrs["caption"] = self.caption
        return frame

    def to_polars(self) -> Any:
        """The table as a `polars.DataFrame`. This needs polars to be installed."""
        columns = {  # polars tells the type of an array of objects from its first alone
            name: list(each) if isinstance(each, np.ndarray) and each.dtype == object else each
            for name, each in self.to_dict().items()
        }
        return import_module("polars").DataFrame(columns, strict=False)

    def __str__(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        rows, caption = self._excerpt(_MOST_WRAPPED)
        columns = [
            [cell.rjust(max(map(len, column))) for cell in column]
            for column in zip(*rows, strict=True)
        ]
        is_wide = len(columns) > _MOST_COLUMNS and "…" not in rows[0]
        blocks = _wrapped(columns) if is_wide else [_lines(columns)]
        return "\n".join(filter(None, [caption, "\n\n".join(map("\n".join, blocks))]))

    def _repr_html_(self) -> str:
        (header, *rows), caption = self._excerpt(_MOST_COLUMNS)

        def line(cells: list[str], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        head, body = line(header, "th"), "".join(line(row, "td") for row in rows)
        # The classes keep MathJax from reading a unit such as "$" as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(caption)}</p>'
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table></div>"
        )

    def _excerpt(self, most_columns: int) -> tuple[list[list[str]], str]:
        """The header and rows as text, and the caption. Of a large table, only the ends."""
        columns, caption = self.to_dict(), self.caption
        count = len(next(iter(columns.values()), ()))
        rows: Sequence[int | None] = range(count)
        if count > _MOST_ROWS:
            rows = [*rows[:_ROWS_AT_EACH_END], None, *rows[-_ROWS_AT_EACH_END:]]
        names: list[str | None] = list(columns)
        if len(names) > most_columns:
            names = [*names[: _MOST_COLUMNS // 2], None, *names[-_MOST_COLUMNS // 2 :]]
        if None in rows or None in names:
            size = f"{counted(count, 'row')}, {counted(len(columns), 'column')}"
            caption = f"{caption} ({size})".strip()
        cells = [
            ["…" if name is None or row is None else _text(columns[name][row]) for name in names]
            for row in rows
        ]
        return [["…" if name is None else _text(name) for name in names], *cells], caption


class Table(Tabular, dict[str, NDArray[Any]]):
    """A dictionary of NumPy columns, which `pandas.DataFrame` and `polars.DataFrame` accept."""

    def __init__(self, columns: Mapping[str, Column], caption: str = "") -> None:
        super().__init__({name: np.asarray(column) for name, column in columns.items()})
        self._caption = caption

    def to_dict(self) -> dict[str, Column]:
        return dict(self)

    @property
    def caption(self) -> str:
        return self._caption


def _lines(columns: Sequence[list[str]]) -> list[str]:
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _wrapped(columns: Sequence[list[str]]) -> list[list[str]]:
    """Blocks of lines. Each repeats the first column, and omits rows that have nothing else."""
    first, second, *rest = columns
    blocks = [[first, second]]
    for column in rest:
        if sum(len(each[0]) + 2 for each in blocks[-1]) + len(column[0]) > _LINE_WIDTH:
            blocks.append([first])
        blocks[-1].append(column)
    return [[line for line in _lines(block) if len(line) > len(first[0])] for block in blocks]


def _text(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        if math.isfinite(cell):
            return show(float(cell), 4)
        return "" if math.isnan(cell) else str(cell)
    return "" if cell is None else " ".join(str(cell).split())
