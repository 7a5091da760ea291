"""A quick guess at the arcs whose family matters most, from the normal copula's closed forms."""

from contextlib import suppress

import numpy as np

from beliefvine.analysis.stress.bearing import Bearing, Link
from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import infer
from beliefvine.inference.monte_carlo.samples import standardise
from beliefvine.numerics.normal import Array, pearson_from_spearman

_LEAST_WEIGHT = 0.01
_FARTHEST_SCORE = 8


def screened(part: Bearing) -> list[Link]:
    """Its arcs, by how much of the dependence between pinned nodes passes through each.

    Each pinned node is regressed on an arc's two ends. The arc carries the product of one node's
    slope on the parent and another's on the child, times its own correlation.
    """
    network, weights = part.network, _weights(part)
    matrix, pinned = network.vine.correlations(network.ids), network.indices(list(weights))
    weighted = matrix[:, pinned] * np.fromiter(weights.values(), float)

    def carried(arc: Link) -> float:
        ends = network.indices(arc)
        slopes = np.abs(np.linalg.pinv(matrix[np.ix_(ends, ends)]) @ weighted[ends])
        pairs = slopes[0].sum() * slopes[1].sum() - slopes[0] @ slopes[1]
        partial = abs(float(pearson_from_spearman(part.correlation(arc))))
        # Near ±1 all families are alike again.
        return float(pairs * partial * np.sqrt(1 - partial**2))

    return sorted(part.arcs, key=carried, reverse=True)


def _weights(part: Bearing) -> dict[str, float]:
    """Of each pinned node, up to 1. A formula's inputs count as far as they make it vary."""
    network = part.network
    inputs, observed = (
        [node for node in network.ids if node in own]
        for own in map(network.with_inputs, ([part.target], part.evidence))
    )
    weights = np.ones(len(inputs))
    if len(inputs) > 2:
        with suppress(InvalidInputError):  # the target has no sample
            excess = _excess(part, inputs)
            weights = np.maximum(excess / (excess.max() or 1), _LEAST_WEIGHT)
    return dict(zip(inputs, weights.tolist(), strict=True)) | dict.fromkeys(observed, 1.0)


def _excess(part: Bearing, inputs: list[str]) -> Array:
    """How much further out each input's score lies in the cases that make up the variance.

    For a sum it is in proportion to the input's coefficient, and for a rare event to its score at
    the design point.
    """
    network, target = part.network.under("normal"), part.target
    values, weights, _ = infer(network, part.evidence).weighted_sample(target, [target, *inputs])
    results = standardise(values[0])[0]
    shares = weights * (results - weights @ results) ** 2
    if not shares.sum() > 0:
        return np.zeros(len(inputs))
    squares = []
    for node, row in zip(inputs, values[1:], strict=True):
        scores = row  # the position of a state serves as well
        if node not in network.states:
            scores = network.marginal(node).score(row).clip(-_FARTHEST_SCORE, _FARTHEST_SCORE)
        spread = (scores - weights @ scores) ** 2
        squares.append(shares @ spread / shares.sum() / (weights @ spread or 1))
    return np.sqrt(np.maximum(np.array(squares) - 1, 0))
