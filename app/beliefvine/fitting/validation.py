"""Goodness-of-fit tests of the arcs' copulas and of the graph, by parametric bootstrap.

The statistic is the d-calibration of two rank correlation matrices. It falls with the number of
columns and rises with the number of rows, so it is compared with its own null distribution: that in
tables drawn from the fitted copula, with the data's size, ties and missing cells, and fitted anew.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Literal

import numpy as np

from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.fitting.arcs import (
    Parents,
    cholesky,
    conditional_rank_correlations,
    first_determined,
    implied_correlations,
    indices,
    with_roots,
)
from beliefvine.fitting.correlations import (
    normal_score_correlations,
    pairwise,
    pairwise_scores,
    positive_definite,
    rank_columns,
)
from beliefvine.fitting.mixed_arcs import arcs_from_rows, mixed_nodes, network_of_scores
from beliefvine.fitting.ranks import FEWEST_ROWS, Ranks
from beliefvine.fitting.ties import TieCorrection
from beliefvine.inference.methods import methods_of
from beliefvine.messages import NodeId
from beliefvine.network.copulas import ArcCopulas, other_than_normal
from beliefvine.network.graph import topological_order
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array, spearman_from_pearson
from beliefvine.progress import tracked

_MOST_NODES, _MOST_CELLS, _RESAMPLES, _SIGNIFICANCE = 100, 100_000, 99, 0.05
_FOR_THE_OFFSET = 25  # tables
# Keeps a resampled table usable if two of its columns happen to coincide.
_RIDGE = 1e-6
# The square root in the score magnifies rounding errors to about this size.
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Check:
    """One test. Its `score` is the d-calibration."""

    score: float
    band: tuple[float, float]  # holds 90% of the scores if the assumption is right
    p_value: float  # the chance of so low a score if it is right

    @property
    def verdict(self) -> Literal["consistent", "rejected"]:
        return "rejected" if self.p_value <= _SIGNIFICANCE else "consistent"


@dataclass(frozen=True)
class Validation:
    copula: Check  # Spearman's correlations against those that the normal scores imply
    graph: Check  # those of the fitted normal copula against those that the graph keeps
    rows: int  # a random part of a large table
    nodes: tuple[str, ...]  # those that were tested
    is_normal: bool  # whether all arcs among those are
    determined: tuple[str, ...] = ()  # by the others, and so left out with their descendants


def d_calibration(first: Array, second: Array) -> float:
    """One minus the Hellinger distance of two normal distributions with these correlations."""
    a, b, mean = np.linalg.slogdet(np.array([first, second, (first + second) / 2])).logabsdet
    return float(1 - np.sqrt(max(0.0, -np.expm1((a + b) / 4 - mean / 2))))


def validate(
    data: Array,
    names: Sequence[str],
    parents: Parents,
    random_seed: int = 0,
    copulas: ArcCopulas | None = None,
) -> Validation:
    """Test the graph's nodes against (rows, names) of data, to which their arcs are fitted."""
    nodes, rng = topological_order(with_roots(parents)), np.random.default_rng(random_seed)
    part = _subsample(data[:, indices(names, nodes)], rng)
    columns = rank_columns(part, list(map(NodeId, nodes)))
    correction = TieCorrection(columns)

    def latent(table: Sequence[Ranks]) -> Array:
        return positive_definite(correction.latent(*pairwise_scores(table)))

    def copula_score(table: Sequence[Ranks], offset: Array | float = 0.0) -> float:
        spearman, normal = _both_ways(table)
        matrices = spearman, normal + offset
        return d_calibration(*(_ridged(positive_definite(each)) for each in matrices))

    def graph_score(table: Sequence[Ranks]) -> float:
        full = _ridged(latent(table))
        kept = implied_correlations(conditional_rank_correlations(full, nodes, parents), nodes)
        return d_calibration(spearman_from_pearson(full), spearman_from_pearson(kept))

    def tables(draw: Callable[[int], Array], count: int) -> Iterator[list[Ranks]]:
        return (list(map(Ranks.ordered_as, columns, draw(at))) for at in tracked(range(count)))

    def normal_draws(correlations: Array) -> Callable[[int], Array]:
        factor = cholesky(correlations, nodes)
        return lambda _: factor @ rng.standard_normal(part.T.shape)

    def check(score: Callable[[Sequence[Ranks]], float], draw: Callable[[int], Array]) -> Check:
        own, scores = score(columns), np.array(list(map(score, tables(draw, _RESAMPLES))))
        low, high = np.quantile(
            scores, [_SIGNIFICANCE, 1 - _SIGNIFICANCE], method="weibull"
        ).tolist()
        return Check(own, (low, high), (1 + int(sum(scores <= own + _ROUNDING))) / (_RESAMPLES + 1))

    fitted = latent(columns)
    if (place := first_determined(fitted)) is not None:
        rest = ancestral_subgraph(with_roots(parents), set(nodes) - {nodes[place]})
        if len(rest) > 1:
            found = validate(data, names, rest, random_seed, copulas)
            return replace(found, determined=(nodes[place], *found.determined))
    arcs = conditional_rank_correlations(fitted, nodes, parents, pairwise_scores(columns)[1])
    if not (families := other_than_normal(copulas or {}, arcs)):
        copula = check(copula_score, normal_draws(fitted))
        graph = check(graph_score, normal_draws(implied_correlations(arcs, nodes)))
        return Validation(copula, graph, len(part), tuple(nodes), True)
    correlations = normal_score_correlations(part, nodes)
    for node in mixed_nodes(parents, families):
        arcs[node] = arcs_from_rows(part, correlations, node, parents, families)[0]
    network = network_of_scores({node: arcs.get(node, {}) for node in nodes}, families)
    draw = _draws_from(network, len(part), random_seed)
    # Under other families the two ways differ, by what further tables show.
    further = tables(lambda at: draw(_RESAMPLES + at), _FOR_THE_OFFSET)
    offset = np.mean([np.subtract(*_both_ways(each)) for each in further], axis=0)
    copula = check(partial(copula_score, offset=offset), draw)
    return Validation(copula, check(graph_score, draw), len(part), tuple(nodes), False)


def _draws_from(network: Network, rows: int, random_seed: int) -> Callable[[int], Array]:
    """Tables (nodes, rows) by their number. Small ones are drawn many at a time."""
    sampler = methods_of(network).sampler(network, {}, random_seed=random_seed)
    count = max(2 * sampler.block_rows // rows, 1)

    @lru_cache(maxsize=1)
    def batch(number: int) -> list[Array]:
        return np.hsplit(sampler.rows(number * count * rows, (number + 1) * count * rows), count)

    return lambda at: batch(at // count)[at % count]


def _both_ways(table: Sequence[Ranks]) -> tuple[Array, Array]:
    """Spearman's matrix, and that which the normal scores imply under a normal copula.

    Ties shrink both, so neither is corrected.
    """
    spearman, _ = pairwise([column.by_row(column.pseudo_observations) for column in table])
    return spearman, spearman_from_pearson(pairwise_scores(table)[0])


def ancestral_subgraph(parents: Parents, nodes: Container[str]) -> dict[str, Sequence[str]]:
    """The graph of those `nodes` whose ancestors are all among them.

    Without one of its ancestors, a node would be claimed independent of more than it is.
    """
    kept: dict[str, Sequence[str]] = {}
    for node in topological_order(parents):
        if node in nodes and all(parent in kept for parent in parents[node]):
            kept[node] = parents[node]
    return kept


def _subsample(data: Array, rng: np.random.Generator) -> Array:
    """The data or, if it has more than `_MOST_CELLS`, random rows of it."""
    rows, nodes = data.shape
    if nodes < 2:
        raise InvalidInputError("Validation takes at least two nodes that have data.")
    if nodes > _MOST_NODES:
        raise TooLargeError(
            "Validation takes at most {most} nodes, not {count}.", most=_MOST_NODES, count=nodes
        )
    if rows < nodes + FEWEST_ROWS:
        raise InvalidInputError(
            "Too few rows to validate {count} nodes: {given}, where {needed} are needed.",
            count=nodes,
            given=rows,
            needed=nodes + FEWEST_ROWS,
        )
    part = data[rng.permutation(rows)[: _MOST_CELLS // nodes]]
    return part if len(part) < rows else data


def _ridged(matrix: Array) -> Array:
    return (1 - _RIDGE) * matrix + _RIDGE * np.eye(len(matrix))
