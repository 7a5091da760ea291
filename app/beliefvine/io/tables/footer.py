"""The rows below a table's cases: totals, averages and footnotes."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from beliefvine.io.tables.dialect import is_word
from beliefvine.io.tables.numbers import Texts, common_numbers, without_currency
from beliefvine.numerals import DecimalMark
from beliefvine.numerics.normal import Array, Indices

_MOST_NOTES, _MOST_SUMMARIES, _TRIED_COLUMNS = 12, 8, 4
# Among fewer cases, a row may be the sum or the mean of the others by design.
_FEWEST_CASES, _FEWEST_UNLABELLED = 4, 10
_COINCIDENCE = 1e-5
_TOTAL = re.compile(r"((grand )?totals?|sum|totaal|summe|gesamt)( ?\(.*\))?:?", re.I)
_STATISTIC = re.compile(
    r"\b(tota|sum|som|gesamt|all|overall|av|mean|gemid|mittel|moy|med|min|max|s\.?t?d|sta|count|n$)",
    re.I,
)
_REMARK = re.compile(r"[*#†©]|[^\W\d][\w ]{0,30}:(\s|$)")


class Footer(NamedTuple):
    """Where a table's cases end. Its summaries follow, and then its notes."""

    cases: int
    notes_from: int


def find_footer(columns: Sequence[Texts], lines: Indices, mark: DecimalMark) -> Footer:
    """`lines` has each row's number in the file, and so shows where rows were left empty."""
    end = _start_of_notes(columns, lines)
    blocks = range(min(_MOST_SUMMARIES, end - 1), 0, -1)
    numbers = cache(lambda place: common_numbers(without_currency(columns[place])[0], mark))
    for cases in (end - size for size in blocks):
        if all(_is_summary(columns, numbers, row, cases) for row in range(cases, end)):
            return Footer(cases, end)
    return Footer(end, end)


def filled(columns: Sequence[Texts], row: int) -> list[str]:
    return [text for column in columns if (text := column[row].as_py())]


def _start_of_notes(columns: Sequence[Texts], lines: Indices) -> int:
    """The first of the last rows that are prose: marked as a remark, or alone and set apart."""
    start = len(lines)
    if start < 2 or _REMARK.match(filled(columns, 0)[0]):
        return start
    spacing = np.diff(lines)
    for row in range(start - 1, max(start - 1 - _MOST_NOTES, 0), -1):
        text, *others = filled(columns, row)
        is_apart = spacing[row - 1] > spacing.min()
        is_remark = bool(_REMARK.match(text)) and text == columns[0][row].as_py()
        is_alone = not others and len(columns) > 1 and _is_prose(text)
        is_sparse = not others or 2 * (1 + len(others)) <= len(columns)
        if any(pc.index(column, text, end=row).as_py() >= 0 for column in columns[:1]):
            break
        if is_remark and is_word(text) and " " in text and (is_sparse or is_apart):
            start = row
        elif not is_alone:
            break
        elif is_apart:
            start = row
    return start


def _is_prose(text: str) -> bool:
    """Whether it is more than a state or an interval such as `at least 3`."""
    return len(text.split()) > (3 if re.search(r"\d", text) else 2)


def _is_summary(
    columns: Sequence[Texts], numbers: Callable[[int], Array], row: int, cases: int
) -> bool:
    """Whether a row is headed as the total, or its numbers are statistics of the first `cases`."""
    cells = {place: text for place, column in enumerate(columns) if (text := column[row].as_py())}
    first, label = next(iter(cells.items()))
    is_labelled = is_word(label) and pc.index(columns[first], label, end=cases).as_py() < 0
    if is_labelled and _TOTAL.fullmatch(label):
        return True
    if cases < _FEWEST_CASES:
        return False
    is_named = is_labelled and bool(_STATISTIC.search(label))
    places = [place for place, text in cells.items() if re.fullmatch(r"\W*\d[\d\W]*", text)]
    matches, chance = [], 1.0
    for place in places[:_TRIED_COLUMNS]:
        value, above = numbers(place)[row], numbers(place)[:cases]
        above = above[np.isfinite(above)]
        if not np.isfinite(value) or len(above) < _FEWEST_CASES or not (spread := np.ptp(above)):
            continue
        margin = _rounding(value)
        # A sum of rounded cells is off by their roundings, which mostly cancel.
        is_sum = abs(value - above.sum()) <= min(margin * len(above) ** 0.5, abs(value) / 1000)
        is_beyond = not above.min() <= value <= above.max()
        if is_sum and is_beyond and (is_named or len(above) >= _FEWEST_UNLABELLED):
            return True
        is_mean = abs(value - above.mean()) <= margin
        chance *= min(8 * margin / spread, 1) if is_mean else np.inf
        matches.append(is_mean or (is_named and _is_statistic(value, above, margin)))
    if not matches or not all(matches):
        return False
    return is_named or (cases >= _FEWEST_UNLABELLED and chance < _COINCIDENCE)


def _is_statistic(value: float, above: Array, margin: float) -> bool:
    spreads = above.std(), above.std(ddof=1)
    statistics = np.array([*np.quantile(above, [0, 0.5, 1]), *spreads, above.sum(), len(above)])
    return bool((abs(value - statistics) <= margin).any())


def _rounding(value: float) -> float:
    """Half a unit of its last digit, and a little for floating point."""
    exponent = Decimal(repr(float(value)).removesuffix(".0")).as_tuple().exponent
    return 0.5 * 10.0 ** int(exponent) + 1e-12 * abs(value)
