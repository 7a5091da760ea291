"""The search for a good proposal for one part of the evidence, by the cross-entropy method.

Each trial weights some quasi-random points, and the next one's mixture is fitted to them. A walk
whose trials stay inefficient gives way to the others.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from beliefvine.inference.pair_copula.annealing import annealed
from beliefvine.inference.pair_copula.mixture import Mixture, fit_mixture
from beliefvine.inference.pair_copula.vine import sobol_blocks
from beliefvine.inference.pair_copula.walks import Part, Walk
from beliefvine.inference.pair_copula.weights import ImportanceWeights
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked

_MOST_TRIALS = 25  # of one walk
_MOST_COMPONENTS = 8
_GOOD, _ADEQUATE = 0.5, 0.2  # efficiencies that end the trials of a walk, and of all
_PROBES, _MOST_FITTED = 128, 2**13
ROUNDING = 1e-9  # of a log weight


class Proposal(NamedTuple):
    """A walk, and the distribution of its points. That is standard normal if the walk is exact."""

    walk: Walk
    mixture: Mixture | None
    log_weight: float = 0.0  # that of every point, if it is exact

    @property
    def dimension(self) -> int:
        """The number of uniforms that a point takes."""
        return len(self.walk.moves) + (self.mixture is not None)

    def draw(self, uniforms: Array) -> tuple[Array, Array]:
        """The core's scores from uniforms (dimension, n), and their log weights."""
        if self.mixture is None:
            scores, _ = self.walk.scores(ndtri(uniforms), weighs=False)
            return scores, np.full(uniforms.shape[1], self.log_weight)
        return _through(self.walk, *self.mixture.defensive.draw(uniforms[0], ndtri(uniforms[1:])))

    def transform(self, normals: Array) -> tuple[Array, Array]:
        """The same by a smooth map, from a standard normal for each node of the core."""
        if self.mixture is None:
            return self.walk.scores(normals)
        return _through(self.walk, *self.mixture.flow(normals))


class Trial(NamedTuple):
    """Weighted scores of a part's core, and the proposal that they came from."""

    proposal: Proposal
    scores: Array
    importance: ImportanceWeights


def adapt(part: Part, start: Trial | None = None) -> Proposal:
    """The best proposal found. `start` has points of the same core that are near its target."""
    walks, dimension = part.walks(), len(part.core)
    for walk in walks[:2]:
        _, log_weights = walk.scores(2 * _trial_points(dimension)[1][:, :_PROBES])
        if np.isfinite(log_weights).all() and np.ptp(log_weights) < ROUNDING:
            return Proposal(walk, None, float(log_weights[0]))
    proven = start.proposal.walk.moves if start else ()
    first = next((walk for walk in walks if walk.moves == proven), walks[0])
    best = _best(trials := _trials(first, start))
    if best.importance.efficiency > (_ADEQUATE if start else _GOOD):
        return best.proposal
    # Such a walk may have lost a mode, so the others start from a search of their own.
    forwards = walks[min(1, len(walks) - 1)]
    if (scores := annealed(forwards)) is not None:
        best = Trial(Proposal(forwards, None), scores, ImportanceWeights(np.zeros(len(scores.T))))
    for walk in walks[1:] + walks[:1]:
        trials += _trials(walk, best, is_split=True)
        if (best := _best(trials)).importance.efficiency > _ADEQUATE:
            break
    return best.proposal


def _trials(walk: Walk, start: Trial | None, *, is_split: bool = False) -> list[Trial]:
    """Those of one walk, until they neither gain efficiency nor find more of the target."""
    picks, normals = _trial_points(dimension := len(walk.moves))
    fewest = len(picks) / 12
    mixture = proposed = Mixture.exploring(dimension)
    if start and (fitted := _fitted_to(walk, start, fewest, is_split)):
        mixture, proposed = fitted, fitted.defensive
    trials: list[Trial] = []
    best, likeliest, stalls = 0.0, -np.inf, 0
    for _ in tracked(range(_MOST_TRIALS)):
        points, log_weights = proposed.draw(picks, normals)
        scores, log_weights = _through(walk, points, log_weights)
        importance = ImportanceWeights(log_weights)
        trials.append(Trial(Proposal(walk, mixture), scores, importance))
        gains = importance.efficiency > 1.15 * best or importance.log_mean > likeliest + 1
        best, likeliest = max(best, importance.efficiency), max(likeliest, importance.log_mean)
        stalls = 0 if gains else stalls + 1
        is_good = importance.efficiency > _GOOD and proposed is mixture.defensive
        if is_good or stalls >= (1 if best > _ADEQUATE else 3) or not importance.effective_samples:
            break
        tempered = importance.tempered(fewest)
        is_first = proposed is not mixture.defensive
        mixture = fit_mixture(points, tempered.weights, 1 if is_first else _components(tempered))
        proposed = mixture.defensive
    return trials


def _fitted_to(walk: Walk, start: Trial, fewest: float, is_split: bool) -> Mixture | None:
    """A mixture for this walk, if it can reach enough of the points of another trial."""
    (counting,) = np.nonzero(np.isfinite(start.importance.log_weights))
    counting = counting[:_MOST_FITTED]
    points = walk.points(start.scores[:, counting])
    if (is_reached := np.isfinite(points).all(axis=0)).sum() < fewest:
        return None
    importance = ImportanceWeights(start.importance.log_weights[counting[is_reached]])
    tempered = importance.tempered(fewest)
    is_split |= (mixture := start.proposal.mixture) is not None and len(mixture.shares) > 1
    components = _components(tempered) if is_split else 1
    return fit_mixture(points[:, is_reached], tempered.weights, components)


def _components(importance: ImportanceWeights) -> int:
    return int(np.clip(importance.effective_samples / 40, 1, _MOST_COMPONENTS))


def _best(trials: Sequence[Trial]) -> Trial:
    """The most efficient, of those that have not plainly missed what another one has found."""
    logs = np.array([trial.importance.log_mean for trial in trials])
    counts = np.array([trial.importance.effective_samples for trial in trials])
    doubts = 3 / np.sqrt(counts.clip(1e-9))
    surely = np.max(logs + np.log(np.maximum(1 - doubts, 1e-3)))
    return trials[int(np.argmax(np.where(logs + np.log1p(doubts) >= surely, counts, -1)))]


def _through(walk: Walk, points: Array, log_weights: Array) -> tuple[Array, Array]:
    scores, own = walk.scores(points)
    return scores, own + log_weights


@lru_cache(maxsize=16)
def _trial_points(dimension: int) -> tuple[Array, Array]:
    """A uniform and standard normals for each point of a trial."""
    uniforms = next(sobol_blocks(dimension + 1, 2**11 if dimension < 12 else 2**12))
    return uniforms[0], ndtri(uniforms[1:])
