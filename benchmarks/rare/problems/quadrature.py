"""Integrals and roots for exact answers. They keep their relative accuracy in the far tail."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import optimize, special, stats

_FURTHEST = 11.0  # normal score; the chance beyond it is 2e-28
_LEGENDRE = special.roots_legendre(240)


def normal_rule(step: float = 0.02) -> tuple[Any, Any]:
    """Points and weights for the mean of a smooth function of a standard normal variable.

    It is the trapezoidal rule, whose error falls exponentially once `step` resolves the function.
    """
    scores = np.arange(-_FURTHEST, _FURTHEST, step)
    return scores, step * stats.norm.pdf(scores)


def normal_rule_2d(step: float = 0.15) -> tuple[Any, Any, Any]:
    """The same for two independent variables."""
    scores, weights = normal_rule(step)
    first, second = np.meshgrid(scores, scores)
    near = np.hypot(first, second) < _FURTHEST
    return first[near], second[near], np.outer(weights, weights)[near]


def interval_rule(low: float, high: float) -> tuple[Any, Any]:
    """Gauss-Legendre points, and weights that include the standard normal density."""
    low, high = max(low, -_FURTHEST), min(high, max(low, 0) + _FURTHEST)
    scores = low + (high - low) * (_LEGENDRE[0] + 1) / 2
    return scores, (high - low) / 2 * _LEGENDRE[1] * stats.norm.pdf(scores)


def solved(
    chance: Callable[[float], float], rarity: float, low: float, high: float
) -> tuple[float, float]:
    """A number of five digits at which a monotone `chance` is about `rarity`, and that chance."""

    def excess(x: float) -> float:
        return np.log(max(chance(x), 1e-300) / rarity)

    root = float(f"{optimize.brentq(excess, low, high, rtol=1e-4):.5g}")
    return root, float(chance(root))


def reliability_index(chance: float) -> float:
    return float(-special.ndtri(chance))


def pearson(rank: Any) -> Any:
    """The correlation of two normal scores that have this rank correlation."""
    return 2 * np.sin(np.pi * np.asarray(rank) / 6)


def above_given(score: Any, rank: float, parent: Any) -> Any:
    """The chance that a normal score is above `score`, given that of its only parent."""
    rho = pearson(rank)
    return special.ndtr((rho * parent - score) / np.sqrt(1 - rho**2))


def at_least(count: int, chances: Iterable[Any]) -> Any:
    """The chance that `count` or more of some independent events occur. It subtracts no sums."""
    reached = [1.0] + [0.0] * count
    for chance in chances:
        for k in range(count, 0, -1):
            reached[k] = reached[k] * (1 - chance) + reached[k - 1] * chance
    return reached[count]


def gumbel_at(score: Any, location: float, scale: float) -> Any:
    return location - scale * np.log(-special.log_ndtr(score))
