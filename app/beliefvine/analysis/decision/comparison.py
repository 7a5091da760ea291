"""Options compared by their expected objective: differences, chances of being best, and regret."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from beliefvine.analysis.decision.cases import Cases
from beliefvine.inference.monte_carlo.screening import HIDDEN_MEAN
from beliefvine.lazy import lazy
from beliefvine.model.outcomes import Goal
from beliefvine.numerics.normal import Array

SEPARATING_ERRORS = 2.0


class Estimated(NamedTuple):
    value: float
    error: float  # the standard error


@dataclass(frozen=True)
class Comparison:
    """Options go by their places in `cases`. Only the `admissible` ones can be the best."""

    cases: Cases
    goal: Goal
    admissible: Sequence[int]

    @property
    def sign(self) -> int:
        return 1 if self.goal == "max" else -1

    @lazy
    def means(self) -> list[Estimated]:
        return [Estimated(*self.cases.mean(row)) for row in self.cases.results]

    @lazy
    def best(self) -> int:
        """Of equals, the first. Differences decide, as means beside a large constant may round."""
        results, weights = self.cases.results, self.cases.weights
        leader = results[max(self.admissible, key=lambda each: self.sign * self.means[each].value)]
        return max(
            self.admissible,
            key=lambda each: self.sign * np.einsum("i,i", weights, results[each] - leader),
        )

    def difference(self, option: int, other: int) -> Estimated:
        """The mean of one option less that of another. What both share cancels in its error."""
        return Estimated(*self.cases.mean(self.cases.results[option] - self.cases.results[other]))

    def is_tied(self, option: int, other: int) -> bool:
        """Whether their difference is within its error, or within what no search looked for."""
        value, error = self.difference(option, other)
        sizes = np.abs(self.cases.results[option] - self.cases.results[other] - value)
        unseen = HIDDEN_MEAN * float(np.einsum("i,i", self.cases.weights, sizes))
        return bool(abs(value) <= max(SEPARATING_ERRORS * error, unseen))

    @lazy
    def gains(self) -> Array:
        """What each admissible option gains on the best one in each case: (admissible, cases)."""
        gains = self.cases.results[list(self.admissible)]
        gains -= self.cases.results[self.best]
        gains *= self.sign
        return gains

    def chance_best(self, option: int) -> Estimated:
        """The chance that no other turns out better. Equals share a case."""
        chance, error = self.cases.mean((self._gain(option) == self.regrets) / self._equals)
        return Estimated(min(chance, 1.0), max(error, float(self.cases.weights.max())))

    def regret(self, option: int) -> Estimated:
        """The expected shortfall from the option that turns out best."""
        return Estimated(*self.cases.mean(self.regrets - self._gain(option)))

    @lazy
    def evpi(self) -> Estimated:
        """The expected value of perfect information, which is the best option's regret."""
        return self.regret(self.best)

    def _gain(self, option: int) -> Array:
        gain: Array = self.gains[self.admissible.index(option)]
        return gain

    @lazy
    def regrets(self) -> Array:
        """By how much the best option falls short in each case."""
        return np.max(self.gains, axis=0)

    @lazy
    def _equals(self) -> Array:
        return np.sum(self.gains == self.regrets, axis=0, dtype=float)
