"""The space for measurements under a pair-copula vine, in which measured nodes keep their scores.

In the usual space a node's coordinate is its level given its parents. Tail dependence bends a
precise reading into a thin arc there: either the parent is extreme, or the level is. Any fit to the
first way loses the second. With the node's own normal score as the coordinate, the reading is
straight, and the copula's density becomes a weight.
"""

from collections.abc import Mapping

import numpy as np

from beliefvine.inference.monte_carlo.streams import CopulaSampler
from beliefvine.inference.pair_copula.vine import compiled_vine
from beliefvine.inference.rare_events.space import Space
from beliefvine.inference.rare_events.target import Target
from beliefvine.network.evidence import Measurement
from beliefvine.network.graph import reached
from beliefvine.numerics.normal import LARGEST_SCORE, Array

_WIDENING = 4.0  # of independent scores, so that they cover the tails too
_VAGUE = 0.13  # the share of those within one error of a reading that is too wide to bend much
_MOST_INPUTS = 4  # of a measured formula, as the weights get more uneven with each


class ScoreSpace(Space):
    """The coordinates of the nodes `own` are their scores. No evidence may lie below those."""

    has_uneven_weights = True

    def __init__(self, sampler: CopulaSampler, own: set[str], *, is_weighted: bool = True) -> None:
        super().__init__(sampler)
        network, self._names, self._is_weighted = self.network, own, is_weighted
        self._vine, self._own = compiled_vine(network), set(map(network.index, own))
        below = (n for n in network.ids if not own.isdisjoint(reached([n], network.parents)))
        self._redrawn = self._vine.in_order(map(network.index, below))

    @property
    def for_fitting(self) -> Space:
        return ScoreSpace(self.sampler, self._names, is_weighted=False)

    def scores(self, points: Array) -> tuple[Array, Array]:
        (scores, log_weights), recursion = super().scores(points), self._vine.recursion()
        for node in set(range(len(self.network.ids))).difference(self._redrawn):
            recursion.assign(node, scores[node])
        for node in self._redrawn:
            if node not in self._own:
                scores[node] = recursion.draw(node, points[node])
                continue
            scores[node] = points[node].clip(-LARGEST_SCORE, LARGEST_SCORE)
            if self._is_weighted:
                log_weights = log_weights + recursion.log_density(node, scores[node])
            recursion.assign(node, scores[node])
        return scores, log_weights


def measured_space(sampler: CopulaSampler, measurements: Mapping[str, Measurement]) -> Space:
    """One in which as many precise readings as possible are straight."""
    space, network, evidence = Space(sampler), sampler.network, sampler.observed.evidence
    if network.is_normal:
        return space
    straight = network.normal_nodes if network.normal_nodes.issuperset(evidence) else frozenset()
    above_evidence, own, has_bends = reached(evidence, network.parents), set[str](), False
    for name, seen in measurements.items():
        bent = {n for n in network.with_inputs([name]) if n in network.arcs} - straight
        bent -= {network.ids[node] for node in sampler.observed.scores}
        if bent and not _is_vague(space, name, seen):
            if len(bent) <= _MOST_INPUTS and above_evidence.isdisjoint(bent):
                own |= bent
            else:
                has_bends = True
    found = ScoreSpace(sampler, own) if own else space
    found.bends_readings = has_bends
    return found


def _is_vague(space: Space, name: str, seen: Measurement) -> bool:
    """Whether it leaves the scores a wide range, be it a surprising reading or not."""
    scores = _WIDENING * Target(space, [], {}).ordinary_points
    with np.errstate(over="ignore"):
        offsets = (space.values(scores, frozenset([name]))[name] - seen.value) / seen.sd
    return bool(np.mean(np.abs(offsets) < 1) > _VAGUE)
