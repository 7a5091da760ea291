"""Frank's copula by the textbook's formulas, and its vine by brute force on a dense grid."""

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq

from tests.networks import UNIT, network


def frank_network(arcs, **marginals):
    return network(arcs, **marginals).under("frank")


def uniform_network(arcs):
    return frank_network(arcs, **dict.fromkeys(arcs, UNIT))


def reference_network(file):
    nodes = {node["id"]: node for node in file["nodes"]}
    arcs = {
        name: {parent["id"]: parent["rank_correlation"] for parent in node["parents"]}
        for name, node in nodes.items()
    }
    return frank_network(arcs, **{name: node["marginal"] for name, node in nodes.items()})


def theta(rank):
    def debye(order, x):
        return order / x**order * quad(lambda t: t**order / np.expm1(t), 0, x)[0]

    size = brentq(lambda x: 1 - 12 * (debye(1, x) - debye(2, x)) / x - abs(rank), 1e-3, 200)
    return np.copysign(size, rank)


def pair(rank, u, v):
    """The conditional distribution of `u` given `v`, and its density."""
    if rank == 0:
        return u + 0 * v, 1 + 0 * u * v
    t = theta(rank)
    a, b, c = np.exp(-t * u), np.exp(-t * v), np.exp(-t)
    denominator = a + b - a * b - c
    return b * (1 - a) / denominator, t * (1 - c) * a * b / denominator**2


class Dense:
    """The joint density of all nodes at the middles of equal cells. It knows no shortcuts."""

    def __init__(self, arcs, cells):
        self.names, self.middles = list(arcs), (np.arange(cells) + 0.5) / cells
        self.mesh = dict(zip(arcs, np.ix_(*[self.middles] * len(arcs)), strict=True))
        joint = np.ones([1] * len(arcs))
        for node, parents in arcs.items():
            level, density = self.mesh[node], np.ones_like(self.mesh[node])
            for place, (parent, rank) in enumerate(parents.items()):
                kept = self.margin(joint, list(parents)[: place + 1])
                axis = self.names.index(parent)
                given = (kept.cumsum(axis) - kept / 2) / kept.sum(axis, keepdims=True)
                level, factor = pair(rank, level, given)
                density = density * factor
            joint = joint * density / density.sum(self.names.index(node), keepdims=True)
        self.joint = joint / joint.sum()

    def margin(self, joint, kept):
        others = tuple(axis for axis, name in enumerate(self.names) if name not in kept)
        return joint.sum(others, keepdims=True)

    def rank_correlations(self):
        def covariance(a, b):
            return np.sum(
                self.margin(self.joint, [a, b]) * (self.mesh[a] - 0.5) * (self.mesh[b] - 0.5)
            )

        matrix = np.array([[covariance(a, b) for a in self.names] for b in self.names])
        return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))

    def given(self, evidence):
        """Each node's cell probabilities, and the probability of the intervals given the values.

        Values must be middles of cells, and intervals must end at their edges.
        """
        joint = values_only = self.joint
        for node, seen in evidence.items():
            if isinstance(seen, float):
                inside = np.isclose(self.mesh[node], seen)
                values_only = values_only * inside
            else:
                inside = (self.mesh[node] > seen.ends[0]) & (self.mesh[node] < seen.ends[1])
            joint = joint * inside
        cells = np.array([self.margin(joint, [node]).ravel() for node in self.names])
        return cells / joint.sum(), joint.sum() / values_only.sum()
