"""The posterior that uses the methods for rare events on what an ordinary sample leaves open."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from beliefvine.inference.copula_posterior import TOO_SMALL
from beliefvine.inference.monte_carlo.given import Given
from beliefvine.inference.monte_carlo.ladder import Ladder
from beliefvine.inference.monte_carlo.posterior import FAR, SamplePosterior
from beliefvine.inference.monte_carlo.samples import Moments
from beliefvine.inference.monte_carlo.screening import Doubts
from beliefvine.inference.monte_carlo.stratification import Strata, stratified_moments
from beliefvine.inference.posterior import Chance, Tail
from beliefvine.inference.rare_events.adaptation import adapt
from beliefvine.inference.rare_events.integration import RESOLVED, Effort
from beliefvine.inference.rare_events.space import node_of
from beliefvine.inference.rare_events.target import Condition
from beliefvine.marginals.state_values import StateDistribution
from beliefvine.messages import Message, NodeId
from beliefvine.numerics.normal import Array

_RAREST_SWITCH = 1e-16


def rare_chance(given: Given, condition: Condition, hints: Sequence[Array] = ()) -> Chance:
    """The chance of a condition on a node, given the evidence. It is 0 only if that is proven."""
    if given.rules_out(condition):
        return Chance(0.0)
    name = node_of(condition.key)
    if (found := given.restricted(condition, Effort(), hints)) is None:
        return Chance(np.nan, 0.0, _not_found(name))
    return _if_resolved(name, found[0]) if found[0].value else Chance(np.nan, 0.0, TOO_SMALL)


def _not_found(name: str) -> Message:
    return Message(
        "A search found no such case of {node}. It is impossible, or far rarer than 10⁻¹².",
        node=NodeId(name),
    )


def _if_resolved(name: str, chance: Chance) -> Chance:
    if not chance.error > RESOLVED * chance.value:
        return chance
    reason = Message(
        "This chance of {node} is not resolved. It may be near {rough:.0e}.",
        node=NodeId(name),
        rough=chance.value,
    )
    return Chance(np.nan, chance.value, reason)


def _better(quick: Chance, found: Chance) -> Chance:
    is_better = np.isnan(quick.value) or (found.error < quick.error and not found.reason)
    return found if is_better else quick


class ResolvingPosterior(SamplePosterior):
    """It shares the ordinary sample of `quick`."""

    def __init__(self, quick: SamplePosterior, *, keeps_scores: bool = False) -> None:
        vars(self).update(vars(quick))
        self._quick, self._keeps_scores = quick, keeps_scores
        self._hints, self._ladder = cache(self._find_hints), cache(self._make_ladder)
        self._within, self._moments = cache(self._chance_within), cache(self._stratified_moments)

    def is_pending(self, name: str) -> bool:
        return False

    def moments_of(self, name: str) -> Moments:
        if not self._quick.is_pending(name):
            return self._quick.moments_of(name)
        if self.sampled(name).states is None:
            return self._moments(name)
        chances, errors = self.states(name)
        own = StateDistribution(tuple(range(len(chances))), np.nan_to_num(chances))
        if not own.mean and np.isnan(chances).any():
            return Moments(np.nan, np.nan, np.nan)
        distances = np.abs(np.arange(len(chances)) - np.nanargmax(chances))
        return Moments(
            float(own.mean), float(own.sd), float(np.linalg.norm(np.nan_to_num(errors) * distances))
        )

    def states(self, name: str) -> Tail:
        chances, errors = self._quick.states(name)
        if len(rough := np.flatnonzero(~(errors <= self.precise * chances))):
            usual = np.nanargmax(chances)
            for state in rough[rough != usual].tolist():
                found = self._within(Condition(name, state, state))
                best = _better(Chance(chances[state], errors[state]), found)
                chances[state], errors[state] = best.value, best.error
            others = np.arange(len(chances)) != usual
            chances[usual], errors[usual] = (
                1 - np.nansum(chances[others]),
                np.linalg.norm(errors[others]),
            )
        return Tail(chances, np.where(np.isnan(chances), np.nan, errors))

    def chance(self, name: str, threshold: float, *, upper: bool = True) -> Chance:
        if self.sampled(name).states:
            return self._chance_of_states(name, threshold, upper=upper)
        quick = self._quick.chance(name, threshold, upper=upper)
        if not quick.value > 0.5:
            if quick.error <= self.precise * quick.value:
                return quick
            found = self._within(Condition.side(name, threshold, upper=upper))
            return _better(quick, found)
        if not np.isnan(self._quick.chance(name, threshold, upper=not upper).value):
            return quick
        other = self._within(Condition.side(name, threshold, upper=not upper))
        return Chance(1 - float(np.nan_to_num(other.value)), other.error)

    def tail(self, name: str, values: Array, *, upper: bool = True) -> Tail:
        if self.sampled(name).states:
            found = [self.chance(name, x, upper=upper) for x in values.tolist()]
            return Tail(*np.reshape([(each.value, each.error) for each in found], (-1, 2)).T)
        tail = self._quick.tail(name, values, upper=upper)
        if (is_open := tail.errors != 0).any():
            signed = values[is_open] if upper else np.nextafter(-values[is_open], -np.inf)
            tail.chances[is_open], tail.errors[is_open] = self._ladder(name, upper).tail(signed)
        return tail

    def quantile_errors(self, name: str, levels: Sequence[float]) -> Array:
        errors = self._quick.quantile_errors(name, levels)
        for place, (_, error) in self._far_quantiles(name, np.array(levels)).items():
            errors[place] = error
        return errors

    def _quantiles(self, name: str, levels: Array) -> Array:
        quantiles = super()._quantiles(name, levels)
        for place, (value, _) in self._far_quantiles(name, levels).items():
            quantiles[place] = value
        return quantiles

    def _far_quantiles(self, name: str, levels: Array) -> dict[int, tuple[float, float]]:
        found = {}
        for place in np.flatnonzero(np.minimum(levels, 1 - levels) < FAR).tolist():
            level = float(levels[place])
            ladder = self._ladder(name, level > 0.5)
            value, error = ladder.quantile(min(level, 1 - level))
            found[place] = ladder.sign * value + 0.0, error
        return found

    def _reason(self, name: str) -> Message:
        node, (mean, sd, _) = NodeId(name), self.moments_of(name)
        if self.sampled(name).states:
            for state in np.flatnonzero(np.isnan(self.states(name).chances)).tolist():
                if reason := self._within(Condition(name, state, state)).reason:
                    return reason
        if np.isnan(mean) and not self.strata(name):
            return Message("Too few results of {node} are finite to give a mean.", node=node)
        if np.isnan(mean) and not (
            self.distribution(name).moments.sd or any(each.rungs for each in self.strata(name))
        ):
            return _not_found(name)
        if np.isnan(mean):
            return Message(
                "The mean of {node} does not exist or is not resolved, as ever rarer cases keep "
                "changing it.",
                node=node,
            )
        if np.isnan(sd):
            return Message(
                "The standard deviation of {node} does not exist or is not resolved, as ever rarer "
                "cases keep changing it.",
                node=node,
            )
        return Message("The tail of {node} is not resolved so far out.", node=node)

    def _chance_of_states(self, name: str, threshold: float, *, upper: bool) -> Chance:
        chances, errors = self.states(name)
        own = (np.arange(len(chances)) > threshold) == upper
        if not (total := float(np.nansum(chances[own]))) and np.isnan(chances[own]).any():
            return Chance(np.nan, np.nan, self._reason(name))
        rarer = own if total < 0.5 else ~own
        return Chance(min(total, 1.0), float(np.linalg.norm(np.nan_to_num(errors[rarer]))))

    def _chance_within(self, condition: Condition) -> Chance:
        name = str(condition.key)
        found = rare_chance(self.given, condition, self._hints(name))
        return _if_resolved(name, self.distribution(name).among_finite(found))

    def _find_hints(self, name: str) -> list[Array]:
        """Points at which the node's switches take the outcomes that no scout met."""
        given, hints = self.given, []
        for condition in self.sampled(name).unseen:
            target = given.target(condition, name=name)
            floor = np.log(_RAREST_SWITCH) + given.log_likelihood
            if found := adapt(target, given.random_seed, floor):
                hints.append(found.particles.points)
        return hints

    def _make_ladder(self, name: str, upper: bool) -> Ladder:
        ordinary, hints = self.distribution(name), self._hints(name)
        return Ladder(self.given, ordinary, hints, upper=upper, keeps_scores=self._keeps_scores)

    def strata(self, name: str) -> list[Strata]:
        """Those of each tail that the node's moments depend on."""
        doubts = self.sampled(name).doubts
        if self._hints(name) or (self.sampled(name).states and self._quick.is_pending(name)):
            doubts = Doubts((True, False))
        ladders = (self._ladder(name, side) for side in doubts.sides)
        return [Strata.of(ladder, is_only_long=doubts.is_only_long) for ladder in ladders]

    def _stratified_moments(self, name: str) -> Moments:
        if not (tails := self.strata(name)):
            return self._quick.moments_of(name)
        ordinary = self.given.drawn(self.given.space(self.names), [name]).sample
        found = stratified_moments(ordinary, tails)
        # A loss of exactly 0 would say that it is impossible, which no search can show.
        is_unproven = found == (0, 0, 0) and 0 in self.ends(name)
        return Moments(np.nan, np.nan, np.nan) if is_unproven else found
