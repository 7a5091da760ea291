"""Conditional means and standard deviations of nodes, by Gauss-Legendre quadrature.

The integrand is a marginal's map from normal score to value, times the conditional density of
that score. The marginal's standard subintervals serve most densities. Each result is checked, and
a density that is too narrow, far out or heavy-tailed gets a wider range, and then subintervals
fitted to it. For marginals with atoms the moments are sums.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from beliefvine.marginals.atoms import Cells, cell_moments
from beliefvine.marginals.quadrature import Quadrature, Subintervals, fit_subintervals
from beliefvine.numerics.grouping import chunks, grouped
from beliefvine.numerics.normal import LARGEST_SCORE, Array
from beliefvine.numerics.normal_mixtures import NormalMixtures
from beliefvine.progress import tracked

NEGLIGIBLE = 1e-8
_MIXTURES_AT_ONCE = 256

# A way to get subintervals for some mixtures, and which mixtures it suits.
_Attempt = tuple[Callable[[NormalMixtures], Subintervals], NDArray[np.bool_] | bool]


@np.errstate(all="ignore")
def _integrate(mixtures: NormalMixtures, subintervals: Subintervals) -> Array:
    """Means and standard deviations (2, n). They are NaN where the quadrature did not converge."""
    owners, count = subintervals.owners, subintervals.count
    if not len(owners):  # as no value is finite
        return np.full((2, count), np.nan)
    scores, weights, values = subintervals.rule
    parts = chunks(len(owners), scores.shape[1] * mixtures.centres.shape[1])
    densities = [mixtures.take(owners[rows]).density(scores[rows]) for rows in parts]
    density = np.concatenate(densities) if len(parts) > 1 else densities[0]

    # What lies beyond the outermost points must not matter, unless the density ends there.
    at_ends = density[subintervals.outermost] * mixtures.sd[:, None]
    if mixtures.ends is not None:
        at_ends[np.isfinite(mixtures.ends)] = 0

    mass = np.multiply(density, weights, out=density)
    total = np.bincount(owners, np.einsum("ij->i", mass), count)
    mean = np.bincount(owners, np.einsum("ij,ij->i", mass, values), count) / total
    deviation = values - mean[owners, None]
    mass *= np.abs(deviation, out=deviation)
    spread = np.bincount(owners, np.einsum("ij->i", mass), count)
    variance = np.bincount(owners, np.einsum("ij,ij->i", mass, deviation), count) / total

    distance = deviation[subintervals.outermost]
    beyond = np.vecdot([at_ends, at_ends * distance], distance)
    moments = np.array([mean, np.sqrt(variance)])
    converged = (beyond <= NEGLIGIBLE * np.array([spread, variance])) & (np.abs(total - 1) < 1e-5)
    return np.where(converged & np.isfinite(moments), moments, np.nan)


class Moments:
    """Integrates the moments of a network's nodes."""

    def __init__(self, quadrature: Quadrature) -> None:
        self._marginals = quadrature.marginals
        self._near, self._far = quadrature, Quadrature(quadrature.marginals, limit=20)

    def of(self, mixtures: NormalMixtures, infinite: NDArray[np.bool_]) -> Array:
        """Means and standard deviations (2, n) of nodes whose normal scores have these mixtures.

        They are NaN where they are known to be `infinite` (2, n), and where the tails leave no
        reliable number.
        """
        moments = np.full(infinite.shape, np.nan)
        has_atoms = self._near.has_atoms[mixtures.nodes]
        if has_atoms.any():
            moments[:, has_atoms] = self._summed(mixtures.take(np.flatnonzero(has_atoms)))

        is_wide, exists = ~mixtures.is_sharp, ~infinite
        attempts: list[_Attempt] = [
            (lambda some: self._near.of(some.nodes), is_wide),
            (lambda some: self._far.of(some.nodes), is_wide),
            (partial(self._fitted_to, limit=9), True),
            (partial(self._fitted_to, limit=36), True),
        ]
        for subintervals_of, suits in attempts:
            lacks_mean, lacks_sd = np.isnan(moments) & exists
            if not (is_missing := lacks_mean | lacks_sd).any():
                break
            (waiting,) = (is_missing & suits).nonzero()
            for part in tracked(chunks(len(waiting), 1, _MIXTURES_AT_ONCE)):
                rows = waiting[part] if len(waiting) < len(is_missing) else part
                some = mixtures.take(rows)
                found = _integrate(some, subintervals_of(some))
                moments[:, rows] = np.where(exists[:, rows], found, np.nan)
        return moments

    def _fitted_to(self, mixtures: NormalMixtures, limit: int) -> Subintervals:
        edges = []
        outermost = mixtures.bracket(np.linspace(-limit, limit, limit + 1))
        for first, last, sd in zip(*outermost, mixtures.sd, strict=True):
            start, end = first[limit // 2], last[limit // 2]
            between = np.linspace(start, end, int((end - start) / (4 * sd)) + 2)
            own = np.hstack([first, between, last])
            edges.append(np.unique(own.clip(-LARGEST_SCORE, LARGEST_SCORE)))
        return fit_subintervals([self._marginals[node] for node in mixtures.nodes], edges)

    def _summed(self, mixtures: NormalMixtures) -> Array:
        """Moments of nodes with atoms. Those with equally many cells are summed together."""
        cells, is_sharp = [], mixtures.is_sharp
        low, high = mixtures.bracket(np.array([-9.0, 9.0]))
        for row, node in enumerate(mixtures.nodes):
            marginal = self._marginals[node]
            cells.append(marginal.cells((low[row, 0], high[row, 1]) if is_sharp[row] else None))
        moments = np.empty((2, len(cells)))
        for count, rows in grouped([len(each.means) for each in cells]):
            for part in chunks(len(rows), count * mixtures.centres.shape[1]):
                some = rows[part]
                stacked = Cells(*map(np.array, zip(*(cells[row] for row in some), strict=True)))
                moments[:, some] = cell_moments(mixtures.take(some).tail, stacked)
        return moments
