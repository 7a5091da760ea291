"""Rare explanations of evidence, such as a failure that alone can give so high a reading.

No slope of the likelihood need lead to such a mode. So each is searched for as an event of its own:
that a formula comes near a surprising reading, that one of its switches takes a rare outcome, or
that a child is extreme without the parent whose extremes mostly come with its own.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from beliefvine.inference.monte_carlo.streams import stream
from beliefvine.inference.rare_events.adaptation import Adapted, adapt, particle_count, weighed
from beliefvine.inference.rare_events.moves import normalised, resampled
from beliefvine.inference.rare_events.proposals import Blend, Proposal
from beliefvine.inference.rare_events.target import Condition, Particles, Target
from beliefvine.inference.rare_events.terms import terms_of
from beliefvine.network.evidence import Measurement
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked

_FEW = 3  # ordinary cases
_RARE = 0.02  # of the particles
_NEAR = 0.1  # of the ordinary values' interquartile range
_MOST_READINGS, _MOST_OUTCOMES, _MOST_PARENTS = 2, 4, 2  # that get searches of their own
_EXTREME = 2.0  # a normal score
_UNCOMMON = 0.1  # of the particles
_LOG_NEGLIGIBLE = float(np.log(1e-4))  # of the likeliest mode's mass
_TRIAL_POINTS = 4096


def near_readings(target: Target) -> list[list[Condition]]:
    """The events of coming near the readings that ordinary cases hardly reach."""
    measurements, values = target.unfitted, target.cases(target.ordinary_points).values
    gaps = {name: _gap(values[name], seen) for name, seen in measurements.items()}
    surprising = sorted(filter(gaps.__getitem__, gaps), key=gaps.__getitem__, reverse=True)

    def near(name: str, sds: float = 1.0) -> Condition:
        seen = measurements[name]
        return Condition(name, seen.value - sds * seen.sd, seen.value + sds * seen.sd)

    found = [list(map(near, surprising))] if len(surprising) > 1 else []
    for name in surprising[:_MOST_READINGS]:
        found.append([near(name)])
        if 2 < gaps[name] < np.inf:  # a mode may also lie only part of the way there
            found.append([near(name, 0.75 * gaps[name])])
    return found


def _rare_outcomes(target: Target, points: Array) -> list[list[Condition]]:
    """Those of the measured nodes' switches and states, which hardly any of the points have."""
    network, terms = target.space.network, terms_of(target.space.network)
    keys = (key for name in target.unfitted for key in terms.switches(name))
    switches = {terms.within(key, 1, 1): key for key in keys}  # each once, wherever it is used
    outcomes = [Condition(key, each, each) for key in switches.values() for each in (0, 1)]
    inputs = network.with_inputs(target.unfitted)
    for name, states in network.states.items():
        if name in inputs and len(states) > 2:  # as any other is a switch, or part of one
            low, high = target.space.sampler.observed.range(network.index(name))
            outcomes += [Condition(name, n, n) for n in range(len(states)) if low <= n <= high]
    values = target.cases(points, frozenset(switches.values())).values
    rare = [[each] for each in outcomes if each.holds(values[each.key]).mean() < _RARE]
    return rare[:_MOST_OUTCOMES]


def _ordinary_parents(target: Target, points: Array) -> list[list[Condition]]:
    """That the parent of an arc with tail dependence is not extreme, as it is at nearly all points.

    The parents that are most extreme come first.
    """
    network, observed = target.space.network, target.space.sampler.observed
    parents = {
        network.index(parent)
        for own in network.copulas.values()
        for parent, copula in own.items()
        if copula != "frank"
    }
    if not (free := sorted(parents - observed.ranges.keys())):
        return []
    scores, found = target.cases(points).scores, []
    for node in sorted(free, key=lambda node: -abs(scores[node].mean())):
        side, value = np.sign(scores[node].mean()), network.marginals[node].value
        edge = float(value(np.array(side * _EXTREME)))
        event = Condition(network.ids[node], *sorted([-side * np.inf, edge]))
        if side and event.holds(value(scores[node])).mean() < _UNCOMMON:
            found.append([event])
    return found[:_MOST_PARENTS]


def _gap(values: Array, seen: Measurement) -> float:
    """By how many of its sds a reading misses all but a few ordinary values. 0 if it does not."""
    if len(values := values[np.isfinite(values)]) <= _FEW:
        return np.inf
    with np.errstate(over="ignore"):
        distance = np.partition(np.abs(values - seen.value), _FEW)[_FEW]
        low, high = np.percentile(values, [25, 75], method="nearest")
        return float(distance / seen.sd) if distance > max(seen.sd, _NEAR * (high - low)) else 0.0


def explained(
    target: Target, random_seed: int, log_floor: float, hints: Sequence[Array], *, is_evidence: bool
) -> Adapted | None:
    """As `adapt`, with a share of the draws for each explanation that matters.

    Ordinary parents add little to a chance, so they are only sought in a sample of the evidence.
    """
    usual, events = adapt(target, random_seed, log_floor, hints), list[list[Condition]]()
    if not target.space.dimension:
        return usual
    if target.unfitted:
        points = usual.particles.points if usual else target.ordinary_points
        events += near_readings(target) + _rare_outcomes(target, points)
    if usual and is_evidence:
        events += _ordinary_parents(target, usual.particles.points)
    if not events:
        return usual
    rng, space = stream(random_seed, 0, 0, 10), target.space
    modes = [(usual, _log_mass(target, usual.proposal, rng))] if usual else []
    for event in tracked(events):
        part = Target(space, [*target.conditions, *event], target.measurements, target.stretch)
        if found := adapt(part, random_seed, log_floor):
            modes.append((found, _log_mass(part, found.proposal, rng)))
    least = max((mass for _, mass in modes), default=0) + _LOG_NEGLIGIBLE
    kept = [(mode, mass) for mode, mass in modes if mass > least]
    if all(mode is usual for mode, _ in kept):
        return usual
    return _blended(target, [mode for mode, _ in kept], np.array([mass for _, mass in kept]), rng)


def _blended(
    target: Target, modes: Sequence[Adapted], log_masses: Array, rng: np.random.Generator
) -> Adapted:
    blend = Blend([each.proposal for each in modes], normalised(log_masses / 2))
    sizes = [len(each.ratios) for each in modes]
    weights = np.repeat(normalised(log_masses) / sizes, sizes)
    chosen = resampled(weights, 2 * particle_count(target), rng)
    particles = Particles.joined([each.particles for each in modes]).take(chosen)
    log_mean = max(_log_mass(target, blend, rng), log_masses.max())
    logs = particles.log_likelihoods - blend.log_ratios(particles.points) - log_mean
    return Adapted(blend, particles, np.exp(np.minimum(logs, 50)))


def _log_mass(target: Target, proposal: Proposal, rng: np.random.Generator) -> float:
    """The log of a rough mean likelihood."""
    noise = rng.standard_normal((target.space.dimension, _TRIAL_POINTS))
    logs = weighed(target, proposal, proposal.points(noise, rng))[2]
    return float(logsumexp(logs) - np.log(_TRIAL_POINTS)) if len(logs) else -np.inf
