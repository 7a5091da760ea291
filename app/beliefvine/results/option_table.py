"""The leading options side by side: a column for each, and a row for each number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from beliefvine.model.outcomes import Mean, Statistic
from beliefvine.results.decision_wording import bound_of, figure_with_unit, share
from beliefvine.results.figures import Figure

if TYPE_CHECKING:
    from beliefvine.results.decision import Option
    from beliefvine.results.decision_view import DecisionView

_ABSENT = "–"


class Cell(NamedTuple):
    text: str
    breach: str = ""  # in words, if the number breaks a limit or may do so


class Row(NamedTuple):
    label: str
    cells: list[Cell]
    bounds: Sequence[str] = ()  # of the limits on it


@dataclass(frozen=True)
class OptionTable:
    """`sections` has the rows of each node by its id, and the objective comes first."""

    sections: dict[str, list[Row]]
    reasons: list[str]  # why any number is absent

    @classmethod
    def of(cls, view: "DecisionView") -> "OptionTable":
        model, options = view.aim.model, view.leading
        figures = [view.figures(each) for each in options]
        sections: dict[str, list[Row]] = {view.aim.objective: comparison_rows(view, options)}
        keys = {(id, f.statistic): f.label for own in figures for id in own for f in own[id]}
        for (id, statistic), label in keys.items():
            if (id, statistic) != (view.aim.objective, Mean()):
                found = [_among(own.get(id, ()), statistic) for own in figures]
                sections.setdefault(id, []).append(_row(view, id, statistic, label, found, options))
        absent = (f.reason for own in figures for some in own.values() for f in some if f.reason)
        reasons = dict.fromkeys(each.text(lambda id: f"“{model.titles[id]}”") for each in absent)
        return cls(sections, list(reasons))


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
    amount, difference = view.aim.amount, option.difference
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
        text = figure_with_unit(model, node, figure) if figure else "undefined"
        checks = [each for each in option.checks if each.node == node and each.constraint in limits]
        if any(not (each.is_met or each.is_close) for each in checks):
            return Cell(text, "breaks the limit")
        return Cell(text, "may break the limit" * any(each.is_close for each in checks))

    bounds = [bound_of(model, node, each) for each in limits]
    return Row(label, list(map(cell, figures, options)), bounds)
