"""Predictions for a file of cases. A target's own column is held out, as its actual value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from beliefvine.belief_net import BeliefNet
from beliefvine.errors import RefusalError
from beliefvine.inference.batch import Batch
from beliefvine.inference.infer import Copula
from beliefvine.io.tables.evidence_table import EvidenceTable
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.network.evidence import Interval, Intervention, Measurement
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked
from beliefvine.results.batch import BatchResult, BatchTarget, batch_of, further_numbers
from beliefvine.results.headlines import Headline
from beliefvine.values import DEFAULT_LEVELS


@dataclass(frozen=True)
class Prediction:
    """One target, for every row of a table."""

    result: BatchTarget
    actual: list[float | str | None] | None  # its own column, if that was held out
    is_given: list[bool]  # the rows whose evidence holds its value, and which predict nothing

    @property
    def node(self) -> Node:
        return self.result.node

    def headlines(self, rows: int) -> list[Headline | None]:
        """Those of the first rows, with None where the target is given."""
        first = enumerate(self.is_given[:rows])
        return [None if is_given else self.result.headline(row) for row, is_given in first]

    def columns(self) -> Iterator[tuple[str, list[Any]]]:
        if self.actual is not None:
            yield f"{self.node.id} actual", self.actual
        for title, values in self.result.to_dict().items():
            yield f"{self.node.id} {title}", _cells(np.where(self.is_given, np.nan, values))


@dataclass(frozen=True)
class Predictions:
    table: EvidenceTable
    targets: list[Prediction]
    evidence_probability: list[float | None]  # of the columns that are evidence for any target

    def rows(self) -> list[list[Any]]:
        """A header, and then the file's own rows with their predictions."""
        added = [column for target in self.targets for column in target.columns()]
        titles, columns = zip(
            *added, ("evidence probability", self.evidence_probability), strict=True
        )
        rows = zip(self.table.cells.rows(), *columns, strict=True)
        return [[*self.table.cells.header, *titles], *([*own, *new] for (_, own), *new in rows)]


def predicted_nodes(model: Model, table: EvidenceTable, targets: Sequence[str]) -> list[str]:
    """The targets or, without any, the nodes that some row leaves open. Outcomes come first."""
    model.check_ids(targets)
    left_open = (id for id in model.by_id if any(id not in row for row in table.rows))
    return model.outcomes_first(dict.fromkeys(targets) or left_open)


class Predictor:
    """The batches that predict a table's targets, which can be answered a slice of rows at a time.

    Each target is predicted from all other columns. Without targets, the open cells are.
    """

    def __init__(
        self, net: BeliefNet, table: EvidenceTable, targets: Sequence[str], copula: Copula
    ) -> None:
        self._net, self._table, self._copula = net, table, copula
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
        # Of each batch, its targets and the column that it leaves out. The last is for the rest.
        self._queries: list[tuple[list[str], str | None]] = [([id], id) for id in held_out]
        if not len(self._names) == len(held_out) == 1:
            self._queries.append(([id for id in self._names if id not in held_out], None))

    def predict(self) -> Predictions:
        return self.predictions(self.condition(slice(0, None)))

    def condition(self, rows: slice) -> list[Batch]:
        """Every batch for these rows. A refusal names the line of the file."""
        cells = self._table.cells
        try:
            return [
                batch_of(
                    self._net.model,
                    self._net.network,
                    [{id: row[id] for id in row if id != left_out} for row in self._rows[rows]],
                    targets,
                    DEFAULT_LEVELS,
                    self._copula,
                    are_named=self._are_named,
                    first_row=rows.start + 1,
                )
                for targets, left_out in tracked(self._queries)
            ]
        except RefusalError as refusal:
            if "row" not in refusal.arguments:
                raise
            raise refusal.within(
                "Line {line} of {file}: {cause}"
                if cells.is_text
                else "Row {line} of {file}: {cause}",
                line=int(cells.lines[refusal.arguments["row"] - 1]),
                file=cells.name,
                cause=refusal.message.arguments["reason"],
            ) from None

    def blank_batches(self) -> list[Batch]:
        """With room for all rows, to be filled from slices."""
        network, rows, levels = self._net.network, len(self._rows), len(DEFAULT_LEVELS)
        return [
            Batch(network, rows, targets, levels, further_numbers(self._net.model, targets))
            for targets, _ in self._queries
        ]

    def predictions(self, batches: Sequence[Batch]) -> Predictions:
        results = [BatchResult(self._net.model, each, DEFAULT_LEVELS, "") for each in batches]
        found = {id: target for result in results for id, target in result.items()}

        def prediction(id: str) -> Prediction:
            if id in self._held_out:
                return Prediction(found[id], _actual(self._table, id), [False] * len(self._rows))
            is_given = [isinstance(row.get(id), float | str) for row in self._rows]
            return Prediction(found[id], None, is_given)

        targets = list(map(prediction, self._names))
        return Predictions(self._table, targets, _cells(batches[-1].evidence_probability))


def _actual(table: EvidenceTable, id: str) -> list[float | str | None]:
    """Numbers and states as they were read, and all else as it was written."""
    texts = table.cells.columns[table.columns[id]].to_pylist()
    read = (row.get(id) for row in table.rows)
    return [
        text if isinstance(seen, Interval | Measurement | Intervention) else seen
        for seen, text in zip(read, texts, strict=True)
    ]


def _cells(values: Array) -> list[float | None]:
    cells = values.astype(object)
    cells[np.isnan(values)] = None
    return list(cells)
