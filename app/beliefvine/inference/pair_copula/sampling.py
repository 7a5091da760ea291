"""Independent draws from a pair-copula vine, also given evidence."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr

from beliefvine.errors import InvalidInputError
from beliefvine.inference.monte_carlo.streams import Completion, CopulaSampler
from beliefvine.inference.pair_copula.conditional import LAST_LEVEL, ConditionalVine
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import Task

_LOWEST_ACCEPTANCE = 2e-3


class PairCopulaSampler(CopulaSampler):
    """Rejection takes the place of the density approach's weights, so that rows are unweighted."""

    observed: ConditionalVine

    def __init__(self, network: Network, evidence: Evidence, random_seed: int) -> None:
        super().__init__(network, evidence, random_seed)
        self.observed = conditional = ConditionalVine(network, evidence)
        self.block_rows = conditional.block_size
        if conditional.approach == "density":
            self._log_ceiling = conditional.importance.log_weights.max() + 0.1
            self._acceptance = float(np.exp(conditional.log_likelihood - self._log_ceiling))
            if self._acceptance < _LOWEST_ACCEPTANCE:
                raise InvalidInputError(
                    "Under Frank's copula, only 1 draw in {draws:,.0f} fits this evidence, which "
                    "is too few to sample. Drop some of the evidence, or use the normal copula.",
                    draws=1 / self._acceptance,
                )

    def _draw_nodes(self, rng: np.random.Generator) -> Array:
        conditional = self.observed
        if not conditional.ancestral:
            recursion, scores = (
                conditional.vine.recursion(),
                np.empty((len(conditional.order), self.block_rows)),
            )
            for node in conditional.order:
                scores[node] = recursion.sample(node, self.block_rows, rng)
            return scores
        fractions = rng.random((len(conditional.order), self.block_rows))
        if conditional.approach == "density":
            fractions[: len(conditional.ancestral)] = self._accepted_levels(rng)
        conditional.draw(fractions)
        return self._scores(fractions)

    def transform(self, points: Array) -> tuple[Array, Array]:
        conditional = self.observed
        fractions = ndtr(points[conditional.order]).clip(1e-300, LAST_LEVEL)
        log_weights = conditional.draw(fractions) - conditional.log_likelihood
        return self._scores(fractions), log_weights

    def _scores(self, fractions: Array) -> Array:
        conditional, scores = self.observed, np.empty_like(fractions)
        for node, row in zip(conditional.order, fractions, strict=True):
            scores[node] = conditional.scores_at(node, row)
        return scores

    @staticmethod
    def subnetwork(network: Network, nodes: Iterable[str]) -> Network:
        return network.ancestry(nodes)

    def _node_completion(self, drawn: list[int]) -> Completion:
        conditional = self.observed

        def from_parents(known: Array, rng: np.random.Generator) -> Array:
            recursion = conditional.vine.recursion()
            scores = np.empty((len(conditional.order), known.shape[1]))
            scores[drawn] = known
            for node in drawn:
                recursion.assign(node, scores[node])
            for node in conditional.vine.in_order(set(conditional.order).difference(drawn)):
                scores[node] = recursion.sample(node, len(known.T), rng)
            return scores

        return from_parents

    def _accepted_levels(self, rng: np.random.Generator) -> Array:
        """One block of levels of the ancestral nodes, by rejection.

        The ceiling is above every importance weight seen. A point that exceeds it is kept more than
        once, in proportion, so the distribution does not depend on the ceiling being right.
        """
        kept, task = [], Task(self.block_rows)
        while task.done < self.block_rows:
            levels = rng.random((len(self.observed.ancestral), self.block_rows))
            expected = np.exp(self.observed.draw(levels.copy()) - self._log_ceiling)
            copies = np.minimum(expected + rng.random(self.block_rows), self.block_rows)
            kept.append(levels.repeat(copies.astype(np.intp), axis=1))
            task.advance(kept[-1].shape[1])
        return np.hstack(kept)[:, : self.block_rows]
