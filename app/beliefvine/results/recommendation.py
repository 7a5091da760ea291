"""What a decision comes to, in sentences that a decision maker can read alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from beliefvine.analysis.decision.comparison import SEPARATING_ERRORS
from beliefvine.model.model import Model
from beliefvine.results.constraints import Check
from beliefvine.results.decision_wording import (
    bound_of,
    figure_with_unit,
    named,
    share,
    statistic_of,
)

if TYPE_CHECKING:
    from beliefvine.results.decision import Option
    from beliefvine.results.decision_view import DecisionView

_NARROW = 0.1  # of a bound
_MORE_OFTEN = 0.02  # beside which whole percents, and the errors of chances, do not matter
_MOST_DOUBTS = 3


@dataclass(frozen=True)
class Recommendation:
    """The best option, why it is that, and any `doubts` that the errors leave about the limits."""

    headline: str
    reasons: list[str]
    doubts: list[str]

    @classmethod
    def of(cls, view: "DecisionView") -> "Recommendation":
        best = view.decision.best_option
        rivals = [each for each in view.ranked if not (each.is_best or each.is_ruled_out)]
        reasons = map(" ".join, [_margin(view, rivals), _frequency(best, rivals), _limits(view)])
        return cls(_headline(view, rivals), list(filter(None, reasons)), list(_doubts(view)))

    def __str__(self) -> str:
        return " ".join([self.headline, *self.reasons, *self.doubts])


def _is_equal(option: "Option") -> bool:
    return option.difference == option.difference_error == 0


def _chance_of_best(option: "Option", among: Sequence["Option"]) -> float:
    """With the shares of the options that turn out the same as it in every case."""
    numbers = attrgetter("difference", "difference_error")
    return sum(each.chance_best or 0 for each in among if numbers(each) == numbers(option))


def _headline(view: "DecisionView", rivals: Sequence["Option"]) -> str:
    best, tied = view.decision.best_option, [each for each in rivals if each.is_tied]
    leaders = named(each.label for each in (best, *tied))
    within = " within the limits" * bool(view.ruled_out)
    if not rivals:
        return f"The limits leave only {leaders}."
    if not tied:
        return f"The best option{within} is {leaders}."
    if all(map(_is_equal, tied)):
        return f"The best options{within} are {leaders}, which are equally good."
    return f"It is too close to call between {leaders}."


def _margin(view: "DecisionView", rivals: Sequence["Option"]) -> Iterator[str]:
    best, aim = view.decision.best_option, view.aim
    mean = figure_with_unit(aim.model, aim.objective, view.mean(best))
    yield f"With “{best.label}”, the {aim.measure} is {mean}."

    def gap(option: "Option") -> str:
        return f"{aim.amount(option.difference, option.difference_error)} {aim.worse}"

    if close := next((each for each in rivals if each.is_tied and not _is_equal(each)), None):
        yield (
            f"With “{close.label}” it comes out {gap(close)}, which is too little for the "
            "calculation to be sure of their order."
        )
    if behind := next((each for each in rivals if not each.is_tied), None):
        place = "next best" if behind is rivals[0] else "best of the rest"
        yield f"With the {place}, “{behind.label}”, it is {gap(behind)}."


def _frequency(best: "Option", rivals: Sequence["Option"]) -> Iterator[str]:
    """It says so if the best on average is not the best most often."""
    clearly_worse = [each for each in rivals if not each.is_tied]
    chance = partial(_chance_of_best, among=[best, *rivals])
    if not (usual := max(clearly_worse, key=chance, default=None)):
        return
    own, other = chance(best), chance(usual)
    if other > own + _MORE_OFTEN:
        yield (
            f"In hindsight “{usual.label}” would be best more often, with a chance of "
            f"{share(other)} against {share(own)}. But what it loses when it does worse outweighs "
            "what it gains when it does better."
        )


def _finding(model: Model, check: Check) -> str:
    """Such as `the chance of “Flood” is 0.5%, and must be at most 0.1%`."""
    node, constraint = check.node, check.constraint
    return (
        f"the {statistic_of(model, node, constraint.statistic)} is "
        f"{figure_with_unit(model, node, check.figure)}, and must be "
        f"{bound_of(model, node, constraint)}"
    )


def _limits(view: "DecisionView") -> Iterator[str]:
    aim, best, out = view.aim, view.decision.best_option, view.ruled_out
    if out:
        first, broken = out[0], next(each for each in out[0].checks if not each.is_met)
        finding = _finding(aim.model, broken)
        if len(out) == 1:
            yield f"A limit rules out “{first.label}”: {finding}."
        else:
            yield f"The limits rule out {len(out)} options. With “{first.label}”, {finding}."
        if view.advantage(first) > SEPARATING_ERRORS * first.difference_error:
            gap = aim.amount(first.difference, first.difference_error)
            yield f"Without limits it would beat “{best.label}” by {gap}."
    elif best.checks:
        yield "No limit rules out any option."
    for check in filter(_is_narrow, best.checks):
        yield f"“{best.label}” meets a limit with little to spare: {_finding(aim.model, check)}."


def _is_narrow(check: Check) -> bool:
    """Of a chance, it is the smaller of itself and its complement that counts."""
    bound, value = check.constraint.bound, check.figure.value
    size = min(bound, 1 - bound) if check.figure.is_chance else abs(bound)
    return value is not None and not check.is_close and abs(value - bound) < _NARROW * size


def _doubts(view: "DecisionView") -> Iterator[str]:
    """Of the checks that could have gone the other way, those that would change the outcome."""
    doubtful = [
        (option, check)
        for option in view.ranked
        if option.is_best or option.is_tied or (option.is_ruled_out and view.advantage(option) >= 0)
        if all(each.is_met or each.is_close for each in option.checks)
        for check in option.checks
        if check.is_close
    ]
    for option, check in doubtful[:_MOST_DOUBTS]:
        yield (
            f"The calculation cannot tell whether “{option.label}” meets a limit: "
            f"{_finding(view.aim.model, check)}. It counts as {'' if check.is_met else 'not '}met."
        )
    if len(doubtful) > _MOST_DOUBTS:
        yield f"There are {len(doubtful)} such doubts in all."
