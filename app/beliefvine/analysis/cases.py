"""Small samples, for scatter and cobweb plots."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from beliefvine.analysis.correlation_ratio import Response
from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.inference.infer import RANDOM_SEED, Inference, sample_of
from beliefvine.inference.monte_carlo.samples import standardise
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array

MOST_CASES, MOST_PLOTTED_NODES = 5000, 100
_FEWEST_UNUSUAL = 0.05  # the share of cases in which a target must leave its most common value


@dataclass(frozen=True)
class Cases:
    """A small sample. Cases in which any of the nodes is not finite are left out."""

    nodes: tuple[str, ...]
    values: Array  # (nodes, cases)
    percentiles: Array  # the same shape: mid-ranks among these cases, between 0 and 100
    non_finite: int
    are_typical: bool  # or else about half are chosen for their share of a target's variance

    @classmethod
    def of(
        cls, network: Network, names: tuple[str, ...], rows: Array, *, are_typical: bool
    ) -> "Cases":
        table = np.array(list(map(network.values_of, names, rows)))
        values = table[:, np.isfinite(table).all(axis=0)]
        count = values.shape[1]
        ranks = 100 * (scipy.stats.rankdata(values, axis=1) - 0.5) / count if count else values
        return cls(names, values, ranks, table.shape[1] - count, are_typical)


def cases(
    network: Network,
    evidence: Evidence,
    nodes: Sequence[str],
    size: int = 500,
) -> Cases:
    """Typical cases, which are independent draws."""
    names = tuple(dict.fromkeys(nodes))
    if not names or size < 1:
        raise InvalidInputError("A plot needs at least one node and one case.")
    if size > MOST_CASES or len(names) > MOST_PLOTTED_NODES:
        raise TooLargeError(
            "A plot takes up to {cases:,} cases of {most} nodes.",
            cases=MOST_CASES,
            most=MOST_PLOTTED_NODES,
        )
    rows = sample_of(network, evidence, names, size)
    return Cases.of(network, names, rows, are_typical=True)


def telling_cases(inference: Inference, causes: Sequence[str], target: str, size: int) -> Cases:
    """Cases of the causes and then the target, which show how the target varies.

    They are typical ones, unless those miss a rare event or most of the variance. Then half are
    drawn in proportion to their share of the variance, which for an event means given that event.
    """
    network, names = inference.network, (*causes, target)
    typical = cases(network, inference.evidence, names, size)
    results, sd = typical.values[-1], inference.only(target).moments()[1, 0]
    if not (len(results) and sd > 0):
        return typical
    unusual = 1 - np.unique(results, return_counts=True)[1].max() / len(results)
    if unusual >= _FEWEST_UNUSUAL and standardise(results)[2] > sd / 4:
        return typical
    sample = inference.weighted_sample(target, names)
    results = network.values_of(target, sample.values[-1])
    kept = np.isfinite(results)
    response = Response(results[kept], sample.weights[kept], sample.replicates[kept])
    shares = response.weights * (1 + response.values**2)
    chosen = np.random.default_rng(RANDOM_SEED).choice(len(shares), size, p=shares / shares.sum())
    return Cases.of(network, names, sample.values[:, kept][:, chosen], are_typical=False)
