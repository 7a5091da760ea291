"""The importance measures of a yes/no node `E` for an event `T`, by conditioning.

All four follow from `P(T)`, `P(E)` and `P(E|T)`, and one inference given `T` has the last for every
node. Where `E` is too rare or too common given `T` for that, `P(T|E)` or `P(T|¬E)` is found by
conditioning on the node.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from beliefvine.analysis.events import Event, event_of, is_two_valued, named_event
from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import SAMPLES, Inference, infer
from beliefvine.inference.posterior import RESOLVED, Chance
from beliefvine.messages import Message
from beliefvine.network.evidence import Measurement
from beliefvine.network.extents import extents
from beliefvine.network.graph import reached
from beliefvine.network.network import Network
from beliefvine.network.relevance import is_input
from beliefvine.numerics.normal import Array

_PRECISE = 0.025  # a relative standard error
_ROUNDING = 1e-12  # of a share that is the complement of 1
_MOST_UNDEFINED = 0.01  # the share of a node's cases, by about which it biases the measures
_DOUBT = 6  # standard errors
_OVERHEAD = 5  # of a rare chance, in inputs

_LEFT_OUT = Message(
    "There are too many nodes to resolve every rare chance. Ask for this one alone."
)
_UNRESOLVED = Message("A chance that this needs could not be resolved.")
_FIXED = Message("It is observed, certain or impossible, so there are no two cases to compare.")
_UNDEFINED = Message(
    "Its formula has no result in some cases, so its two values do not cover the event. Make it "
    "defined in all cases."
)
_NECESSARY = Message("The event cannot happen without it, so its reduction worth is infinite.")


@dataclass(frozen=True)
class Measures:
    """The four measures, or their standard errors."""

    birnbaum: float | None = None  # P(T|E) - P(T|¬E)
    fussell_vesely: float | None = None  # 1 - P(T|¬E) / P(T)
    achievement_worth: float | None = None  # P(T|E) / P(T)
    reduction_worth: float | None = None  # P(T) / P(T|¬E)


@dataclass(frozen=True, kw_only=True)
class NodeImportance(Measures):
    """The importance of one yes/no node. Where a measure is None, there is a `reason`."""

    state: str | None  # the one that counts as happening; None for a formula, where that is 1
    errors: Measures = Measures()
    is_necessary: bool = False  # for the event, which makes the reduction worth infinite
    reason: Message | None = None
    is_ancestor: bool = True  # of the event; otherwise it only moves with it
    is_gate: bool = False  # a formula without `occurs` that builds on other yes/no nodes

    @property
    def is_related(self) -> bool:
        """Whether it can vary, and the event can depend on it."""
        return self.reason != _FIXED and not (self.birnbaum == self.errors.birnbaum == 0)

    @property
    def is_left_out(self) -> bool:
        """Whether it lacks a measure that it would get if it were named."""
        return self.reason == _LEFT_OUT

    @property
    def is_undefined(self) -> bool:
        """Whether it has no measures because its formula lacks results."""
        return self.reason == _UNDEFINED

    @classmethod
    def neutral(cls, before: Inference, node: str) -> "NodeImportance":
        state = event_of(before.network, node).state
        if _is_fixed(before, node):
            return cls(state=state, reason=_FIXED)
        return cls(0.0, 0.0, 1.0, 1.0, state=state, errors=Measures(*[0.0] * 4))


class _Side(NamedTuple):
    """A chance that goes with one of a node's two values."""

    event: Event
    value: float
    error: float

    def is_within(self, relative_error: float) -> bool:
        return self.error <= relative_error * self.value

    def both(self, value: float) -> Array:
        """This value, and for the other side its complement, by position."""
        return np.array([1 - value, value] if self.event.position else [value, 1 - value])


class Contingency:
    """The joint chances of an event and a two-valued node. They start as the quick numbers."""

    def __init__(
        self, before: Inference, given: Inference, event: Event, chance: Chance, node: str
    ) -> None:
        self._before, self._event, self._chance, self.node = before, event, chance, node
        self._prior = _rarer_side(before, node)  # P(E) or P(¬E)
        self._share = _rarer_side(given, node)  # P(E|T) or P(¬E|T)
        if self._share.value < _ROUNDING and self._forces(
            side := self._share.event, event.complement
        ):
            self._share = _Side(side, 0.0, 0.0)
        self._suffices = [self._implies_event(position) for position in (0, 1)]
        self._effect: _Side | None = None  # P(T|E) or P(T|¬E), which replaces the share
        self._reason = _UNRESOLVED
        self._is_undefined = any(_lacks_results(each, node) for each in (before, given))
        self._take_proven_effect()

    @property
    def priority(self) -> tuple[bool, bool, float]:
        """Gates come last. First is what is not resolved, then what the event moves most."""
        prior, share = self._prior, self._share
        return (
            is_gate(self._before.network, self.node),
            prior.is_within(RESOLVED) and share.is_within(RESOLVED),
            -abs(share.both(share.value)[0] - prior.both(prior.value)[0]),
        )

    @property
    def cost(self) -> int:
        """Of `refine`, in inputs."""
        if self._is_fixed or self._is_undefined:
            return 0
        needs = [
            (self._prior, [self.node]),
            (self._effect or self._share, [self.node, self._event.node]),
        ]
        return sum(self._cost(nodes) for side, nodes in needs if not side.is_within(_PRECISE))

    def leave_out(self) -> None:
        """Keep the quick numbers, and give that as the reason for any measure that is absent."""
        self._reason = _LEFT_OUT

    def refine(self) -> None:
        """Resolve the chances that are not precise."""
        before, prior, share = self._before, self._prior, self._share
        if self._is_fixed:
            return
        if not prior.is_within(_PRECISE):
            self._prior = _resolved(prior.event, prior.event.chance(before)) or prior
            self._take_proven_effect()
        if not (self._effect or share.is_within(_PRECISE) or self._is_fixed):
            self._effect = self._conditioned_on(share.event)

    def importance(self) -> NodeImportance:
        network = self._before.network
        if self._is_fixed:
            return NodeImportance(state=event_of(network, self.node).state, reason=_FIXED)
        if self._is_undefined:
            return NodeImportance(state=None, reason=_UNDEFINED)
        happens = named_event(network, self.node) or self._harmful()
        values, errors = self._measures(happens.position)
        without = abs(1 - values[1])  # P(T|¬E) / P(T)
        scales = [self._chance.value * np.fmax(values[2], without), max(without, 1), *values[2:]]
        is_resolved = np.isfinite(values) & (errors <= RESOLVED * np.array(scales))
        side = self._effect or self._share
        is_necessary = side == _Side(happens.complement, 0, 0)
        is_whole = is_resolved[: 4 - is_necessary].all()
        shown, shown_errors = (
            [float(x) if is_kept else None for x, is_kept in zip(each, is_resolved, strict=True)]
            for each in (values, errors)
        )
        return NodeImportance(
            *shown,
            state=happens.state,
            errors=Measures(*shown_errors),
            is_necessary=is_necessary,
            reason=self._reason if not is_whole else _NECESSARY if is_necessary else None,
        )

    @property
    def _is_fixed(self) -> bool:
        return _is_fixed(self._before, self.node) or self._prior[1:] == (0, 0)

    def _measures(self, position: int) -> tuple[Array, Array]:
        """The measures and their errors, by moving each of three independent chances in turn.

        Noise could lift `P(T|E)` above 1, so it is capped. The errors are those without the cap.
        """
        prior, side = self._prior, self._effect or self._share
        estimates = np.array([self._chance.value, prior.value, side.value])
        steps = np.diag([self._chance.error, prior.error, side.error])

        def measures(chance: float, rarer: float, third: float, cap: float = math.inf) -> Array:
            priors = prior.both(rarer)
            share = third * priors[side.event.position] / chance if self._effect else third
            worths = np.minimum(side.both(min(share, 1)) / priors, cap / chance)
            worths[self._suffices] = 1 / chance
            present, absent = worths[position], worths[1 - position]
            return np.array([chance * (present - absent), 1 - absent, present, 1 / absent])

        with np.errstate(divide="ignore", invalid="ignore"):
            moved = np.array([measures(*each) for each in estimates + steps])
            errors = np.linalg.norm(moved - measures(*estimates), axis=0)
            return measures(self._chance.value, prior.value, side.value, cap=1), errors

    def _harmful(self) -> Event:
        """The state that makes the event more likely, or the rarer one if neither clearly does."""
        network = self._before.network
        (birnbaum, *_), (error, *_) = self._measures(1)
        if abs(birnbaum) > 3 * error:
            return Event(network, self.node, int(birnbaum > 0))
        return event_of(network, self.node)

    def _take_proven_effect(self) -> None:
        """If a rough share's side implies the event, a precise prior says all there is to know."""
        share = self._share
        is_better = self._prior.is_within(_PRECISE) and not share.is_within(_PRECISE)
        if is_better and self._suffices[share.event.position]:
            self._effect = _Side(share.event, 1.0, 0.0)

    def _implies_event(self, position: int) -> bool:
        """The proof takes a while, so it is only tried if `P(E and T)` could be all of `P(E)`."""
        prior, share, chance = self._prior, self._share, self._chance
        most_share = share.both(share.value)[position] + _DOUBT * share.error
        least_prior = prior.both(prior.value)[position] - _DOUBT * prior.error
        is_plausible = most_share * (chance.value + _DOUBT * chance.error) >= 0.9 * least_prior
        side = Event(self._before.network, self.node, position)
        return bool(is_plausible) and self._forces(side, self._event)

    def _forces(self, side: Event, event: Event) -> bool:
        """Whether interval arithmetic proves this event certain with this side."""
        network, other = self._before.network, event.complement.position
        if event.node not in network.formulas:
            return False
        extent = extents(network, {self.node: (side.position, side.position)})[event.node]
        return extent.within(other, other) is None

    def _conditioned_on(self, side: Event) -> _Side | None:
        before = self._before
        evidence = {**before.evidence, **side.evidence}
        try:
            given = infer(before.network, evidence, [self._event.node])
            return _resolved(side, self._event.chance(given))
        except InvalidInputError:  # the side itself is out of reach
            return None

    def _cost(self, nodes: Iterable[str]) -> int:
        network = self._before.network
        involved = reached([*nodes, *self._before.evidence], network.parents)
        return _OVERHEAD + sum(is_input(network, node) for node in involved)


def is_gate(network: Network, node: str) -> bool:
    """Whether it combines yes/no nodes, unlike a basic event or a limit state such as `a > b`."""
    parents = () if is_input(network, node) else network.parents[node]
    return any(is_two_valued(network, parent) for parent in parents)


def _is_fixed(before: Inference, node: str) -> bool:
    seen, extent = before.evidence.get(node), extents(before.network)[node]
    return not (seen is None or isinstance(seen, Measurement)) or extent.is_constant


def _lacks_results(inference: Inference, node: str) -> bool:
    """Whether it is a formula whose chances are shares of notably fewer cases than the event's."""
    sampling = (
        inference.resolving(()).sampling(node) if node in inference.network.formulas else None
    )
    return bool(sampling and sampling.non_finite > _MOST_UNDEFINED * sampling.samples)


def _resolved(side: Event, chance: Chance) -> _Side | None:
    return None if math.isnan(chance.value) else _Side(side, chance.value, chance.error)


def _rarer_side(inference: Inference, node: str) -> _Side:
    """The quick chance of the rarer value. If that is not resolved, its share of the sample."""
    quick, event = inference.resolving(()), Event(inference.network, node, 1)
    share = event.share(quick)
    if share > 0.5:
        event, share = event.complement, 1 - share
    rough = _Side(event, share, share + 2 / (inference.effective_samples or SAMPLES))
    return _resolved(event, event.chance(quick)) or rough
