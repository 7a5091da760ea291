"""What a column of text holds: numbers, a few states, or nothing that a model can use."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from beliefvine.errors import AmbiguityError, InvalidInputError
from beliefvine.fitting.censoring import FEWEST_MEASURED
from beliefvine.fitting.ranks import FEWEST_ROWS
from beliefvine.io.tables.cells import Cells
from beliefvine.io.tables.dialect import MISSING, folded, is_number
from beliefvine.io.tables.numbers import (
    LIMIT,
    Texts,
    common_numbers,
    without_currency,
    without_limits,
    without_unit,
)
from beliefvine.io.tables.states import natural_order
from beliefvine.messages import Message, Quoted, Series
from beliefvine.numerals import (
    DecimalMark,
    UnknownDecimalMarkError,
    in_percent,
    read_cell,
    read_number,
)
from beliefvine.numerics.normal import Array

Kind = Literal["numeric", "text", "unusable"]
Reason = Literal["constant", "free text", "numbers with units", "dates", "empty", "too few values"]

_MOST_STATES, _SAMPLE = 20, 200
_MISSING = pa.array(sorted({f(w) for w in MISSING for f in (str, str.upper, str.title)} | {"NaN"}))
_LIMIT = re.compile(LIMIT)
_WORDS = re.compile(r"(?:[^\W\d]|[ ./?-]){1,30}")
# Negative numbers as in accounts, which are refused by name and not taken for text.
_IN_ACCOUNTS = re.compile(r"\([\d.,]+\)|[\d.,]+-")
_WITH_UNIT = re.compile(r"[-+]?[$€£¥] ?-?[\d.,]+|[-+]?[\d.,]+ ?[^\d.,]{1,6}")
_DATE = re.compile(
    r"\d{4}[-/]\d\d?([-/]\d\d?([ T].*)?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}( .*)?|\d\d?:\d\d.*"
    r"|\d\d?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}|[^\W\d]{3,9} \d\d?, \d{4}"
)


class StrayWordError(InvalidInputError):
    """A `word` among numbers, such as `tbc`, which may stand for a missing value."""


@dataclass(frozen=True)
class Spelling:
    """How a file writes its numbers and missing values, where the user has had to say so."""

    decimal: DecimalMark = None
    missing: str = ""  # codes for a missing value, as `missing.codes_for` reads them


@dataclass(frozen=True, eq=False)
class Column:
    """A column of data, as numbers."""

    name: str
    kind: Kind
    values: Array  # NaN where missing or unusable; for text, places in `states`
    states: tuple[str, ...] = ()
    needs_order: bool = False  # the states are only in alphabetical order
    reason: Reason | None = None  # why it is unusable
    is_percentage: bool = False  # its cells had percent signs, and its values are fractions
    unit: str = ""  # from a row of units, or from beside its numbers
    censored: NDArray[np.int8] | None = None  # -1 or 1 where a case lies below or above its value

    @property
    def is_sound(self) -> bool:
        """Whether `read_column` could have given it."""
        values = self.values[~np.isnan(self.values)]
        if (self.kind == "unusable", self.kind == "text") != (bool(self.reason), bool(self.states)):
            return False
        if self.states and not np.isin(values, range(len(set(self.states)))).all():
            return False
        if self.censored is not None and not _is_estimable(self.values, self.censored):
            return False
        return bool(self.reason or (np.isfinite(values).all() and len(np.unique(values)) > 1))

    def ordered(self, states: Sequence[str]) -> Self:
        """The column with its states in the order that the user gives."""
        if not self.states:
            raise InvalidInputError("Column {column} has no states.", column=Quoted(self.name))
        if sorted(states) != sorted(self.states):
            raise InvalidInputError(
                "The order of {column} must have each of these once: {states}.",
                column=Quoted(self.name),
                states=Series(self.states),
            )
        return replace(self.recoded(states), needs_order=False)

    def recoded(self, states: Sequence[str]) -> Self:
        """The column with its values as indices of these states, which may be spelt differently."""
        places = {key: at for spell in (folded, str) for at, key in enumerate(map(spell, states))}
        codes = [places.get(each, places.get(folded(each), np.nan)) for each in self.states]
        values = np.array([*codes, np.nan])[np.nan_to_num(self.values, nan=-1).astype(int)]
        return replace(self, values=values, states=tuple(states))

    def in_percent(self) -> Self:
        return replace(self, values=(100 * self.values).round(12), is_percentage=False)

    def having_unit(self, unit: str) -> Self:
        """Only numbers take a unit, and one that their cells give comes first."""
        if self.kind != "numeric" or self.unit or not unit:
            return self
        if self.is_percentage:
            return replace(self.in_percent(), unit=unit) if in_percent(unit) else self
        return replace(self, unit=unit)


def read_column(
    cells: Cells, place: int, decimal: DecimalMark = None, codes: Sequence[str] = ()
) -> Column:
    """Interpret a column of text. It is numeric if half of its cells are, and then all must be.

    The `codes` stand for a missing value, besides the usual ones. `not NA` exempts a usual one.
    """
    name, written = cells.header[place], cells.columns[place]
    if codes:
        coded = pa.array([code.lower() for code in codes])
        written = pc.if_else(pc.is_in(pc.utf8_lower(written), coded), None, written)
    texts, unit = without_currency(pc.if_else(pc.is_in(written, _MISSING), None, written))
    present = texts.drop_null()
    spread = np.linspace(0, len(present) - 1, min(len(present), _SAMPLE)).astype(int)
    sample = [cell for cell in present.take(spread).to_pylist() if cell.lower() != "none"]
    if not len(present):
        return unusable(name, len(texts), "empty")

    def numeric(texts: Texts, unit: str) -> Column:
        mark = decimal or cells.decimal_among(_bare(texts.drop_null().take(spread)))
        return screened(_numeric(cells, place, texts, mark, codes)).having_unit(unit)

    measured = [cell for cell in sample if not _LIMIT.fullmatch(cell)]
    numbers = sum(is_number(cell) or bool(_IN_ACCOUNTS.fullmatch(cell)) for cell in measured)
    if measured and 2 * numbers >= len(measured):
        return numeric(texts, unit)
    if _mostly(_DATE, sample):
        return unusable(name, len(texts), "dates")
    column = read_states(name, _with_states_that_look_missing(written, codes))
    if column.reason and (stripped := without_unit(texts))[1]:
        return numeric(*stripped)
    if column.reason and _mostly(_WITH_UNIT, sample):
        return replace(column, reason="numbers with units")
    return screened(column)


def _bare(texts: Texts) -> list[str]:
    return [cell.strip("<>=≤≥+ ") for cell in texts.to_pylist()]


def exempted(codes: Sequence[str]) -> set[str]:
    """The usual words for a missing value that `codes` such as `not NA` call states."""
    return {word for word in MISSING if f"not {word}" in map(str.lower, codes)}


def _with_states_that_look_missing(written: Texts, codes: Sequence[str]) -> Texts:
    """Null for the usual missing words, but for one that is like the states, as `-` is like `+`."""
    spellings = written.drop_null().unique()
    is_missing = pc.is_in(spellings, _MISSING)
    states = spellings.filter(pc.invert(is_missing))[: _MOST_STATES + 1].to_pylist()
    shapes = [] if natural_order(states) else ["[-+–—−/±]+", "[A-Z]{2,5}"]
    shared = [each for each in shapes if all(re.fullmatch(each, state) for state in states)]
    missing = [
        word
        for word in spellings.filter(is_missing).to_pylist()
        if word.lower() not in exempted(codes)
        and not (len(word) <= 2 and any(re.fullmatch(each, word) for each in shared))
    ]
    return pc.if_else(pc.is_in(written, pa.array(missing, pa.string())), None, written)


def screened(column: Column) -> Column:
    """The column, or an unusable one if it is constant or has too few values."""
    values, rows = column.values[~np.isnan(column.values)], len(column.values)
    if column.reason:
        return column
    if len(values) < FEWEST_ROWS:
        return unusable(column.name, rows, "too few values" if len(values) else "empty")
    return unusable(column.name, rows, "constant") if values.min() == values.max() else column


def numeric_codes(codes: Sequence[str], mark: DecimalMark = None) -> list[float]:
    """Those codes for a missing value that are numbers."""
    return [read_number(code, decimal=mark or ".") for code in codes if is_number(code)]


def _mostly(pattern: re.Pattern[str], sample: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in sample) > len(sample)


def unusable(name: str, rows: int, reason: Reason) -> Column:
    return Column(name, "unusable", np.full(rows, np.nan), reason=reason)


def _numeric(
    cells: Cells, place: int, texts: Texts, mark: DecimalMark, codes: Sequence[str]
) -> Column:
    signed = np.asarray(pc.ends_with(texts, "%").fill_null(False))
    values, sides = _numbers(cells, place, texts, mark)
    values[np.isin(values, numeric_codes(codes, mark)) & (sides == 0)] = np.nan
    if signed.any() and len(bare := np.flatnonzero(~signed & (np.abs(values) > 1))):
        raise InvalidInputError(
            "{place}: {cell} lacks the percent sign that other cells have. Give it to all, or to "
            "none.",
            place=cells.place(bare[0], place),
            cell=Quoted(texts[bare[0]]),
        )
    column = Column(cells.header[place], "numeric", values, is_percentage=bool(signed.any()))
    return _with_limits(column, texts, sides) if sides.any() else column


def _with_limits(column: Column, texts: Texts, sides: NDArray[np.int8]) -> Column:
    """A column of censored values or, if it is a short scale such as `0, 1, 2, 3+`, of states."""
    is_estimable = _is_estimable(column.values, sides)
    if is_estimable and not pc.any(pc.ends_with(texts, "+")).as_py():
        return replace(column, censored=sides)
    rows = np.flatnonzero(~np.isnan(column.values))
    pairs = np.column_stack([column.values[rows], sides[rows]])
    bands, firsts, places = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
    if len(bands) <= _MOST_STATES and not bands[1:-1, 1].any() and bands[0, 1] <= 0 <= bands[-1, 1]:
        values = np.full(len(sides), np.nan)
        values[rows] = places
        return Column(column.name, "text", values, tuple(texts.take(rows[firsts]).to_pylist()))
    if is_estimable:
        return replace(column, censored=sides)
    return unusable(column.name, len(sides), "too few values")


def _is_estimable(values: Array, sides: NDArray[np.int8]) -> bool:
    return len(np.unique(values[(sides == 0) & ~np.isnan(values)])) >= FEWEST_MEASURED


def _numbers(
    cells: Cells, place: int, texts: Texts, mark: DecimalMark
) -> tuple[Array, NDArray[np.int8]]:
    """The cells as numbers, and the side of each that is a limit.

    Arrow reads the common spellings, and Python each distinct other one.
    """
    values, sides = common_numbers(texts, mark), np.zeros(len(texts), np.int8)
    rest = np.flatnonzero(~np.isfinite(values) & np.asarray(texts.is_valid()))
    bare, sides[rest] = without_limits(texts.take(rest))
    known = {"none": np.nan} | dict.fromkeys(MISSING, np.nan)
    for row, cell in zip(rest.tolist(), bare.to_pylist(), strict=True):
        if (key := cell.lower()) not in known:
            try:
                known[key] = read_cell(cell, mark)
            except InvalidInputError as refusal:
                if _WORDS.fullmatch(word := cells.columns[place][row].as_py()):
                    raise StrayWordError(
                        "{place}: {word} is not a number. Correct it, or give it as a code for "
                        "missing values.",
                        place=cells.place(row, place),
                        word=Quoted(word),
                    ) from None
                raise _located(refusal, cells.place(row, place)) from None
        values[row] = known[key]
    return values, sides


def _located(refusal: InvalidInputError, place: Message) -> InvalidInputError:
    if not isinstance(refusal, UnknownDecimalMarkError):
        return refusal.within("{place}: {reason}", place=place)
    return AmbiguityError(
        "{place}: {reason} Or say which decimal mark is used.",
        {"Decimal point": {"decimal": "."}, "Decimal comma": {"decimal": ","}},
        place=place,
        reason=refusal.message,
        field="decimal",
    )


def read_states(name: str, texts: Texts) -> Column:
    """A column of states. Spellings that fold alike are one state, written as it first occurs."""
    spellings = texts.drop_null().unique()[: _SAMPLE + 1]
    keys = [folded(each) for each in spellings.to_pylist()]
    written = dict(reversed(list(zip(keys, spellings.to_pylist(), strict=True))))
    all_differ = len(written) == len(texts) - texts.null_count >= FEWEST_ROWS
    if len(written) > _MOST_STATES or len(keys) > _SAMPLE or all_differ:
        return unusable(name, len(texts), "free text")
    natural = natural_order(list(written))
    order = natural or sorted(written)
    codes = pa.array(map(order.index, keys), pa.float64()).take(pc.index_in(texts, spellings))
    states = tuple(written[key] for key in order)
    return Column(name, "text", np.array(codes), states, needs_order=natural is None)
