"""Markov chain moves of particles, and their resampling.

Each move leaves the standard normal distribution as it is, so only the likelihood decides whether
it is accepted, in any dimension.
"""

from collections.abc import Callable

import numpy as np

from beliefvine.inference.rare_events.target import Particles
from beliefvine.numerics.normal import Array, Indices

_ACCEPTANCE = 0.35
_MOST_EXTRA = 4  # times the moves that were asked for
_MOST_FOR_EIGENVECTORS = 48  # dimensions, unless the target can be thin


def normalised(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def effective_size(log_weights: Array) -> float:
    """Kish's effective sample size."""
    if not np.isfinite(log_weights.max(initial=-np.inf)):
        return 0.0
    return float(1 / np.square(normalised(log_weights)).sum())


def resampled(weights: Array, count: int, rng: np.random.Generator) -> Indices:
    """Places drawn in proportion to the weights by systematic resampling, in random order."""
    totals = weights.cumsum()
    levels = (rng.random() + np.arange(count)) * (totals[-1] / count)
    return rng.permutation(np.searchsorted(totals, levels.clip(max=totals[-1])))


def suit_eigenvectors(points: Array, *, can_be_thin: bool) -> bool:
    """Whether the eigenvectors of their covariance are worth the time, and stand out from noise."""
    return len(points) <= (points.shape[1] // 4 if can_be_thin else _MOST_FOR_EIGENVECTORS)


class Mover:
    """Moves whose step sizes adapt to their acceptance rates."""

    def __init__(self, rng: np.random.Generator, *, can_be_thin: bool) -> None:
        self._rng, self._can_be_thin = rng, can_be_thin
        self._step, self._redrawn = 0.8, 0.4

    def moved(
        self,
        particles: Particles,
        evaluate: Callable[[Array], Particles],
        log_density: Callable[[Particles], Array],
        moves: int,
    ) -> Particles:
        """The particles after a local move, a jump, and so on. `log_density` is of the target."""
        directions, sds = self._narrow_directions(particles.points)
        logs, half = log_density(particles), particles.points.shape[1] // 2
        # In a thin target only short steps are accepted, and it takes more of them to part repeats.
        lacking = _ACCEPTANCE * moves * 1.5 if self._can_be_thin else 0.0
        for move in range(_MOST_EXTRA * moves):
            if move >= moves and lacking <= 0:
                break
            is_local, points = move % 2 == 0 or move >= moves, particles.points
            new = evaluate(
                self._nearby(points, directions, sds) if is_local else self._afar(points)
            )
            new_logs = log_density(new)
            accepted = new_logs + self._rng.standard_exponential(len(logs)) > logs
            particles = Particles(*map(np.where, [accepted] * len(new), new, particles))
            logs = np.where(accepted, new_logs, logs)
            if is_local:
                lacking -= accepted.mean()
                self._step = _adapted(self._step, accepted, 1e-12, 2.0)
            else:
                self._redrawn = _adapted(self._redrawn, accepted[:half], 1 / len(points), 0.9)
        return particles

    def _nearby(self, points: Array, directions: Array, sds: Array) -> Array:
        """The preconditioned Crank-Nicolson move, with shorter steps in narrow directions."""
        step, steps = min(self._step, 1.0), np.minimum(self._step * 2 * sds, self._step).clip(max=1)
        noise = self._rng.standard_normal(points.shape)
        kept, all_kept = np.sqrt(1 - steps**2), np.sqrt(1 - step**2)
        change = (kept - all_kept)[:, None] * (directions @ points)
        change += (steps - step)[:, None] * (directions @ noise)
        noise *= step
        noise += all_kept * points
        noise += directions.T @ change
        return noise

    def _afar(self, points: Array) -> Array:
        """Jumps between modes, such as from one cut set of a fault tree to another.

        Half of the particles draw some coordinates afresh. The others swap one of their largest
        coordinates with any other, which a swap of the same rank undoes.
        """
        (dimension, count), rng, new = points.shape, self._rng, points.copy()
        half = count // 2
        is_redrawn = rng.random((dimension, half), dtype=np.float32) < self._redrawn
        new[:, :half][is_redrawn] = rng.standard_normal(np.count_nonzero(is_redrawn))

        columns, sizes = np.arange(half, count), np.abs(points[:, half:])
        largest, ranks = sizes.argmax(axis=0), rng.integers(min(dimension, 3), size=len(columns))
        for rank in range(1, min(dimension, 3)):
            sizes[largest, columns - half] = -1
            largest = np.where(ranks >= rank, sizes.argmax(axis=0), largest)
        other = rng.integers(dimension, size=len(columns))
        signs = np.where(rng.random(len(columns)) < 0.8, 1.0, -1.0)
        new[largest, columns] = signs * points[other, columns]
        new[other, columns] = signs * points[largest, columns]
        return new

    def _narrow_directions(self, points: Array) -> tuple[Array, Array]:
        """Orthonormal rows along which the particles may vary little, and how much they do."""
        (dimension, count), mean = points.shape, points.mean(axis=1)
        candidates = mean[:, None]
        if suit_eigenvectors(points, can_be_thin=self._can_be_thin):
            variances, vectors = np.linalg.eigh(np.atleast_2d(np.cov(points)))
            # Sampling alone spreads the eigenvalues down to the Marchenko-Pastur edge.
            edge = (1 - min(np.sqrt(8 * dimension / count), 0.9)) ** 2
            candidates = np.hstack([vectors[:, variances < edge / 2], candidates])
        directions = np.linalg.qr(candidates)[0].T
        return directions, (directions @ points).std(axis=1)


def _adapted(size: float, accepted: np.ndarray, least: float, most: float) -> float:
    factor = np.clip((accepted.mean() / _ACCEPTANCE) ** 0.8, 0.1, 1.5)
    return float(min(max(size * factor, least), most))
