"""What heavier or lighter tails would change, given observed values."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import ndtr

from beliefvine.analysis.gaussian_network import condition_on_values
from beliefvine.analysis.kurtosis.divergence import divergence, equal_variance_scale
from beliefvine.analysis.kurtosis.exponential_power import (
    ConditionalResidual,
    CoordinateMarginal,
    coordinate_marginal,
)
from beliefvine.analysis.kurtosis.generator import DensityGenerator
from beliefvine.errors import InvalidInputError
from beliefvine.marginals.atoms import cell_chances
from beliefvine.marginals.state_values import StateDistribution
from beliefvine.messages import Message, NodeId
from beliefvine.network.actions import acted
from beliefvine.network.evidence import Evidence, is_intervention
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked

SMALLEST_BETA, LARGEST_BETA = 0.2, 10.0
MOST_BETAS = 100


class KurtosisSensitivity:
    """Conditional distributions under the exponential power copula, with a row for each of `betas`.

    For a target's distribution all marginals stay, and the copula is that of the target and the
    observed nodes alone. In a copula of all nodes, unrelated ones would dilute the effect of β.
    """

    def __init__(self, network: Network, evidence: Evidence, betas: Sequence[float]) -> None:
        if not 0 < len(betas) <= MOST_BETAS:
            raise InvalidInputError(
                "Give between 1 and {most} values of β.", most=MOST_BETAS, field="betas"
            )
        for beta in betas:
            if not SMALLEST_BETA <= beta <= LARGEST_BETA:
                raise InvalidInputError(
                    "β must lie between {low:g} and {high:g}, not {beta:.12g}.",
                    low=SMALLEST_BETA,
                    high=LARGEST_BETA,
                    beta=beta,
                    field="betas",
                )
        for node, seen in evidence.items():
            if is_intervention(seen) and node not in network.choices:
                raise InvalidInputError(
                    "Kurtosis sensitivity takes observed values, but {node} is set. Observe it, or "
                    "leave it out.",
                    node=NodeId(node),
                )
        network, evidence = acted(network, evidence)
        self.network, self.betas = network, tuple(betas)
        self._conditional = condition_on_values(
            network, evidence, method=Message("Kurtosis sensitivity")
        )
        self._free = len(network.ids) - len(evidence)
        if not self._free:
            raise InvalidInputError(
                "Kurtosis sensitivity needs a node without evidence, and every node has a value."
                if network.ids
                else "Kurtosis sensitivity needs a node with a marginal, and all are formulas."
            )

    def divergences(self, *, equal_variance: bool = False) -> Array:
        """KL(normal ‖ exponential power) of the unobserved nodes' normal scores, in nats: (betas,).

        The two distributions share their shape matrix, as in the paper, or else their covariance.
        """
        q, nodes = float(self._conditional.fixed @ self._conditional.fixed), len(self.network.ids)
        scales = {b: equal_variance_scale(b, nodes) if equal_variance else 1 for b in self.betas}
        return np.array([divergence(b, self._free, q, scales[b]) for b in tracked(self.betas)])

    def quantiles(self, target: str, levels: Sequence[float]) -> Array:
        """The target's quantiles, in its own units: (betas, levels)."""
        node, wanted = self.network.index(target), np.array(levels, dtype=float)
        marginal, conditional = self.network.marginals[node], self._conditional
        result = np.empty((len(self.betas), len(levels)))
        for row, beta in enumerate(tracked(self.betas)):
            if node in conditional.values:
                result[row] = conditional.values[node]
            elif not conditional.values:
                result[row] = marginal.quantile(wanted)
            else:
                coordinate, centre, residual = self._coordinate(node, beta)
                scores = coordinate.score(
                    centre + conditional.sd[node] * residual.quantiles(wanted)
                )
                result[row] = marginal.value(scores)
        if not np.isfinite(result).all():
            raise InvalidInputError(
                "A quantile of {target} is too far out to compute.", target=NodeId(target)
            )
        if values := self.network.state_values.get(target):
            return StateDistribution(values, self.probabilities(target)).quantiles(levels)
        return result

    def cdf(self, target: str, values: Array) -> Array:
        """`P(X <= value)` for values (m,): (betas, m)."""
        node, conditional = self.network.index(target), self._conditional
        if node in conditional.values:
            return np.tile(values >= conditional.values[node], (len(self.betas), 1)).astype(float)
        return self._tail(node, self.network.marginals[node].score(values))

    def probabilities(self, target: str) -> Array:
        """The probabilities of an ordinal node's states: (betas, states)."""
        cuts, node = self.network.ordinal(target).cuts, self.network.index(target)
        return cell_chances(partial(self._tail, node), cuts)

    def _tail(self, node: int, scores: Array, *, upper: bool = False) -> Array:
        """The probability below, or above, each of the normal scores (m,): (betas, m)."""
        conditional, side = self._conditional, -1 if upper else 1
        result = np.empty((len(self.betas), len(scores)))
        for row, beta in enumerate(tracked(self.betas)):
            if conditional.values:
                coordinate, centre, residual = self._coordinate(node, beta)
                deviation = side * (coordinate.value(scores) - centre)
                result[row] = residual.cdf(deviation / conditional.sd[node])
            else:
                result[row] = ndtr(side * scores)
        return np.where(np.isinf(scores), side * scores > 0, result)

    def _coordinate(
        self, node: int, beta: float
    ) -> tuple[CoordinateMarginal, float, ConditionalResidual]:
        """The marginal of the node's coordinate, and its centre and residual given the evidence."""
        conditional = self._conditional
        coordinate = coordinate_marginal(beta, len(conditional.values) + 1)
        mapped = np.zeros(len(self.network.ids))
        mapped[conditional.observed] = coordinate.value(conditional.cholesky @ conditional.fixed)
        fixed = conditional.coordinates(mapped)
        residual = ConditionalResidual(DensityGenerator(beta, float(fixed @ fixed)))
        return coordinate, conditional.loadings[node] @ fixed, residual
