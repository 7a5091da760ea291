"""The posterior under the normal copula.

Given values alone, each normal score is normal. Given intervals too, it is normal at each point of
the truncated coordinates, and so a mixture of normals over the points (Rao-Blackwellisation).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from beliefvine.inference.copula_posterior import BLOCKS, CopulaPosterior, block_error
from beliefvine.inference.gaussian.conditional import ConditionalNormal
from beliefvine.inference.gaussian.tail_sampling import UmbrellaSampler, has_far_levels
from beliefvine.inference.posterior import Tail
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerics.grouping import chunks, grouped
from beliefvine.numerics.normal import Array, Indices
from beliefvine.numerics.normal_mixtures import NormalMixtures, bin_components
from beliefvine.progress import Task, tracked

_COMPONENTS_AT_ONCE = 2**13
_FURTHEST_CHANCE = 1e-14  # that the windows of a far tail are planned for
_NO_SLOPE = 1e-12


def normals(nodes: Indices, means: Array, sd: Array) -> NormalMixtures:
    """Normal distributions, as mixtures of one component."""
    return NormalMixtures(nodes, means[:, None], np.ones((len(nodes), 1)), sd)


def value_quantiles(network: Network, mixtures: NormalMixtures, levels: Sequence[float]) -> Array:
    """The quantiles of nodes' values, from the distributions of their scores: (nodes, levels)."""
    scores = mixtures.quantiles(np.array(levels, dtype=float))
    return network.quadrature.values(mixtures.nodes, scores, exact=mixtures.is_sharp)


def mixture_tail(
    blocks: tuple[Array, Array], sd: float, ends: Array | None, scores: Array, *, upper: bool
) -> Tail:
    """From the centres and weights of a component for every point, as binning blurs a far tail."""
    centres, weights = (each.reshape(BLOCKS, -1) for each in blocks)
    each = NormalMixtures(np.arange(BLOCKS), centres, BLOCKS * weights, np.full(BLOCKS, sd))
    if ends is not None:
        each = each.truncated(ends.repeat(BLOCKS, axis=0))
    parts = tracked(chunks(len(scores), centres.shape[1]))
    sums = np.hstack([each.tail(scores[part], upper=upper) for part in parts])
    chances = sums.mean(axis=0)
    return Tail(chances, block_error(sums - chances * each.weights.sum(axis=1, keepdims=True)))


class KeptMixtures:
    """Nodes' mixtures, each of which is made once."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[NormalMixtures, int]] = {}  # each node's group, and its row

    def of(
        self, nodes: Indices, make: Callable[[Indices], Iterable[NormalMixtures]]
    ) -> list[NormalMixtures]:
        if new := [node for node in nodes.tolist() if node not in self._kept]:
            for group in make(np.array(new)):
                self._kept |= {node: (group, row) for row, node in enumerate(group.nodes.tolist())}
        groups, rows = zip(*(self._kept[node] for node in nodes.tolist()), strict=True)
        alike = grouped(list(map(id, groups)))
        return [groups[places[0]].take(np.take(rows, places)) for _, places in alike]


class GaussianPosterior(CopulaPosterior[NormalMixtures]):
    _conditional: ConditionalNormal

    def __init__(self, network: Network, evidence: Evidence) -> None:
        super().__init__(conditional := ConditionalNormal(network, evidence))
        if conditional.has_probability:
            log_probability = conditional.log_likelihood
            if network.cut:
                log_probability -= ConditionalNormal(network, conditional.premises).log_likelihood
            self.evidence_probability = min(float(np.exp(log_probability)), 1.0)
        self._usual = KeptMixtures()  # which serve all but far quantiles

    def _distributions(
        self, nodes: Indices, levels: Sequence[float] = ()
    ) -> Iterable[tuple[Indices, NormalMixtures]]:
        conditional = self._conditional
        if not len(nodes):
            return []
        if conditional.truncated is None:
            return [(nodes, normals(nodes, conditional.centres[nodes], conditional.sd[nodes]))]
        if has_far_levels(levels):
            return in_parts(list(self._mixtures(nodes, levels)))
        return in_parts(self._usual.of(nodes, self._mixtures))

    def _moments(self, nodes: Indices, distributions: NormalMixtures) -> Array:
        return self._network.moments.of(distributions, self._conditional.infinite_moments(nodes))

    def _quantiles(
        self, nodes: Indices, distributions: NormalMixtures, levels: Sequence[float]
    ) -> Array:
        return value_quantiles(self._network, distributions, levels)

    def _infinite_moments(self, node: int) -> NDArray[np.bool_]:
        return self._conditional.infinite_moments(np.array([node]))[:, 0]

    def _is_estimated(self, node: int) -> bool:
        slopes, _ = self._regression(node)
        return bool((np.abs(slopes) > _NO_SLOPE).any())

    def _estimated_tail(self, node: int, scores: Array, *, upper: bool, far: bool) -> Tail:
        conditional, nodes = self._conditional, np.array([node])
        levels = [1 - _FURTHEST_CHANCE if upper else _FURTHEST_CHANCE] if far else []
        slopes, sd = self._regression(node)
        (components,) = UmbrellaSampler(conditional, nodes, slopes, sd, levels).components()
        ends = conditional.ends_of([node]) if node in conditional.ends else None
        chances, errors = mixture_tail(components, sd[0], ends, scores, upper=upper)
        return Tail(np.where(chances >= _FURTHEST_CHANCE, chances, np.nan), errors)

    def _regression(self, node: int) -> tuple[Array, Array]:
        """A score's slopes (1, coordinates) on the truncated coordinates, and its residual sd."""
        conditional = self._conditional
        if node in conditional.ends:
            return conditional.full_conditionals([node])
        return conditional.truncated_loadings[[node]], conditional.sd[[node]]

    def _mixtures(self, nodes: Indices, levels: Sequence[float] = ()) -> Iterator[NormalMixtures]:
        conditional, chosen = self._conditional, set(nodes.tolist())
        if len(unobserved := nodes[~np.isin(nodes, conditional.truncated_nodes)]):
            slopes, sd = conditional.truncated_loadings[unobserved], conditional.sd[unobserved]
            sampler = UmbrellaSampler(conditional, unobserved, slopes, sd, levels)
            yield from bin_components(unobserved, sampler.components(), sd)
        # Given the other observed nodes, one with an interval is a normal truncated to it.
        if truncated := [node for node in conditional.truncated_nodes if node in chosen]:
            own, (slopes, sd) = np.array(truncated), conditional.full_conditionals(truncated)
            sampler = UmbrellaSampler(conditional, own, slopes, sd, levels)
            yield from bin_components(own, sampler.components(), sd, conditional.ends_of(truncated))


def in_parts(groups: Sequence[NormalMixtures]) -> Iterator[tuple[Indices, NormalMixtures]]:
    """A few mixtures at a time, with their components as the units of a task."""
    task = Task(sum(group.centres.size for group in groups))
    for group in groups:
        for rows in chunks(len(group.nodes), group.centres.shape[1], _COMPONENTS_AT_ONCE):
            part = group.take(rows)
            yield part.nodes, part
            task.advance(part.centres.size)
