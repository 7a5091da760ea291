"""The far tail of a node under pair copulas, where no point of the evidence's sample lies.

It is a ladder. Each *rung* is a sample given that the node is also beyond some score, which gives
that event's chance and the distribution within it. The next rung starts where a twentieth of that
is left, from those points. Each rung's chance is its own estimate, so errors do not pile up, and
the rung before it checks it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, ndtri_exp

from beliefvine.inference.copula_posterior import block_error
from beliefvine.inference.pair_copula.conditional import ConditionalVine, Event
from beliefvine.inference.pair_copula.weights import WeightedScores
from beliefvine.inference.posterior import RESOLVED, Tail
from beliefvine.numerics.normal import Array, score_within, truncated_quantile

_LEFT, _KNOTS = 0.05, 12
_MOST_RUNGS = 24
_FURTHEST_CHANCE = 1e-14  # that a curve is followed to
_INTERPOLATION_ERROR = 1e-3


class _Foot(NamedTuple):
    """Where a rung starts, and its sample."""

    score: float
    event: Event | None


class FarTail:
    """One tail of a node's normal score, beyond `start`. What is not resolved is NaN.

    A lower tail is mirrored into an upper one. Its *depth* is a chance as a positive normal score.
    """

    def __init__(self, given: ConditionalVine, node: int, start: float, *, upper: bool) -> None:
        self._given, self._node, self._upper = given, node, upper
        self._sign = 1 if upper else -1
        self._low, self._high = sorted(self._sign * end for end in given.score_range(node))
        self._rungs: list[Array] = []  # the places, depths and relative errors of their knots
        self._foot, self._doubt = self._step_to(self._sign * start, None), 0.0

    def at(self, scores: Array) -> Tail:
        """The chances beyond these normal scores."""
        wanted = score_within(self._sign * scores, self._low, self._high)
        places, depths, errors = self._reaching(wanted.max(), -ndtri(_FURTHEST_CHANCE))
        chances = ndtr(-np.interp(wanted, places, depths, right=np.nan))
        chances[chances < _FURTHEST_CHANCE] = np.nan
        return Tail(chances, chances * np.interp(wanted, places, errors))

    def scores(self, chances: Array) -> Array:
        """The normal scores beyond which these chances lie."""
        places, depths, errors = self._reaching(np.inf, (wanted := -ndtri(chances)).max())
        found = np.full(len(wanted), np.nan)
        is_resolved = np.interp(wanted, depths, errors, right=np.nan) <= RESOLVED
        within = np.interp(wanted[is_resolved], depths, places)
        found[is_resolved] = self._sign * truncated_quantile(within, self._low, self._high)
        return found

    def _reaching(self, place: float, depth: float) -> Array:
        """All knots, once the last is beyond either of these."""
        while not (self._rungs and (self._rungs[-1][:2, -1] > [place, depth]).any()):
            if not self._climb():
                break
        return np.hstack(self._rungs) if self._rungs else np.array([[0], [np.nan], [np.nan]])

    def _step_to(self, score: float, start: Event | None) -> _Foot:
        event = self._given.event(self._node, self._sign * score, upper=self._upper, start=start)
        return _Foot(score, event)

    def _climb(self) -> bool:
        """Add a rung, if there can be one more."""
        first, event = self._foot
        if event is None or len(self._rungs) == _MOST_RUNGS:
            return False
        sample = WeightedScores(self._sign * event.scores, event.trial.importance.weights)
        scores, shares = sample.upwards(first, _LEFT, _KNOTS)
        self._foot = _, following = self._step_to(scores[-1], event)

        gaps = sample.gaps(scores, shares, upper=True)
        left, error = shares[-1], event.error
        doubt = self._doubt
        if following:
            left = min(float(np.exp(following.log_chance - event.log_chance)), 0.5)
            error, jump = max(error, following.error), np.log(left / shares[-1])
            noise = np.hypot(block_error(gaps)[-1] / shares[-1], 2 * error)
            doubt += max(abs(jump) - 4 * noise, 0)
            # A sample that finds too little has missed something, which later ones may miss too.
            self._doubt = doubt if jump < 0 else 0.0
            gaps -= gaps[:, -1:] * (1 - shares) / (1 - shares[-1])
        shares = left + (1 - left) * (shares - shares[-1]) / (1 - shares[-1])
        errors = np.hypot(block_error(gaps) / shares, error + doubt + _INTERPOLATION_ERROR)
        places = score_within(scores, self._low, self._high)
        depths = -ndtri_exp(event.log_chance + np.log(shares))
        self._rungs.append(np.array([places, depths, errors]))
        return True
