"""The rows between a table's header and its cases, of which the first gives the units."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow.compute as pc

from beliefvine.io.tables.cells import Cells
from beliefvine.io.tables.dialect import is_number, is_word
from beliefvine.io.tables.numbers import LIMIT, LONGEST_UNIT, Texts, without_currency

_MOST_ROWS, _SAMPLE = 3, 30


def without_unit_rows(cells: Cells, codes: Sequence[Sequence[str]]) -> tuple[Cells, list[str]]:
    """The table from its first case on, and each column's unit, which may be empty.

    `codes` has each column's codes for a missing value, which are no units.
    """
    count = 0
    while count < min(_MOST_ROWS, len(cells.lines) - 1) and _describes(cells, count, codes):
        count += 1
    if not count:
        return cells, [""] * len(cells.columns)
    noun = "Line" if cells.is_text else "Row"
    first, *others = cells.lines[:count]
    notes = [f"{noun} {first} was read as the columns' units."]
    notes += [f"{noun} {line} was skipped as part of the header." for line in others]
    rest = replace(
        cells,
        columns=tuple(column[count:] for column in cells.columns),
        lines=cells.lines[count:],
        notes=(*cells.notes, *notes),
    )
    return rest, [_unit(column[0].as_py()) for column in cells.columns]


def _describes(cells: Cells, row: int, codes: Sequence[Sequence[str]]) -> bool:
    """Whether a row has words above numbers, and nothing that a case could have."""
    texts = [column[row].as_py() for column in cells.columns]
    if any(is_number(text) or re.match(r"\W*\d{2}|\W*\d[.,]", text) for text in texts):
        return False
    is_above_numbers = False
    for text, column, own in zip(texts, cells.columns, codes, strict=True):
        if not is_word(text):
            continue
        is_code = text.lower() in ("none", *map(str.lower, own)) or re.fullmatch(LIMIT, text)
        if is_code or pc.index(column, text, start=_MOST_ROWS).as_py() >= 0:
            return False
        if _holds_numbers(column[row + 1 : row + 1 + _SAMPLE]):
            is_above_numbers = True
        elif re.search(r"\d", text):  # the name of a case
            return False
    return is_above_numbers


def _holds_numbers(texts: Texts) -> bool:
    cells = without_currency(texts)[0].to_pylist()
    numbers = sum(is_number(cell) or bool(re.fullmatch(LIMIT, cell)) for cell in cells)
    return 2 * numbers > sum(map(bool, cells))


def _unit(text: str) -> str:
    bare = " ".join(re.sub(r"^[\[(]([^\[\]()]*)[\])]$", r"\1", text).split())
    return bare if is_word(bare) and bare.isprintable() and len(bare) <= LONGEST_UNIT else ""
