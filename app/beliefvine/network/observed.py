"""Evidence on a network's probabilistic nodes, checked and expressed in normal scores."""

from collections.abc import Mapping

import numpy as np

from beliefvine.network.bounds import read_observation
from beliefvine.network.evidence import Evidence, by_position
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array

# Intervals of some nodes' normal scores, by the node's index.
Confinement = Mapping[int, tuple[float, float]]


class ObservedNodes:
    """What the evidence says about each observed node, by the node's index.

    An untied value fixes the node's normal score, and is in `scores`. An interval, a state or a
    tied value confines the score to an interval, and is in `ends`. In the node's own units,
    `ranges` has the least and greatest value that remain, and `values` those that are equal.

    `confined` narrows the `ends` of uncertain nodes further, which gives an event's probability.
    """

    def __init__(
        self, network: Network, evidence: Evidence, confined: Confinement | None = None
    ) -> None:
        self.network, self.evidence = network, evidence
        self.scores: dict[int, float] = {}
        self.ends: dict[int, tuple[float, float]] = {}
        self.values: dict[int, float] = {}
        self.ranges: dict[int, tuple[float, float]] = {}
        # In the network's order, so that the numbers do not depend on how the evidence is listed.
        for node in sorted(map(network.index, evidence)):
            name = network.ids[node]
            seen = by_position(name, evidence[name], network.state_values.get(name))
            (low, high), (start, end) = read_observation(name, network.marginals[node], seen)
            self.ranges[node] = low, high
            if low == high:
                self.values[node] = low
            if start == end:
                self.scores[node] = start
            else:
                self.ends[node] = start, end
        self.ends |= confined or {}

    @property
    def has_probability(self) -> bool:
        """Whether any of the `ends` were observed. What is set has no probability."""
        return any(self.network.ids[node] not in self.network.cut for node in self.ends)

    @property
    def premises(self) -> Evidence:
        """The untied values and all that is set, given which the rest has its probability."""
        network = self.network
        return {
            name: seen
            for name, seen in self.evidence.items()
            if name in network.cut or network.index(name) in self.scores
        }

    def range(self, node: int) -> tuple[float, float]:
        return self.ranges.get(node, (-np.inf, np.inf))

    def score_range(self, node: int) -> tuple[float, float]:
        return self.ends.get(node, (-np.inf, np.inf))

    def certain_cdf(self, node: int, values: Array) -> Array:
        """`P(X <= x)` where the node's support or its observation makes that 0 or 1, else NaN."""
        marginal, (low, high) = self.network.marginals[node], self.range(node)
        low, high = max(low, marginal.support[0]), min(high, marginal.support[1])
        has_no_atom = marginal.score(values) <= self.score_range(node)[0]
        is_under = (values < low) | ((values == low) & has_no_atom)
        return np.select([values >= high, is_under], [1.0, 0.0], np.nan)
