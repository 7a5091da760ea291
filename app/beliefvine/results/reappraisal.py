"""A decision appraised again under other numbers, from its own cases wherever they suffice.

The search for rare losses takes a second or more, and a panel has a hundred answers. So the cases
are reweighted first. What their errors leave in doubt is then worked out afresh.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from numpy.linalg import LinAlgError

from beliefvine.analysis.decision.cases import Cases, draw_cases
from beliefvine.analysis.decision.reweighting import Reweighting
from beliefvine.errors import InvalidInputError
from beliefvine.formula import parse_formula
from beliefvine.lazy import lazy
from beliefvine.model.model import Model
from beliefvine.model.outcomes import ChanceBeyond, Constraint, Mean, Percentile
from beliefvine.network.actions import acted
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.results.constraints import Check, Checker
from beliefvine.results.decision_problem import Problem
from beliefvine.results.preference import Appraisal, checker_for

_EVENT = "the event"  # which no node can have as its id
_ROUGHEST_LOSS = 0.05  # its relative error


class Reappraisal:
    """`own` is the appraisal by the network's numbers, whose best option is the reference.

    Under other numbers, a limit on a percentile is checked as the same limit on a chance.
    """

    def __init__(
        self, model: Model, network: Network, problem: Problem, evidence: Evidence
    ) -> None:
        self.model, self.network = model, network
        self._problem, self._evidence = problem, evidence
        self.own = self.afresh(network)

    def afresh(self, network: Network) -> Appraisal:
        return Appraisal.of(self.model, network, self._problem, self._evidence)

    @lazy
    def unchanged(self) -> Appraisal:
        """As `own`, but with its checks in the terms of `under`."""
        checker = self._checker(self.network)
        checks = [
            [x if _on_a_mean(x) == x.constraint else _checked(checker, x, n) for x in own]
            for n, own in enumerate(self.own.checks)
        ]
        return replace(self.own, checks=checks)

    def under(self, network: Network) -> Appraisal:
        if _numbers(network) == _numbers(self.network):
            return self.unchanged
        after, _ = acted(network, self._evidence)
        cases, *limited = (_reweighted(each, after) for each in self._reweightings)
        checker = self._checker(network)
        checks = [
            [self._recheck(checker, *each, n) for each in zip(limited, own, strict=True)]
            for n, own in enumerate(self.unchanged.checks)
        ]
        if cases and self._is_settled(found := replace(self.own, cases=cases, checks=checks)):
            return found
        cases = draw_cases(network, self._evidence, self._problem.objective)
        return replace(self.own, cases=cases, checks=checks)

    def _recheck(self, checker: Checker, cases: Cases | None, own: Check, option: int) -> Check:
        if cases:
            place = cases.combinations.index(self.own.cases.combinations[option])
            value, error = cases.mean(cases.results[place])
            figure = replace(own.figure, value=value, error=error, reason=None)
            if not (found := Check.of(own.node, own.constraint, own.label, figure)).is_close:
                return found
        return _checked(checker, own, option)

    def _checker(self, network: Network) -> Checker:
        question = self._problem, self._evidence
        return checker_for(self.model, network, *question, self.own.cases)

    def _is_settled(self, found: Appraisal) -> bool:
        """Whether the errors leave no doubt of the best option, and little of the loss."""
        if (best := found.best) is None:
            return True
        loss, error = found.gain(best, best if self.own.best is None else self.own.best)
        rivals = (each for each in range(len(found.checks)) if found.may_meet(each))
        return error <= _ROUGHEST_LOSS * abs(loss) and all(
            found.gain(best, each) == (0, 0) or found.beats(best, each) for each in rivals
        )

    @lazy
    def _reweightings(self) -> Sequence[Reweighting | None]:
        """Of the objective, and of each constraint."""
        return [self._reweighting(each) for each in (None, *self.unchanged.checks[0])]

    def _reweighting(self, check: Check | None) -> Reweighting | None:
        """None if it has no mean, if no choice affects it, or if arcs are all but ±1."""
        with suppress(InvalidInputError, LinAlgError):
            return Reweighting(self._cases_of(check) if check else self.own.cases)
        return None

    def _cases_of(self, check: Check) -> Cases:
        network, name, statistic = self.network, check.node, check.constraint.statistic
        if name == self._problem.objective and statistic == Mean():
            return self.own.cases
        if isinstance(statistic, ChanceBeyond) and name in network.undecided:
            sign = ">" if statistic.side == "above" else "<"
            event = parse_formula(f"{name} {sign} {statistic.limit!r}")
            network, name = network.with_formulas({**network.written, _EVENT: event}), _EVENT
        return draw_cases(network, self._evidence, name)


def _numbers(network: Network) -> tuple[object, ...]:
    return network.marginals, network.arcs, network.copulas


def _reweighted(reweighting: Reweighting | None, network: Network) -> Cases | None:
    with suppress(LinAlgError):
        return reweighting.under(network) if reweighting else None
    return None


def _checked(checker: Checker, own: Check, option: int) -> Check:
    return replace(checker.of(option, own.node, _on_a_mean(own)), label=own.label)


def _on_a_mean(check: Check) -> Constraint:
    own = check.constraint
    if not isinstance(percentile := own.statistic, Percentile):
        return own
    if own.at_most is None:
        return Constraint(statistic=ChanceBeyond(below=own.bound), at_most=percentile.level)
    rest = round(1 - percentile.level, 15)
    return Constraint(statistic=ChanceBeyond(above=own.bound), at_most=rest)
