"""What the methods for rare events find of one node, beyond its ordinary sample."""

import math
from collections.abc import Sequence

import numpy as np

from beliefvine.inference.copula_posterior import TOO_SMALL
from beliefvine.inference.monte_carlo.drawing import drawn
from beliefvine.inference.monte_carlo.given import Given
from beliefvine.inference.monte_carlo.ladder import Ladder
from beliefvine.inference.monte_carlo.posterior import SamplePosterior
from beliefvine.inference.monte_carlo.samples import Moments
from beliefvine.inference.monte_carlo.screening import FEWEST_FINITE, Doubts
from beliefvine.inference.monte_carlo.stratification import Strata, stratified_moments
from beliefvine.inference.posterior import RESOLVED, Chance
from beliefvine.inference.rare_events.adaptation import adapt
from beliefvine.inference.rare_events.integration import Effort
from beliefvine.inference.rare_events.space import node_of
from beliefvine.inference.rare_events.target import Condition
from beliefvine.lazy import lazy
from beliefvine.messages import Message, NodeId
from beliefvine.numerics.normal import Array

_RAREST_SWITCH = 1e-16
_UNSEEN = 1e-12  # the most that is left to an event which no search finds


def rare_chance(given: Given, condition: Condition, hints: Sequence[Array] = ()) -> Chance:
    """The chance of a condition on a node, given the evidence. It is 0 only if that is proven."""
    if given.rules_out(condition):
        return Chance(0.0)
    name = node_of(condition.key)
    if (found := given.restricted(condition, Effort(), hints)) is None:
        return Chance(np.nan, 0.0, not_found(name))
    return _if_resolved(name, found[0]) if found[0].value else Chance(np.nan, 0.0, TOO_SMALL)


def not_found(name: str) -> Message:
    return Message(
        "A search found no such case of {node}. It is impossible, or far rarer than 10⁻¹².",
        node=NodeId(name),
    )


def too_few_finite(name: str) -> Message:
    return Message(
        "Too few results of {node} are finite to give a mean or a chance.", node=NodeId(name)
    )


def either(name: str, parts: Sequence[Chance]) -> Chance:
    """The chance of any of some exclusive events. Those not resolved count by their rough size."""
    if not (total := _rough_total(parts)) > 0:
        return next((each for each in parts if each.reason), Chance(0.0))
    return _if_resolved(name, Chance(min(total, 1.0), _joint_error(parts)))


def neither(name: str, parts: Sequence[Chance]) -> Chance:
    """The chance of none of them. It is exactly 1 only if all are proven impossible."""
    if np.isnan(total := _rough_total(parts)):
        return either(name, parts)
    error = max(_joint_error(parts), _UNSEEN * any(each.reason for each in parts))
    return _if_resolved(name, Chance(max(1 - total, 0.0), error))


def _rough_total(parts: Sequence[Chance]) -> float:
    return float(sum(each.error if each.reason else each.value for each in parts))


def _joint_error(parts: Sequence[Chance]) -> float:
    return math.hypot(*(each.error for each in parts))


def _if_resolved(name: str, chance: Chance) -> Chance:
    if not chance.error > RESOLVED * chance.value:
        return chance
    rough = chance.value or chance.error
    reason = Message(
        "This chance of {node} is not resolved. It may be near {rough:.0e}.",
        node=NodeId(name),
        rough=rough,
    )
    return Chance(np.nan, rough, reason)


class RareValues:
    """Each result is found once, when it is first needed."""

    def __init__(self, quick: SamplePosterior, name: str, *, keeps_scores: bool = False) -> None:
        self._quick, self._given, self._name = quick, quick.given, name
        self._keeps_scores = keeps_scores
        self._chances: dict[Condition, Chance] = {}
        self._ladders: dict[bool, Ladder] = {}

    def chance(self, condition: Condition, quick: Chance) -> Chance:
        """That of a condition on the node, unless the `quick` one is precise, or no worse."""
        if quick.error <= self._quick.precise * quick.value:
            return quick
        if condition not in self._chances:
            self._chances[condition] = self._searched(condition)
        found = self._chances[condition]
        is_better = np.isnan(quick.value) or (found.error < quick.error and not found.reason)
        return found if is_better else quick

    @lazy
    def states(self) -> list[Chance]:
        """The chance of each state, or of no and yes. The likeliest takes what the others leave."""
        name, own = self._name, self._quick.states(self._name)
        found = list(map(Chance, own.chances.tolist(), own.errors.tolist()))
        if not self._quick.is_pending(name):
            return found
        shares = self._quick.sampled(name).states
        assert shares
        usual = int(shares.chances.argmax())
        others = [
            self.chance(Condition(name, state, state), quick)
            for state, quick in enumerate(found)
            if state != usual
        ]
        return [*others[:usual], neither(name, others), *others[usual:]]

    def ladder(self, *, upper: bool) -> Ladder:
        if upper not in self._ladders:
            ordinary = self._quick.distribution(self._name)
            self._ladders[upper] = Ladder(
                self._given, ordinary, self._hints, upper=upper, keeps_scores=self._keeps_scores
            )
        return self._ladders[upper]

    @lazy
    def strata(self) -> list[Strata]:
        """Those of each tail that the node's moments depend on."""
        own = self._quick.sampled(self._name)
        may_hide = self._hints or (own.states and self._quick.is_pending(self._name))
        doubts = Doubts((True, False)) if may_hide else own.doubts
        ladders = (self.ladder(upper=side) for side in doubts.sides)
        return [Strata.of(ladder, is_only_long=doubts.is_only_long) for ladder in ladders]

    @lazy
    def moments(self) -> Moments:
        """Those of a node without states."""
        given, quick, name = self._given, self._quick, self._name
        if not self.strata:
            return quick.moments_of(name)
        ordinary = drawn(given, given.space(quick.names), [name]).sample
        found = stratified_moments(ordinary, self.strata)
        # A loss of exactly 0 would say that it is impossible, which no search can show.
        is_unproven = found == (0, 0, 0) and 0 in quick.ends(name)
        return Moments(np.nan, np.nan, np.nan) if is_unproven else found

    def _searched(self, condition: Condition) -> Chance:
        ordinary = self._quick.distribution(self._name)
        if len(ordinary.values) < FEWEST_FINITE:
            return Chance(np.nan, np.nan, too_few_finite(self._name))
        found = rare_chance(self._given, condition, self._hints)
        return _if_resolved(self._name, ordinary.among_finite(found))

    @lazy
    def _hints(self) -> list[Array]:
        """Points at which the node's switches take the outcomes that no scout met."""
        given, hints = self._given, []
        for condition in self._quick.sampled(self._name).unseen:
            target = given.target(condition, name=self._name)
            floor = np.log(_RAREST_SWITCH) + given.log_likelihood
            if found := adapt(target, given.random_seed, floor):
                hints.append(found.particles.points)
        return hints
