"""The result of asking what matters to an event."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from beliefvine.analysis.importance import Importance
from beliefvine.analysis.measures import Measures, NodeImportance
from beliefvine.analysis.shifts import Shift
from beliefvine.charts.rendering import notebook_html
from beliefvine.model.model import Model
from beliefvine.model.option_wording import left_out_remark
from beliefvine.numerals import probability_with_error
from beliefvine.results.condition import NotATargetError
from beliefvine.results.resolution import known
from beliefvine.tabular import Column, Tabular

_MOST_ROWS = 15
_SHIFT_COLUMNS = "mean_before", "mean_given", "median_before", "median_given", "shift"


@dataclass(frozen=True, repr=False)
class ImportanceResult(Tabular, Importance, Mapping[str, NodeImportance | Shift]):
    """What matters to an event. `nodes` has the yes/no nodes, and `shifts` the other inputs.

    `result[id]` finds either. As a table it has a row for each, the most important first.
    """

    model: Model
    basis: str
    undecided: tuple[str, ...] = ()  # the nodes that are left out, as they differ by option

    def __getitem__(self, node: str) -> NodeImportance | Shift:
        if found := self.nodes.get(node) or self.shifts.get(node):
            return found
        raise NotATargetError(node)

    def __iter__(self) -> Iterator[str]:
        return iter([*self.nodes, *self.shifts])

    def __len__(self) -> int:
        return len(self.nodes) + len(self.shifts)

    def to_dict(self) -> dict[str, Column]:
        def numbers(by_node: Mapping[str, object], name: str) -> Column:
            return np.array([getattr(by_node.get(id), name, None) for id in self], dtype=float)

        columns: dict[str, Column] = {
            "node": list(self),
            "label": [self.model.by_id[id].title for id in self],
            "ancestor": [each.is_ancestor for each in self.values()],
        }
        if self.nodes:
            columns["state"] = [getattr(each, "state", None) for each in self.values()]
            errors = {id: each.errors for id, each in self.nodes.items()}
            for name in (field.name for field in fields(Measures)):
                columns[name.replace("_", " ")] = numbers(self.nodes, name)
                columns[f"{name.replace('_', ' ')} error"] = numbers(errors, name)
        if self.shifts:
            for name in _SHIFT_COLUMNS:
                columns[name.replace("_", " ")] = numbers(self.shifts, name)
            columns["shift error"] = numbers(self.shifts, "standard_error")
        if any(each.reason for each in self.values()):
            columns["reason"] = [
                each.reason.text(self.model.titles.__getitem__) if each.reason else ""
                for each in self.values()
            ]
        return columns

    def rows(self) -> list[list[Any]]:
        """The table with its header, and None for a missing number."""
        columns = self.to_dict()
        cells = (
            [known(x) if isinstance(x, float) else x for x in row]
            for row in zip(*columns.values(), strict=True)
        )
        return [list(columns), *cells]

    @property
    def event_in_words(self) -> str:
        title = self.model.titles[self.event]
        title = title if self.state is None else f"{title} = {self.state}"
        chance = probability_with_error(self.chance, self.chance_error)
        return f"The event is {title}, with a chance of {chance}."

    @property
    def caption(self) -> str:
        remark = left_out_remark(self.model, self.undecided)
        return " ".join(filter(None, [self.basis, remark, self.event_in_words]))

    def _repr_html_(self) -> str:
        return notebook_html("importance", found=self, most=_MOST_ROWS)
