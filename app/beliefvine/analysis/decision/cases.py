"""One weighted sample of cases, in which the objective is evaluated under every option.

An ordinary sample is joined by the rungs that each option's mean needs. A rung stands for the cases
of its own *stratum*, such as those with a rare loss. Where strata overlap, they share a case in
proportion to how densely each is sampled, which is the balance heuristic (Veach and Guibas).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from beliefvine.analysis.decision.contrast import DIFFERENCE, contrast
from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import COPULAS, RANDOM_SEED, SAMPLES, Copula
from beliefvine.inference.monte_carlo.drawing import Drawn, completed_scores, drawn_scores
from beliefvine.inference.monte_carlo.given import Given, sample_size
from beliefvine.inference.monte_carlo.ladder import Rung
from beliefvine.inference.monte_carlo.points import REPLICATES, standard_error
from beliefvine.inference.monte_carlo.posterior import SamplePosterior
from beliefvine.inference.monte_carlo.rare_values import RareValues
from beliefvine.inference.monte_carlo.samples import Moments, WeightedSample
from beliefvine.inference.monte_carlo.stratification import stratified_moments
from beliefvine.inference.monte_carlo.streams import stream
from beliefvine.inference.rare_events.moves import resampled
from beliefvine.inference.rare_events.space import Space
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.network.actions import acted
from beliefvine.network.choices import Combination, combinations
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerals import probability
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array, Indices
from beliefvine.progress import tracked

_MOST_TAIL_CASES, _MOST_TAIL_VALUES, _FEWEST_OF_A_RUNG = 2**19, 2**24, 2**8
_MASKED = 0.3  # the spread of a difference, as a share of the objective's, that needs a ladder
_VALUES_AT_ONCE = 2**20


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
    starts: Indices  # of the ordinary sample, and of each rung after it
    chance_errors: Array  # the relative error of the total weight of each of those

    @property
    def ordinary(self) -> slice:
        return slice(self.starts[1] if len(self.starts) > 1 else None)

    def mean(self, values: Array) -> tuple[float, float]:
        """The mean of a value in each case, and its standard error."""
        if values.min() == values.max():
            return float(values[0]), 0.0
        terms = self.weights * (values - (mean := self.weights @ values))
        spread = standard_error(np.bincount(self.replicates, terms, REPLICATES))
        # Replicates can agree by chance: on a rung's weight, or on a jump in a few cases.
        of_chances = np.linalg.norm(self.chance_errors * np.add.reduceat(terms, self.starts))
        return float(mean), float(np.max([spread, of_chances, np.abs(terms).max()]))


class _Stratum(NamedTuple):
    """The cases in which `sign * (results[option] - results[less])` lies in (`low`, `high`]."""

    option: int
    less: int | None
    sign: int
    low: float
    high: float
    chance: float  # of exceeding `low`
    error: float  # relative
    sample: WeightedSample  # of normal scores, given that

    def holds(self, results: Array) -> np.ndarray:
        own = self.sign * (results[self.option] - (0 if self.less is None else results[self.less]))
        return (own > self.low) & (own <= self.high)


def draw_cases(
    network: Network, evidence: Evidence, objective: str, copula: Copula, size: int = SAMPLES
) -> Cases:
    """For every combination of the choices that the evidence leaves open.

    The ordinary sample has at most `size` cases. Refuses an objective without a mean.
    """
    network, evidence = acted(network, evidence)
    _check(network, evidence, objective)
    kind = COPULAS[copula].sampler
    core = kind.subnetwork(network, [objective, *evidence])
    every = combinations(core.choices)
    size = min(size, sample_size(max(len(core.ids), len(every))))
    options = _Options(
        Given(core.taking(every[0]), evidence, kind, RANDOM_SEED, size), core, objective
    )
    strata = list(options.strata())
    samples = [options.ordinary.sample, *(each.sample for each in strata)]
    scores, _, replicates = WeightedSample.joined(samples) if strata else samples[0]
    results = np.hstack(
        [options.ordinary_results, *(options.results(x.values) for x in samples[1:])]
    )
    starts = np.cumsum([0, *(len(each.weights) for each in samples[:-1])])
    weights = _balanced(samples[0], strata, results, starts)
    is_finite = np.isfinite(results).all(axis=0)  # but for cases so far out that they overflow
    results[:, ~is_finite], weights[~is_finite] = results[:, :1], 0
    return Cases(
        objective,
        every,
        Given(network, evidence, kind, RANDOM_SEED, size),
        options.space,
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


class _Options:
    """The objective under each combination, and the strata that its means and differences need."""

    def __init__(self, given: Given, core: Network, objective: str) -> None:
        self._given, self._objective, self._undecided = given, objective, core.undecided
        self._combinations = combinations(core.choices)
        self._networks = [core.taking(each) for each in self._combinations]
        self._inputs = frozenset(given.network.all_ids).difference(core.undecided)
        self.space = given.space(given.network.all_ids)
        self.ordinary = drawn_scores(given, self.space)
        self.ordinary_results = self.results(self.ordinary.sample.values)

    def results(self, scores: Array) -> Array:
        """What does not depend on the choices is computed once."""
        found = np.empty((len(self._networks), scores.shape[1]))
        for run in tracked(chunks(scores.shape[1], len(self._inputs), _VALUES_AT_ONCE)):
            own = scores[:, run]
            values = {str(k): x for k, x in self.space.values(own, self._inputs).items()}
            for row, network in zip(found, self._networks, strict=True):
                for node in filter(self._undecided.__contains__, network.formula_order):
                    values[node] = network.evaluate(node, values, own)
                row[run] = values[self._objective]
        return found

    def strata(self) -> Iterator[_Stratum]:
        """Of each option, and then of each difference that is small beside the objective."""
        results, (_, weights, replicates) = self.ordinary_results, self.ordinary.sample
        found, moments = list[_Stratum](), list[Moments]()
        for option, network in enumerate(tracked(self._networks)):
            if share := float(weights[~np.isfinite(results[option])].sum()):
                raise self._no_mean(option, _undefined(share))
            moments.append(Moments.of(results[option], weights, replicates))
            found += self._of(network, self._objective, option)
        for option, network in enumerate(tracked(self._networks[1:]), 1):
            spreads = [
                Moments.of(x, weights, replicates).sd for x in results[option] - results[:option]
            ]
            less = int(np.argmin(spreads))
            if spreads[less] < _MASKED * max(moments[option].sd, moments[less].sd):
                twin = contrast(network, self._networks[less], self._undecided, self._objective)
                found += self._of(twin, DIFFERENCE, option, less)
        most = min(_MOST_TAIL_CASES, _MOST_TAIL_VALUES // max(len(results), self.space.dimension))
        for place, each in enumerate(found):
            yield each._replace(sample=_thinned(each.sample, most // len(found), place))

    def _of(
        self, network: Network, name: str, option: int, less: int | None = None
    ) -> Iterator[_Stratum]:
        given, results = self._given.of(network), self.ordinary_results
        row = results[option] - (0 if less is None else results[less])
        sample = self.ordinary.sample._replace(values=row[None])
        quick = SamplePosterior(given, network.all_ids, [name])
        quick.adopt(Drawn(sample, self.ordinary.scouts), [name])
        tails = RareValues(quick, name, keeps_scores=True).strata
        if less is None and tails and np.isnan(stratified_moments(sample, tails).mean):
            raise self._no_mean(option, Message("ever rarer cases keep changing it"))
        for sign, rungs, _ in tails:
            for rung in rungs:
                high = np.inf if rung is rungs[-1] else rung.end
                chance, own = rung.chance.value, self._sample(given, name, rung)
                error = rung.chance.error / chance
                yield _Stratum(option, less, sign, rung.start, high, chance, error, own)

    def _sample(self, given: Given, name: str, rung: Rung) -> WeightedSample:
        assert rung.sample
        assert rung.scores is not None
        whole = given.space(given.network.all_ids)
        scores = completed_scores(given, given.space([name]), rung.scores, whole)
        return rung.sample._replace(values=scores).take(rung.sample.weights > 0)

    def _no_mean(self, option: int, reason: Message) -> InvalidInputError:
        return InvalidInputError(
            "{node} has no mean under {option}, as {reason}. Options are compared by their means, "
            "so mend its formula, bound the inputs that it uses, or choose another objective.",
            node=NodeId(self._objective),
            option=named(self._combinations[option]),
            reason=reason,
            field="objective",
        )


def named(combination: Combination) -> Message:
    """Its options, for a refusal."""
    return Series(map(Quoted, combination.values()), last=" and ")


def _undefined(share: float) -> Message:
    return Message("it has no finite value in {share} of the cases", share=probability(share))


def _thinned(sample: WeightedSample, count: int, place: int) -> WeightedSample:
    if len(sample.weights) <= (count := max(count, _FEWEST_OF_A_RUNG)):
        return sample
    chosen = resampled(sample.weights, count, stream(RANDOM_SEED, place, 0, 10))
    kept, copies = np.unique(chosen, return_counts=True)
    return sample.take(kept)._replace(weights=copies / count)


def _balanced(
    ordinary: WeightedSample, strata: Sequence[_Stratum], results: Array, starts: Indices
) -> Array:
    """Each case's weight in its own sample, times that sample's share of the density there."""
    densities = np.full(results.shape[1], size := 1 / np.square(ordinary.weights).sum())
    parts = [size * ordinary.weights]
    for each, start in zip(strata, starts[1:], strict=True):
        weights, holds = each.sample.weights, each.holds(results)
        densities += holds * ((size := 1 / np.square(weights).sum()) / each.chance)
        parts.append(size * weights * holds[start : start + len(weights)])
    return np.concatenate(parts) / densities
