"""The columns of a table with a row for each node."""

from collections.abc import Mapping, Sequence

import numpy as np

from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Mean
from beliefvine.numerals import percent, ungrouped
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
    chosen, chosen_titles = chosen_cells(model, outcomes)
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
        cells |= chosen.get(id, {})
        if reason := reasons(summary, outcomes.get(id, ())):
            cells["reason"] = reason
        return cells

    rows = list(map(row, nodes))
    numbers = ["chance", *chosen_titles, "mean", "sd", *titles, *states]
    numbers += ["standard error", "not finite"]
    return {
        name: np.array([each.get(name) for each in rows], dtype=float)
        if name in numbers
        else [each.get(name, "") for each in rows]
        for name in ["node", "label", "unit", *numbers, "reason", "problem"]
        if any(name in each for each in rows)
    }


def chosen_cells(
    model: Model, outcomes: Mapping[str, Sequence[Figure]]
) -> tuple[dict[str, dict[str, float | None]], list[str]]:
    """Each outcome's chosen percentiles and chances with their errors by title, and all titles.

    Means and states have columns of their own.
    """
    cells: dict[str, dict[str, float | None]] = {id: {} for id in outcomes}
    titles: dict[str, bool] = {}  # and whether any cell has it
    for id, figures in outcomes.items():
        for each in figures if model.outcomes[id].statistics else ():
            if not isinstance(each.statistic, Mean):
                title = column_title(each.label)
                cells[id] |= {title: each.value, f"{title} error": each.error}
                titles[title] = True
                titles[f"{title} error"] = titles.get(f"{title} error") or each.error is not None
    return cells, [title for title, is_used in titles.items() if is_used]


def reasons(summary: NodeSummary, figures: Sequence[Figure]) -> str:
    """Why any of a row's numbers is absent."""
    found = dict.fromkeys([summary.reason, *(each.reason for each in figures)])
    return " ".join(str(each) for each in found if each)


def column_title(label: str) -> str:
    """A statistic's label as a title that a program can type, in lower case unless as `P80`."""
    if label.startswith("Chance of "):  # the names of states stay as they are
        return f"c{label[1:]}"
    return label if label.startswith("P") else ungrouped(label[0].lower() + label[1:])
