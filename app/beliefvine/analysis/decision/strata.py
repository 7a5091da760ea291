"""Strata: sets of rare cases on which an option's mean depends, each with a sample of its own."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from beliefvine.analysis.decision.addends import Addend, Naming, Span, addends_of, span_ending_at
from beliefvine.inference.monte_carlo.drawing import Drawn, completed_scores
from beliefvine.inference.monte_carlo.given import Given
from beliefvine.inference.monte_carlo.ladder import DEPTH, Rung
from beliefvine.inference.monte_carlo.posterior import Sampled, SamplePosterior
from beliefvine.inference.monte_carlo.rare_values import RareValues
from beliefvine.inference.monte_carlo.samples import Moments, WeightedSample
from beliefvine.inference.monte_carlo.screening import widened
from beliefvine.inference.monte_carlo.stratification import stratified_moments
from beliefvine.inference.posterior import Chance
from beliefvine.inference.rare_events.integration import Effort
from beliefvine.inference.rare_events.space import Space
from beliefvine.inference.rare_events.target import Condition
from beliefvine.inference.rare_events.terms import terms_of
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked

_PRECISE = 0.002  # an error, beside the objective's size, that a long tail may leave
_FEWEST_HITS = 256  # of a switch's rarer outcome
_BORROWED = 0.005, 0.03  # the error that others' strata may leave: for one option, and at most
_LEAST_SHARE = 0.05
_ENOUGH = Effort(0.025, points=2**13)


class Stratum(NamedTuple):
    """The cases in which `sign` times a node of a space lies in (`low`, `high`]."""

    space: Space
    node: str
    sign: int
    low: float
    high: float
    chance: float  # of exceeding `low`
    error: float  # relative
    sample: WeightedSample  # of normal scores, given that
    share: float = 1.0  # of the cases that it deserves, if not all can be kept

    def holds(self, values: Array) -> np.ndarray:
        return (self.sign * values > self.low) & (self.sign * values <= self.high)


class _Searched(NamedTuple):
    """The strata of one addend."""

    strata: Sequence[Stratum]
    covers: np.ndarray  # whether each scout lies in any of them
    scores: Array  # of the cases in that which matters most
    weights: Array  # which sum to its chance


class NoMeanError(Exception):
    """Ever rarer cases keep changing a mean."""


class Stratifier:
    """Finds the strata of one option after another. What they have in common is searched once."""

    def __init__(self, given: Given, ordinary: Drawn, objective: str, options: int) -> None:
        self._given, self._ordinary, self._objective = given, ordinary, objective
        self._naming, self._searched = Naming(), set[str]()
        self._scouts, self._found = np.hstack(widened(ordinary.scouts)), list[_Searched]()
        self._borrowed = float(np.clip(_BORROWED[0] * np.sqrt(options), 0, _BORROWED[1]))

    @property
    def strata(self) -> list[Stratum]:
        return [stratum for each in self._found for stratum in each.strata]

    def add(self, network: Network, values: Mapping[str, Array]) -> None:
        """For an option's network, with the `values` of its nodes in the ordinary sample."""
        objective, (_, weights, replicates) = self._objective, self._ordinary.sample
        mean, sd, _ = Moments.of(values[objective], weights, replicates)
        tolerance = _PRECISE * max(abs(mean), sd)
        try:
            self._search(network, values, addends := addends_of(network, objective), tolerance)
        except NoMeanError:  # a sum can have one all the same, as (exp(x) - 1) / x has
            if len(addends) == 1:
                raise
            whole = Span(objective, 0, network.formulas[objective].size)
            self._search(network, values, [whole], tolerance)

    def _search(
        self,
        network: Network,
        values: Mapping[str, Array],
        addends: Sequence[Addend],
        tolerance: float,
    ) -> None:
        """A switch that is too rare for the ordinary sample gets strata, however slight it is."""
        formulas, names = self._naming.formulas(network, addends)
        if not (names := [name for name in names if name not in self._searched]):
            return
        # Formulas with trials stay, as the rows of the normal scores depend on them.
        with_trials = (node for node, each in formulas.items() if each.written_trials)
        needed = network.with_formulas(formulas).with_inputs(
            [*names, *self._given.evidence, *with_trials]
        )
        network = network.with_formulas({n: each for n, each in formulas.items() if n in needed})
        given, (scores, weights, replicates) = self._given.of(network), self._ordinary.sample
        found = dict(values)
        for node in network.formula_order:
            if node not in found:
                found[node] = np.broadcast_to(network.evaluate(node, found, scores), weights.shape)
        quick, switches = SamplePosterior(given, network.all_ids, names), list[Addend]()
        sample = WeightedSample(np.array([found[name] for name in names]), weights, replicates)
        quick.adopt(self._ordinary._replace(sample=sample), names)
        for name, row in zip(tracked(names), sample.values, strict=True):
            if _needs_strata(quick.sampled(name), tolerance):
                self._cover(quick, name, sample._replace(values=row[None]))
            else:
                keys = (key for key in terms_of(network).switches(name) if isinstance(key, tuple))
                switches += (span_ending_at(network, *key) for key in keys)
            self._searched.add(name)
        if switches:
            self._search(network, found, switches, np.inf)

    def _cover(self, quick: SamplePosterior, name: str, ordinary: WeightedSample) -> None:
        space = quick.given.space(quick.names)
        scouted = _values(space, name, self._scouts)
        may_borrow = self._found and not quick.sampled(name).unseen
        if may_borrow and self._can_borrow(space, name, scouted, ordinary.values):
            return
        if strata := list(_strata(quick, name, ordinary)):
            main = max(strata, key=lambda each: each.share)
            sample = main.sample.take(main.holds(_values(space, name, main.sample.values)))
            covers = np.any([each.holds(scouted) for each in strata], axis=0)
            self._found.append(
                _Searched(strata, covers, sample.values, main.chance * sample.weights)
            )

    def _can_borrow(self, space: Space, name: str, scouted: Array, ordinary: Array) -> bool:
        """Whether earlier strata serve, as the floods of a low dike do for a slightly higher one.

        They must hold all scouts whose values matter, and give the addend's mean precisely.
        """
        usual, unseen = np.median(ordinary), 2 * self._ordinary.sample.weights.max()
        sizes = np.nan_to_num(np.abs(scouted - usual), nan=np.inf)
        outside = [unseen * sizes[~each.covers].max(initial=0) for each in self._found]
        nearest = np.lexsort([[each.strata[0].chance for each in self._found], outside])[0]
        _, _, scores, weights = self._found[nearest]
        terms = weights * np.abs(_values(space, name, scores) - usual)
        error = np.sqrt(np.einsum("i,i", terms, terms))
        return bool(error + outside[nearest] < self._borrowed * terms.sum())


def _values(space: Space, node: str, scores: Array) -> Array:
    return space.values(scores, frozenset([node]))[node]


def _needs_strata(own: Sampled, tolerance: float) -> bool:
    is_rough = own.distribution.moments.error > tolerance
    if own.states:
        return is_rough or own.states.chances.min() * own.distribution.effective_size < _FEWEST_HITS
    doubts = own.doubts
    is_slight = doubts.is_only_long and not (doubts.is_absent[0] or is_rough)
    return bool(own.unseen) or (doubts.concern_the_mean and not is_slight)


def _strata(quick: SamplePosterior, name: str, ordinary: WeightedSample) -> Iterator[Stratum]:
    given, tails = quick.given, RareValues(quick, name, keeps_scores=True).strata
    if tails and np.isnan(stratified_moments(ordinary, tails).mean):
        raise NoMeanError
    usual = np.median(ordinary.values)
    for sign, rungs, _ in tails:
        sizes = [x.chance.value * abs(x.distribution.moments.mean - sign * usual) for x in rungs]
        for stratum, size in zip(_of_rungs(given, name, sign, rungs), sizes, strict=True):
            yield stratum._replace(share=max(size / (sum(sizes) or 1), _LEAST_SHARE))


def reaching(given: Given, node: str, value: float, *, is_atom: bool) -> Iterator[Stratum]:
    """The strata of a node's tail as far as a value, or else that of this value alone."""
    if is_atom:
        if found := given.restricted(Condition(node, value, value), _ENOUGH):
            chance, own = found
            sample = WeightedSample(own.scores, own.weights, own.replicates)
            yield _stratum(given, node, 1, (np.nextafter(value, -np.inf), value), chance, sample)
        return
    quick, rungs = SamplePosterior(given, [node], [node]), list[Rung]()
    is_upper = value > quick.distribution(node).quantiles(0.5)
    ladder = RareValues(quick, node, keeps_scores=True).ladder(upper=bool(is_upper))
    for rung in ladder:
        rungs.append(rung)
        if rung.end > ladder.sign * value or rung.chance.value < DEPTH:
            break
    yield from _of_rungs(given, node, ladder.sign, rungs[1:])


def _of_rungs(given: Given, node: str, sign: int, rungs: Sequence[Rung]) -> Iterator[Stratum]:
    for rung, following in zip_longest(rungs, rungs[1:]):
        assert rung.sample
        assert rung.scores is not None
        ends = rung.start, following.start if following else np.inf
        yield _stratum(
            given, node, sign, ends, rung.chance, rung.sample._replace(values=rung.scores)
        )


def _stratum(
    given: Given,
    node: str,
    sign: int,
    ends: tuple[float, float],
    chance: Chance,
    sample: WeightedSample,
) -> Stratum:
    """From a sample of the normal scores that the node needs."""
    whole, sample = given.space(given.network.all_ids), sample.take(sample.weights > 0)
    sample = sample._replace(
        values=completed_scores(given, given.space([node]), sample.values, whole)
    )
    return Stratum(whole, node, sign, *ends, chance.value, chance.error / chance.value, sample)
