"""What knowing a group of nodes gains, by a policy that is learnt from the cases.

An option's *regret* in a case is how far it falls short of the best option there. If cases are
drawn in proportion to each option's regret, a classifier of the options learns the logarithms of
their expected regrets given the group, up to a common term. The policy takes the option with the
least. So a rare loss counts by its part in the mean, however large it is.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from beliefvine.analysis.decision.perceptron import Perceptrons, Singles
from beliefvine.inference.monte_carlo.points import REPLICATES, standard_error
from beliefvine.inference.monte_carlo.streams import stream
from beliefvine.inference.rare_events.moves import resampled
from beliefvine.numerics.normal import Array, Indices
from beliefvine.progress import tracked

_FOLDS = 2
_BATCH, _AT_ONCE = 256, 2048  # cases: in the first round of training, and in use
_KNOTS = 12
_MOST_ROUNDS = 4
_UNPENALISED = 60  # steps, in which interactions can emerge
# Shares of the value:
_SLIGHT = 0.004  # what is not worth more training
_SHORTFALL = 0.005  # what these forms miss, for each cube root of the nodes, on known problems


class _Form(NamedTuple):
    """A kind of classifier, and how it is trained."""

    knots: int  # of a linear spline of each node
    widths: tuple[int, ...]  # of the hidden layers
    steps: int  # in each round
    rate: float


# The most flexible comes first. The others do better where nodes are many and their effect is weak.
_FORMS = (
    _Form(_KNOTS, (24, 16), 150, 0.03),
    _Form(0, (24, 16), 150, 0.03),
    _Form(_KNOTS, (), 80, 0.1),
    _Form(0, (), 60, 0.1),
)


class Learnt(NamedTuple):
    """The weighted mean of `gains` estimates the expected value of partial perfect information."""

    gains: Array  # in each case
    error: float  # from learning the policy, without that of the mean


class _Trial(NamedTuple):
    learnt: Learnt
    safe: float  # the mean gain out of fold, less its standard error


def group_policy(features: Array, gains: Array, weights: Array, replicates: Indices) -> Learnt:
    """What it gains to choose after seeing the `features`, which are scores: (nodes, cases).

    `gains` is what each option gains on the best one: (options, cases). The weights sum to 1.

    The form is chosen out of fold alone. A few coordinates of Sobol points can give away another,
    which a flexible form learns, but which does not hold in other replicates.
    """
    if (evpi := float(gains.max(axis=0) @ weights)) <= 0:
        return Learnt(np.zeros(len(weights)), 0.0)
    cases, best = _Cases(features, gains, weights, replicates), _Trial(Learnt(weights, 0), -np.inf)
    for form in _FORMS:
        before = -np.inf
        for trial in cases.rounds(form):
            best = max(best, trial, key=lambda each: each.safe)
            progress, before = trial.safe - before, trial.safe
            if progress <= max(_SLIGHT * abs(best.safe), (best.safe - trial.safe) / 4):
                break
        if best.learnt.error < _SLIGHT * best.safe:
            break
    value = float(np.clip(weights @ best.learnt.gains, 0, evpi))
    shortfall = min(_SHORTFALL * len(features) ** (1 / 3) * value, (evpi - value) / 2)
    return best.learnt._replace(error=float(np.hypot(best.learnt.error, shortfall)))


class _Cases:
    """A weighted sample, as a classifier learns from it."""

    def __init__(self, features: Array, gains: Array, weights: Array, replicates: Indices) -> None:
        self._gains, self._weights, self._replicates = gains, weights, replicates
        self._rng = stream(0)
        regrets = gains.max(axis=0) - gains
        means = np.maximum(regrets @ weights, np.finfo(float).tiny)
        # Any scale for each option gives the same policy. This lets no option swamp the others.
        scales = means / np.minimum(np.sqrt(means / means.min()), 10)
        regrets /= scales[:, None]
        stakes = regrets.sum(axis=0)
        regrets /= np.where(stakes > 0, stakes, 1)
        self._shares = regrets.T.astype(np.float32, order="C")
        self._offsets = np.log(scales / scales.min()).astype(np.float32)[:, None]
        masses = weights * stakes / (weights @ stakes)
        self._is_own = replicates % _FOLDS == np.arange(_FOLDS)[:, None]
        self._masses = masses * self._is_own
        self._cases_in_fold = 1 / float(_FOLDS * masses @ masses)  # in effect
        typical = features[:, resampled(masses, 4096, self._rng)]
        scores = (features.T - typical.mean(axis=1)) / np.maximum(typical.std(axis=1), 1e-6)
        places = [_among_knots(*each) for each in zip(features, typical, strict=True)]
        self._features = np.column_stack([scores.clip(-8, 8), *places]).astype(
            np.float32, order="C"
        )

    def rounds(self, form: _Form) -> Iterator[_Trial]:
        """A policy for each fold, after training on ever larger batches."""
        nodes = self._features.shape[1] // 2
        spreads = np.repeat([0.7, nodes**-0.5, 0], [1, nodes, nodes * form.knots])
        classifiers = Perceptrons(_FOLDS, spreads, form.widths, len(self._gains), self._rng)
        for round in tracked(range(_MOST_ROUNDS)):
            self._train(classifiers, form, _BATCH * 2**round)
            yield self._trial(classifiers, form)

    def _train(self, classifiers: Perceptrons, form: _Form, size: int) -> None:
        # A weight is held at 0 while its gradient is within the noise of a whole fold.
        penalty = min(size / self._cases_in_fold, 0.1) ** 0.5 if form.knots or form.widths else 0
        drawn = np.array([resampled(each, form.steps * size, self._rng) for each in self._masses])
        for step, batch in enumerate(np.split(drawn, form.steps, axis=1)):
            units = classifiers.units(_inputs(self._features.take(batch, axis=0), form.knots))
            logits = classifiers.outputs(units)
            odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
            slopes = odds / odds.sum(axis=1, keepdims=True) - self._shares.take(batch, axis=0).mT
            rate = form.rate * min(1, 2 - 2 * step / form.steps)
            classifiers.descend(units, slopes, rate, penalty * (classifiers.steps > _UNPENALISED))

    def _trial(self, classifiers: Perceptrons, form: _Form) -> _Trial:
        """The policy is that of the folds' mean logits.

        Noise flatters a fold's policy on its own cases as much as it harms it on the others. With
        twice the cases it does so half as much, which is a quarter of the gap between the two.
        """
        taken = []
        for start in range(0, len(self._weights), _AT_ONCE):
            inputs = _inputs(self._features[None, start : start + _AT_ONCE], form.knots)
            logits = classifiers.outputs(classifiers.units(inputs)) + self._offsets
            taken.append(np.vstack([logits.argmin(axis=1), logits.mean(axis=0).argmin(axis=0)]))
        gains = np.take_along_axis(self._gains, np.hstack(taken), axis=0)
        joint, weights = gains[-1], self._weights
        inside, outside = ((gains[:-1] * x).sum(axis=0) for x in (self._is_own, ~self._is_own))
        # What the folds gain by joining also shows the noise of the training itself.
        error = max(abs(weights @ (inside - outside)) / 2, weights @ (2 * joint - inside - outside))
        totals = np.bincount(self._replicates, weights * outside, REPLICATES)
        learnt = Learnt(joint - (inside - outside) / 4, error)
        return _Trial(learnt, float(totals.sum() - standard_error(totals)))


def _among_knots(scores: Array, typical: Array) -> Array:
    """The scores' places among knots: one for each value if there are few, or else at quantiles."""
    knots = np.unique(typical)
    if len(knots) > _KNOTS:
        levels = ndtr(np.linspace(-2.5, 2.5, _KNOTS))
        knots = np.unique(np.quantile(typical, levels, method="nearest"))
    return np.interp(scores, knots, np.arange(len(knots)))


def _inputs(features: Singles, knots: int) -> Singles:
    """A constant, the scores and their B-splines, from (folds, cases, scores and places)."""
    scores, places = np.split(np.ascontiguousarray(features.mT), 2, axis=1)
    splines = [np.maximum(0.5 - 0.5 * np.abs(places - knot), 0) for knot in range(knots)]
    return np.concatenate([np.ones_like(scores[:, :1]), scores, *splines], axis=1)
