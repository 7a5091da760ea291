"""The families of counts. Each whole number is an atom, and so an interval of the normal score."""

from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from scipy import special

from beliefvine.lazy import lazy
from beliefvine.marginals.atoms import Cells
from beliefvine.marginals.base import Distribution
from beliefvine.marginals.families import Shape
from beliefvine.marginals.lattice import Lattice
from beliefvine.numerics.normal import Array
from beliefvine.values import Level, Number, Positive

_Mean = Annotated[Positive, Field(le=1e9)]
_ENDLESS = 1e30  # a number of trials at which a binomial is a Poisson to every digit


class Countable(Distribution):
    """A marginal that may be a count, as a truncation or a mixture is if it is made of one."""

    @property
    def has_atoms(self) -> bool:
        return self.is_count or super().has_atoms

    @property
    def has_cells(self) -> bool:
        return self.is_count

    def score_below(self, value: ArrayLike) -> Array:
        return self.score(np.ceil(value) - 1.0) if self.is_count else super().score_below(value)

    def is_tied(self, value: ArrayLike) -> NDArray[np.bool_]:
        """Always for a count. Between whole numbers the interval is empty, and is refused."""
        return np.ones(np.shape(value), dtype=bool) if self.is_count else super().is_tied(value)

    def ties(self, least: float) -> Array:
        return self._lattice.ties(least) if self.is_count else super().ties(least)

    def cells(self, span: tuple[float, float] | None = None) -> Cells:
        return self._lattice.cells(span)

    @lazy
    def _lattice(self) -> Lattice:
        return Lattice(self.score, self.support, self.kinks)


class _Count(Countable):
    @property
    def is_count(self) -> bool:
        return True

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    @abstractmethod
    def _at_most(self, k: Array) -> Array: ...

    @abstractmethod
    def _more_than(self, k: Array) -> Array: ...

    def _check_spread(self) -> None:
        """One value may be all but certain."""

    def _value(self, z: Array) -> Array:
        return self._lattice.value(z)

    def _score(self, x: Array) -> Array:
        counts = np.floor(x).ravel()
        scores = -special.ndtri(self._more_than(counts))
        scores[scores < 0] = special.ndtri(self._at_most(counts[scores < 0]))
        return scores.reshape(x.shape)


class Poisson(_Count):
    """The Poisson distribution of a number of events with this `mean`."""

    family: Literal["poisson"] = "poisson"
    mean: _Mean

    def _at_most(self, k: Array) -> Array:
        return special.gammaincc(k + 1, self.mean)

    def _more_than(self, k: Array) -> Array:
        # Not by `gammainc`, whose series stops early: for a mean of 10⁹ it is 70% off at 5 sd.
        return special.betainc(k + 1, _ENDLESS, self.mean / _ENDLESS)


class Binomial(_Count):
    """The number of events in so many independent `trials`, each with this `probability`."""

    family: Literal["binomial"] = "binomial"
    trials: Annotated[Number, Field(ge=1, le=1e10)]
    probability: Level

    def _check(self) -> None:
        if self.trials % 1:
            raise ValueError("the number of trials must be a whole number")

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, self.trials

    def _at_most(self, k: Array) -> Array:
        return special.betaincc(k + 1, self.trials - k, self.probability)

    def _more_than(self, k: Array) -> Array:
        return special.betainc(k + 1, self.trials - k, self.probability)


class NegativeBinomial(_Count):
    """A Poisson count whose rate has a gamma distribution with this `mean` and `shape`.

    Its variance is `mean + mean² / shape`. SciPy's `n` is the shape, and its `p` is
    `shape / (shape + mean)`.
    """

    family: Literal["negative_binomial"] = "negative_binomial"
    mean: _Mean
    shape: Shape

    # The smaller of `p` and `1 - p` is the one that has all its digits.
    def _at_most(self, k: Array) -> Array:
        if self.mean < self.shape:
            return special.betaincc(k + 1, self.shape, self.mean / (self.mean + self.shape))
        return special.betainc(self.shape, k + 1, self.shape / (self.mean + self.shape))

    def _more_than(self, k: Array) -> Array:
        if self.mean < self.shape:
            return special.betainc(k + 1, self.shape, self.mean / (self.mean + self.shape))
        return special.betaincc(self.shape, k + 1, self.shape / (self.mean + self.shape))
