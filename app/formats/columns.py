"""What a column of text holds: numbers, a few states, or nothing that a model can use."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.engine.fitting import FEWEST_ROWS
from app.engine.normal import Array
from app.errors import InvalidInputError
from app.formats.cells import Cells, Texts
from app.formats.layout import MISSING, folded, is_number
from app.formats.states import natural_order
from app.numerals import DecimalMark, read_number

Reason = Literal["constant", "free text", "numbers with units", "dates", "empty", "too few values"]

_MOST_STATES, _SAMPLE = 20, 200
_MISSING = pa.array(sorted({f(w) for w in MISSING for f in (str, str.upper, str.title)} | {"NaN"}))
_THOUSAND = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WITH_UNIT = re.compile(r"[-+]?[$€£¥] ?-?[\d.,]+|[-+]?[\d.,]+ ?[^\d.,]{1,6}")
_DATE = re.compile(
    r"\d{4}[-/]\d\d?([-/]\d\d?([ T].*)?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}( .*)?|\d\d?:\d\d.*"
    r"|\d\d?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}|[^\W\d]{3,9} \d\d?, \d{4}"
)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Literal["numeric", "text", "unusable"]
    values: Array  # NaN where missing or unusable; for text, places in `states`
    states: tuple[str, ...] = ()
    needs_order: bool = False  # the states are only in alphabetical order
    reason: Reason | None = None  # why it is unusable

    def ordered(self, states: Sequence[str]) -> Self:
        """With its states in the order that the user gives."""
        if sorted(states) != sorted(self.states):
            raise InvalidInputError(
                f"The order of '{self.name}' must have each of these once: "
                f"{', '.join(self.states)}."
            )
        places = np.array([*map(states.index, self.states), np.nan])
        values = places[np.nan_to_num(self.values, nan=-1).astype(int)]
        return replace(self, values=values, states=tuple(states), needs_order=False)


def read_column(cells: Cells, place: int, decimal: DecimalMark = None) -> Column:
    """It is numeric if at least half of its cells are numbers. Then all of them must be."""
    name, texts = cells.header[place], cells.columns[place]
    texts = pc.if_else(pc.is_in(texts, _MISSING), None, texts)
    present = texts.drop_null()
    spread = np.linspace(0, len(present) - 1, min(len(present), _SAMPLE)).astype(int)
    sample = [cell for cell in present.take(spread).to_pylist() if cell.lower() != "none"]
    if not len(present):
        return _unusable(name, len(texts), "empty")
    if sample and 2 * sum(map(is_number, sample)) >= len(sample):
        mark = decimal or cells.decimal_among(sample)
        column = Column(name, "numeric", _numbers(cells, place, texts, mark))
    elif _mostly(_DATE, sample):
        return _unusable(name, len(texts), "dates")
    else:
        column = _states(name, texts)
    if column.reason:
        return (
            replace(column, reason="numbers with units") if _mostly(_WITH_UNIT, sample) else column
        )
    values = column.values[~np.isnan(column.values)]
    if len(values) < FEWEST_ROWS:
        return _unusable(name, len(texts), "too few values")
    return _unusable(name, len(texts), "constant") if values.min() == values.max() else column


def _mostly(pattern: re.Pattern[str], sample: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(cell)) for cell in sample) > len(sample)


def _unusable(name: str, rows: int, reason: Reason) -> Column:
    return Column(name, "unusable", np.full(rows, np.nan), reason=reason)


def _numbers(cells: Cells, place: int, texts: Texts, mark: DecimalMark) -> Array:
    """Arrow reads the plain numbers, and `read_number` each distinct one of the rest."""
    values = _plain_numbers(texts, mark)
    rest = np.flatnonzero(~np.isfinite(values) & np.asarray(texts.is_valid()))
    known = {"none": np.nan} | dict.fromkeys(MISSING, np.nan)
    for row, cell in zip(rest.tolist(), texts.take(rest).to_pylist(), strict=True):
        if (key := cell.lower()) not in known:
            try:
                known[key] = read_settled(cell, mark)
            except InvalidInputError as error:
                raise InvalidInputError(
                    f"{cells.place(row, place)}: {error}", **error.details
                ) from None
        values[row] = known[key]
    return values


def read_settled(cell: str, mark: DecimalMark) -> float:
    """As `read_number`, but without a decimal mark to go by, `1.234` is refused too."""
    if mark is None and re.match(_THOUSAND, cell):
        raise InvalidInputError(
            f"'{cell}' could be {re.sub('[.,]', '', cell)} or {cell.replace(',', '.')}, and the "
            "other numbers do not settle which. Say which decimal mark is used.",
            field="decimal",
        )
    return read_number(cell, decimal=mark)


def _plain_numbers(texts: Texts, mark: DecimalMark) -> Array:
    """Those that cannot have a thousands separator. The rest are NaN."""
    if mark != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        grouped = pc.match_substring_regex(texts, _THOUSAND.replace(",]", "]"))
        texts = pc.if_else(grouped, None, texts)
    if mark == ",":
        texts = pc.replace_substring(texts, ",", ".")
    with suppress(pa.ArrowInvalid):
        return np.array(texts.cast(pa.float64()))
    plain = pc.match_substring_regex(texts, r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$")
    return np.array(pc.if_else(plain, texts, None).cast(pa.float64()))


def _states(name: str, texts: Texts) -> Column:
    """Spellings that fold alike are one state, written as it first occurs."""
    spellings = texts.drop_null().unique()[: _SAMPLE + 1]
    keys = [folded(each) for each in spellings.to_pylist()]
    written = dict(reversed(list(zip(keys, spellings.to_pylist(), strict=True))))
    all_differ = len(written) == len(texts) - texts.null_count >= FEWEST_ROWS
    if len(written) > _MOST_STATES or len(keys) > _SAMPLE or all_differ:
        return _unusable(name, len(texts), "free text")
    natural = natural_order(list(written))
    order = natural or sorted(written)
    codes = pa.array(map(order.index, keys), pa.float64()).take(pc.index_in(texts, spellings))
    states = tuple(written[key] for key in order)
    return Column(name, "text", np.array(codes), states, needs_order=natural is None)
