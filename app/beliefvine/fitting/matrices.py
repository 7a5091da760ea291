"""Arcs from a given matrix of rank correlations or covariances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.fitting.arcs import (
    Parents,
    conditional_rank_correlations,
    first_determined,
    submatrix,
    with_roots,
)
from beliefvine.fitting.correlations import standardised
from beliefvine.fitting.mixed_arcs import network_of_scores, with_same_rank_correlations
from beliefvine.inference.methods import methods_of
from beliefvine.messages import Message, NodeId, Series
from beliefvine.network.copulas import ArcCopulas, other_than_normal
from beliefvine.network.graph import topological_order
from beliefvine.numerals import show
from beliefvine.numerics.normal import Array, pearson_from_spearman, spearman_from_pearson

MatrixKind = Literal["rank", "covariance"]

# On the scale of correlations, entries that differ by less than this are equal but for rounding.
_ROUNDING = 1e-6
# By whether the range is symmetric, and whether the entry lies on one of its ends.
_SPANS = {
    (False, False): "between {low} and {high}",
    (False, True): "strictly between {low} and {high}",
    (True, False): "within ±{high}",
    (True, True): "strictly within ±{high}",
}


@dataclass(frozen=True)
class MatrixArcs:
    arcs: dict[str, dict[str, float]]
    largest_difference: float  # in rank correlation, between the matrix and what the arcs imply
    pair: tuple[str, str]  # where that is


def arcs_from_matrix(
    matrix: Array,
    kind: MatrixKind,
    names: Sequence[str],
    parents: Parents,
    copulas: ArcCopulas | None = None,
) -> MatrixArcs:
    """The graph's conditional rank correlations under `copulas`, and how much they miss.

    Only the graph's nodes are read. Covariances are taken to be those of a normal distribution.
    """
    if matrix.shape != (len(names), len(names)):
        raise InvalidInputError(
            "The matrix is {size}, but there are {count} nodes.",
            size=Series(matrix.shape, " by "),
            count=len(names),
        )
    # With parents first, the entry that gets the blame is that of a later arc.
    nodes = topological_order(with_roots(parents))
    if len(nodes) < 2:
        raise InvalidInputError("Reading arcs off a matrix takes at least two nodes.")
    given = submatrix(matrix, names, nodes)
    _check_entries(given, kind, nodes)
    rho = standardised(pearson_from_spearman(given.clip(-2, 2)) if kind == "rank" else given)
    if (last := first_determined(rho)) is not None:
        raise _impossible(given, rho, kind, nodes, last)
    arcs = conditional_rank_correlations(rho, nodes, parents)
    graph = {node: arcs.get(node, {}) for node in nodes}
    families = other_than_normal(copulas or {}, graph)
    graph = with_same_rank_correlations(graph, families)
    network, arcs = network_of_scores(graph, families), {node: graph[node] for node in arcs}
    implied = methods_of(network).rank_correlations(network, nodes)
    differences = np.abs(implied - spearman_from_pearson(rho))
    first, second = max(
        zip(*np.triu_indices(len(nodes), 1), strict=True), key=differences.__getitem__
    )
    return MatrixArcs(arcs, float(differences[first, second]), (nodes[first], nodes[second]))


def _check_entries(given: Array, kind: MatrixKind, names: Sequence[str]) -> None:
    if not np.isfinite(given).all():
        raise InvalidInputError("Every entry of the matrix must be a finite number.")
    for name, own in zip(names, given.diagonal(), strict=True):
        if kind == "rank" and abs(own - 1) > _ROUNDING:
            raise InvalidInputError(
                "The rank correlation of {node} with itself must be 1, not {entry}. Is this a "
                "covariance matrix?",
                node=NodeId(name),
                entry=show(own, 7),
            )
        if own <= 0:
            raise InvalidInputError(
                "The variance of {node} must be above 0, not {entry}.",
                node=NodeId(name),
                entry=show(own),
            )
    sd = np.sqrt(given.diagonal())
    if len(asymmetric := np.argwhere(np.abs(given - given.T) > _ROUNDING * np.outer(sd, sd))):
        i, j = asymmetric[0]
        raise InvalidInputError(
            "The matrix is not symmetric: {first} and {second} have both {one} and {other}.",
            first=NodeId(names[i]),
            second=NodeId(names[j]),
            one=show(given[i, j], 7),
            other=show(given[j, i], 7),
        )


def _impossible(
    given: Array, rho: Array, kind: MatrixKind, names: Sequence[str], last: int
) -> InvalidInputError:
    """A refusal that names the first entry in row `last` that the entries before it rule out."""
    for other in range(last):
        kept = [*range(other + 1), last]
        if first_determined(rho[np.ix_(kept, kept)]) is not None:
            break
    pair = [other, last]
    links = rho[:other, pair]
    explained = links.T @ np.linalg.solve(rho[:other, :other], links)
    ends = explained[0, 1] + np.array([-1, 1]) * np.sqrt(np.prod(1 - explained.diagonal()))
    if kind == "rank":
        template = (
            "No normal copula has this matrix. Given the other entries, the rank correlation of "
            "{first} and {second} must lie {span}, but it is {entry}."
        )
        ends = spearman_from_pearson(ends)
        low, high = (f"{round(end, 3) + 0.0:.3f}".replace("-", "−") for end in ends)
    else:
        template = (
            "No normal distribution has this matrix. Given the other entries, the covariance of "
            "{first} and {second} must lie {span}, but it is {entry}."
        )
        ends = ends * np.sqrt(given[pair, pair]).prod()
        low, high = (show(end, 4) for end in ends)
    is_on_an_end = bool(np.isclose(ends, given[other, last], rtol=_ROUNDING, atol=0).any())
    return InvalidInputError(
        template,
        first=NodeId(names[other]),
        second=NodeId(names[last]),
        span=Message(_SPANS[low == f"−{high}", is_on_an_end], low=low, high=high),
        entry=show(given[other, last], 6),
        pair=[names[other], names[last]],
        range=ends.tolist(),
    )
