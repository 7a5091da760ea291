"""A network of normal nodes as a Gaussian Bayesian network, in the nodes' own units."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from beliefvine.errors import InvalidInputError
from beliefvine.inference.gaussian.conditional import ConditionalNormal
from beliefvine.marginals import Distribution, Normal, Truncated
from beliefvine.messages import Message, NodeId
from beliefvine.network.actions import acted
from beliefvine.network.evidence import Evidence, Interval, Measurement
from beliefvine.network.network import Network
from beliefvine.network.observed import ObservedNodes
from beliefvine.numerics.normal import Array

_NEGLIGIBLE = 1e-6  # as a share that a truncation cuts off


@dataclass(frozen=True)
class Regression:
    """A node is `intercept + Σ coefficient · parent`, plus normal noise with this variance."""

    intercept: float
    coefficients: dict[str, float]
    variance: float


@dataclass(frozen=True)
class JointNormal:
    """The multivariate normal distribution of the unobserved nodes."""

    nodes: tuple[str, ...]
    mean: Array
    covariance: Array


def _as_normal(marginal: Distribution) -> Normal | None:
    """The marginal as a normal distribution, ignoring a truncation far out in its tails."""
    if isinstance(marginal, Truncated):
        low, high = marginal.base.score(marginal.support)
        return _as_normal(marginal.base) if ndtr(low) + ndtr(-high) < _NEGLIGIBLE else None
    return marginal if isinstance(marginal, Normal) else None


def is_gaussian(network: Network) -> bool:
    return network.is_normal and not network.written and all(map(_as_normal, network.marginals))


def condition_on_values(
    network: Network, evidence: Evidence, *, method: Message
) -> ConditionalNormal:
    """The normal scores given point evidence. Any other is refused, in the name of `method`."""
    network.require_normal(method)
    for name, observation in evidence.items():
        if name in network.written:
            raise InvalidInputError(
                "{analysis} takes values as evidence, but not on a formula such as {node}. Leave "
                "it out.",
                analysis=method,
                node=NodeId(name),
            )
        network.index(name)
        if isinstance(observation, Interval):
            raise InvalidInputError(
                "{analysis} takes values as evidence, but {node} has an interval. Give it a value, "
                "or leave it out.",
                analysis=method,
                node=NodeId(name),
            )
        if isinstance(observation, Measurement):
            raise InvalidInputError(
                "{analysis} takes exact values as evidence, but {node} is measured with an error. "
                "Leave out the error, or the measurement.",
                analysis=method,
                node=NodeId(name),
            )
    for node in ObservedNodes(network, evidence).ends:
        raise InvalidInputError(
            "{analysis} takes values as evidence, but a state or tied value of {node} is an "
            "interval. Leave it out.",
            analysis=method,
            node=NodeId(network.ids[node]),
        )
    return ConditionalNormal(network, evidence)


def _normal_or_refusal(name: str, marginal: Distribution) -> Normal:
    if normal := _as_normal(marginal):
        return normal
    if isinstance(marginal, Truncated) and isinstance(marginal.base, Normal):
        raise InvalidInputError(
            "A Gaussian network needs normal marginals, but {node} has one that a bound cuts off.",
            node=NodeId(name),
        )
    raise InvalidInputError(
        "A Gaussian network needs normal marginals, but {node} has another.", node=NodeId(name)
    )


class GaussianNetwork:
    """A network with normal marginals, in which each node is a linear regression on its parents."""

    def __init__(self, network: Network) -> None:
        self._network = network
        network.require_normal(Message("The Gaussian network"))
        for name in network.written:
            raise InvalidInputError(
                "A Gaussian network cannot hold a formula, such as {node}.", node=NodeId(name)
            )
        normals = map(_normal_or_refusal, network.ids, network.marginals)
        self._mean, self._sd = np.transpose([(each.mean, each.sd) for each in normals])

    def regression(self, name: str) -> Regression:
        network = self._network
        node, arcs = network.index(name), network.arcs[name]
        parents = [network.index(parent) for parent in arcs]
        slopes, residual = network.vine.regression(name, list(arcs))
        coefficients = slopes * self._sd[node] / self._sd[parents]
        return Regression(
            float(self._mean[node] - coefficients @ self._mean[parents]),
            dict(zip(arcs, coefficients.tolist(), strict=True)),
            float((residual * self._sd[node]) ** 2),
        )

    def given(self, evidence: Evidence) -> JointNormal:
        """The distribution of the other nodes, given the values in `evidence`."""
        network, evidence = acted(self._network, evidence)
        given = condition_on_values(network, evidence, method=Message("The Gaussian network"))
        free = [node for node in range(len(network.ids)) if node not in given.values]
        # A factor of the conditional covariance, which so stays positive semidefinite.
        factor = network.vine.factor
        residual = factor[free] - given.loadings[free] @ given.coordinates(factor)
        residual *= self._sd[free, None]
        mean = self._mean[free] + self._sd[free] * given.centres[free]
        return JointNormal(tuple(network.ids[node] for node in free), mean, residual @ residual.T)
