"""Many rows of evidence at once, where all give untied values of the same nodes.

Their laws then differ only in their centres, which are linear in the observed scores.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from app.engine.blocks import stream
from app.engine.conditioning import quantile_values
from app.engine.evidence import FURTHEST_SCORE, Evidence
from app.engine.given import Given
from app.engine.inference import SAMPLES, SEED
from app.engine.laws import Laws
from app.engine.marginals import Ordinal, Stepped
from app.engine.network import Network
from app.engine.normal import Array
from app.engine.sampling import Sampler
from app.engine.steps import cell_chances

_POINTS = chebyshev.chebpts1(40)
_FROM_POINTS = np.linalg.inv(chebyshev.chebvander(_POINTS, len(_POINTS) - 1))
_TOLERANCE = 1e-9  # in standard deviations


def point_scores(network: Network, node: int, values: Array) -> Array:
    """NaN for whatever is not a point of the score within reach, such as a tied value."""
    marginal = network.marginals[node]
    (low, high), scores = marginal.support, marginal.point_score(values)
    if isinstance(marginal, Stepped):
        is_point = (low <= values) & (values <= high) & ~marginal.is_tied(values)
    else:
        is_point = (low < values) & (values < high)
    is_point &= (np.abs(scores) <= FURTHEST_SCORE) & (not isinstance(marginal, Ordinal))
    return np.where(is_point, scores, np.nan)


class Cohort:
    """`given` is any one of the rows, and `scores` (observed, rows) are in the network's order."""

    def __init__(self, given: Given, scores: Array) -> None:
        self._given, self._network = given, given.network
        self._fixed = given.whiten(scores)

    @property
    def in_reach(self) -> NDArray[np.bool_]:
        """For each row, whether it leaves all other nodes near enough to compute with."""
        # No centre is further out than the length of the coordinates.
        fits = np.linalg.norm(self._fixed, axis=0) <= FURTHEST_SCORE
        free = np.delete(self._given.loadings, self._given.observed, axis=0)
        for row in np.flatnonzero(~fits):
            fits[row] = np.abs(free @ self._fixed[:, row]).max(initial=0) <= FURTHEST_SCORE
        return fits

    def quantiles(self, node: int, levels: Sequence[float]) -> Array:
        """(rows, levels)."""
        return quantile_values(self._network, self._laws(node, self._centres(node)), levels)

    def probabilities(self, node: int, marginal: Ordinal) -> Array:
        """(rows, states)."""
        return cell_chances(self._laws(node, self._centres(node)).tail, marginal.cuts)

    def moments(self, node: int) -> Array:
        """(2, rows). They are smooth in the centre, so they are interpolated where that is safe."""
        centres = self._centres(node)
        moments = self._interpolated(node, centres) if len(centres) > 2 * len(_POINTS) else None
        if moments is None:
            distinct, places = np.unique(centres, return_inverse=True)
            moments = self._network.moments.of(self._laws(node, distinct))[:, places]
        return np.where(self._given.missing_moments(np.array([node])), np.nan, moments)

    def _interpolated(self, node: int, centres: Array) -> Array | None:
        middle, half = (centres.max() + centres.min()) / 2, np.ptp(centres) / 2
        if not half or isinstance(self._network.marginals[node], Ordinal):
            return None
        exact = self._network.moments.of(self._laws(node, middle + half * _POINTS))
        series = _FROM_POINTS @ exact.T
        if not np.abs(series[-4:]).max() < _TOLERANCE * exact[1].min():
            return None
        return chebyshev.chebval((centres - middle) / half, series)

    def _centres(self, node: int) -> Array:
        return self._given.loadings[node] @ self._fixed

    def _laws(self, node: int, centres: Array) -> Laws:
        count = len(centres)
        sd = np.full(count, self._given.sd[node])
        return Laws(np.full(count, node), centres[:, None], np.ones((count, 1)), sd)


def formula_work(network: Network, targets: Sequence[str]) -> tuple[list[str], list[str]]:
    """The nodes whose values the formulas among the targets use, and the formulas to work out."""
    used = network.ancestry(name for name in targets if name in network.formulas)
    named = {name for formula in used.formulas.values() for name in formula.names}
    return [name for name in used.ids if name in named], used.formula_order


class CohortSample:
    """The sample that `infer` draws for each row. It is drawn once, and moved with the centres."""

    def __init__(self, network: Network, first: Evidence, targets: Sequence[str]) -> None:
        self._network = drawn = network.ancestry([*network.formulas, *first])
        inputs, self._formulas = formula_work(network, targets)
        self._free = [name for name in inputs if name not in first]
        self._nodes = np.array([drawn.index(name) for name in self._free], dtype=np.intp)
        sampler = Sampler(drawn, first, SEED)
        self._given, blocks = sampler.given, range(-(-SAMPLES // sampler.block_rows))
        scores = np.hstack([sampler.draw(stream(SEED, block))[self._nodes] for block in blocks])
        self._noise = scores[:, :SAMPLES] - self._given.centres[self._nodes, None]

    def results(self, values: Mapping[str, float], scores: Array) -> dict[str, Array] | None:
        """The formulas' results for one row, or None if an input is too large to compute with."""
        network, given = self._network, self._given
        centres = given.loadings[self._nodes] @ given.whiten(scores)
        known = {name: np.array(value) for name, value in values.items()}
        for place, name in enumerate(self._free):
            own = slice(place, place + 1)
            known[name] = network.tables.values(self._nodes[own], self._noise[own] + centres[own])[
                0
            ]
            if not np.isfinite(known[name]).all():
                return None
        for name in self._formulas:
            known[name] = network.formulas[name].evaluate(known, network.states)
        return {name: np.broadcast_to(known[name], SAMPLES) for name in self._formulas}
