"""The correlations around one arc, as a function of that arc's partial correlation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beliefvine.lazy import lazy
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import Copula
from beliefvine.network.vine import loadings
from beliefvine.numerics.normal import Array, pearson_from_spearman
from beliefvine.numerics.orthant import orthant_probability
from beliefvine.protocol.mixed import Families, MixedArc, mixed_arc
from beliefvine.protocol.mixed.parents import too_wide


class Ends(NamedTuple):
    """What kinds of node an arc joins, which decides how it can be stated.

    `events` has, for the parent and the node, 1 if its event is the higher of its two states, -1 if
    it is the lower, and 0 if it has none.
    """

    events: tuple[int, int] = (0, 0)
    has_true_value: bool = False

    @classmethod
    def of(cls, parent: Node, node: Node) -> "Ends":
        def side(end: Node) -> int:
            return 2 * end.states.index(event) - 1 if (event := end.event_state) else 0

        return cls((side(parent), side(node)), parent.is_true_value or node.is_true_value)


class ArcGeometry:
    """The normal scores of a node and of its first k parents, the last of which is the arc's.

    The k - 1 earlier arcs are fixed. The correlation of the node with the last parent is then
    linear in the arc's partial correlation, and no other correlation depends on it.

    Parameters
    ----------
    cholesky
        The lower Cholesky factor of the parents' correlations, of shape (k, k) or larger.
    earlier
        The conditional rank correlations of the k - 1 earlier arcs.
    thresholds
        The normal scores that count as the medians of the parents and, last, of the node. They are
        zero, except for states and for data with ties.
    ends
        By default, two nodes that vary and have no event.
    families
        The copulas that bear on the arc, unless all are normal. Answers are then read under the
        `mixed` arc, and the correlations here are those of its all-normal counterpart.
    """

    def __init__(
        self,
        cholesky: Array,
        earlier: Sequence[float],
        thresholds: Sequence[float] | None = None,
        ends: Ends | None = None,
        families: Families | None = None,
    ) -> None:
        self.ends, self.families = ends or Ends(), families
        self.earlier = tuple(earlier)
        self.cholesky = cholesky[: len(earlier) + 1, : len(earlier) + 1]
        self.thresholds = np.zeros(len(earlier) + 2)
        if thresholds is not None:
            self.thresholds[:] = [*thresholds[:-1][: len(earlier) + 1], thresholds[-1]]
        weights, residual_sd = loadings(pearson_from_spearman(earlier).tolist())
        # The node's correlations with the parents if this arc adds nothing.
        self._neutral = self.cholesky @ [*weights, 0.0]
        self._slope = float(self.cholesky[-1, -1]) * residual_sd
        arrays = self.cholesky.tobytes(), self.thresholds.tobytes()
        self.cache_key = *arrays, self.earlier, self.ends, families

    @property
    def family(self) -> Copula:
        """The arc's own copula."""
        return self.families.own[-1] if self.families else "normal"

    @property
    def mixed(self) -> MixedArc:
        """The arc under its `families`."""
        return self.under(self.family)

    @property
    def is_approximate(self) -> bool:
        """Whether `mixed` takes the parents for jointly normal, as their own law is too wide.

        It then serves only for figures that say so, and converts no answer.
        """
        return bool(too_wide(self.families))

    def under(self, family: Copula) -> MixedArc:
        """The arc if it had this copula, and all others kept theirs."""
        own, upstream = self.families or Families(tuple("normal" for _ in self.cholesky))
        return mixed_arc(
            Families((*own[:-1], family), upstream), self.earlier, self.cholesky.tobytes()
        )

    def correlation(self, partial: float) -> float:
        """The unconditional product-moment correlation between the ends of the arc."""
        return max(-1.0, min(1.0, float(self._neutral[-1]) + self._slope * partial))

    def partial(self, correlation: float) -> float:
        """The inverse of `correlation`, kept strictly between -1 and 1."""
        partial = (correlation - float(self._neutral[-1])) / self._slope
        return max(-1 + 1e-15, min(1 - 1e-15, partial))

    def correlations(self, partial: float) -> Array:
        """The correlation matrix of the parents and, last, the node: shape (k + 1, k + 1)."""
        matrix = self._neutral_matrix.copy()
        matrix[-1, -2] = matrix[-2, -1] = self.correlation(partial)
        return matrix

    @lazy
    def chance_of_high_parents(self) -> float:
        """The probability that all k parents exceed their thresholds."""
        return orthant_probability(self._neutral_matrix[:-1, :-1], self.thresholds[:-1])

    @lazy
    def _neutral_matrix(self) -> Array:
        matrix = np.eye(len(self._neutral) + 1)
        matrix[:-1, :-1] = self.cholesky @ self.cholesky.T
        matrix[-1, :-1] = matrix[:-1, -1] = self._neutral
        np.fill_diagonal(matrix, 1)
        return matrix
