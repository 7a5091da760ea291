"""Marginals made of other marginals: truncations and mixtures."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from beliefvine.lazy import lazy
from beliefvine.marginals.base import Distribution
from beliefvine.marginals.components import Components
from beliefvine.marginals.families import Simple
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array, log_mass, score_from_log_tails, truncated_quantile
from beliefvine.numerics.roots import rising_root
from beliefvine.progress import tracked
from beliefvine.values import Number, Positive

_GRID_SCORES = 1.4 * np.sinh(np.linspace(-4, 4, 61))  # out to 38, where probabilities underflow


class Truncated(Distribution):
    """The `base` distribution, given that it lies above `low`, below `high`, or both.

    The base is a parametric family or `Quantiles`. SciPy truncates its own with `stats.truncate`.
    """

    family: Literal["truncated"] = "truncated"
    base: Annotated[Simple, Field(discriminator="family")]
    low: Number | None = None
    high: Number | None = None

    def _check(self) -> None:
        if self.low is None and self.high is None:
            raise ValueError("a truncation needs a low, a high or both")
        if not log_mass(*self._score_bounds) > np.log(1e-12):
            raise ValueError("the truncation leaves nothing of the distribution")

    @property
    def support(self) -> tuple[float, float]:
        low, high = self.base.support
        return (
            low if self.low is None else max(low, self.low),
            high if self.high is None else min(high, self.high),
        )

    @property
    def kinks(self) -> tuple[float, ...]:
        return self.base.kinks

    @property
    def atoms(self) -> tuple[float, ...]:
        low, high = self.support
        return tuple(x for x in self.base.atoms if low <= x <= high)

    @property
    def tail_indices(self) -> tuple[float, float]:
        lower, upper = self.base.tail_indices
        return lower if self.low is None else np.inf, upper if self.high is None else np.inf

    @property
    def _score_bounds(self) -> tuple[float, float]:
        low, high = self.support
        return float(self.base.score_below(low)), float(self.base.score(high))

    def _value(self, z: Array) -> Array:
        return self.base.value(truncated_quantile(z, *self._score_bounds))

    def _score(self, x: Array) -> Array:
        return self._from_base(self.base.score(x))

    def _score_below(self, atoms: Array) -> Array:
        return self._from_base(self.base.score_below(atoms))

    def _from_base(self, z: Array) -> Array:
        low, high = self._score_bounds
        kept = log_mass(low, high)
        return score_from_log_tails(log_mass(low, z) - kept, log_mass(z, high) - kept)


class _MixtureFunctions:
    """A mixture's distribution function, as a normal score, and its inverse by root finding."""

    def __init__(self, parts: Sequence[Distribution], weights: Sequence[float]) -> None:
        self._components = Components.of(parts)
        self._shares = np.divide(weights, max(weights))
        self._shares /= self._shares.sum()
        lows, highs = zip(*(part.support for part in parts), strict=True)
        self.support = min(lows), max(highs)
        self.hash = hash((*parts, *weights))
        self.atoms = tuple(sorted({x for part in parts for x in part.atoms}))
        self._parts = parts

    @lazy
    def scores_below_atoms(self) -> Array:
        scores = np.stack([part.score_below(self.atoms) for part in self._parts], axis=-1)
        with np.errstate(divide="ignore"):
            return score_from_log_tails(*np.log(ndtr([scores, -scores]) @ self._shares))

    def score(self, x: Array) -> Array:
        scores = self._score_from(x.ravel(), np.ones(x.size))
        if (is_upper := scores > 0).any():
            scores[is_upper] = self._score_from(x.ravel()[is_upper], -np.ones(is_upper.sum()))
        return scores.reshape(x.shape)

    def value(self, z: Array) -> Array:
        values, scores = self._grid
        above = np.searchsorted(scores, z).clip(1, len(scores) - 1)
        roots = rising_root(
            lambda x, side, target: self._score_from(x, side) - target,
            values[above - 1],
            values[above],
            np.where(z > 0, -1.0, 1.0),
            z,
            tolerance=1e-13,
            at_ends=(scores[above - 1] - z, scores[above] - z),
        )
        is_within = (scores[0] <= z) & (z <= scores[-1]) & np.isfinite(z)
        return np.where(is_within, roots, z * np.inf)

    def _score_from(self, x: Array, side: Array) -> Array:
        """The normal score from the lower tail where `side` is 1, and the upper where it is -1."""
        tails = np.empty(len(x))
        for rows in tracked(chunks(len(x), len(self._shares))):
            scores = self._components.scores(x[rows])
            scores *= side[rows, None]
            tails[rows] = np.vecdot(ndtr(scores, out=scores), self._shares)
        return side * ndtri(np.minimum(tails, 1))

    @lazy
    def _grid(self) -> tuple[Array, Array]:
        """Rising values with their normal scores, which bracket the roots."""
        # The mixture's quantile lies between its components' quantiles of the same level.
        ordered = np.sort(self._components.values(_GRID_SCORES)).T
        values = np.unique(ordered[np.linspace(0, len(ordered) - 1, 5).astype(int)])
        values = values[np.isfinite(values)]
        if not self.atoms:
            return values, np.maximum.accumulate(self.score(values))
        # An atom is listed twice, with the scores at which it starts and ends.
        values = np.union1d(values, self.atoms)
        places = values.searchsorted(self.atoms)
        scores = np.insert(self.score(values), places, self.scores_below_atoms)
        return np.insert(values, places, self.atoms), np.maximum.accumulate(scores)


class Mixture(Distribution):
    """A finite mixture, or linear opinion pool, of `components`.

    Its distribution function is the mean of theirs under the `weights`, which need not add up to 1.
    The components are parametric families or `Quantiles`, and may be truncated.
    """

    family: Literal["mixture"] = "mixture"
    components: Annotated[
        tuple[Annotated[Simple | Truncated, Field(discriminator="family")], ...],
        Field(min_length=1, max_length=1000),
    ]
    weights: tuple[Positive, ...]

    @classmethod
    def of(cls, components: Sequence[Any], weights: Sequence[float]) -> "Mixture":
        """A mixture of valid marginals, without the numerical checks, which are slow."""
        return cls.model_construct(components=tuple(components), weights=tuple(weights))

    def __hash__(self) -> int:
        return self._functions.hash

    def _check(self) -> None:
        if len(self.weights) != len(self.components):
            raise ValueError("each component needs one weight")

    @property
    def support(self) -> tuple[float, float]:
        return self._functions.support

    @property
    def kinks(self) -> tuple[float, ...]:
        return tuple({x for part in self.components for x in (*part.kinks, *part.support)})

    @property
    def atoms(self) -> tuple[float, ...]:
        return self._functions.atoms

    @property
    def tail_indices(self) -> tuple[float, float]:
        lower, upper = zip(*(part.tail_indices for part in self.components), strict=True)
        return min(lower), min(upper)

    @property
    def closed_form_range(self) -> tuple[float, float]:
        return np.inf, -np.inf

    @property
    def cost(self) -> float:
        return sum(6 + len(part.kinks) for part in self.components)

    @lazy
    def _functions(self) -> _MixtureFunctions:
        return _MixtureFunctions(self.components, self.weights)

    def _score(self, x: Array) -> Array:
        return self._functions.score(x)

    def _score_below(self, atoms: Array) -> Array:
        return self._functions.scores_below_atoms[np.searchsorted(self.atoms, atoms)]

    def _value(self, z: Array) -> Array:
        return self._functions.value(z)
