"""Explore's table of all nodes. A node that depends on an open choice has a row for each option."""

from collections.abc import Mapping, Sequence
from typing import Any

from beliefvine import ConditionResult
from beliefvine.messages import Message
from beliefvine.model.evidence_wording import evidence_in_words
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.progress import tracked
from beliefvine.results.figures import Figure
from beliefvine.results.summaries import NodeSummary
from beliefvine.results.summary_table import chosen_cells, reasons
from beliefvine_server.analysis.explorer import LEVELS, Explorer

_USUAL = ["mean", "sd", *(f"q{level:g}" for level in LEVELS)]
_OPEN = "A choice, of which no option is taken"


def summary_rows(explorer: Explorer) -> list[list[Any]]:
    """The header comes first."""
    model, result = explorer.model, explorer.result
    cells: dict[str, list[dict[str, Any]]] = {id: [] for id in model.outcomes_first(model.by_id)}
    titles = dict[str, None]()

    def add_remarks(remarks: Mapping[str, Message | str], option: str = "") -> None:
        for id, remark in remarks.items():
            cells[id].append({"option": option, "remark": str(remark)})

    def add(part: ConditionResult, option: str = "") -> None:
        add_remarks(undefined := part.undefined, option)
        part = part.without(undefined)
        outcomes = part.outcomes()
        chosen, own_titles = chosen_cells(model, outcomes)
        titles.update(dict.fromkeys(own_titles))
        for id, each in part.summaries(LEVELS).items():
            usual = dict(zip(_USUAL, [each.mean, each.sd, *each.quantiles], strict=True))
            remark = _remark(model, model.by_id[id], each, outcomes.get(id, ()))
            remark = "; ".join(filter(None, [actions.get(id), remark]))
            cells[id].append({"option": option, **chosen.get(id, {}), **usual, "remark": remark})

    acted = [*explorer.taken, *explorer.interventions]
    actions = {id: evidence_in_words(model, {id: explorer.evidence[id]}) for id in acted}
    add_remarks({id: actions.get(id, _OPEN) for id in model.choices} | explorer.undefined)
    add(result)
    for each in tracked(result.by_option):
        if problem := each.problem:
            add_remarks(dict.fromkeys(result.undecided, problem), each.label)
        else:
            add(each.result, each.label)
    names = [*(["option"] if result.undecided else []), *titles, *_USUAL, "remark"]
    rows = [
        [id, model.by_id[id].title, model.by_id[id].unit, *map(row.get, names)]
        for id, own in cells.items()
        for row in own
    ]
    return [["id", "label", "unit", *names], *rows]


def _remark(model: Model, node: Node, summary: NodeSummary, figures: Sequence[Figure]) -> str:
    numbers = node.state_values or range(len(node.states))
    shares = zip(node.states, numbers, summary.probabilities or (), strict=True)
    named = {f"{state} ({number:.12g})": share for state, number, share in shares}
    if node.id in model.yes_no:
        named["chance"] = summary.mean
    if sampling := summary.sampling:
        named |= {name.replace("_", " "): value for name, value in vars(sampling).items()}
    parts = [f"{name}: {value:.6g}" for name, value in named.items() if value is not None]
    return "; ".join(filter(None, [*parts, reasons(summary, figures)]))
