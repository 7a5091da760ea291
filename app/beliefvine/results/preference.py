"""What some numbers make of a choice, held against the option that other numbers favour."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from beliefvine.analysis.decision.cases import Cases, draw_cases
from beliefvine.analysis.decision.comparison import Comparison, Estimated
from beliefvine.lazy import lazy
from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.option_wording import option_label
from beliefvine.model.outcomes import Goal
from beliefvine.network.choices import Combination
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.results.condition import ConditionResult
from beliefvine.results.constraints import Check, Checker
from beliefvine.results.decision_problem import Problem
from beliefvine.results.question import Question

Stance = Literal["same", "close", "other", "no_option", "unknown"]


class Preference(BaseModel):
    """The best option by some numbers, and how the *reference*, such as the pool's best, fares."""

    stance: Stance = Field(
        description="`same`: the reference is the best. `close`: it is not, but only within the "
        "sampling error. `other`: another is clearly better, or the reference breaks a limit. "
        "`no_option`: every option breaks a limit. `unknown`: see `problem`"
    )
    choices: dict[str, str] | None = Field(default=None, description="The best option")
    label: str | None = Field(default=None, description="The same in words")
    tied: list[str] = Field(default=[], description="Those that the error cannot separate from it")
    loss: float | None = Field(
        default=None,
        description="What taking the reference in its place loses, in the objective's unit. It can "
        "be negative only if the reference breaks a limit",
    )
    loss_error: float | None = None
    broken: list[Check] = Field(default=[], description="The limits that the reference breaks")
    problem: Message | None = Field(default=None, description="Why it could not be worked out")


@dataclass(frozen=True)
class Appraisal:
    """The options' results and checks by one set of numbers, even if none meets the limits.

    Options go by their places.
    """

    cases: Cases
    goal: Goal
    labels: Sequence[str]
    checks: Sequence[Sequence[Check]]
    _gains: dict[tuple[int, int], Estimated] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, model: Model, network: Network, problem: Problem, evidence: Evidence
    ) -> "Appraisal":
        """With the same numbers as a `DecisionResult`."""
        cases = draw_cases(network, evidence, problem.objective)
        checker = checker_for(model, network, problem, evidence, cases)
        labels = [option_label(model, each) for each in cases.combinations]
        return cls(cases, problem.goal, labels, checker.of_all(problem.constraints))

    @lazy
    def comparison(self) -> Comparison:
        admissible = [n for n, own in enumerate(self.checks) if all(each.is_met for each in own)]
        return Comparison(self.cases, self.goal, admissible)

    @lazy
    def best(self) -> int | None:
        return self.comparison.best if self.comparison.admissible else None

    @property
    def ranked(self) -> list[int]:
        """All options from the best mean on, whatever the limits."""
        means, sign = self.comparison.means, self.comparison.sign
        return sorted(range(len(means)), key=lambda option: -sign * means[option].value)

    def can_beat(self, option: int, other: int) -> bool:
        """Whether the one is better in any case. If not, no other probabilities make it so."""
        results = self.cases.results
        return bool((self.comparison.sign * (results[option] - results[other]) > 0).any())

    def gain(self, option: int, other: int) -> Estimated:
        """By how much the one is better than the other."""
        if (option, other) not in self._gains:
            value, error = self.comparison.difference(option, other)
            self._gains[option, other] = Estimated(self.comparison.sign * value + 0.0, error)
        return self._gains[option, other]

    def beats(self, option: int, other: int) -> bool:
        """Whether the one is better beyond the sampling error."""
        return self.gain(option, other).value > 0 and not self.comparison.is_tied(option, other)

    def surely_meets(self, option: int) -> bool:
        return all(each.is_met and not each.is_close for each in self.checks[option])

    def may_meet(self, option: int) -> bool:
        return all(each.is_met or each.is_close for each in self.checks[option])

    def preference(self, reference: int | None) -> Preference:
        """Without a `reference`, it is held against there being no option."""
        best, own = self.best, self.comparison
        broken = [] if reference is None else [x for x in self.checks[reference] if not x.is_met]
        found = Preference(stance=self._stance(reference), broken=broken)
        if best is not None:
            found.choices, found.label = self.cases.combinations[best], self.labels[best]
            found.tied = [
                self.labels[each]
                for each in own.admissible
                if each != best and own.is_tied(each, best)
            ]
            if reference is not None:
                found.loss, found.loss_error = self.gain(best, reference)
        return found

    def _stance(self, reference: int | None) -> Stance:
        if self.best == reference:
            return "no_option" if reference is None else "same"
        sure = list(filter(self.surely_meets, range(len(self.checks))))
        if reference is None:
            return "other" if sure else "close"
        if not self.may_meet(reference):
            return "no_option" if self.best is None else "other"
        return "other" if any(self.beats(each, reference) for each in sure) else "close"


def checker_for(
    model: Model,
    network: Network,
    problem: Problem,
    evidence: Evidence,
    cases: Cases,
) -> Checker:
    """One that conditions only the nodes with constraints."""

    def under(taken: Combination) -> ConditionResult:
        question = Question(network, {**taken, **evidence}, list(problem.constraints))
        return ConditionResult(model, question, "")

    return Checker(model, cases, under)
