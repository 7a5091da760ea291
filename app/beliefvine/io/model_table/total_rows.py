"""The rows of a file that add up other rows. Read as nodes, they would count those twice."""

import math
import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from beliefvine.io.model_table.columns import POINTS, Column, number_text
from beliefvine.io.model_table.rows import TableRow, plain
from beliefvine.messages import Message, Series
from beliefvine.model.phrases import some_titles

# A lump sum and a provisional sum are lines of their own.
_TOTAL = re.compile(r"(?:\b(grand |(?P<part>sub) ?-?)?(totals?|totaal|summe|gesamt)|^sum)\b")
_ROUNDING = 5e-3
_MOST_DOUBTED = 50  # rows that only look like totals, each of which is compared with all above it


class Lines(NamedTuple):
    """The rows that are no totals."""

    rows: list[TableRow]
    has_total: bool  # a total of the whole was among the others
    notes: list[Message]


def is_headed_total(row: TableRow) -> bool:
    return bool(_TOTAL.fullmatch(_title(row)))


def without_totals(rows: Sequence[TableRow], ids: Container[str]) -> Lines:
    """A row that has a stamp, a formula or one of the model's `ids` is a node by any name."""
    kept: list[TableRow] = []
    doubted: list[str] = []
    notes: list[Message] = []
    start, has_total, misses = 0, False, 0
    for row in rows:
        cells, title = row.cells, _title(row)
        word = _TOTAL.search(title)
        is_closing = row is rows[-1] and len(kept) > 2 and all(map(cells.get, POINTS))
        is_node = row.stamp or cells.get("formula") or cells.get("id") in ids
        is_given_up = misses > _MOST_DOUBTED and not is_headed_total(row)
        if is_node or not (word or not title or is_closing) or is_given_up:
            kept.append(row)
            continue
        # Whoever knows that lows and highs do not add up gives a total other ones.
        is_by_middle = word and cells.get("middle") and len(kept) > 1
        points: Sequence[Column] = ("middle",) if is_by_middle else POINTS
        is_whole = not (word and word["part"])
        is_part = (word or not title) and _adds_up(
            row, kept[start:], POINTS if is_whole else points
        )
        summed = kept if is_part else _summed(row, kept, points)
        if summed is None and not is_headed_total(row):
            kept.append(row)
            misses += 1
            doubted += (
                [cells.get("label") or cells["id"]] if word and _is_near(row, kept[:-1]) else []
            )
            continue
        if summed is None and is_whole:
            notes += _on_difference(row, kept)
        kept = summed or kept
        start, has_total = len(kept), has_total or is_whole
    if doubted:
        notes.append(
            Message(
                "Read as nodes, as they do not hold the sums of the rows above them: {rows}. "
                "Remove any that is a total, or its rows count twice.",
                rows=some_titles(doubted),
            )
        )
    return Lines(kept, has_total, [*_on_skipped(rows, kept), *notes])


def _title(row: TableRow) -> str:
    return plain(row.cells.get("label") or row.cells.get("id") or "").casefold().rstrip(":")


def _amount(row: TableRow, column: Column) -> float:
    try:
        return float(row.cells.get(column) or 0)
    except ValueError:
        return math.nan


def _adds_up(total: TableRow, rows: Sequence[TableRow], points: Sequence[Column]) -> bool:
    """Whether each of these points that it has is the sum of those in the rows."""
    filled = [column for column in points if total.cells.get(column)]
    return bool(filled and rows) and all(
        math.isclose(_amount(total, c), sum(_amount(row, c) for row in rows), rel_tol=_ROUNDING)
        for c in filled
    )


def _is_near(total: TableRow, rows: Sequence[TableRow]) -> bool:
    """Whether it could be their total from before a change, or that of a section."""
    amounts = [_amount(row, "middle") for row in rows[-2:]]
    is_amount = not total.cells.get("chance") and len(rows) > 1
    return is_amount and _amount(total, "middle") > sum(amounts) / 2


def _summed(
    total: TableRow, rows: list[TableRow], points: Sequence[Column]
) -> list[TableRow] | None:
    """The rows that add up to it: all, or all but the sums that close or head their sections."""
    if _adds_up(total, rows, points):
        return rows
    readings = _without_section_sums(rows), _without_section_sums(rows[::-1])[::-1]
    return next((each for each in readings if _adds_up(total, each, points)), None)


def _without_section_sums(rows: Sequence[TableRow]) -> list[TableRow]:
    """Without each row that holds the sums of two or more, which are all since the last such."""
    kept: list[TableRow] = []
    count, sums = 0, [0.0] * len(POINTS)
    for row in rows:
        amounts = [_amount(row, each) for each in POINTS]
        pairs = list(zip(amounts, sums, strict=True))
        if count > 1 and all(math.isclose(*pair, rel_tol=_ROUNDING) for pair in pairs):
            count, sums = 0, [0.0] * len(POINTS)
        else:
            kept.append(row)
            count, sums = count + 1, list(map(sum, pairs))
    return kept


def _on_difference(total: TableRow, rows: Sequence[TableRow]) -> Iterator[Message]:
    stated, found = _amount(total, "middle"), sum(_amount(row, "middle") for row in rows)
    if stated and math.isfinite(stated + found):
        yield Message(
            "Row {line} has a total of {stated}, but the middle values above it add up to "
            "{found}. Check that no row is missing or counts twice.",
            line=str(total.line),
            stated=number_text(stated),
            found=number_text(float(f"{found:.10g}")),
        )


def _on_skipped(rows: Sequence[TableRow], kept: Sequence[TableRow]) -> Iterator[Message]:
    read = set(map(id, kept))
    if skipped := [str(row.line) for row in rows if id(row) not in read]:
        yield Message.plural(
            "Row {lines} is not read, as it is a total of other rows.",
            "Rows {lines} are not read, as they are totals of other rows.",
            count=len(skipped),
            lines=Series(skipped, last=" and ", most=8),
        )
