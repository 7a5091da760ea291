"""Exact answers to decisions on jointly normal variables, which owe nothing to Beliefvine's code.

A *sum* is a vector of weights on those variables. Given some sums the variables are still normal,
so each option's conditional mean has a closed form, and only the outer mean needs a rule.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from benchmarks.rare.problems.quadrature import normal_rule

_SCRAMBLES, _POINTS = 8, 2**13
_LEGENDRE = special.roots_legendre(16)


class Belief(NamedTuple):
    """A normal distribution for each of some points, whose mean is `centre + loadings @ points`."""

    centre: Any
    covariance: Any
    loadings: Any
    points: Any

    def mean(self, a: Any) -> Any:
        return a @ self.centre + a @ self.loadings @ self.points

    def sd(self, a: Any) -> float:
        return np.sqrt(max(a @ self.covariance @ a, 1e-200))

    def product(self, a: Any, b: Any) -> Any:
        return self.mean(a) * self.mean(b) + a @ self.covariance @ b

    def exp(self, a: Any) -> Any:
        return np.exp(self.mean(a) + self.sd(a) ** 2 / 2)

    def sin(self, a: Any) -> Any:
        return np.sin(self.mean(a)) * np.exp(-(self.sd(a) ** 2) / 2)

    def above(self, a: Any, limit: float) -> Any:
        return special.ndtr((self.mean(a) - limit) / self.sd(a))

    def exp_above(self, b: Any, a: Any, limit: float) -> Any:
        """The mean of `exp(b) * (a > limit)`."""
        return self.exp(b) * self.above(a, limit - a @ self.covariance @ b)

    def excess(self, a: Any, limit: float = 0) -> Any:
        """The mean of `max(0, a - limit)`."""
        score = (self.mean(a) - limit) / self.sd(a)
        return self.sd(a) * (stats.norm.pdf(score) + score * special.ndtr(score))

    def learning(self, sums: Sequence[Any]) -> Any:
        """How the mean moves with each of the independent normal scores that these sums reveal."""
        variances, axes = np.linalg.eigh(np.array(sums) @ self.covariance @ np.transpose(sums))
        is_new = variances > 1e-10
        return self.covariance @ np.transpose(sums) @ axes[:, is_new] / np.sqrt(variances[is_new])

    def after(self, loadings: Any, points: Any) -> "Belief":
        return Belief(
            self.centre,
            self.covariance - loadings @ loadings.T,
            np.hstack([self.loadings, loadings]),
            np.vstack([np.broadcast_to(self.points, (len(self.points), points.shape[1])), points]),
        )


class Exact(NamedTuple):
    value: Any
    error: Any = 0.0  # of the rule that gave it


class Curves(NamedTuple):
    """The options' mean costs at each value of a sum, times the chance of that value."""

    values: Any
    costs: Any

    @property
    def worth(self) -> float:
        return float(self.costs.sum(axis=1).min() - self.costs.min(axis=0).sum())

    def binned(self, cuts: Sequence[float]) -> "Curves":
        """If only the bin between the cuts becomes known."""
        ends = self.values + (self.values[1] - self.values[0]) / 2
        totals = [np.interp([-np.inf, *cuts, np.inf], ends, row.cumsum()) for row in self.costs]
        return Curves(np.arange(len(cuts) + 1), np.diff(totals))


@dataclass(frozen=True)
class Decision:
    """`costs` gives each option's mean cost under a belief."""

    centre: Any
    covariance: Any
    costs: Callable[[Belief], Sequence[Any]]
    rare: Sequence[tuple[Any, float]] = field(default=())  # sums and limits that are seldom passed
    interval: tuple[Any, float, float] | None = None  # evidence that a sum lies between two ends

    @property
    def prior(self) -> Belief:
        size = len(self.centre)
        return Belief(self.centre, self.covariance, np.zeros((size, 0)), np.zeros((0, 1)))

    @property
    def means(self) -> Any:
        return self._weighted(self.prior, np.ones(1)).sum(axis=1)

    def curves(self, seen: Any) -> Curves:
        points, weights = normal_rule(0.002)
        belief = self.prior.after(
            (self.covariance @ seen / self.prior.sd(seen))[:, None], points[None]
        )
        return Curves(belief.mean(seen), self._weighted(belief, weights))

    def worth(self, sums: Sequence[Any]) -> Exact:
        """The expected value of learning these sums."""
        best = self.means.argmin()
        return self._mean(sums, lambda costs: costs[best] - costs.min(axis=0))

    def chances_best(self) -> Exact:
        def shares(costs: Any) -> Any:
            is_best = np.isclose(costs, costs.min(axis=0), rtol=1e-12, atol=0)
            return is_best / is_best.sum(axis=0)

        return self._mean(np.eye(len(self.centre)), shares, is_chance=True)

    def _mean(
        self, sums: Sequence[Any], term: Callable[[Any], Any], *, is_chance: bool = False
    ) -> Exact:
        """Sobol points, about the centre and about the likeliest point of each rare event."""
        loadings, totals = self.prior.learning(sums), []
        if not loadings.size:
            return Exact(0.0)
        shifts = np.array(
            [np.zeros(loadings.shape[1])]
            + [
                a @ loadings * (limit - a @ self.centre) / self.prior.sd(a) ** 2
                for a, limit in [*self.rare, *([self.interval[:2]] if self.interval else [])]
            ]
        )
        for seed in range(_SCRAMBLES):
            normals = stats.qmc.MultivariateNormalQMC(0 * shifts[0], rng=seed).random(_POINTS)
            points = np.vstack([normals + shift for shift in shifts]).T
            ratios = np.exp(shifts @ points - np.square(shifts).sum(axis=1)[:, None] / 2)
            weights, belief = 1 / (_POINTS * ratios.sum(axis=0)), self.prior.after(loadings, points)
            terms = term(self._weighted(belief, weights))
            totals.append(
                terms @ (weights * self._likelihood(belief)) if is_chance else terms.sum()
            )
        return Exact(np.mean(totals, axis=0), stats.sem(totals, axis=0))

    def _likelihood(self, belief: Belief) -> Any:
        """The chance of the interval under a belief, as a multiple of that beforehand."""
        if not self.interval:
            return 1
        a, low, high = self.interval
        after, before = (each.above(a, low) - each.above(a, high) for each in (belief, self.prior))
        return after / before

    def _weighted(self, belief: Belief, weights: Any) -> Any:
        """The options' mean costs at a belief's points, times their posterior chances."""

        def costs(each: Belief) -> Any:
            return np.array(np.broadcast_arrays(weights, *self.costs(each))[1:])

        if not self.interval or not (loadings := belief.learning([self.interval[0]])).size:
            return costs(belief) * weights * self._likelihood(belief)
        (a, low, high), total = self.interval, 0
        for place, weight in zip(*_LEGENDRE, strict=True):
            scores = (low + (high - low) * (place + 1) / 2 - belief.mean(a)) / belief.sd(a)
            density = stats.norm.pdf(scores) * weight * (high - low) / 2 / belief.sd(a)
            total = total + density * costs(belief.after(loadings, scores[None]))
        return total * weights / (self.prior.above(a, low) - self.prior.above(a, high))
