"""The rank correlations that a vine implies: exact if only normal arcs bear, else by sampling."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from scipy.special import ndtri

from beliefvine.inference.pair_copula.vine import (
    block_size,
    compiled_vine,
    points_within,
    sobol_blocks,
)
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import Task, tracked

_AIM = 1e-3
_FEWEST_POINTS = 2**14


def vine_rank_correlations(network: Network, nodes: Sequence[str] | None = None) -> Array:
    """The rank correlation matrix of these nodes, or of all."""
    vine, names = compiled_vine(network), nodes or network.ids
    wanted = np.array([network.index(name) for name in names])
    # Nodes without a common ancestor are independent.
    lineage = vine.structure.lineage[wanted].astype(np.float32)
    related = lineage @ lineage.T > 0
    matrix, is_open = related * network.rank_correlations(names), np.tril(related, -1)
    bits = [vine.plan.graph.bits[node] for node in wanted.tolist()]
    for row in tracked(range(0 if network.cut else len(bits))):
        for column in np.flatnonzero(is_open[row]).tolist():
            is_open[row, column] = not vine.plan.is_gaussian(bits[row] | bits[column])
    is_open |= is_open.T
    if (places := np.flatnonzero(is_open.any(axis=0))).size:
        part = np.ix_(places, places)
        matrix[is_open] += _departures(network, wanted[places].tolist())[is_open[part]]
    return matrix.clip(-1, 1)


def _departures(network: Network, wanted: list[int]) -> Array:
    """The rank correlations less those under the normal copula, by quasi-Monte Carlo.

    Both are taken at the same points, so that most of their errors cancel. The number of points
    doubles until the result changes by under 0.001.
    """
    vine = compiled_vine(network)
    order = vine.in_order(vine.structure.ancestry(wanted))
    size, most = block_size(len(order)), points_within(2**26, len(order), 2**16, 2**22)
    blocks, task = sobol_blocks(len(order), size), Task(2 * _FEWEST_POINTS)
    rows = [order.index(node) for node in wanted]
    factor = network.vine.factor[np.ix_(wanted, order)].astype(np.float32)

    def products(levels: Array) -> Array:
        normal = factor @ (scores := ndtri(levels)).astype(np.float32)
        vine.recursion().draw_all(order, scores)
        centred = _centred(np.array([scores[rows], normal], dtype=np.float32))
        task.advance(size)
        return centred @ centred.mT

    sums, count = np.zeros((2, len(wanted), len(wanted))), 0
    coarser = np.array(np.inf)
    while True:
        more = count or _FEWEST_POINTS
        task.total = max(task.total, count + more)
        sums, count = sum(map(products, islice(blocks, more // size)), sums), count + more
        own, normal = (each / np.sqrt(np.outer(each.diagonal(), each.diagonal())) for each in sums)
        if np.abs(own - normal - coarser).max() < _AIM or count >= most:
            return own - normal
        coarser = own - normal


def _centred(scores: Array) -> Array:
    """`2 Φ - 1` to within 0.0004, many times as fast. That error cancels from a departure too."""
    found = scores * scores
    found *= 0.0356774
    found += 0.7978846
    found *= scores
    return np.tanh(found, out=found)
