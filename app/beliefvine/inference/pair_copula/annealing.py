"""A search for all modes of a walk's weighted distribution, by sequential Monte Carlo.

Particles start as standard normals, and the power of their weights rises from 0 to 1. After each
rise they are resampled, and take preconditioned Crank-Nicolson steps. A mode so keeps about its
share of them, where a proposal that is fitted step by step can lose it.
"""

import numpy as np

from beliefvine.inference.pair_copula.mixture import fit_mixture
from beliefvine.inference.pair_copula.walks import Walk
from beliefvine.inference.pair_copula.weights import ImportanceWeights
from beliefvine.numerics.normal import Array
from beliefvine.numerics.truncated_normal import SOBOL_RANDOM_SEED
from beliefvine.progress import tracked

_PARTICLES, _STEPS, _MOST_STAGES = 1024, 4, 30
_KEPT = 0.5  # the efficiency that a rise leaves
_ACCEPTANCE = 0.3


def annealed(walk: Walk) -> Array | None:
    """The scores of particles of equal weight, or None if the power does not get to 1."""
    rng, power, stride = np.random.default_rng(SOBOL_RANDOM_SEED), 0.0, 0.7
    points = rng.standard_normal((len(walk.moves), _PARTICLES))
    _, logs = walk.scores(points)
    if not np.isfinite(logs).any():
        return None
    for _ in tracked(range(_MOST_STAGES)):
        rise, fewest = 1 - power, _KEPT * np.isfinite(logs).sum()
        while (importance := ImportanceWeights(rise * logs)).effective_samples < fewest:
            rise *= 0.8
        power += rise
        normal = fit_mixture(points, importance.weights, 1)
        mean, root = normal.means.T, normal.roots[0]
        picks = importance.resampled(rng)
        points, logs = points[:, picks], logs[picks]
        whitened = np.linalg.solve(root, points - mean)
        for _ in range(_STEPS):
            moved = np.sqrt(1 - stride**2) * whitened + stride * rng.standard_normal(points.shape)
            _, new_logs = walk.scores(new := mean + root @ moved)
            gain = np.sum(points**2 - new**2 + moved**2 - whitened**2, axis=0) / 2
            accepts = power * (new_logs - logs) + gain > -rng.standard_exponential(_PARTICLES)
            points, whitened = np.where(accepts, new, points), np.where(accepts, moved, whitened)
            logs = np.where(accepts, new_logs, logs)
            stride = min(stride * np.exp(accepts.mean() - _ACCEPTANCE), 1)
        if power > 1 - 1e-9:
            return walk.scores(points)[0]
    return None
