"""Predictions for a file of cases. A target's own column is held out, as its actual value."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from beliefvine.belief_net import BeliefNet
from beliefvine.errors import RefusalError
from beliefvine.inference.batch import Batch
from beliefvine.io.tables.cells import Cells
from beliefvine.io.tables.evidence_table import EvidenceTable
from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.option_wording import column_name, option_label
from beliefvine.model.quantities import Node
from beliefvine.network.choices import Combination
from beliefvine.network.evidence import Interval, Intervention, Measurement
from beliefvine.progress import tracked
from beliefvine.results.batch import BatchResult
from beliefvine.results.batch_plan import BatchPlan
from beliefvine.results.batch_target import BatchTarget
from beliefvine.results.headlines import Headline
from beliefvine.tabular import Column
from beliefvine.values import DEFAULT_LEVELS

_MOST_EXPLAINED = 200  # rows, each of which is conditioned on once more to learn why it is refused
_UNEXPLAINED = Message("This evidence cannot be used. Run the row alone to see why.")


class _Option(NamedTuple):
    choices: Combination  # none, for a target that depends on no open choice
    label: str
    is_allowed: NDArray[np.bool_]  # by each row


@dataclass(frozen=True)
class Prediction:
    """One target for every row of a table, under one option if it depends on an open choice."""

    result: BatchTarget
    actual: list[float | str | None] | None  # its own column, if that was held out
    is_given: list[bool]  # the rows whose evidence holds its value, and which predict nothing
    is_answered: NDArray[np.bool_]  # unless a row takes another option, or is impossible under this
    option: _Option

    @property
    def node(self) -> Node:
        return self.result.node

    def headlines(self, rows: int) -> list[Headline | None]:
        """Those of the first rows, with None where the target is given or has no answer."""
        return [
            self.result.headline(row) if self.is_answered[row] and not is_given else None
            for row, is_given in enumerate(self.is_given[:rows])
        ]

    def columns(self, without: Container[int] = ()) -> Iterator[tuple[str, list[Any]]]:
        """The rows `without` predictions are left empty."""
        if self.actual is not None:
            yield f"{self.node.id} actual", self.actual
        name = column_name(self.node.id, self.option.choices)
        is_blank = [is_given or row in without for row, is_given in enumerate(self.is_given)]
        for title, values in self.result.to_dict().items():
            yield f"{name} {title}", _cells(np.where(is_blank, np.nan, values))


@dataclass(frozen=True)
class Predictions:
    table: EvidenceTable
    targets: list[Prediction]
    evidence_columns: dict[str, list[Any]]  # about the columns that are evidence for any target
    problems: dict[int, Message | str]  # by its place, why a row has no predictions
    model: Model

    @property
    def evidence_probability(self) -> list[float | None]:
        return self.evidence_columns["evidence probability"]

    def rows(self) -> list[list[Any]]:
        """A header, and then the file's own rows with their predictions."""
        added = [column for target in self.targets for column in target.columns(self.problems)]
        added += self.evidence_columns.items()
        if self.problems:
            places = range(len(self.table.rows))
            added.append(("problem", [str(self.problems.get(row, "")) or None for row in places]))
        titles, columns = zip(*added, strict=True)
        rows = zip(*_as_read(self.table), *columns, strict=True)
        return [[*self.table.cells.header, *titles], *map(list, rows)]


def predicted_nodes(model: Model, table: EvidenceTable, targets: Sequence[str]) -> list[str]:
    """The targets or, without any, the nodes that some row leaves open. Outcomes come first."""
    model.check_ids(targets)
    nodes = (id for id in model.by_id if id not in model.choices)
    sound = [row for place, row in enumerate(table.rows) if place not in table.problems]
    left_open = (id for id in nodes if any(id not in row for row in sound))
    return model.outcomes_first(dict.fromkeys(targets) or left_open)


class Predictor:
    """The batches that predict a table's targets, which can be answered a slice of rows at a time.

    Each target is predicted from all other columns. Without targets, the open cells are.
    """

    def __init__(self, net: BeliefNet, table: EvidenceTable, targets: Sequence[str]) -> None:
        self._net, self._table = net, table
        self._names, self._are_named = predicted_nodes(net.model, table, targets), bool(targets)
        self._held_out = held_out = [id for id in dict.fromkeys(targets) if id in table.columns]
        # A formula's exact value can be no evidence, so it serves only as the actual value.
        self._rows = [
            {
                id: seen
                for id, seen in row.items()
                if id not in net.model.formulas
                or id not in held_out
                or isinstance(seen, Interval | Measurement | Intervention)
            }
            for row in table.rows
        ]
        # A sound row stands in for one that was not read, lest it seem to leave a choice open.
        self._sound = next((at for at in range(len(table.rows)) if at not in table.problems), 0)
        for place in table.problems:
            self._rows[place] = self._rows[self._sound]
        # Each plan has its targets, and a column that it leaves out. The last is for the rest.
        queries: list[tuple[list[str], str | None]] = [([id], id) for id in held_out]
        if not len(self._names) == len(held_out) == 1:
            queries.append(([id for id in self._names if id not in held_out], None))
        with naming_lines(self._table.cells):
            self._plans = [
                BatchPlan(net.model, net.network, self._rows, own, DEFAULT_LEVELS, left_out)
                for own, left_out in queries
            ]

    def predict(self) -> Predictions:
        """Refuses a table in which no row can be answered."""
        found = self.predictions(self.condition(slice(0, None)))
        if found.problems and len(found.problems) == len(self._rows):
            with naming_lines(self._table.cells):
                self._batches(slice(self._sound, None), lenient=False)
        return found

    def condition(self, rows: slice) -> list[Batch]:
        """Every batch for these rows, without those whose evidence cannot be used."""
        return self._batches(rows, lenient=True)

    def _batches(self, rows: slice, *, lenient: bool) -> list[Batch]:
        return [
            batch
            for plan in tracked(self._plans)
            for batch in plan.batches(are_named=self._are_named, rows=rows, lenient=lenient)
        ]

    def _problems(self, batches: Sequence[Sequence[Batch]]) -> dict[int, Message | str]:
        """Those of reading, and those of the rows that each plan's batches left out."""
        left_out = [plan.refused(own) for plan, own in zip(self._plans, batches, strict=True)]
        rows = np.flatnonzero(np.any(left_out, axis=0)).tolist()
        problems: dict[int, Message | str] = dict.fromkeys(rows, _UNEXPLAINED)
        for row in rows[:_MOST_EXPLAINED]:
            try:
                self._batches(slice(row, row + 1), lenient=False)
            except RefusalError as refusal:
                if "row" not in refusal.arguments:
                    raise
                problems[row] = refusal.message.arguments["reason"]
        return dict(sorted((problems | self._table.problems).items()))

    def blank_batches(self) -> list[Batch]:
        """With room for all rows, to be filled from slices."""
        return [batch for plan in self._plans for batch in plan.blank_batches()]

    def predictions(self, batches: Sequence[Batch]) -> Predictions:
        left = iter(batches)
        by_plan = [list(islice(left, len(plan.targets))) for plan in self._plans]
        problems = self._problems(by_plan)
        for batch in batches:
            batch.leave_out(list(problems))
        results = [BatchResult(*pair) for pair in zip(self._plans, by_plan, strict=True)]
        found: dict[str, list[Prediction]] = {id: [] for id in self._names}
        for plan, whole in zip(self._plans, results, strict=True):
            for choices, result in whole.variants():
                option = _Option(choices, option_label(plan.model, choices), plan.allowing(choices))
                for id, target in result.items():
                    is_held_out = id in self._held_out
                    actual = _actual(self._table, id) if is_held_out and not found[id] else None
                    fixing = Intervention if is_held_out else (float, str, Intervention)
                    given = [isinstance(row.get(id), fixing) for row in self._rows]
                    found[id].append(Prediction(target, actual, given, result.is_answered, option))
        about = {title: _cells(each) for title, each in results[-1].evidence_columns().items()}
        for column, row in product(about.values(), problems):
            column[row] = None
        targets = [each for own in found.values() for each in own]
        return Predictions(self._table, targets, about, problems, self._net.model)


@contextmanager
def naming_lines(cells: Cells) -> Iterator[None]:
    """The refusal of a row then names its line of the file."""
    try:
        yield
    except RefusalError as refusal:
        if "row" not in refusal.arguments:
            raise
        raise refusal.within(
            "Line {line} of {file}: {cause}" if cells.is_text else "Row {line} of {file}: {cause}",
            line=int(cells.lines[refusal.arguments["row"] - 1]),
            file=cells.name,
            cause=refusal.message.arguments["reason"],
        ) from None


def _as_read(table: EvidenceTable) -> list[list[Any]]:
    """The file's own columns, with numbers as numbers and all else as it was written."""
    columns = [column.to_pylist() for column in table.cells.columns]
    for (id, place), (row, evidence) in product(table.columns.items(), enumerate(table.rows)):
        if isinstance(seen := evidence.get(id), float):
            columns[place][row] = int(seen) if seen.is_integer() and abs(seen) < 1e15 else seen
    return columns


def _actual(table: EvidenceTable, id: str) -> list[float | str | None]:
    """Numbers and states as they were read, and all else as it was written."""
    texts = table.cells.columns[table.columns[id]].to_pylist()
    read = (row.get(id) for row in table.rows)
    return [
        text if isinstance(seen, Interval | Measurement | Intervention) else seen
        for seen, text in zip(read, texts, strict=True)
    ]


def _cells(values: Column) -> list[Any]:
    if not isinstance(values, np.ndarray):
        return list(values)
    cells = values.astype(object)
    cells[np.isnan(values)] = None
    return list(cells)
