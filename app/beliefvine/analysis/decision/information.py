"""The expected value of partial perfect information: of learning some nodes before choosing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from beliefvine.analysis.decision.cases import Far, redrawn
from beliefvine.analysis.decision.comparison import Comparison, Estimated
from beliefvine.analysis.decision.group_policy import group_policy
from beliefvine.analysis.decision.policy import Gains, Policy
from beliefvine.inference.monte_carlo.drawing import completed_scores
from beliefvine.inference.monte_carlo.samples import VALUES_KEPT
from beliefvine.inference.monte_carlo.streams import side_by_side
from beliefvine.lazy import lazy
from beliefvine.marginals import Distribution, WithAtoms
from beliefvine.network.relevance import d_connected
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array
from beliefvine.progress import Task

_MOST_CATEGORIES = 24  # values of a node without states, each of which gets an option of its own
_FEWEST_ORDINARY = 24  # cases beyond a switch
_MOST_REDRAWN, _MOST_INPUTS = 4, 32  # nodes, and their inputs in all
_UNSEEN = 0.002  # of the EVPI, that a switch beyond all cases may be worth
_CLEAR_ERRORS = 3


@dataclass(frozen=True)
class Stretch:
    """The values of a node for which one option is best, between `low` and `high`.

    Those are infinite at the ends, and both are the value itself if the node has only a few. A
    state's value is its position. NaN stands for a formula's undefined results.
    """

    option: int
    low: float
    high: float
    high_error: float  # the standard error of where it ends
    chance: float


class Worth(NamedTuple):
    value: float
    error: float
    stretches: Sequence[Stretch] = ()
    far: Sequence[tuple[float, bool]] = ()  # the node's values that need more cases, as for `Far`

    @property
    def is_clear(self) -> bool:
        """Whether the error separates it from nothing."""
        return self.value > _CLEAR_ERRORS * self.error


class _Scored(NamedTuple):
    """A node with a continuous marginal in each case."""

    scores: Array
    marginal: Distribution

    def value(self, scores: Array) -> Array:
        return self.marginal.value(scores)


class _Ranked:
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


_Feature = _Scored | _Ranked


class InformationValues:
    """What it is worth to learn nodes that do not depend on the choices."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._cases = comparison, comparison.cases
        self._network = self._cases.given.network

    @lazy
    def of_nodes(self) -> dict[str, Worth]:
        """A node that the graph shows to be independent of the objective is worth exactly 0."""
        found = dict.fromkeys(self._network.all_ids, Worth(0.0, 0.0))
        if len(self._comparison.admissible) == 1:
            return found
        found |= self._estimated([name for name in found if name in self._relevant])
        # Where a node is so rare that its only cases are those of a loss, the loss seems certain.
        doubtful = sorted((n for n in found if found[n].far), key=lambda n: -found[n].value)
        if leading := self._affordable(doubtful):
            far = [Far(name, *each) for name in leading for each in found[name].far]
            again = replace(self._comparison, cases=redrawn(self._cases, far))
            for name, worth in InformationValues(again)._estimated(leading).items():
                found[name] = worth._replace(value=min(worth.value, self._comparison.evpi.value))
        return found | {name: Worth(*found[name][:2]) for name in doubtful if name not in leading}

    def _affordable(self, names: Sequence[str]) -> list[str]:
        """The first few whose tails are quick to climb, as they have few inputs."""
        kept, left = [], _MOST_INPUTS
        for name in names:
            if (inputs := len(self._network.with_inputs([name]))) <= left:
                kept.append(name)
                left -= inputs
        return kept[:_MOST_REDRAWN]

    def _estimated(self, names: Sequence[str]) -> dict[str, Worth]:
        cases, found = self._cases, {}
        gains = Gains(
            self._comparison.gains,
            self._comparison.admissible.index(self._comparison.best),
            cases.weights,
            cases.replicates,
        )
        task = Task(len(names))
        for block in chunks(len(names), len(cases.weights), VALUES_KEPT):
            for name, worth in zip(names[block], self._worths(gains, names[block]), strict=True):
                found[name] = worth
                task.advance()
        return found

    def of_group(self, names: Sequence[str]) -> Worth:
        """It is at least the worth of each member, and at most that of all information."""
        least = max((self.of_nodes[name] for name in names), key=lambda each: each.value)
        names = [name for name in names if name not in self._cases.given.fixed]
        if len(self._comparison.admissible) == 1 or self._relevant.isdisjoint(names):
            return Worth(0.0, 0.0)
        if self._determine(names):
            return Worth(*self._comparison.evpi)
        if len(names) == 1:
            return Worth(*least[:2])
        cases, scores = self._cases, np.array([each.scores for each in self._features(names)])
        learnt = group_policy(scores, self._comparison.gains, cases.weights, cases.replicates)
        value, error = cases.mean(learnt.gains)
        return Worth(*self._bounded(max(value, least.value), float(np.hypot(error, learnt.error))))

    def _worths(self, gains: Gains, names: Sequence[str]) -> Iterator[Worth]:
        features = self._features(names)

        def worth(place: int) -> Worth:
            feature = features[place]
            if isinstance(feature, _Ranked) and feature.is_few:
                policy = gains.by_category(feature.places, len(feature.values))
                ends = [(x, x, 0.0) for x in feature.values.tolist()]
            else:
                ends = _ends(policy := gains.by_score(feature.scores), feature)
                if isinstance(feature, _Ranked) and np.isnan(feature.values[-1]):
                    # Its undefined results rank above all others, but lie in no stretch of values.
                    return Worth(*self._bounded(policy.value, policy.error))
            stretches = [
                Stretch(self._comparison.admissible[option], *own, chance)
                for option, own, chance in zip(policy.options, ends, policy.chances, strict=True)
                if chance
            ]
            found = Worth(*self._bounded(policy.value, policy.error), stretches)
            return found._replace(far=self._far(feature, policy)) if found.is_clear else found

        return side_by_side(worth, range(len(names)))

    def _far(self, feature: _Feature, policy: Policy) -> list[tuple[float, bool]]:
        """The values that a policy rests on, at or beyond which there are few ordinary cases."""
        own = self._cases.ordinary
        if isinstance(feature, _Ranked) and feature.is_few:
            counts = np.bincount(feature.places[own], minlength=len(feature.values))
            is_far = (counts < _FEWEST_ORDINARY) & (np.array(policy.chances) > 0)
            return [(x, True) for x in feature.values[is_far].tolist() if np.isfinite(x)]
        found, scores = [], feature.scores
        stakes = self._cases.weights * self._comparison.regrets
        for sign, switches in (-1, policy.switches[:1]), (1, policy.switches[-1:]):
            for switch in switches:
                if (is_beyond := sign * scores > sign * switch.score)[own].sum() < _FEWEST_ORDINARY:
                    centre = np.average(scores[is_beyond], weights=stakes[is_beyond] + 1e-300)
                    found.append((feature.value(np.array([centre])).item(), False))
        return found

    def _bounded(self, value: float, error: float) -> Estimated:
        """No more than all information is worth, and no surer than the far tails allow."""
        evpi = self._comparison.evpi.value
        return Estimated(min(value, evpi), float(np.hypot(error, _UNSEEN * evpi + self._one_case)))

    @lazy
    def _one_case(self) -> float:
        gains, weights = self._comparison.gains, self._cases.weights
        return float(weights.max() * np.abs(gains[:, self._cases.ordinary]).mean(axis=1).max())

    def _features(self, names: Sequence[str]) -> list[_Feature]:
        """Nodes that the objective does not need are drawn given those that it does."""
        cases, space, scores = self._cases, self._cases.space, self._cases.scores
        if not set(names).issubset(space.network.all_ids):
            given = cases.given.of(self._network.taking(cases.combinations[0]))
            whole = given.space([*space.network.all_ids, *names])
            space, scores = whole, completed_scores(given, space, scores, whole)
        network = space.network
        ranked = {
            n for n in names if n in network.formulas or isinstance(network.marginal(n), WithAtoms)
        }
        values = space.values(scores, frozenset(ranked))
        return [
            _Ranked(values[name], cases.weights, len(network.states.get(name, ())))
            if name in ranked
            else _Scored(scores[network.index(name)], network.marginal(name))
            for name in names
        ]

    @lazy
    def _inputs(self) -> frozenset[str]:
        network = self._network
        return network.with_inputs([self._cases.objective]).difference(network.undecided)

    @lazy
    def _relevant(self) -> set[str]:
        if not (inputs := list(self._inputs)):
            return set()
        given = self._cases.given
        return d_connected(self._network, inputs[0], given.evidence, *inputs) - given.fixed

    def _determine(self, names: Sequence[str]) -> bool:
        """Whether these nodes and the evidence leave the objective no uncertainty."""
        known, formulas = {*names, *self._cases.given.fixed}, self._network.written
        waiting = [self._cases.objective]
        while waiting:
            if (node := waiting.pop()) in known or node in self._network.choices:
                continue
            if node not in formulas or formulas[node].trials:
                return False
            known.add(node)
            waiting += formulas[node].names
        return True


def _ends(policy: Policy, feature: _Feature) -> list[tuple[float, float, float]]:
    """The low, the high and the error of that for each stretch, in the node's own unit."""
    scores, errors = np.reshape(policy.switches, (-1, 2)).T
    lower, values, upper = (feature.value(scores + step * errors) for step in (-1, 0, 1))
    highs = zip(
        pairwise([-np.inf, *values.tolist(), np.inf]), [*(upper - lower) / 2, 0], strict=True
    )
    return [(low, high, float(error)) for (low, high), error in highs]
