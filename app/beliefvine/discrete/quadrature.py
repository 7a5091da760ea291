"""A node's conditional probability table under the normal copula, with every cell good to 1e-6.

Given its parents' states, the characteristic function of a node's normal score is the product of
those of its noise and of its independent groups of parents. The Gil-Pelaez formula inverts it, by
the midpoint rule as in Davies's method, so the work grows with the largest group of correlated
parents and not with the number of parents.
"""

import math
from collections.abc import Mapping

import numpy as np
from scipy.sparse.csgraph import connected_components

from beliefvine.discrete.characteristic import NORMAL_TAIL, CorrelatedParents, IndependentParent
from beliefvine.discrete.cuts import Cuts
from beliefvine.discrete.size import NetworkSize
from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.messages import Message, NodeId
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import Task

_LARGEST_GROUP = 6
_MOST_FREQUENCIES = 2_500_000
_VALUES_AT_ONCE = 2**22
_MOST_FREQUENCIES_AT_ONCE = 256
_NEGLIGIBLE_CORRELATION = 1e-13
_NEARLY_SINGULAR = 1e-8
_ROUNDING_NOISE = 1e-14
_METHOD = Message("Quadrature")


def check_tractable(
    network: Network,
    cuts: Mapping[str, Cuts],
    max_cells: int | None = None,
    max_terms: int | None = None,
) -> None:
    """Refuse tables that quadrature cannot give, or that pass a limit, without computing any.

    `max_terms` limits the size of all integrals together: their frequencies times their grid points
    and cells.
    """
    network.require_normal(_METHOD)
    NetworkSize(network.parents, cuts).check(max_cells)
    terms: dict[str, float] = {}
    total = 0.0
    for node in filter(network.arcs.__getitem__, network.ids):
        terms[node] = _Integral(network, cuts, node).terms
        total += terms[node]
        if max_terms is not None and total > max_terms:
            raise _intractable(max(terms, key=terms.__getitem__))


def exact_table(network: Network, cuts: Mapping[str, Cuts], node: str) -> Array:
    """The node's table, as (states of each parent..., own states). A cell below 1e-14 is zero."""
    network.require_normal(_METHOD)
    if node in network.formulas:
        raise InvalidInputError(
            "{node} is a formula, so its table must be built by counting a sample.",
            node=NodeId(node),
        )
    if not network.arcs[node]:
        return cuts[node].probabilities
    table = _Integral(network, cuts, node).table()
    # An impossible state gets the rows of a neighbour as a parent, and zeros as the child.
    for axis, member in enumerate([*network.arcs[node], node]):
        if not (possible := cuts[member].probabilities > 0).all():
            table = table.take(np.maximum(possible.cumsum() - 1, 0), axis=axis)
    return table * (cuts[node].probabilities > 0)


class _Integral:
    """The inversion integral of one node, over the states that have a positive probability."""

    def __init__(self, network: Network, cuts: Mapping[str, Cuts], node: str) -> None:
        *parents, own = (cuts[each].without_impossible() for each in (*network.arcs[node], node))
        self._shape, self._scores = [parent.states for parent in parents], np.array(own.scores)
        correlations = network.vine.correlations(list(network.arcs[node]))
        slopes, residual = network.vine.regression(node, list(network.arcs[node]))
        # The floor keeps the number of frequencies finite. Anything near it is refused.
        self._noise = max(residual, 1e-15)
        # Tails are followed further for a rare state, to keep its small probabilities right.
        depth = 17 - np.log(own.probabilities.min())

        self._groups: list[tuple[list[int], IndependentParent | CorrelatedParents]] = []
        count, labels = connected_components(np.abs(correlations) > _NEGLIGIBLE_CORRELATION)
        for label in range(count):
            members = np.flatnonzero(labels == label)
            some, among = [parents[m] for m in members], correlations[np.ix_(members, members)]
            if len(members) > _LARGEST_GROUP or np.linalg.eigvalsh(among)[0] < _NEARLY_SINGULAR:
                raise _intractable(node)
            group = (
                CorrelatedParents(some, among, slopes[members], self._noise, depth)
                if len(members) > 1
                else IndependentParent(some[0], slopes[members[0]])
            )
            self._groups.append((np.where(labels == label, self._shape, 1).tolist(), group))

        # The rule is exact for scores that lie within one period of the cut.
        bound = sum(group.bound for _, group in self._groups) + NORMAL_TAIL * self._noise
        self._step = 2 * np.pi / (bound + np.abs(self._scores).max(initial=0))
        frequencies = NORMAL_TAIL / self._noise / self._step
        if not frequencies <= _MOST_FREQUENCIES:
            raise _intractable(node)
        self._frequencies, rows = math.ceil(frequencies), math.prod(self._shape)
        self._block = int(np.clip(_VALUES_AT_ONCE // rows, 1, _MOST_FREQUENCIES_AT_ONCE))
        points = sum(group.points for _, group in self._groups)
        self.terms = self._frequencies * (points + rows * len(self._scores))

    def table(self) -> Array:
        task = Task(self.terms)
        below = np.full((math.prod(self._shape), len(self._scores)), 0.5)
        for start in range(0, self._frequencies, self._block):
            places = np.arange(start, min(start + self._block, self._frequencies)) + 0.5
            frequencies = places * self._step
            given = np.exp(-((self._noise * frequencies) ** 2) / 2) / (np.pi * places) + 0j
            for shape, group in self._groups:
                given = given * group.characteristic(frequencies, task).reshape(*shape, -1)
            # Minus the imaginary part of `given * exp(-i * frequency * cut)`, as a real product.
            waves = -1j * np.exp(1j * np.outer(self._scores, frequencies))
            below += given.reshape(len(below), -1).view(float) @ waves.view(float).T
            task.advance(below.size * len(frequencies))
        table = np.diff(below, prepend=0, append=1)
        table[table < _ROUNDING_NOISE] = 0
        table /= table.sum(axis=1, keepdims=True)
        return table.reshape(*self._shape, -1)


def _intractable(node: str) -> TooLargeError:
    return TooLargeError(
        "An exact table for {node} would take too long: too many of its parents depend on each "
        "other, or the arcs are too close to ±1. Build the tables by counting a sample instead.",
        node=NodeId(node),
    )
