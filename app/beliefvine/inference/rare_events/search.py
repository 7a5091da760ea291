"""Two searches for a target's particles by sequential Monte Carlo. Each finds what the other loses.

Subset simulation (Au and Beck 2001) follows the margin's slope, which can lead away from a mode.
Widening needs no slope, but fails where wider normals make the event rarer.
"""

from functools import partial

import numpy as np
from scipy.special import logsumexp

from beliefvine.inference.rare_events.moves import Mover, effective_size, normalised, resampled
from beliefvine.inference.rare_events.target import Particles, Target
from beliefvine.numerics.normal import Array
from beliefvine.progress import Task

_KEPT = 0.2  # of the particles, at each level
_MOST_STALLS = 4
_FACTORS = 2.0, 3.0, 4.5, 8.0
_FEWEST_HITS = 4
_MOST_SHRINKS = 60
_MOST_LEVELS = 200


def _relaxed(particles: Particles, level: float, temper: float) -> Array:
    """The log likelihood if margins may reach `level`, and measurements count only in part."""
    logs = particles.log_weights - temper * particles.misfits
    return np.where(particles.margins > level, -np.inf, logs)


def subset_simulation(
    target: Target, count: int, moves: int, rng: np.random.Generator, log_floor: float
) -> tuple[Particles, float] | None:
    """Particles of the target with the log of its mean likelihood, unless that is below the floor.

    It also gives up where the margin stops falling.
    """
    particles = target.guided(rng.standard_normal((target.space.dimension, count)))
    return _descended(target, particles, np.inf, moves, rng, log_floor)


def reweighted(
    target: Target, start: Particles, count: int, rng: np.random.Generator
) -> Particles | None:
    """Particles of the target, from those of `start` that meet its conditions, if any do."""
    if not (fits := 1.0 * (start.margins == 0)).any():
        return None
    if fits.all() and not (target.measurements or start.log_weights.any()):
        return start
    found = _descended(target, start.take(resampled(fits, count, rng)), 0.0, 2, rng, -np.inf)
    return found and found[0]


def _descended(
    target: Target,
    particles: Particles,
    level: float,
    moves: int,
    rng: np.random.Generator,
    log_floor: float,
) -> tuple[Particles, float] | None:
    """Tempers the measurements in, and then lowers the level of the margins to 0."""
    mover, count = Mover(rng, can_be_thin=target.can_be_thin), len(particles.margins)
    logs, temper, log_mean = np.zeros(count), 0.0, 0.0
    stalls, task = 0, Task(1)
    while level > 0 or temper < 1:
        was_tempered, before = temper == 1 or not target.measurements, level
        if was_tempered:
            level, temper = _next_level(particles.margins, level), 1.0
            stalls = stalls + 1 if level > before * (1 - 1e-9) else 0
        else:
            temper = _next_temper(particles.misfits, temper)
            level = level if target.conditions else 0.0
        density = partial(_relaxed, level=level, temper=temper)
        gains = density(particles) - logs
        gain = float(logsumexp(gains) - np.log(count))
        log_mean += gain
        log_floor += 0 if was_tempered else gain  # which is one of the conditions alone
        is_endless = task.done > _MOST_LEVELS or not log_mean > -1e100
        if log_mean < log_floor or stalls >= _MOST_STALLS or is_endless:
            return None
        chosen = particles.take(resampled(normalised(gains), count, rng))
        particles = mover.moved(chosen, target.guided if level else target.at, density, moves)
        logs, task.total = density(particles), task.total + 1
        task.advance()
    return particles, log_mean


def _next_level(margins: Array, level: float) -> float:
    """The margin that keeps about the usual share of the particles, or fewer if they are tied."""
    kept = int(_KEPT * len(margins))
    chosen = np.partition(margins, kept)[kept]
    if chosen > 0 and np.count_nonzero(margins <= chosen) > 0.9 * len(margins):
        chosen = margins[margins < chosen].max(initial=0) if margins.min() < chosen else chosen
    return float(min(chosen, level))


def _next_temper(misfits: Array, temper: float) -> float:
    """The highest power of the measurements' likelihood that leaves enough effective particles."""
    excess, enough = misfits - misfits.min(), 1.5 * _KEPT * len(misfits)
    step = 1 - temper
    if effective_size(-step * excess) >= enough:
        return 1.0
    step = min(step, 4 / np.partition(excess, int(enough))[int(enough)])
    while effective_size(-step * excess) < enough:
        step *= 0.7
    return temper + step


def widening(target: Target, count: int, moves: int, rng: np.random.Generator) -> Particles | None:
    """Particles that meet the conditions, found with normals that are wider by a factor.

    The factor then shrinks to 1, and takes the particles with it. Those that leave the event are
    replaced. This ignores the likelihood's other parts, and is only nearly the right distribution.
    """
    points = rng.standard_normal((target.space.dimension, count))

    def widened(points: Array) -> Particles:
        return target.at(factor * points)._replace(points=points)

    def inside(particles: Particles) -> Array:
        return np.where(particles.margins > 0, -np.inf, 0.0)

    tried = []
    for factor in _FACTORS:
        tried.append(
            (np.count_nonzero((particles := widened(points)).margins == 0), factor, particles)
        )
        if tried[-1][0] > _KEPT / 4 * count:
            break
    hits, factor, particles = max(tried, key=lambda each: each[0])
    if hits < _FEWEST_HITS:
        return None

    # The log of a rare event's chance is about linear in the precision, which is 1 / factor².
    mover, task = Mover(rng, can_be_thin=False), Task(_MOST_SHRINKS)
    precision = factor**-2
    step = precision * np.log(_KEPT) / min(np.log(hits / count), np.log(_KEPT))
    for _ in range(_MOST_SHRINKS):
        chosen = particles.take(resampled(1.0 - particles.margins, count, rng))
        particles = mover.moved(chosen, widened, inside, moves)
        if precision == 1:
            return particles
        for _ in range(3):
            factor = (next_precision := min(precision + step, 1.0)) ** -0.5
            shrunk = widened(particles.points)
            share = max(1 - shrunk.margins.mean(), 1 / count)
            step *= np.clip(np.log(1.5 * _KEPT) / min(np.log(share), -0.1), 0.2, 2)
            if share > _KEPT / 4:
                break
        else:
            return None
        particles, precision = shrunk, next_precision
        task.advance()
    return None
