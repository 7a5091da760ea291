"""The distributions of nodes from a conditional vine's weighted points.

A node that the points hold is smoothed. Any other is normal at each point, and so a mixture of
normals over them (Rao-Blackwellisation). Far tails get points of their own.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from beliefvine.inference.copula_posterior import RARE, CopulaPosterior, block_error
from beliefvine.inference.gaussian.posterior import value_quantiles
from beliefvine.inference.pair_copula.conditional import ConditionalVine
from beliefvine.inference.pair_copula.far_tails import FarTail
from beliefvine.inference.pair_copula.hidden import FAR_DEPTH, HiddenNodes
from beliefvine.inference.pair_copula.long_tails import LongTails
from beliefvine.inference.pair_copula.smoothing import Knots, SmoothedDistribution, fit_knots
from beliefvine.inference.pair_copula.weights import WeightedScores
from beliefvine.inference.posterior import Tail
from beliefvine.lazy import lazy
from beliefvine.marginals import Ordinal
from beliefvine.marginals.atoms import cell_chances, cell_moments
from beliefvine.numerics.normal import Array, Indices
from beliefvine.numerics.normal_mixtures import NormalMixtures
from beliefvine.progress import tracked

Distributions = SmoothedDistribution | NormalMixtures


class SampledPosterior(CopulaPosterior[Distributions]):
    _conditional: ConditionalVine

    def __init__(self, conditional: ConditionalVine) -> None:
        super().__init__(conditional)
        self._curves: dict[int, SmoothedDistribution] = {}
        self._far_tails: dict[tuple[int, bool], FarTail] = {}
        self._cut_tails: dict[int, Array] = {}  # (2, cuts): below and above
        self._long_tails: dict[int, LongTails] = {}

    def probabilities(self, names: Sequence[str]) -> list[Array]:
        found = super().probabilities(names)
        for row, node in enumerate(self._network.indices(names).tolist()):
            if self._is_uncertain[node]:
                cuts = self._network.ordinal(names[row]).cuts
                found[row] = cell_chances(partial(self._at_cuts, node), cuts)
        return found

    def _distributions(
        self, nodes: Indices, levels: Sequence[float] = ()
    ) -> Iterator[tuple[Indices, Distributions]]:
        is_held = np.array([node in self._rows for node in nodes.tolist()], dtype=bool)
        for node in tracked(nodes[is_held].tolist()):
            yield np.array([node]), self._smoothed(node)
        if not is_held.all():
            yield from self._hidden.mixtures(nodes[~is_held])

    def _moments(self, nodes: Indices, distributions: Distributions) -> Array:
        moments, needs_tails = np.empty((2, 1)), np.ones(1, dtype=bool)
        if isinstance(distributions, NormalMixtures):
            needs_tails = self._hidden.needs_tails(nodes)
            moments = self._network.moments.of(distributions, np.tile(needs_tails, (2, 1)))
        for row in tracked(np.flatnonzero(needs_tails).tolist()):
            if isinstance(marginal := self._network.marginals[node := int(nodes[row])], Ordinal):
                moments[:, row] = cell_moments(partial(self._at_cuts, node), marginal.cells())
            else:
                moments[:, row] = self._tails_of(node).moments
        return moments

    def _quantiles(
        self, nodes: Indices, distributions: Distributions, levels: Sequence[float]
    ) -> Array:
        below, marginals = np.array(levels, dtype=float), self._network.marginals
        if isinstance(distributions, NormalMixtures):
            values = value_quantiles(self._network, distributions, levels)
        else:
            values = marginals[nodes[0]].value(distributions.quantiles(below))[None]
        for upper, chances in (False, below), (True, 1 - below):
            for row, node in enumerate(
                nodes.tolist() if (chances < ndtr(-FAR_DEPTH)).any() else ()
            ):
                if (is_far := chances < self._reach(node, FAR_DEPTH)).any():
                    scores = self._far_tail(node, upper).scores(chances[is_far])
                    found = marginals[node].value(np.nan_to_num(scores))
                    values[row, is_far] = np.where(np.isnan(scores), np.nan, found)
        return values

    def _infinite_moments(self, node: int) -> NDArray[np.bool_]:
        return self._tails_of(node).is_infinite

    def _is_estimated(self, node: int) -> bool:
        return True

    def _estimated_tail(self, node: int, scores: Array, *, upper: bool, far: bool) -> Tail:
        """A smoothed one has the error of the weighted count, and its distance from that count."""
        if node in self._rows:
            chances = self._smoothed(node).tail(scores, upper=upper)
            gaps = self._sample(node).gaps(scores, chances, upper=upper)
            errors = np.hypot(block_error(gaps), gaps.mean(axis=0))
        else:
            chances, errors = self._hidden.tail(node, scores, upper=upper)
        is_rare = (chances < self._reach(node, -ndtri(RARE))) & np.isfinite(scores)
        if far and is_rare.any():
            chances[is_rare], errors[is_rare] = self._far_tail(node, upper).at(scores[is_rare])
        return Tail(chances, errors)

    def _tails_of(self, node: int) -> LongTails:
        if node not in self._long_tails:
            noise = 0.0 if node in self._rows else self._hidden.sd(node)
            self._long_tails[node] = LongTails(self._conditional, node, self._smoothed(node), noise)
        return self._long_tails[node]

    def _at_cuts(self, node: int, cuts: Array, *, upper: bool = False) -> Array:
        """The chances beyond the cuts between a node's states. A rare one gets its own points."""
        if node not in self._cut_tails:
            ((_, own),) = self._distributions(np.array([node]))
            tails = np.vstack([own.tail(cuts[None]), own.tail(cuts[None], upper=True)])
            low, high = self._conditional.score_range(node)
            is_far = (tails < self._reach(node, FAR_DEPTH)) & (low < cuts) & (cuts < high)
            for side, place in np.argwhere(is_far):
                chance, _ = self._conditional.chance_beyond(node, cuts[place], upper=bool(side))
                tails[[side, 1 - side], place] = chance, 1 - chance
            self._cut_tails[node] = tails
        return self._cut_tails[node][int(upper)]

    def _reach(self, node: int, depth: float) -> float:
        """The chance in a node's tail at which the points are this deep in theirs."""
        return float(ndtr(-depth / (1.0 if node in self._rows else self._hidden.share(node))))

    def _far_tail(self, node: int, upper: bool) -> FarTail:
        if (node, upper) not in self._far_tails:
            (start,) = self._smoothed(node).quantiles(np.array([1 - RARE if upper else RARE]))
            self._far_tails[node, upper] = FarTail(self._conditional, node, start, upper=upper)
        return self._far_tails[node, upper]

    def _smoothed(self, node: int) -> SmoothedDistribution:
        if node not in self._curves:
            ends = self._conditional.score_range(node)
            knots: Knots = (
                fit_knots(self._sample(node), ends, self._conditional.effective_samples)
                if node in self._rows
                else self._hidden.knots(node)
            )
            self._curves[node] = SmoothedDistribution(ends, knots)
        return self._curves[node]

    def _sample(self, node: int) -> WeightedScores:
        points = self._conditional.points
        return WeightedScores(points.scores[self._rows[node]], points.weights)

    @lazy
    def _rows(self) -> dict[int, int]:
        return {node: row for row, node in enumerate(self._conditional.points.nodes)}

    @lazy
    def _hidden(self) -> HiddenNodes:
        return HiddenNodes(self._conditional)
