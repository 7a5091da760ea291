"""The linear nodes that a conditional vine's points do not hold, as mixtures of normals."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from beliefvine.inference.gaussian.posterior import KeptMixtures, in_parts, mixture_tail
from beliefvine.inference.gaussian.tail_sampling import variance_depths
from beliefvine.inference.pair_copula.conditional import ConditionalVine
from beliefvine.inference.pair_copula.smoothing import Knots
from beliefvine.inference.posterior import Tail
from beliefvine.marginals import Ordinal
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array, Indices
from beliefvine.numerics.normal_mixtures import NormalMixtures, bin_components
from beliefvine.progress import tracked

FAR_DEPTH = 2.57  # a normal score, beyond which too few points lie for a quantile
_MOMENTS_DEPTH = 1.8  # and for most of a variance
_DEEPEST_KNOT, _KNOTS = 5.5, 41
_NODES_AT_ONCE = 16


class HiddenNodes:
    """Each has a component for every point, which is binned when the node is first asked for."""

    def __init__(self, conditional: ConditionalVine) -> None:
        self._network, points = conditional.network, conditional.points
        nodes = np.arange(len(self._network.ids))
        self._fit = fit = conditional.linear.hidden(nodes.tolist(), points.nodes)
        self._scores, self._weights = points.scores[fit.rows], points.weights
        self._sd = np.maximum(np.linalg.norm(fit.noise, axis=1), 1e-12)
        mean = self._scores @ self._weights
        centred = self._scores - mean[:, None]
        variances = np.vecdot(fit.slopes @ ((centred * self._weights) @ centred.T), fit.slopes)
        self._means = fit.centres + fit.slopes @ mean
        # A tail can be as wide as it was before the evidence, and where it was, whatever the bulk.
        before = conditional.linear.sequential(points.nodes).centres[fit.rows]
        self._centres = fit.centres + fit.slopes @ before
        explained = np.maximum(np.sqrt(variances.clip(0)), fit.explained)
        self._widest = np.hypot(explained, self._sd)
        self._shares = np.maximum(explained / self._widest, 1e-3)
        self._kept = KeptMixtures()

    def sd(self, node: int) -> float:
        """That of its components."""
        return float(self._sd[node])

    def share(self, node: int) -> float:
        """How deep in their tails the points must be, for each unit of depth in the node's."""
        return float(self._shares[node])

    def mixtures(self, nodes: Indices) -> Iterator[tuple[Indices, NormalMixtures]]:
        return in_parts(self._kept.of(nodes, self._binned))

    def tail(self, node: int, scores: Array, *, upper: bool) -> Tail:
        (components,) = self._components(np.array([node]))
        return mixture_tail(components, self.sd(node), None, scores, upper=upper)

    def knots(self, node: int) -> Knots:
        """As far out as the points reach."""
        ((_, mixture),) = self.mixtures(np.array([node]))
        depth = min(FAR_DEPTH / self.share(node) + 0.5, _DEEPEST_KNOT)
        levels = np.linspace(-depth, depth, _KNOTS)
        return Knots(mixture.quantiles(ndtr(levels))[0], levels).rising()

    def needs_tails(self, nodes: Indices) -> NDArray[np.bool_]:
        """Whether each one's moments may be infinite, or rest on what few points reach."""
        network = self._network
        needs = np.array([isinstance(network.marginals[node], Ordinal) for node in nodes])
        needs |= network.tail_indices[nodes].min(axis=1) <= 2
        has_moved = np.abs(self._means - self._centres)[nodes] > self._widest[nodes]
        for means, counts in (self._means, True), (self._centres, has_moved):
            if len(some := nodes[rows := np.flatnonzero(counts & ~needs)]):
                depths = variance_depths(network, some, means[some], self._widest[some])
                needs[rows] = self._shares[some] * depths.max(axis=1) > _MOMENTS_DEPTH
        return needs

    def _binned(self, nodes: Indices) -> Iterator[NormalMixtures]:
        return bin_components(nodes, self._components(nodes), self._sd[nodes])

    def _components(self, nodes: Indices) -> Iterator[tuple[Array, Array]]:
        for some in tracked(chunks(len(nodes), 1, _NODES_AT_ONCE)):
            for node, own in zip(
                nodes[some], self._fit.slopes[nodes[some]] @ self._scores, strict=True
            ):
                yield np.add(own, self._fit.centres[node], out=own), self._weights
