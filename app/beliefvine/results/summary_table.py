"""The columns of a table with a row for each node."""

from collections.abc import Mapping, Sequence

import numpy as np

from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Mean
from beliefvine.numerals import percent
from beliefvine.results.figures import Figure
from beliefvine.results.summaries import NodeSummary
from beliefvine.tabular import Column


def summary_columns(
    model: Model,
    nodes: Sequence[str],
    levels: Sequence[float],
    summaries: Mapping[str, NodeSummary],
    outcomes: Mapping[str, Sequence[Figure]],
    undefined: Mapping[str, Message],
) -> dict[str, Column]:
    """A column that no node has a cell in is left out."""
    titles = [f"{percent(level)}%" for level in levels]
    chosen: dict[str, None] = {}
    states: dict[str, None] = {}

    def row(id: str) -> dict[str, object]:
        node, summary = model.by_id[id], summaries.get(id)
        cells: dict[str, object] = {"node": id, "label": node.title, "unit": node.unit}
        if summary is None:
            return cells | {"problem": str(undefined[id])}
        cells |= {"mean": summary.mean, "sd": summary.sd}
        cells |= zip(titles, summary.quantiles, strict=True)
        if id in model.yes_no:
            cells["chance"] = summary.mean
        if sampling := summary.sampling:
            cells["standard error"] = sampling.standard_error
            cells["not finite"] = sampling.non_finite
        if summary.probabilities:
            own = dict(zip((f"= {s}" for s in node.states), summary.probabilities, strict=True))
            cells |= own
            states.update(dict.fromkeys(own))
        stated = outcomes[id] if node.outcome and node.outcome.statistics else ()
        for figure in stated:
            if not isinstance(figure.statistic, Mean):
                own = {column_title(figure.label): figure.value}
                if figure.error is not None:
                    own[f"{column_title(figure.label)} error"] = figure.error
                cells |= own
                chosen.update(dict.fromkeys(own))
        reasons = dict.fromkeys([summary.reason, *(each.reason for each in stated)])
        if reason := " ".join(str(each) for each in reasons if each):
            cells["reason"] = reason
        return cells

    rows = list(map(row, nodes))
    numbers = ["chance", *chosen, "mean", "sd", *titles, *states, "standard error", "not finite"]
    return {
        name: np.array([each.get(name) for each in rows], dtype=float)
        if name in numbers
        else [each.get(name, "") for each in rows]
        for name in ["node", "label", "unit", *numbers, "reason", "problem"]
        if any(name in each for each in rows)
    }


def column_title(label: str) -> str:
    """A statistic's label as a column's title, which starts in lower case unless it is as `P80`."""
    return label if label[1:2].isdigit() else label[0].lower() + label[1:]
