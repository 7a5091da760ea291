"""Nodes as the features that a policy is learnt from: a score for each case, and its value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from beliefvine.analysis.decision.cases import Cases
from beliefvine.inference.monte_carlo.drawing import completion
from beliefvine.inference.monte_carlo.streams import stream
from beliefvine.marginals import Distribution
from beliefvine.numerics.normal import Array

_MOST_CATEGORIES = 24  # values of a node without states, each of which gets an option of its own


class Scored(NamedTuple):
    """A node with a continuous marginal in each case."""

    scores: Array
    marginal: Distribution

    def value(self, scores: Array) -> Array:
        return self.marginal.value(scores)


class Ranked:
    """Any other node in each case. Its scores are those of its values' ranks, so ties stay ties."""

    def __init__(self, values: Array, weights: Array, states: int) -> None:
        if states:
            self.values, self.places = np.arange(float(states)), values.astype(np.intp)
        else:
            self.values, self.places = np.unique(values, return_inverse=True)
        self.is_few = bool(states) or len(self.values) <= _MOST_CATEGORIES
        masses = np.bincount(self.places, weights, len(self.values))
        below, above = masses.cumsum() - masses / 2, masses[::-1].cumsum()[::-1] - masses / 2
        self._scores = np.sign(above - below) * ndtri(np.minimum(below, above).clip(1e-300, 0.5))

    @property
    def scores(self) -> Array:
        return self._scores[self.places]

    def value(self, scores: Array) -> Array:
        is_finite = np.isfinite(self.values)
        return np.interp(scores, self._scores[is_finite], self.values[is_finite])


Feature = Scored | Ranked


def features_of(cases: Cases, names: Sequence[str]) -> list[Feature]:
    """Nodes that the objective does not need are drawn given those that it does."""
    space, scores = cases.space, cases.scores
    if not set(names).issubset(space.network.all_ids):
        given = cases.given.of(cases.given.network.taking(cases.combinations[0]))
        whole = given.space([*space.network.all_ids, *names])
        rng = stream(given.random_seed, 0, 0, 14)
        space, scores = whole, completion(given, space, whole)(scores, rng)
    network = space.network
    ranked = {n for n in names if n in network.formulas or network.marginal(n).has_atoms}
    values = space.values(scores, frozenset(ranked))
    return [
        Ranked(values[name], cases.weights, len(network.states.get(name, ())))
        if name in ranked
        else Scored(scores[network.index(name)], network.marginal(name))
        for name in names
    ]
