"""Evidence as a statement about independent coordinates: what conditioning and sampling share."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from app.engine.box import Box, tightest_first, too_unlikely
from app.engine.evidence import FURTHEST_SCORE, Evidence, Interval, interval_scores, value_score
from app.engine.network import Network
from app.engine.normal import Array, Indices
from app.engine.vine import Basis
from app.errors import InvalidInputError, TooLargeError

MOST_INTERVALS = 50
_SMALLEST_LOG_PROBABILITY = -700


class Given:
    """Every node's score is `loadings @ coordinates` plus normal noise with deviation `sd`.

    The coordinates are independent standard normals, one for each observed node. Observed values
    fix the first ones, and intervals confine the others to a box.
    """

    def __init__(self, network: Network, evidence: Evidence) -> None:
        self.network = network
        self.values: dict[int, float] = {}
        self.intervals: dict[int, Interval] = {}
        scores, ends = [], []
        # In the network's order, so that the numbers do not depend on how the evidence is listed.
        for name in sorted(evidence, key=network.index):
            node, observation = network.index(name), evidence[name]
            if isinstance(observation, Interval):
                self.intervals[node] = observation
                ends.append(interval_scores(name, network.marginals[node], observation))
            else:
                self.values[node] = observation
                scores.append(value_score(name, network.marginals[node], observation))
        if len(ends) > MOST_INTERVALS:
            raise TooLargeError(f"The evidence has more than {MOST_INTERVALS} intervals.")

        known = len(scores)
        self.boxed: Indices = np.array(list(self.intervals), dtype=np.intp)
        self.ends = np.reshape(ends, (-1, 2))
        self.cholesky, directions = self._basis()
        self.fixed = self._solve(self.cholesky[:known, :known], np.array(scores))
        if len(ends) > 1:
            block = self.cholesky[known:, known:]
            order = tightest_first(block @ block.T, *self._centred_ends())
            self.boxed, self.ends = self.boxed[order], self.ends[order]
            self.cholesky, directions = self._basis()

        self.loadings = network.vine.factor @ directions.T
        self.centres = self.loadings[:, :known] @ self.fixed
        variance = 1 - np.vecdot(self.loadings, self.loadings)
        # Where that difference cancels, measure what is left of the node's row instead.
        close = np.flatnonzero(variance < 1e-4)
        left = network.vine.factor[close] - self.loadings[close] @ directions
        variance[close] = np.maximum(np.vecdot(left, left), 1e-24)
        self.sd = np.sqrt(variance)
        self.box = Box(self.cholesky[known:, known:], *self._centred_ends()) if ends else None
        self._check_reach()

    @property
    def observed(self) -> list[int]:
        return [*self.values, *self.boxed.tolist()]

    @property
    def box_loadings(self) -> Array:
        return self.loadings[:, len(self.values) :]

    @cached_property
    def cubature(self) -> tuple[Array, Array, float]:
        """Weighted points of the box's coordinates, and its log probability given the values."""
        if self.box is None:
            return np.empty((0, 1)), np.ones(1), 0.0
        # A node with little noise of its own shows the grain of the points, and needs more of them.
        grainy = np.delete(self.sd < 0.25 * np.abs(self.box_loadings).max(axis=1), self.observed)
        result = self.box.cubature(fewest=2**16 if grainy.any() else 2**12)
        if result[2] < _SMALLEST_LOG_PROBABILITY:
            raise too_unlikely()
        return result

    def coordinates(self, scores: Array) -> Array:
        """The coordinates (observed, m) of all nodes' scores (nodes, m)."""
        return self._solve(self.cholesky, scores[self.observed])

    def _basis(self) -> Basis:
        names = [self.network.ids[node] for node in self.observed]
        return self.network.vine.basis(names, of="the observed nodes")

    def _centred_ends(self) -> tuple[Array, Array]:
        known = len(self.values)
        low, high = self.ends.T - self.cholesky[known:, :known] @ self.fixed
        return low, high

    def _check_reach(self) -> None:
        points, weights, _ = self.cubature
        distance = np.abs(self.centres + self.box_loadings @ (points @ weights))
        distance[self.observed] = 0
        if distance.max() > FURTHEST_SCORE:
            raise InvalidInputError(
                f"This evidence is all but impossible: it pushes "
                f"'{self.network.ids[distance.argmax()]}' too far into its tail to compute with."
            )

    @staticmethod
    def _solve(lower: Array, right: Array) -> Array:
        return lapack.dtrtrs(lower, right, lower=True)[0] if len(right) else right
