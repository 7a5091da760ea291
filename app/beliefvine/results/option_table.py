"""The leading options side by side: a column for each, and a row for each number."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from beliefvine.model.model import Model
from beliefvine.model.outcomes import Mean, Outcome, Percentile, Statistic
from beliefvine.results.constraints import Check
from beliefvine.results.decision_wording import (
    bound_of,
    figure_with_unit,
    share,
    statistic_of,
    unit_of,
)
from beliefvine.results.figures import Figure

if TYPE_CHECKING:
    from beliefvine.results.decision import Option
    from beliefvine.results.decision_view import DecisionView

_ABSENT = "–"
_MEDIAN, _FAR_TAILS = Percentile(level=0.5), (1e-3, 1e-5)


class Cell(NamedTuple):
    text: str
    breach: str = ""  # in words, if the number breaks a limit or may do so


class Row(NamedTuple):
    label: str
    cells: list[Cell]
    bounds: Sequence[str] = ()  # of the limits on it


@dataclass(frozen=True)
class OptionTable:
    """`sections` has the rows of each node by its id, and the objective comes first.

    Its cells leave out the node's unit, which is among the `units`.
    """

    sections: dict[str, list[Row]]
    units: dict[str, str]
    reasons: list[str]  # why any number is absent

    @classmethod
    def of(cls, view: "DecisionView") -> "OptionTable":
        model, options = view.aim.model, view.leading
        figures = [view.figures(each) for each in options]
        for id in figures[0].keys() & model.outcomes.keys():
            _replace_flat_percentiles(view, id, figures)
        sections: dict[str, list[Row]] = {view.aim.objective: comparison_rows(view, options)}
        keys = {(id, f.statistic): f.label for own in figures for id in own for f in own[id]}
        for (id, statistic), label in keys.items():
            if (id, statistic) != (view.aim.objective, Mean()):
                found = [_among(own.get(id, ()), statistic) for own in figures]
                sections.setdefault(id, []).append(_row(view, id, statistic, label, found, options))
        absent = (f.reason for own in figures for some in own.values() for f in some if f.reason)
        reasons = dict.fromkeys(each.text(lambda id: f"“{model.titles[id]}”") for each in absent)
        return cls(sections, {id: unit_of(model, id) for id in sections}, list(reasons))


def _replace_flat_percentiles(
    view: "DecisionView", id: str, figures: Sequence[dict[str, list[Figure]]]
) -> None:
    """Where the usual percentiles coincide under every option, the outer two give way to a far one.

    It is on the side of the rare values that move a mean.
    """
    if view.aim.model.outcomes[id].statistics or not all(id in own for own in figures):
        return
    shifts = []
    for own in figures:
        mean = _among(own[id], Mean())
        usual = {each.value for each in own[id] if isinstance(each.statistic, Percentile)}
        if len(usual) != 1 or (value := usual.pop()) is None or not mean or mean.value is None:
            return
        shifts.append(mean.value - value)
    if not (shift := max(shifts, key=abs)):
        return
    kept = {Mean(), _MEDIAN, *(each.statistic for each in view.decision.constraints.get(id, ()))}
    medians = [_among(own[id], _MEDIAN) for own in figures]
    for tail in _FAR_TAILS:
        asked = Outcome(statistics=(Percentile(level=1 - tail if shift > 0 else tail),))
        far = [view.decision.given(each)[id].figures(asked)[0] for each in view.leading]
        if any(one and one.value != each.value for one, each in zip(medians, far, strict=True)):
            for own, each in zip(figures, far, strict=True):
                own[id] = [*(one for one in own[id] if one.statistic in kept), each]
            return


def limit_rows(model: Model, checks: Mapping[str, Sequence[Check]]) -> list[Row]:
    """A row for each constraint, with a cell for each option. It needs no best option."""

    def row(own: Sequence[Check]) -> Row:
        node, constraint = own[0].node, own[0].constraint
        words = statistic_of(model, node, constraint.statistic)
        cells = [Cell(figure_with_unit(model, node, e.figure), _breach([e])) for e in own]
        return Row(words[0].upper() + words[1:], cells, [bound_of(model, node, constraint)])

    return list(map(row, zip(*checks.values(), strict=True)))


def _breach(checks: Sequence[Check]) -> str:
    if any(not (each.is_met or each.is_close) for each in checks):
        return "breaks the limit"
    return "may break the limit" * any(each.is_close for each in checks)


def comparison_rows(view: "DecisionView", options: Sequence["Option"]) -> list[Row]:
    """The numbers that the decision has of every option, at no further cost."""
    aim, means = view.aim, [view.mean(each) for each in options]
    rows = [_row(view, aim.objective, Mean(), means[0].label, means, options)]
    labels = ["Difference from the best"]
    if len(view.ruled_out) < len(view.ranked) - 1:
        labels += ["Chance of being best", "Expected regret"]
    columns = [list(map(Cell, _compared(view, each))) for each in options]
    return rows + [Row(label, [own[n] for own in columns]) for n, label in enumerate(labels)]


def _compared(view: "DecisionView", option: "Option") -> Iterator[str]:
    amount, difference = view.aim.size, option.difference
    sign = "+" if difference > 0 else "−" if difference < 0 else ""
    yield _ABSENT if option.is_best else sign + amount(difference, option.difference_error)
    yield _ABSENT if option.chance_best is None else share(option.chance_best)
    yield _ABSENT if option.regret is None else amount(option.regret, option.regret_error or 0)


def _among(figures: Sequence[Figure], statistic: Statistic | None) -> Figure | None:
    return next((each for each in figures if each.statistic == statistic), None)


def _row(
    view: "DecisionView",
    node: str,
    statistic: Statistic | None,
    label: str,
    figures: Sequence[Figure | None],
    options: Sequence["Option"],
) -> Row:
    model = view.aim.model
    limits = [c for c in view.decision.constraints.get(node, ()) if c.statistic == statistic]

    def cell(figure: Figure | None, option: "Option") -> Cell:
        checks = [each for each in option.checks if each.node == node and each.constraint in limits]
        return Cell(figure.text if figure else "undefined", _breach(checks))

    bounds = [bound_of(model, node, each) for each in limits]
    return Row(label, list(map(cell, figures, options)), bounds)
