"""A scatter plot of an arc's copula, on normal scores, where tails show best."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from beliefvine.inference.pair_copula.families import PairCopula
from beliefvine.model.copula_words import End
from beliefvine.numerics.normal import Array

_POINTS = 2048
_REACH = 3.9  # from the middle of the plot to its edge, as a normal score
_SIDE = 1000
_SPARSE = 0.05


class Tail(NamedTuple):
    """The normal scores beyond `score`, towards one end."""

    end: End
    score: float

    def holds(self, scores: Array) -> NDArray[np.bool_]:
        return scores > self.score if self.end == "high" else scores < self.score

    @property
    def span(self) -> tuple[float, float]:
        return (self.score, np.inf) if self.end == "high" else (-np.inf, self.score)


class Corner(NamedTuple):
    """Where a tail of the child meets one of the parent."""

    child: Tail
    parent: Tail


class Scatter(NamedTuple):
    """SVG paths in a square of 1,000, with the parent across and the child upward."""

    points: str
    cornered: str  # the points within a corner
    corners: str
    is_sparse: bool  # the corners hold so few points that these can be drawn larger

    @classmethod
    def of(cls, copula: PairCopula, corners: Sequence[Corner]) -> "Scatter":
        """Every copula is drawn from the same random numbers, so only it moves the points."""
        parent, level = _independent_scores()
        child = copula.h_inverse(level, parent)
        within = np.any([c.child.holds(child) & c.parent.holds(parent) for c in corners], axis=0)
        dots = np.array([f"M{x} {y}h0" for x, y in _placed(parent, child)])
        boxes = (_placed(each.parent.span, each.child.span) for each in corners)
        return cls(
            "".join(dots[~within]),
            "".join(dots[within]),
            "".join(f"M{x} {y}H{right}V{top}H{x}z" for (x, y), (right, top) in boxes),
            bool(within.mean() < _SPARSE),
        )


@cache
def _independent_scores() -> Array:
    scores: Array = ndtri(scipy.stats.qmc.Sobol(2, rng=0).random(_POINTS).T)
    return scores


def _placed(parent: ArrayLike, child: ArrayLike) -> list[list[int]]:
    shares = np.clip(np.column_stack([parent, np.negative(child)]) / (2 * _REACH) + 0.5, 0, 1)
    places: list[list[int]] = np.rint(_SIDE * shares).astype(int).tolist()
    return places
