"""The posterior under pair copulas, from smoothed importance samples."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from beliefvine.inference.copula_posterior import (
    BLOCKS,
    RARE,
    SMALLEST_LOG_PROBABILITY,
    CopulaPosterior,
    block_error,
)
from beliefvine.inference.pair_copula.conditional import ConditionalVine
from beliefvine.inference.pair_copula.far_tails import FarTail
from beliefvine.inference.pair_copula.smoothing import SmoothedDistribution, fit_knots
from beliefvine.inference.posterior import Tail
from beliefvine.marginals import Ordinal
from beliefvine.marginals.atoms import cell_chances, cell_moments
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array, Indices
from beliefvine.numerics.truncated_normal import impossible_evidence
from beliefvine.progress import tracked

_FAR = 0.005  # a chance beyond which too few points lie for the smoothed distribution


class PairCopulaPosterior(CopulaPosterior[SmoothedDistribution]):
    """Refuses evidence that leaves too few effective samples."""

    _conditional: ConditionalVine

    def __init__(self, network: Network, evidence: Evidence) -> None:
        super().__init__(conditional := ConditionalVine(network, evidence))
        self._kept: dict[int, SmoothedDistribution] = {}
        self._far_tails: dict[tuple[int, bool], FarTail] = {}
        self._cut_tails: dict[int, Array] = {}  # (2, cuts): below and above
        self.approach = conditional.approach
        if evidence:
            self.effective_samples = conditional.importance.effective_samples
        if conditional.has_probability:
            premises = ConditionalVine(network, conditional.premises)
            log_probability = conditional.log_likelihood - premises.log_likelihood
            if log_probability < SMALLEST_LOG_PROBABILITY:
                raise impossible_evidence()
            self.evidence_probability = min(float(np.exp(log_probability)), 1.0)

    def probabilities(self, names: Sequence[str]) -> list[Array]:
        found = super().probabilities(names)
        for row, node in enumerate(self._network.indices(names).tolist()):
            if self._is_uncertain[node]:
                cuts = self._network.ordinal(names[row]).cuts
                found[row] = cell_chances(partial(self._at_cuts, node), cuts)
        return found

    def _distributions(
        self, nodes: Indices, levels: Sequence[float] = ()
    ) -> Iterator[tuple[Indices, SmoothedDistribution]]:
        for node in tracked(nodes.tolist()):
            yield np.array([node]), self._smoothed(node)

    def _moments(self, nodes: Indices, distributions: SmoothedDistribution) -> Array:
        if isinstance(marginal := self._network.marginals[nodes[0]], Ordinal):
            return cell_moments(partial(self._at_cuts, int(nodes[0])), marginal.cells())[:, None]
        return distributions.moments(marginal)[:, None]

    def _quantiles(
        self, nodes: Indices, distributions: SmoothedDistribution, levels: Sequence[float]
    ) -> Array:
        node, below = int(nodes[0]), np.array(levels, dtype=float)
        scores = distributions.quantiles(below)
        for upper, chances in (False, below), (True, 1 - below):
            if (is_far := chances < _FAR).any() and self._is_estimated(node):
                scores[is_far] = self._far_tail(node, upper).scores(chances[is_far])
        values = self._network.marginals[node].value(np.nan_to_num(scores))
        return np.where(np.isnan(scores), np.nan, values)[None]

    def _infinite_moments(self, node: int) -> NDArray[np.bool_]:
        return self._smoothed(node).infinite_moments(self._network.marginals[node])

    def _is_estimated(self, node: int) -> bool:
        """Whether evidence on other nodes bears on it."""
        others = self._conditional.ranges.keys() - {node}
        return self._conditional.vine.structure.are_related(node, others)

    def _estimated_tail(self, node: int, scores: Array, *, upper: bool, far: bool) -> Tail:
        """Smoothed, with the error of the weighted count and its distance from that count."""
        conditional, chances = self._conditional, self._smoothed(node).tail(scores, upper=upper)
        drawn = conditional.scores_at(node, conditional.fractions[node]).reshape(BLOCKS, -1)
        weights = BLOCKS * conditional.weights.reshape(BLOCKS, -1)
        gaps = np.transpose(
            [
                np.vecdot(weights, ((drawn > score) == upper) - chance)
                for score, chance in zip(scores, chances, strict=True)
            ]
        )
        errors = np.hypot(block_error(gaps), gaps.mean(axis=0))
        if far and (is_rare := chances < RARE).any():
            chances[is_rare], errors[is_rare] = self._far_tail(node, upper).at(scores[is_rare])
        return Tail(chances, errors)

    def _at_cuts(self, node: int, cuts: Array, *, upper: bool = False) -> Array:
        """The chances beyond the cuts between a node's states. A rare one gets its own points."""
        if node not in self._cut_tails:
            smoothed = self._smoothed(node)
            tails = np.array([smoothed.tail(cuts), smoothed.tail(cuts, upper=True)])
            for side, place in np.argwhere((tails > 0) & (tails < _FAR) & self._is_estimated(node)):
                chance, _ = self._conditional.chance_beyond(node, cuts[place], upper=bool(side))
                tails[[side, 1 - side], place] = chance, 1 - chance
            self._cut_tails[node] = tails
        return self._cut_tails[node][int(upper)]

    def _far_tail(self, node: int, upper: bool) -> FarTail:
        if (node, upper) not in self._far_tails:
            (start,) = self._smoothed(node).quantiles(np.array([1 - RARE if upper else RARE]))
            self._far_tails[node, upper] = FarTail(self._conditional, node, start, upper=upper)
        return self._far_tails[node, upper]

    def _smoothed(self, node: int) -> SmoothedDistribution:
        if node not in self._kept:
            conditional, knots = self._conditional, None
            if self._is_estimated(node):
                importance = conditional.importance
                fractions = conditional.fractions[node]
                knots = fit_knots(fractions, importance.weights, importance.effective_samples)
            self._kept[node] = SmoothedDistribution(conditional.score_range(node), knots)
        return self._kept[node]
