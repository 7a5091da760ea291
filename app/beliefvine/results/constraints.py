"""Whether an option keeps to the constraints."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from beliefvine.analysis.decision.cases import Cases
from beliefvine.analysis.decision.comparison import SEPARATING_ERRORS
from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.model.model import Model
from beliefvine.model.outcomes import RAREST_LEVEL, ChanceBeyond, Constraint, Mean, Outcome
from beliefvine.network.choices import Combination
from beliefvine.numerals import with_unit
from beliefvine.progress import tracked
from beliefvine.results.condition import ConditionResult
from beliefvine.results.figures import Figure

Constraints = Mapping[str, Sequence[Constraint]]  # by the node's id

_ROUGHNESS = 10  # the factor by which a chance that is not resolved may exceed its rough size


@dataclass(frozen=True)
class Check:
    """One constraint under one option. It is not met if its figure cannot show that it is."""

    node: str
    constraint: Constraint
    label: str  # of the constraint, without the node
    figure: Figure
    is_met: bool
    is_close: bool  # whether the figure's error leaves the other side possible

    @classmethod
    def of(cls, node: str, constraint: Constraint, label: str, figure: Figure) -> "Check":
        """For a figure that has a value."""
        assert figure.value is not None
        room = (constraint.bound - figure.value) * (-1 if constraint.at_most is None else 1)
        is_close = abs(room) < SEPARATING_ERRORS * (figure.error or 0)
        return cls(node, constraint, label, figure, room >= 0, is_close)


class NoOptionLeftError(InvalidInputError):
    """Every option breaks a constraint. `checks` has those of each option, by its label."""

    def __init__(self, model: Model, checks: Mapping[str, Sequence[Check]]) -> None:
        self.checks = checks
        by_constraint = [
            dict(zip(checks, own, strict=True)) for own in zip(*checks.values(), strict=True)
        ]
        for own in by_constraint:
            if not any(each.is_met for each in own.values()):
                super().__init__(_met_by_none(model, own), field="constraints")
                return
        limits = (
            Message("{node} ({limit})", node=NodeId(each.node), limit=each.label)
            for each, *others in zip(*checks.values(), strict=True)
            if not all(one.is_met for one in (each, *others))
        )
        super().__init__(
            "No option meets all the limits at once: those on {limits}. Loosen one, or add an "
            "option.",
            limits=Series(limits, last=" and ", most=5),
            field="constraints",
        )


class Checker:
    """Checks the options of some `cases`, given the result of conditioning `under` a combination.

    Options share the check of a node unless they differ in a choice that affects it. So the
    sampling error never rules out only one of two equals.
    """

    def __init__(
        self, model: Model, cases: Cases, under: Callable[[Combination], ConditionResult]
    ) -> None:
        self._model, self._cases, self._under = model, cases, under
        self._found = dict[tuple[str, Constraint, tuple[str, ...]], Check]()

    def of_all(self, constraints: Constraints) -> list[tuple[Check, ...]]:
        """The checks of each option. The objective's mean is the one that they are compared by."""
        limits = [(node, each) for node, own in constraints.items() for each in own]
        return [
            tuple(self._of_mean(option, *each) or self.of(option, *each) for each in limits)
            for option in tracked(range(len(self._cases.combinations)))
        ]

    def of(self, option: int, node: str, constraint: Constraint) -> Check:
        """By conditioning."""
        choices = self._cases.given.network.undecided.get(node, ())
        taken = {choice: self._cases.combinations[option][choice] for choice in choices}
        if (key := (node, constraint, tuple(taken.values()))) not in self._found:
            self._found[key] = _check(self._under(taken), node, constraint)
        return self._found[key]

    def _of_mean(self, option: int, node: str, constraint: Constraint) -> Check | None:
        if node != (cases := self._cases).objective or constraint.statistic != Mean():
            return None
        figure = Figure.of(self._model, node, Mean(), *cases.mean(cases.results[option]))
        return Check.of(node, constraint, _label(self._model, node, constraint), figure)


def _label(model: Model, node: str, constraint: Constraint) -> str:
    own = model.by_id[node]
    return constraint.label(own.unit, own.states, is_yes_no=node in model.yes_no)


def _check(result: ConditionResult, node: str, constraint: Constraint) -> Check:
    model, own, statistic = result.model, result.only(node)[node], constraint.statistic
    states, label = model.by_id[node].states, _label(model, node, constraint)
    (figure,) = own.figures(Outcome(statistics=(statistic,)))
    if figure.value is not None:
        return Check.of(node, constraint, label, figure)
    most = math.nan
    if figure.is_chance:
        value, upper = (
            statistic.threshold(states) if isinstance(statistic, ChanceBeyond) else (0.5, True)
        )
        most = _ROUGHNESS * own.chance(value, upper=upper).error + RAREST_LEVEL
    is_met = (constraint.at_least == 0 and figure.is_chance) or most <= (constraint.at_most or 0)
    return Check(node, constraint, label, figure, is_met, is_close=not is_met)


def _met_by_none(model: Model, checks: Mapping[str, Check]) -> Message:
    first = next(iter(checks.values()))
    node, bound = NodeId(first.node), first.constraint.bound
    known = {
        option: abs(each.figure.value - bound)
        for option, each in checks.items()
        if each.figure.value is not None
    }
    if not known:
        return Message(
            "No option can be shown to meet the limit on {node} ({limit}). {reason}",
            node=node,
            limit=first.label,
            reason=first.figure.reason,
        )
    figure = checks[nearest := min(known, key=known.__getitem__)].figure
    return Message(
        "No option meets the limit on {node} ({limit}). The nearest is {option}, with {value}. "
        "Loosen the limit, or add an option.",
        node=node,
        limit=first.label,
        option=Quoted(nearest),
        value=with_unit(figure.text, "" if figure.is_chance else model.by_id[node].unit),
    )
