"""The error of discretisation: the continuous network's answer to the same evidence on states."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby, product

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import lsq_linear

from beliefvine.discrete.cuts import Cuts
from beliefvine.discrete.network import StateEvidence, allowed_states
from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.inference.gaussian.conditional import MOST_INTERVALS
from beliefvine.inference.infer import Inference, infer
from beliefvine.inference.monte_carlo.given import RareEvidenceError
from beliefvine.messages import NodeId
from beliefvine.network.evidence import Evidence, Interval, by_value
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked

_MOST_RECTANGLES = 32
_NEGLIGIBLE_SHARE = 1e-7
_BEYOND_ROUNDING = 2e-12  # evidence on a formula also takes in what misses it by half of this

# The first of some adjacent states, and the one after their last: two places in `Cuts.edges`.
_Run = tuple[int, int]


def continuous_beliefs(
    network: Network, cuts: Mapping[str, Cuts], evidence: StateEvidence
) -> dict[str, Array]:
    """Each node's state probabilities in the continuous network, as accurate as `infer`.

    Adjacent states form an interval, and one interval for every observed node forms a rectangle.
    The answer is the mixture of the rectangles' posteriors, weighted by their probabilities.
    """
    runs = {}
    for node, states in allowed_states(cuts, evidence).items():
        if not (possible := [state for state in states if cuts[node].probabilities[state]]):
            raise InvalidInputError(
                "Evidence on {node}: those states are impossible.", node=NodeId(node)
            )
        runs[node] = _runs(possible)
    if len(runs) > MOST_INTERVALS:
        raise TooLargeError(
            "The continuous answer takes up to {most} observed nodes.", most=MOST_INTERVALS
        )
    if (count := math.prod(map(len, runs.values()))) > _MOST_RECTANGLES:
        raise TooLargeError(
            "The chosen states form {count:,} separate combinations of intervals, and the "
            "continuous answer takes up to {most}. Choose adjacent states.",
            count=count,
            most=_MOST_RECTANGLES,
        )
    rectangles = [dict(zip(runs, choice, strict=True)) for choice in product(*runs.values())]
    bounds = [
        _chernoff_bound(network, cuts, rectangle) if count > 1 and network.is_normal else 1.0
        for rectangle in rectangles
    ]

    own = [cuts[node].values for node in network.all_ids]
    widest = max(map(len, own), default=0)
    values = np.nextafter([row + row[-1:] * (widest - len(row)) for row in own], -np.inf)
    below, total = np.zeros_like(values), 0.0
    refusals: list[RareEvidenceError] = []
    for place in tracked(np.argsort(bounds)[::-1]):
        if bounds[place] < _NEGLIGIBLE_SHARE * total:
            break
        intervals = {
            node: _interval(cuts[node], run, _BEYOND_ROUNDING * (node in network.formulas))
            for node, run in rectangles[place].items()
        }
        try:
            posterior = infer(network, _by_values(network, intervals))
        except RareEvidenceError as refusal:  # the formulas rule this rectangle out
            refusals.append(refusal)
            continue
        weight = posterior.evidence_probability or 1.0
        below += weight * _cumulative(posterior, values)
        total += weight
    if not total:
        raise refusals[0]
    return {
        node: np.diff(row[: cuts[node].states - 1] / total, prepend=0, append=1).clip(0, 1)
        for node, row in zip(network.all_ids, below, strict=True)
    }


def total_variation(first: Array, second: Array) -> float:
    """The total variation distance: the most that two distributions differ on any set of states."""
    return float(np.abs(first - second).sum() / 2)


def _by_values(network: Network, rectangle: Mapping[str, Interval]) -> Evidence:
    return {
        node: by_value(each, network.state_values.get(node)) for node, each in rectangle.items()
    }


def _cumulative(posterior: Inference, cuts: Array) -> Array:
    """(nodes, cuts) cumulative probabilities. An ordinal node is cut between its positions."""
    below = posterior.cdf(cuts)
    for node, values in posterior.network.state_values.items():
        shares = posterior.probabilities(node)
        below[posterior.network.place(node), : len(values) - 1] = shares.cumsum()[:-1]
    return below


def _runs(states: Sequence[int]) -> list[_Run]:
    groups = (list(run) for _, run in groupby(enumerate(states), lambda pair: pair[1] - pair[0]))
    return [(run[0][1], run[-1][1] + 1) for run in groups]


def _interval(cuts: Cuts, run: _Run, margin: float) -> Interval:
    """The interval of a run of states.

    It stops short of its upper cut, which belongs to the next state, by a relative `margin`.
    """
    short = np.nextafter(np.array(cuts.values) - margin * np.abs(cuts.values), -np.inf)
    lows, highs = [None, *cuts.values], [*short.tolist(), None]
    return Interval(low=lows[run[0]], high=highs[run[1] - 1])


def _chernoff_bound(
    network: Network, cuts: Mapping[str, Cuts], rectangle: Mapping[str, _Run]
) -> float:
    """Chernoff's bound on a rectangle's probability, from its point of highest normal density.

    It lets a rectangle that is too unlikely to compute be left out beside a likely one.
    """
    rectangle = {node: run for node, run in rectangle.items() if node not in network.formulas}
    if not rectangle:
        return 1.0
    cholesky = network.vine.basis(list(rectangle)).cholesky
    whiten = solve_triangular(cholesky, np.eye(len(rectangle)), lower=True)
    ends = np.transpose([cuts[node].score_edges[list(run)] for node, run in rectangle.items()])
    return math.exp(-lsq_linear(whiten, np.zeros(len(rectangle)), tuple(ends), method="bvls").cost)
