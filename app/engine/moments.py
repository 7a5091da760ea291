"""Means and standard deviations of nodes, by Gauss-Legendre quadrature over their scores.

Most laws are served by a standing rule for each marginal, whose values are computed once. Each
result is checked, and a law that is too narrow, far out or heavy-tailed gets a rule of its own.
Marginals with atoms are summed instead.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from app.engine.laws import Laws
from app.engine.marginals import Distribution, Stepped
from app.engine.normal import LARGEST_SCORE, Array
from app.engine.steps import cell_moments

# Below this standard deviation of the score, a law is finer than standing rules and tables resolve.
NARROW = 0.2

_POINTS, _WEIGHTS = legendre.leggauss(12)
_TOP_COEFFICIENTS = np.linalg.inv(legendre.legvander(_POINTS, 11))[-2:].T
NEGLIGIBLE = 1e-8
_VALUES_IN_CACHE = 2**14
_NO_RULE = np.zeros((3, 1))


def quadrature_rule(marginal: Distribution, edges: Array) -> Array:
    """Rising scores, their weights and their values: (3, points).

    Panels are split at the marginal's kinks, and halved until a polynomial describes it.
    """
    kinks = marginal.score(marginal.kinks)
    edges = np.union1d(edges, kinks[(kinks > edges[0]) & (kinks < edges[-1])])
    middle, half = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
    panels = []
    for halvings_left in reversed(range(24)):
        scores = middle[:, None] + half[:, None] * _POINTS
        values = marginal.value(scores)
        with np.errstate(invalid="ignore", over="ignore"):
            residue = np.abs((values - values[:, :1]) @ _TOP_COEFFICIENTS).sum(axis=1)
            rough = residue > 1e-4 * np.ptp(values, axis=1) + 1e-12 * np.abs(values[:, 0])
        rough &= halvings_left > 0 and rough.sum() < 200
        panels.append(np.array([scores, half[:, None] * _WEIGHTS, values])[:, ~rough])
        if not rough.any():
            break
        middle, half = middle[rough], half[rough] / 2
        middle, half = np.concatenate([middle - half, middle + half]), np.tile(half, 2)
    rule = np.concatenate(panels, axis=1).reshape(3, -1)
    rule = rule[:, np.isfinite(rule[2])]
    return rule[:, np.argsort(rule[0])]


@lru_cache(maxsize=4096)
def _standing_rule(marginal: Distribution) -> Array:
    return quadrature_rule(marginal, np.arange(-9.0, 10.0))


def _integrate(laws: Laws, rules: Array) -> tuple[Array, NDArray[np.bool_]]:
    """Means and standard deviations (2, n) by rules (3, n, points), and whether each converged."""
    scores, weights, values = rules
    density = laws.density(scores)
    at_ends = density[:, [0, -1]] * laws.sd[:, None]
    if laws.ends is not None:
        at_ends[np.isfinite(laws.ends)] = 0
    mass = np.multiply(density, weights, out=density)
    total = mass.sum(axis=1)
    with np.errstate(all="ignore"):
        mean = np.vecdot(mass, values) / total
        deviation = values - mean[:, None]
        variance = np.vecdot(np.multiply(mass, deviation, out=mass), deviation) / total
        reach = np.abs(deviation[:, [0, -1]])
        converged = np.array(
            [
                (at_ends * reach).sum(axis=1) <= NEGLIGIBLE * np.abs(mass).sum(axis=1),
                (at_ends * reach * reach).sum(axis=1) <= NEGLIGIBLE * variance,
            ]
        )
    moments = np.array([mean, np.sqrt(variance)])
    return moments, converged & np.isfinite(moments) & (np.abs(total - 1) < 1e-5)


def _summed(laws: Laws, marginal: Distribution) -> Array:
    """Means and standard deviations (2, n) for laws of one node with atoms."""
    assert isinstance(marginal, Stepped)
    standing = marginal.cells()
    if not standing.variances.any() or (laws.ends is None and laws.sd.min() >= NARROW):
        return cell_moments(laws.tail, standing)
    low, high = laws.bracket(np.array([-6.0, 6.0]))
    return np.hstack(
        [
            cell_moments(laws.take(slice(row, row + 1)).tail, marginal.cells(span))
            for row, span in enumerate(zip(low[:, 0], high[:, 1], strict=True))
        ]
    )


class Moments:
    def __init__(self, marginals: Sequence[Distribution]) -> None:
        self._marginals = marginals
        self.tail_indices = np.array([min(marginal.tail_indices) for marginal in marginals])
        self._stepped = np.array([isinstance(m, Stepped) for m in marginals], dtype=bool)
        rules = [_NO_RULE if isinstance(m, Stepped) else _standing_rule(m) for m in marginals]
        self._rules = np.empty((3, len(rules), max((r.shape[1] for r in rules), default=1)))
        for node, rule in enumerate(rules):
            # Shorter rules repeat their last point without weight.
            self._rules[:, node] = (rule[:, -1] * [1, 0, 1])[:, None]
            self._rules[:, node, : rule.shape[1]] = rule

    def of(self, laws: Laws) -> Array:
        """Means and standard deviations (2, n). NaN where the tails leave no reliable number."""
        stepped = self._stepped[laws.nodes]
        if not stepped.any():
            return self._integrated(laws)
        moments, smooth = np.empty((2, len(laws.nodes))), np.flatnonzero(~stepped)
        moments[:, smooth] = self._integrated(laws.take(smooth))
        for node in np.unique(laws.nodes[stepped]):
            rows = np.flatnonzero(laws.nodes == node)
            moments[:, rows] = _summed(laws.take(rows), self._marginals[node])
        return moments

    def _integrated(self, laws: Laws) -> Array:
        moments = np.empty((2, len(laws.nodes)))
        settled = np.zeros(len(laws.nodes), dtype=bool)
        step = max(1, _VALUES_IN_CACHE // (self._rules.shape[2] * laws.centres.shape[1]))
        for start in range(0, len(settled) if laws.ends is None else 0, step):
            rows = slice(start, start + step)
            some = laws.take(rows)
            moments[:, rows], converged = _integrate(some, self._rules.take(some.nodes, axis=1))
            settled[rows] = converged.all(axis=0) & (some.sd >= NARROW)
        for row in np.flatnonzero(~settled):
            moments[:, row] = self._with_own_rule(laws.take(np.array([row])))
        return moments

    def _with_own_rule(self, law: Laws) -> Array:
        for reach in (9.0, 36.0):
            first, last = law.bracket(np.arange(-reach, reach + 1))[:, 0]
            start, end = np.median(first), np.median(last)
            between = np.linspace(start, end, int((end - start) / (3 * law.sd[0])) + 2)
            edges = np.unique(np.concatenate([first, between, last]))
            rule = quadrature_rule(
                self._marginals[law.nodes[0]], edges.clip(-LARGEST_SCORE, LARGEST_SCORE)
            )
            if not rule.size:
                return np.full(2, np.nan)
            moments, converged = _integrate(law, rule[:, None])
            if converged.all():
                break
        return np.where(converged, moments, np.nan)[:, 0]
