"""The Gaussian network that is left when the arcs into all nonlinear nodes are cut.

The vine's density is this network's, times the copula density of each nonlinear node given its
parents. So observed values, and the linear nodes that no such density involves, need no sampling.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from beliefvine.inference.pair_copula.structure import VineStructure
from beliefvine.network.vine import Vine
from beliefvine.numerics.normal import Array, Indices


class Sequential(NamedTuple):
    """Some nodes' scores given the values, as `centres + cholesky @ x` for standard normal `x`."""

    centres: Array
    cholesky: Array

    def mean(self, row: int, x: Array) -> Array:
        """That of one score, given the rows of `x` before its own."""
        (linked,) = np.nonzero(np.abs(slopes := self.cholesky[row, :row]) > 1e-14)
        if 2 * len(linked) > row:
            return self.centres[row] + slopes @ x[:row]
        return self.centres[row] + slopes[linked] @ x[linked]


class Hidden(NamedTuple):
    """Linear nodes' scores as `centres + slopes @ scores[rows] + noise @ ε`, for some scores."""

    centres: Array
    rows: Indices
    slopes: Array
    noise: Array
    explained: Array  # the standard deviation that those scores give to each, in this network


class LinearNetwork:
    """That network, given the normal scores of the `fixed` nodes."""

    def __init__(
        self, ids: Sequence[str], structure: VineStructure, fixed: Mapping[int, float]
    ) -> None:
        self._ids, self._vine = ids, Vine(ids)
        factor = self._vine.factor
        # All other nodes are independent standard normals.
        self._linked = set[int]()
        for node in structure.order:
            if (regression := structure.regressions.get(node)) and len(regression.parents):
                factor[node] = regression.coefficients @ factor[regression.parents]
                factor[node, node] = regression.sd
                self._vine.variances[node] = factor[node] @ factor[node]
                self._linked |= {node, *regression.parents.tolist()}
        self._fixed = {node: score for node, score in fixed.items() if node in self._linked}

    def sequential(self, nodes: Sequence[int]) -> Sequential:
        rows, known = self._rows(nodes), len(self._fixed)
        cholesky, _, fixed = self._basis(nodes)
        found = Sequential(np.zeros(len(nodes)), np.eye(len(nodes)))
        found.centres[rows] = cholesky[known:, :known] @ fixed
        found.cholesky[np.ix_(rows, rows)] = cholesky[known:, known:]
        return found

    def hidden(self, nodes: Sequence[int], given: Sequence[int]) -> Hidden:
        """The regression of linear `nodes` on the scores of those that are `given`."""
        (cholesky, directions, fixed), known = self._basis(given), len(self._fixed)
        own = self._vine.factor[list(nodes)]
        loadings = own @ directions.T
        slopes = loadings @ _solve(cholesky, np.eye(len(cholesky)))
        return Hidden(
            slopes[:, :known] @ (cholesky[:known, :known] @ fixed),
            self._rows(given),
            slopes[:, known:],
            own - loadings @ directions,
            np.linalg.norm(loadings[:, known:], axis=1),
        )

    def _rows(self, nodes: Sequence[int]) -> Indices:
        return np.flatnonzero([node in self._linked for node in nodes])

    def _basis(self, nodes: Sequence[int]) -> tuple[Array, Array, Array]:
        """That of the fixed nodes and then these, and the coordinates that the former fix."""
        linked, known = [*self._fixed, *filter(self._linked.__contains__, nodes)], len(self._fixed)
        cholesky, directions = self._vine.basis([self._ids[node] for node in linked])
        fixed = _solve(cholesky[:known, :known], np.array([*self._fixed.values()]))
        return np.tril(cholesky), directions, fixed


def _solve(lower: Array, right: Array) -> Array:
    return solve_triangular(lower, right, lower=True) if len(lower) else right
