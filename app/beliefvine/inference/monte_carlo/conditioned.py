"""Unweighted draws given evidence on formulas, or measurements.

Only the nodes that the evidence depends on are drawn to fit it. The rest are drawn given those.
"""

from abc import abstractmethod
from operator import attrgetter

import numpy as np

from beliefvine.inference.monte_carlo.given import Given
from beliefvine.inference.monte_carlo.streams import BlockSampler
from beliefvine.inference.rare_events.adaptation import weighed
from beliefvine.inference.rare_events.moves import Mover
from beliefvine.inference.rare_events.target import Particles
from beliefvine.numerics.normal import Array
from beliefvine.progress import Task

_LOWEST_ACCEPTANCE = 8e-4  # so that evidence with a chance of 1 in 1,000 is surely above it
_HIGHEST_CEILING = 64.0


def conditioned_sampler(given: Given, random_seed: int) -> BlockSampler:
    """Refuses evidence that cannot be sampled."""
    is_common = given.log_likelihood > np.log(_LOWEST_ACCEPTANCE) and not given.measurements
    return (RejectionSampler if is_common else ResamplingSampler)(given, random_seed)


class _ConditionedSampler(BlockSampler):
    def __init__(self, given: Given, random_seed: int) -> None:
        super().__init__(given.network, random_seed)
        self._given, self._target = given, given.target()
        whole = given.kind(given.network, {}, random_seed)
        self._complete = whole.completion(self._target.space.network)
        self.observed, self.block_rows = given.observed, whole.block_rows

    def draw(self, rng: np.random.Generator) -> Array:
        return self._complete(self._fitting(rng), rng)

    @abstractmethod
    def _fitting(self, rng: np.random.Generator) -> Array:
        """One block of the normal scores that the evidence depends on."""


class RejectionSampler(_ConditionedSampler):
    """Exact and independent draws, for evidence that is not rare."""

    def _fitting(self, rng: np.random.Generator) -> Array:
        proposal, kept, task = self._target.space.sampler, [], Task(self.block_rows)
        values = np.empty((len(proposal.network.all_ids), proposal.block_rows))
        while task.done < self.block_rows:
            proposal.write_values(scores := proposal.draw(rng), values)
            fits = np.ones(proposal.block_rows, dtype=bool)
            for condition in self._given.conditions:
                fits &= condition.holds(values[proposal.network.place(str(condition.key))])
            kept.append(scores[:, fits])
            task.advance(kept[-1].shape[1])
        return np.hstack(kept)[:, : self.block_rows]


class ResamplingSampler(_ConditionedSampler):
    """Rejection from the fitted proposal, and then Markov chain moves that part any repeats.

    A point whose weight exceeds the ceiling is kept more than once, in proportion. Where no
    proposal fits, the chains start from the particles of subset simulation, and run for longer.
    """

    def _fitting(self, rng: np.random.Generator) -> Array:
        target, population = self._target, self._given.integral.population
        start = population or self._accepted(rng)
        count = len(start.margins)
        start = start.take(rng.choice(count, self.block_rows, replace=count < self.block_rows))
        mover, moves = Mover(rng, can_be_thin=target.can_be_thin), 24 if population else 3
        moved = mover.moved(start, target.at, attrgetter("log_likelihoods"), moves)
        return target.evaluated(moved.points)[1].scores

    def _accepted(self, rng: np.random.Generator) -> Particles:
        (proposal, _, ratios), target = self._given.integral.adapted, self._target
        ceiling = np.clip(np.quantile(ratios, 0.995), 1, _HIGHEST_CEILING)
        kept, task = [], Task(self.block_rows)
        while task.done < self.block_rows:
            noise = rng.standard_normal((target.space.dimension, self.block_rows))
            drawn, _, logs = weighed(target, proposal, proposal.points(noise, rng))
            expected = np.exp(np.minimum(logs - self._given.log_likelihood, 50)) / ceiling
            copies = np.minimum(expected + rng.random(len(logs)), self.block_rows).astype(np.intp)
            kept.append(drawn.take(np.arange(len(logs)).repeat(copies)))
            task.advance(copies.sum())
        return Particles.joined(kept)
