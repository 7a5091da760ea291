"""Independent draws from a pair-copula vine, also given evidence.

The cores of the evidence's parts come first. Their linear ancestors are normal given those, and
all other nodes are drawn from their parents.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.inference.monte_carlo.streams import Completion, CopulaSampler
from beliefvine.inference.pair_copula.adaptation import ROUNDING, Trial
from beliefvine.inference.pair_copula.conditional import ConditionalVine
from beliefvine.inference.pair_copula.recursion import DVineRecursion
from beliefvine.inference.pair_copula.vine import block_size, points_within
from beliefvine.inference.pair_copula.weights import ImportanceWeights
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerics.noise import Noise
from beliefvine.numerics.normal import Array
from beliefvine.progress import Task

_LOWEST_ACCEPTANCE = 2e-3
_ABOVE_CEILING = 2e-4  # the share of all weight
_VALUES_AT_ONCE = 2**19  # on short arrays, threads mostly wait for each other


class PairCopulaSampler(CopulaSampler):
    """Rejection takes the place of the density approach's weights, so that rows are unweighted."""

    observed: ConditionalVine

    def __init__(self, network: Network, evidence: Evidence, random_seed: int) -> None:
        super().__init__(network, evidence, random_seed)
        self.observed = given = ConditionalVine(network, evidence)
        self.block_rows = block_size(len(network.ids))
        if not evidence:  # a matrix product would round by the number of blocks
            self.blocks_at_once = points_within(
                _VALUES_AT_ONCE // self.block_rows, self.width, 1, 8
            )
        self._trials = given.trials if given.proposals else []
        self._log_ceilings = [_log_ceiling(trial.importance) for trial in self._trials]
        self._core = [node for each in given.proposals for node in each.walk.part.core]
        ancestry = given.vine.structure.ancestry([*given.scores, *given.ends])
        self._later = given.vine.in_order(set(given.vine.structure.order) - ancestry)
        self._between = given.vine.in_order(ancestry.difference(given.scores, self._core))
        if self._between:
            self._hidden = given.linear.hidden(self._between, self._core)
            triangle = np.linalg.qr(self._hidden.noise.T).R
            self._noise = triangle.T * np.copysign(1, triangle.diagonal())

    def draw_blocks(self, streams: Sequence[np.random.Generator]) -> Array:
        if len(streams) == 1:
            return self.draw(*streams)
        noise, recursion = Noise(streams, self.block_rows), self.observed.vine.recursion()
        scores = np.empty((self.network.score_rows, noise.count))
        for node in self._later:
            scores[node] = recursion.sample(node, noise)
        for trial in scores[len(self._later) :]:
            trial[:] = noise.normal()
        return scores

    def _draw_nodes(self, rng: np.random.Generator) -> Array:
        scores = np.empty((len(self.network.ids), self.block_rows))
        for trial, ceiling in zip(self._trials, self._log_ceilings, strict=True):
            scores[trial.proposal.walk.part.core] = self._accepted(trial, ceiling, rng)
        recursion = self._ancestry(scores, rng.standard_normal((len(self._between), len(scores.T))))
        for node in self._later:
            scores[node] = recursion.sample(node, Noise([rng], self.block_rows))
        return scores

    def transform(self, points: Array) -> tuple[Array, Array]:
        scores, log_weights = np.empty_like(points), np.zeros(points.shape[1])
        for proposal, _, importance in self._trials:
            core = proposal.walk.part.core
            scores[core], own = proposal.transform(points[core])
            own -= importance.log_mean
            log_weights += np.where(np.abs(own) < ROUNDING, 0, own)
        recursion = self._ancestry(scores, points[self._between])
        for node in self._later:
            scores[node] = recursion.draw(node, points[node])
        return scores, log_weights

    @staticmethod
    def subnetwork(network: Network, nodes: Iterable[str]) -> Network:
        return network.ancestry(nodes)

    def _node_completion(self, drawn: list[int]) -> Completion:
        vine = self.observed.vine
        others = vine.in_order(set(vine.structure.order).difference(drawn))

        def from_parents(known: Array, rng: np.random.Generator) -> Array:
            recursion, scores = vine.recursion(), np.empty((len(self.network.ids), len(known.T)))
            scores[drawn] = known
            for node in drawn:
                recursion.assign(node, scores[node])
            for node in others:
                scores[node] = recursion.sample(node, Noise([rng], len(known.T)))
            return scores

        return from_parents

    def _ancestry(self, scores: Array, normals: Array) -> DVineRecursion:
        """Fill in the observed nodes and their ancestors, given the cores."""
        for node, score in self.observed.scores.items():
            scores[node] = score
        if self._between:
            centres, rows, slopes, *_ = self._hidden
            means = centres[:, None] + slopes @ scores[np.take(self._core, rows).astype(np.intp)]
            scores[self._between] = means + self._noise @ normals
        recursion = self.observed.vine.recursion()
        for node in *self.observed.scores, *self._core, *self._between:
            recursion.assign(node, scores[node])
        return recursion

    def _accepted(self, trial: Trial, log_ceiling: float, rng: np.random.Generator) -> Array:
        """One block of a core's scores, by rejection.

        A point whose weight exceeds the ceiling is kept more than once, in proportion, so the
        distribution does not depend on the ceiling being right.
        """
        proposal, count = trial.proposal, self.block_rows
        if proposal.mixture is None:
            return proposal.draw(rng.random((proposal.dimension, count)) + 2.0**-54)[0]
        kept, task = [], Task(count)
        while task.done < count:
            scores, log_weights = proposal.draw(rng.random((proposal.dimension, count)) + 2.0**-54)
            copies = np.minimum(np.exp(log_weights - log_ceiling) + rng.random(count), count)
            kept.append(scores.repeat(copies.astype(np.intp), axis=1))
            task.advance(kept[-1].shape[1])
        return np.hstack(kept)[:, :count]


def _log_ceiling(importance: ImportanceWeights) -> float:
    """A log weight that hardly any weight is above. Refuses one that too few draws would pass."""
    weights = np.sort(importance.weights)[::-1]
    excess = weights.cumsum() - weights * np.arange(1, len(weights) + 1)
    draws = 1.02 * len(weights) * weights[excess.searchsorted(_ABOVE_CEILING) - 1]
    if draws > 1 / _LOWEST_ACCEPTANCE:
        raise InvalidInputError(
            "With arcs that are not normal, only 1 draw in {draws:,.0f} fits this evidence, which "
            "is too few to sample. Drop some of the evidence, or give more arcs the normal copula.",
            draws=draws,
        )
    return importance.log_mean + np.log(draws)
