"""The policy for one node in its own values: the stretches of them in which each option is best."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from beliefvine.analysis.decision.comparison import Comparison
from beliefvine.analysis.decision.controls import Controls, can_control
from beliefvine.analysis.decision.features import Feature, Ranked, Scored
from beliefvine.analysis.decision.policy import Gains, Policy
from beliefvine.numerics.normal import Array

_FEWEST_ORDINARY = 24  # cases beyond a switch
_MISSED = 2  # cases of a loss that a stretch may lack by chance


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


class Learner:
    """Learns the policy of any node, with control variates where they hold."""

    def __init__(self, comparison: Comparison) -> None:
        cases, gains = comparison.cases, comparison.gains
        rest = comparison.admissible.index(comparison.best), cases.weights, cases.replicates
        self._controls = Controls(cases, gains) if can_control(cases, gains) else None
        self._gains = Gains(gains, *rest)
        self._residuals = Gains(self._controls.residuals, *rest) if self._controls else self._gains
        self._unseen = _MISSED * np.array([_case_of_loss(cases.weights * row) for row in gains])

    def policy(self, node: str, feature: Feature, *, determines: bool) -> Policy:
        """If the node `determines` the objective, no loss hides among like values of it."""
        unseen = self._unseen * (not determines)
        if isinstance(feature, Ranked) and feature.is_few:
            return self._gains.by_category(feature.places, len(feature.values), unseen)
        if self._controls and isinstance(feature, Scored) and (trend := self._controls.trend(node)):
            return self._residuals.by_score(feature.scores, unseen, trend)
        return self._gains.by_score(feature.scores, unseen)


def _case_of_loss(terms: Array) -> float:
    """What one case takes from an option's mean gain, among those that take the most of it."""
    losses = -terms[terms < 0]
    return float(np.einsum("i,i", losses, losses / losses.sum()))


def stretches_of(comparison: Comparison, feature: Feature, policy: Policy) -> list[Stretch]:
    """None for many values of which some are undefined: those rank highest, but lie in none."""
    if isinstance(feature, Ranked) and feature.is_few:
        ends = [(x, x, 0.0) for x in feature.values.tolist()]
    elif isinstance(feature, Ranked) and np.isnan(feature.values[-1]):
        return []
    else:
        ends = _ends(policy, feature)
    return [
        Stretch(comparison.admissible[option], *own, chance)
        for option, own, chance in zip(policy.options, ends, policy.chances, strict=True)
        if chance
    ]


def far_values(
    comparison: Comparison, feature: Feature, policy: Policy
) -> list[tuple[float, bool]]:
    """The values that a policy rests on, at or beyond which there are few ordinary cases."""
    own = comparison.cases.ordinary
    if isinstance(feature, Ranked) and feature.is_few:
        counts = np.bincount(feature.places[own], minlength=len(feature.values))
        is_far = (counts < _FEWEST_ORDINARY) & (np.array(policy.chances) > 0)
        return [(x, True) for x in feature.values[is_far].tolist() if np.isfinite(x)]
    found, scores = [], feature.scores
    stakes = comparison.cases.weights * comparison.regrets
    for sign, switches in (-1, policy.switches[:1]), (1, policy.switches[-1:]):
        for switch in switches:
            if (is_beyond := sign * scores > sign * switch.score)[own].sum() < _FEWEST_ORDINARY:
                centre = np.average(scores[is_beyond], weights=stakes[is_beyond] + 1e-300)
                found.append((feature.value(np.array([centre])).item(), False))
    return found


def _ends(policy: Policy, feature: Feature) -> list[tuple[float, float, float]]:
    """The low, the high and the error of that for each stretch, in the node's own unit."""
    scores, errors = np.reshape(policy.switches, (-1, 2)).T
    lower, values, upper = (feature.value(scores + step * errors) for step in (-1, 0, 1))
    highs = zip(
        pairwise([-np.inf, *values.tolist(), np.inf]), [*(upper - lower) / 2, 0], strict=True
    )
    return [(low, high, float(error)) for (low, high), error in highs]
