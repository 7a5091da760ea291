"""The terms of a decision in words, as its sentences, tables and forms share them."""

from collections.abc import Iterable
from dataclasses import dataclass

from beliefvine.messages import Series
from beliefvine.model.model import Model
from beliefvine.model.outcomes import ChanceBeyond, Constraint, Goal, Mean, Statistic
from beliefvine.numerals import in_full, probability, probability_with_error, with_error, with_unit
from beliefvine.results.figures import Figure

_MOST_NAMED = 3
_LEAST_POINTS = 1e-3  # of a chance, below which it is no longer written as a percentage


def named(labels: Iterable[str]) -> str:
    """The first few in quotation marks, and how many more there are."""
    return str(Series([f"“{each}”" for each in labels], last=" and ", most=_MOST_NAMED))


def is_chance(model: Model, node: str, statistic: Statistic) -> bool:
    is_yes = isinstance(statistic, Mean) and node in model.yes_no
    return is_yes or isinstance(statistic, ChanceBeyond)


def statistic_of(model: Model, node: str, statistic: Statistic) -> str:
    """Such as `mean of “Cost”`, `chance of “Flood”` or `chance that “Cost” is above 5 M€`."""
    own = model.by_id[node]
    match statistic:
        case Mean():
            return f"{'chance' if node in model.yes_no else 'mean'} of “{own.title}”"
        case ChanceBeyond(side=side, limit=limit):
            value = limit if isinstance(limit, str) else with_unit(in_full(limit), own.unit)
            return f"chance that “{own.title}” is {side} {value}"
    return f"{statistic.label()} of “{own.title}”"


def bound_of(model: Model, node: str, constraint: Constraint) -> str:
    """Such as `at most 0.1%`. A chance is written as its figure is, unless that would round it."""
    side, bound = "least" if constraint.at_most is None else "most", constraint.bound
    if not is_chance(model, node, constraint.statistic):
        return f"at {side} {with_unit(in_full(bound), model.by_id[node].unit)}"
    return f"at {side} {probability(bound) if float(f'{bound:.3g}') == bound else in_full(bound)}"


def figure_with_unit(model: Model, node: str, figure: Figure) -> str:
    is_in_unit = figure.value is not None and not figure.is_chance
    return with_unit(figure.text, model.by_id[node].unit if is_in_unit else "")


def unit_of(model: Model, node: str) -> str:
    """That of its numbers, which are chances if it is yes or no."""
    return "" if node in model.yes_no else model.by_id[node].unit


def share(value: float) -> str:
    """In whole percents. A sample cannot show that anything happens never or always."""
    return "under 1%" if value < 0.01 else "over 99%" if value > 0.99 else f"{value:.0%}"


@dataclass(frozen=True)
class Aim:
    """An objective with its goal, and amounts of it."""

    model: Model
    objective: str
    goal: Goal

    def __str__(self) -> str:
        return f"The aim is the {self.superlative} {self.measure}."

    @property
    def measure(self) -> str:
        return statistic_of(self.model, self.objective, Mean())

    @property
    def unit(self) -> str:
        return unit_of(self.model, self.objective)

    @property
    def superlative(self) -> str:
        return "lowest" if self.goal == "min" else "highest"

    @property
    def worse(self) -> str:
        return "higher" if self.goal == "min" else "lower"

    def amount(self, value: float, error: float) -> str:
        """The size of a difference, with its error and its unit."""
        return with_unit(self.size(value, error), self.unit)

    def size(self, value: float, error: float) -> str:
        """As `amount`, without the objective's unit."""
        size = abs(value)
        if self.objective not in self.model.yes_no:
            return with_error(size, error)
        if size < _LEAST_POINTS:
            return (probability_with_error if error < size else with_error)(size, error)
        return f"{with_error(100 * size, 100 * error)}\u00a0pp"
