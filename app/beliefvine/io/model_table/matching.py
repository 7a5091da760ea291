"""Which node or seed each row is about, and which of its cells say something new."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from beliefvine.errors import TooLargeError
from beliefvine.io.model_table.columns import BOUNDS, COLUMNS, MARGINAL, Cells, Column, Kind
from beliefvine.io.model_table.rows import Stamp, TableRow, cells_of, plain, quantities_of
from beliefvine.model.limits import MOST_SEEDS, Limits
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node, Seed

# These only have a meaning together, so an edit of one conflicts with an edit of any other.
_NUMBERS: set[Column] = {"unit", *MARGINAL, *BOUNDS, "scale", "formula", "realisation"}


@dataclass
class Match:
    """A row beside the model. `typed` has the cells that are to replace those of `old`."""

    number: int  # among the rows, from 0
    row: TableRow
    old: Node | Seed | None
    typed: Cells
    current: Cells = field(default_factory=dict)
    newer: list[Column] = field(default_factory=list)  # edited since the row was stamped
    was_deleted: bool = False

    @property
    def contested(self) -> list[Column]:
        """The typed cells that were typed without knowing of a newer edit."""
        newer = set(self.newer) | (_NUMBERS if _NUMBERS.intersection(self.newer) else set())
        return [column for column in self.typed if column in newer]

    @property
    def without_outdated(self) -> TableRow:
        """The row without the cells that a newer edit has replaced, other than its id."""
        outdated = set(self.newer) - {"id", *self.typed}
        return self.row.replace(
            cells={c: x for c, x in self.row.cells.items() if c not in outdated}
        )

    @property
    def title(self) -> str:
        cells = self.row.cells
        return self.old.title if self.old else cells.get("label") or cells.get("id") or ""


def matched(
    model: Model, kind: Kind, rows: Sequence[TableRow], limits: Limits, deleted: Container[str]
) -> list[Match]:
    """Each row's match, by its stamp or else its id. `deleted` has the keys of former quantities.

    A stamp counts for one row, as a row that is copied to make a new one takes its stamp along.
    """
    if len(rows) > (most := limits.max_nodes if kind == "nodes" else MOST_SEEDS):
        raise TooLargeError(
            "A model may have {most:,} {kind}, and this table has {count:,} rows.",
            most=most,
            kind=kind,
            count=len(rows),
        )
    by_key = {each.key: each for each in quantities_of(model, kind)}
    by_id = {each.id: each for each in by_key.values()}
    stamps = [Stamp(row.stamp, kind) for row in rows]
    ids = [row.cells.get("id") for row in rows]
    holders: dict[str, int] = {}
    for number in sorted(range(len(rows)), key=lambda n: not stamps[n].held("id", ids[n] or "")):
        if stamps[number].is_whole:
            holders.setdefault(stamps[number].key, number)
    matches = []
    for number, (row, stamp) in enumerate(zip(rows, stamps, strict=True)):
        cells: Cells = {c: row.cells[c].strip() for c in COLUMNS[kind] if c in row.cells}
        is_own = holders.get(stamp.key) == number and (stamp.key in by_key or stamp.key in deleted)
        if not cells.get("id"):
            cells.pop("id", None)
        old = (by_key.get(stamp.key) if is_own else None) or by_id.get(cells.get("id", ""))
        if old is None:
            typed: Cells = {column: text for column, text in cells.items() if text}
            matches.append(Match(number, row, None, typed, was_deleted=is_own))
            continue
        current = cells_of(old)
        differing = [c for c, text in cells.items() if plain(text) != plain(current[c])]
        typed = {c: cells[c] for c in differing if not (is_own and stamp.held(c, cells[c]))}
        newer = [
            column
            for column in (COLUMNS[kind] if is_own else ())
            if not stamp.held(column, current[column])
            and (column in differing or column not in cells)
        ]
        matches.append(Match(number, row, old, typed, current, newer))
    return matches
