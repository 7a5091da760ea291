"""One weighted sample of cases, in which the objective is evaluated under every option.

An ordinary sample is joined by those of the strata that any option's mean needs. Where they
overlap, they share a case by the square of how densely each is sampled: the power heuristic.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from beliefvine.analysis.decision.strata import NoMeanError, Stratifier, Stratum, reaching
from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import COPULAS, RANDOM_SEED, SAMPLES, Copula
from beliefvine.inference.monte_carlo.drawing import drawn_scores
from beliefvine.inference.monte_carlo.given import Given, sample_size
from beliefvine.inference.monte_carlo.points import REPLICATES, standard_error
from beliefvine.inference.monte_carlo.samples import WeightedSample
from beliefvine.inference.monte_carlo.streams import stream
from beliefvine.inference.rare_events.moves import resampled
from beliefvine.inference.rare_events.space import Space
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.network.actions import acted
from beliefvine.network.choices import combinations
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerals import probability
from beliefvine.numerics.normal import Array, Indices
from beliefvine.progress import tracked

_MOST_TAIL_CASES, _MOST_TAIL_VALUES, _FEWEST_OF_A_STRATUM = 2**19, 2**24, 2**8


class Far(NamedTuple):
    """A value of a node that an ordinary sample does not reach."""

    node: str
    value: float
    is_atom: bool  # whether it has a chance of its own, as a state has


@dataclass(frozen=True)
class Cases:
    """The objective's `results` under each of the `combinations`: (combinations, cases)."""

    objective: str
    combinations: list[dict[str, str]]
    given: Given  # the whole network after the evidence's actions, with the choices open
    space: Space  # that of the `scores`: what the objective needs, under the first combination
    scores: Array
    results: Array
    weights: Array  # which sum to 1
    replicates: Indices
    starts: Indices  # of the ordinary sample, and of each stratum's after it
    chance_errors: Array  # the relative error of the total weight of each of those

    @property
    def ordinary(self) -> slice:
        return slice(self.starts[1] if len(self.starts) > 1 else None)

    def mean(self, values: Array) -> tuple[float, float]:
        """The mean of a value in each case, and its standard error."""
        if values.min() == values.max():
            return float(values[0]), 0.0
        terms = values - (mean := np.einsum("i,i", self.weights, values))
        terms *= self.weights
        spread = standard_error(np.bincount(self.replicates, terms, REPLICATES))
        # Replicates can agree by chance: on a stratum's weight, or on a jump in a few cases.
        of_chances = np.linalg.norm(self.chance_errors * np.add.reduceat(terms, self.starts))
        return float(mean), float(np.max([spread, of_chances, terms.max(), -terms.min()]))


def draw_cases(
    network: Network, evidence: Evidence, objective: str, copula: Copula, size: int = SAMPLES
) -> Cases:
    """For every combination of the choices that the evidence leaves open.

    The ordinary sample has at most `size` cases. Refuses an objective without a mean.
    """
    network, evidence = acted(network, evidence)
    _check(network, evidence, objective)
    return _drawn(Given(network, evidence, COPULAS[copula].sampler, RANDOM_SEED, size), objective)


def redrawn(cases: Cases, far: Sequence[Far]) -> Cases:
    """New cases, which also reach these values whether or not the objective is unusual there."""
    return _drawn(cases.given, cases.objective, far)


def _drawn(whole: Given, objective: str, far: Sequence[Far] = ()) -> Cases:
    kind, evidence = whole.kind, whole.evidence
    core = kind.subnetwork(whole.network, [objective, *evidence, *(each.node for each in far)])
    every = combinations(core.choices)
    size = min(whole.size, sample_size(max(len(core.all_ids), len(every))))
    given = Given(core.taking(every[0]), evidence, kind, RANDOM_SEED, size)
    space = given.space(given.network.all_ids)
    ordinary, results, strata = _explored(given, space, core, objective)
    for node, value, is_atom in tracked(far):
        strata += reaching(given, node, value, is_atom=is_atom)
    most = min(_MOST_TAIL_CASES, _MOST_TAIL_VALUES // max(len(every), space.dimension))
    per_share = most / (sum(each.share for each in strata) or 1)
    strata = [_thinned(each, int(per_share * each.share), n) for n, each in enumerate(strata)]
    samples = [ordinary, *(each.sample for each in strata)]
    scores, weights, replicates = WeightedSample.joined(samples) if strata else ordinary
    starts = np.cumsum([0, *(len(each.weights) for each in samples[:-1])])
    if strata:
        results = np.hstack([results, _results(space, core, objective, scores[:, starts[1] :])])
        weights = _shared(ordinary, strata, scores, starts)
        is_lost = ~np.isfinite(results).all(axis=0)  # being so far out that it overflows
        results[:, is_lost], weights[is_lost] = results[:, :1], 0
    return Cases(
        objective,
        every,
        whole,
        space,
        scores,
        results,
        weights / weights.sum(),
        replicates,
        starts,
        np.array([0, *(each.error for each in strata)]),
    )


def _check(network: Network, evidence: Evidence, objective: str) -> None:
    for node in filter(network.undecided.__contains__, evidence):
        raise InvalidInputError(
            "{node} depends on the choice, so it cannot be known before choosing. Drop the "
            "evidence on it.",
            node=NodeId(node),
            field="evidence",
        )
    if objective not in network.undecided:
        raise InvalidInputError(
            "No choice affects {node}, so there is nothing to decide. The objective must be a "
            "formula that uses {choices}.",
            node=NodeId(objective),
            choices=Series(map(NodeId, network.choices), last=" or "),
            field="objective",
        )


def _explored(
    given: Given, space: Space, core: Network, objective: str
) -> tuple[WeightedSample, Array, list[Stratum]]:
    """The ordinary sample of normal scores, each option's results in it, and the strata."""
    drawn = drawn_scores(given, space)
    stratifier, results = Stratifier(given, drawn, objective, len(combinations(core.choices))), []
    scores, weights, _ = drawn.sample
    for network, values in _under_each(space, core, scores):
        if share := float(weights[~np.isfinite(values[objective])].sum()):
            reason = Message("it is undefined in {share} of the cases", share=probability(share))
            raise _no_mean(objective, network, core, reason)
        try:
            stratifier.add(network, values)
        except NoMeanError:
            reason = Message("ever rarer cases keep changing it")
            raise _no_mean(objective, network, core, reason) from None
        results.append(values[objective])
    return drawn.sample, np.array(results), stratifier.strata


def _under_each(
    space: Space, core: Network, scores: Array
) -> Iterator[tuple[Network, dict[str, Array]]]:
    """Each option's network with its nodes' values. What all options share is computed once."""
    shared = {str(k): x for k, x in space.values(scores, frozenset(core.all_ids)).items()}
    for network in map(core.taking, tracked(combinations(core.choices))):
        values = dict(shared)
        for node in filter(core.undecided.__contains__, network.formula_order):
            values[node] = np.broadcast_to(network.evaluate(node, values, scores), scores.shape[1:])
        yield network, values


def _results(space: Space, core: Network, objective: str, scores: Array) -> Array:
    return np.array([values[objective] for _, values in _under_each(space, core, scores)])


def _no_mean(objective: str, option: Network, core: Network, reason: Message) -> InvalidInputError:
    return InvalidInputError(
        "{node} has no mean under {option}, as {reason}. Options are compared by their means, so "
        "mend its formula, bound the inputs that it uses, or choose another objective.",
        node=NodeId(objective),
        option=Series((Quoted(option.taken[choice]) for choice in core.choices), last=" and "),
        reason=reason,
        field="objective",
    )


def _thinned(stratum: Stratum, count: int, place: int) -> Stratum:
    if len((sample := stratum.sample).weights) <= (count := max(count, _FEWEST_OF_A_STRATUM)):
        return stratum
    chosen = resampled(sample.weights, count, stream(RANDOM_SEED, place, 0, 10))
    kept, copies = np.unique(chosen, return_counts=True)
    return stratum._replace(sample=sample.take(kept)._replace(weights=copies / count))


def _shared(
    ordinary: WeightedSample, strata: Sequence[Stratum], scores: Array, starts: Indices
) -> Array:
    """Each case's weight in its own sample, times that sample's share of the case."""
    powers = np.full(scores.shape[1], power := float(len(ordinary.weights)) ** 2)
    parts = [power * ordinary.weights]
    for (space, node), of_node in groupby(tracked(strata), lambda each: (each.space, each.node)):
        values = space.values(scores, frozenset([node]))[node]
        for each in of_node:
            weights, start = each.sample.weights, starts[len(parts)]
            holds, power = each.holds(values), (len(weights) / each.chance) ** 2
            powers += holds * power
            parts.append(power * each.chance * weights * holds[start : start + len(weights)])
    return np.concatenate(parts) / powers
