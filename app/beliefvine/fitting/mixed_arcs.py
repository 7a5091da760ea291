"""The conditional rank correlations of arcs that are not all normal, from data or from a matrix."""

from collections.abc import Container, Sequence

import numpy as np

from beliefvine.fitting.arcs import Parents, conditional_rank_correlations, indices, with_roots
from beliefvine.fitting.correlations import Correlations, Ties, positive_definite
from beliefvine.fitting.node_vine import complete_rows, rank_correlations_under
from beliefvine.inference.methods import methods_of
from beliefvine.inference.pair_copula.families import STRONGEST_ARC
from beliefvine.marginals import Normal
from beliefvine.network.copulas import ArcCopulas
from beliefvine.network.graph import reached
from beliefvine.network.network import Arcs, Network
from beliefvine.numerics.normal import Array, pearson_from_spearman
from beliefvine.progress import tracked

_MOST_ROWS, _MOST_TIED_ROWS = 200_000, 20_000
_MOST_STEPS, _TOLERANCE = 12, 1e-3


def network_of_scores(arcs: Arcs, copulas: ArcCopulas) -> Network:
    """The network of these arcs in which every node is standard normal."""
    return Network(dict.fromkeys(arcs, Normal(mean=0, sd=1)), arcs, copulas=copulas)


def mixed_nodes(parents: Parents, copulas: ArcCopulas) -> list[str]:
    """The nodes whose numbers are not the partial correlations of normal scores.

    They have an arc of another family, or several parents with such an arc above them.
    """
    graph = with_roots(parents)
    return [
        node
        for node, given in (parents.items() if copulas else ())
        if node in copulas or (len(given) > 1 and not reached(given, graph).isdisjoint(copulas))
    ]


def arcs_from_rows(
    data: Array,
    correlations: Correlations,
    node: str,
    parents: Parents,
    copulas: ArcCopulas,
    ties: Ties = "latent",
    biased: Container[str] = (),
) -> tuple[dict[str, float], bool]:
    """A node's numbers under its families, and whether they come from its complete rows.

    They come from `correlations` instead, whose names are those of `data`'s columns, if such rows
    are too few, or if one of the columns is `biased` by its missing cells.
    """
    family, own = [*parents[node], node], copulas.get(node, {})
    at = indices(correlations.names, family)
    most = _MOST_TIED_ROWS if any(correlations.is_tied[place] for place in at) else _MOST_ROWS
    rows = None if any(name in biased for name in family) else complete_rows(data[:, at], most)
    if rows is not None:
        return rank_correlations_under(rows, node, parents, own, ties), True
    saturated = {name: family[:place] for place, name in enumerate(family)}
    normal = conditional_rank_correlations(correlations.matrix, correlations.names, saturated)
    return with_same_rank_correlations(normal, {node: own})[node], False


def with_same_rank_correlations(arcs: Arcs, copulas: ArcCopulas) -> dict[str, dict[str, float]]:
    """Numbers that, under `copulas`, give the rank correlations that `arcs` give if all are normal.

    A first arc is its pair's rank correlation in every family. The later ones are corrected until
    the matrix that they imply would be read as `arcs` again.
    """
    found = {node: dict(own) for node, own in arcs.items()}
    parents = {node: list(own) for node, own in arcs.items()}
    moved = {n: parents[n] for n in mixed_nodes(parents, copulas) if len(parents[n]) > 1}
    names = [node for node in arcs if node in reached(moved, parents)]
    for _ in tracked(range(_MOST_STEPS if moved else 0), is_uneven=True):
        network = network_of_scores({node: found[node] for node in names}, copulas)
        implied = pearson_from_spearman(methods_of(network).rank_correlations(network, names))
        read = conditional_rank_correlations(positive_definite(implied), names, moved)
        later: Sequence[tuple[str, str]] = [(n, p) for n, given in moved.items() for p in given[1:]]
        if max(abs(arcs[node][parent] - read[node][parent]) for node, parent in later) < _TOLERANCE:
            break
        for node, parent in later:
            own, wanted, given = np.arctanh([each[node][parent] for each in (found, arcs, read)])
            number = np.tanh(own + wanted - given)
            found[node][parent] = float(number.clip(-STRONGEST_ARC, STRONGEST_ARC))
    return found
