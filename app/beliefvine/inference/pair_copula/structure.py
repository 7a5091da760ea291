"""What each node of a vine depends on, and by which steps."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from beliefvine.inference.pair_copula.arguments import Regression, Step

_ROOT = Regression(np.zeros(0, np.intp), np.zeros(0), 1.0)


class VineStructure:
    """The nodes in `order`, parents first.

    `parents` are those that a node depends on. One with a zero arc can matter to a later arc.
    `regressions` has the *linear* nodes, whose score is a normal regression on their parents'.
    """

    def __init__(
        self,
        order: Sequence[int],
        steps: Mapping[int, Sequence[Step]],
        parents: Mapping[int, frozenset[int]],
    ) -> None:
        self.order, self.steps, self.parents = list(order), steps, parents
        self.regressions = {
            node: regression
            for node in order
            if len(own := steps[node]) < 2 and (regression := own[0].regression if own else _ROOT)
        }
        # Each row marks a node and its ancestors.
        self.lineage = np.eye(len(order), dtype=bool)
        for node in order:
            self.lineage[node] |= self._mask(parents[node])

    def cutting(self, nodes: Collection[int]) -> "VineStructure":
        """Without the arcs into these nodes. The other arcs keep their copulas and arguments.

        An argument is a function of the child's parents alone, so each other node keeps its
        distribution given those.
        """
        steps = {**self.steps, **dict.fromkeys(nodes, ())}
        return VineStructure(
            self.order, steps, {**self.parents, **dict.fromkeys(nodes, frozenset())}
        )

    def ancestry(self, nodes: Iterable[int]) -> set[int]:
        """These nodes and their ancestors."""
        return set(np.flatnonzero(self._mask(nodes)).tolist())

    def _mask(self, nodes: Iterable[int]) -> NDArray[np.bool_]:
        """A mask of these nodes and their ancestors."""
        return np.logical_or.reduce(self.lineage[list(nodes)], axis=0)
