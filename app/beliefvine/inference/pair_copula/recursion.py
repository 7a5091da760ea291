"""The D-vine recursion: sampling a node, and its density given its parents, by h-functions.

A node's density is a product over its arcs, and their inverse h-functions, last arc first, turn an
independent level into a draw. Nodes and levels are normal scores.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from beliefvine.inference.pair_copula.arguments import Argument, Evaluation, Linear
from beliefvine.inference.pair_copula.families import Uniforms
from beliefvine.inference.pair_copula.structure import VineStructure
from beliefvine.numerics.noise import Noise
from beliefvine.numerics.normal import Array


class DVineRecursion:
    """The nodes' scores at many points. A node can be drawn once its parents have theirs.

    It keeps the arrays that it is given and returns, so they must not be changed while it is used.
    """

    def __init__(self, structure: VineStructure) -> None:
        self._steps, self._values = structure.steps, Evaluation()

    def assign(self, node: int, scores: ArrayLike) -> None:
        self._values[Linear((node,))] = Uniforms.of_scores(scores)

    def draw(self, node: int, levels: Array) -> Array:
        """Assign and return these quantiles of the node's distribution given its parents."""
        return self._keep(
            node, self._values.quantile(self._steps[node], Uniforms.of_scores(levels))
        )

    def draw_all(self, nodes: Iterable[int], levels: Array) -> None:
        """Turn each row of levels into the scores of its node, in place. Parents come first."""
        for node, row in zip(nodes, levels, strict=True):
            row[:] = self.draw(node, row)

    def sample(self, node: int, noise: Noise) -> Array:
        """As `draw` at random levels, but faster."""
        return self._keep(node, self._values.sample(self._steps[node], noise))

    def level(self, node: int, scores: ArrayLike) -> Array:
        """The node's distribution function given its parents, which `draw` inverts."""
        found = self._values.level(self._steps[node], Uniforms.of_scores(scores)).scores
        return np.where(np.isinf(scores), scores, found)

    def log_density(self, node: int, scores: ArrayLike) -> Array:
        """The log of the node's density given its parents, over the standard normal density."""
        return self._values.log_density(self._steps[node], Uniforms.of_scores(scores))

    def evaluate(self, argument: Argument) -> Array:
        return self._values[argument].scores

    def _keep(self, node: int, drawn: Uniforms) -> Array:
        self._values[Linear((node,))] = drawn
        return drawn.scores
