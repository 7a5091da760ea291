"""What conditioning has in common under every copula.

A copula gives the distribution of each node's normal score, and the marginal turns that into the
distribution of its value. Observed values, state probabilities and rare thresholds are handled
here, in the same way for all copulas.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.inference.posterior import RESOLVED, Chance, Posterior, Tail
from beliefvine.marginals.atoms import cell_chances
from beliefvine.messages import Message, NodeId
from beliefvine.network.observed import ObservedNodes
from beliefvine.numerics.grouping import grouped
from beliefvine.numerics.normal import Array, Indices

SMALLEST_LOG_PROBABILITY = -700
_SMALLEST_CHANCE = 1e-300
TOO_SMALL = Message("The chance is not 0, but it is below 10⁻³⁰⁰ and too small to compute.")
RARE = 0.05  # a chance that the points of the evidence alone do not give precisely
BLOCKS = 8  # of Sobol points, whose disagreement gives the errors
_PRECISE = 0.01  # a relative error
# Why a mean is absent, or only a standard deviation.
_INFINITE = (
    "{node} has no mean or standard deviation, as its tail is too heavy.",
    "{node} has no standard deviation, as its tail is too heavy.",
)
_TOO_LONG = (
    "The tail of {node} is too long for its mean to be computed.",
    "The tail of {node} is too long for its standard deviation to be computed.",
)


def block_error(estimates: Array) -> Array:
    """The standard error of the mean of the estimates (BLOCKS, ...) from successive blocks.

    It errs on the safe side, as each block of a Sobol sequence fills the gaps of the others.
    """
    return estimates.std(axis=0, ddof=1) / np.sqrt(BLOCKS)


class TooManyIntervalsError(TooLargeError):
    """The evidence has more intervals than can be integrated over."""


class ConditionalCopula(ObservedNodes, ABC):
    """A network's copula given evidence, which its posterior and its sampler share."""

    @property
    @abstractmethod
    def log_likelihood(self) -> float:
        """The evidence's log probability, up to a term that depends on its values alone."""

    @abstractmethod
    def chance_beyond(self, node: int, score: float, *, upper: bool) -> tuple[float, float]:
        """The chance that a node's normal score lies beyond one that it may take, and the error.

        Few weighted points reach a rare event. So this is the probability of the event and the
        evidence, which gets points of its own, divided by that of the evidence. Both numbers are
        NaN if the event cannot serve as evidence.
        """


class ScoreDistributions(Protocol):
    """The conditional distributions of some nodes' normal scores."""

    def tail(self, scores: Array, *, upper: bool = False) -> Array:
        """The probability below, or above, each of the scores, which have a row for each node."""


D = TypeVar("D", bound=ScoreDistributions)


class CopulaPosterior(Posterior, Generic[D]):
    """The posterior of the probabilistic nodes, given evidence on such nodes."""

    def __init__(self, conditional: ConditionalCopula) -> None:
        self._conditional, self._network = conditional, conditional.network
        self._values = np.full(len(self._network.ids), np.nan)  # NaN unless the evidence fixes it
        for node, value in conditional.values.items():
            self._values[node] = value
        self._is_uncertain = np.isnan(self._values)

    @abstractmethod
    def _distributions(
        self, nodes: Indices, levels: Sequence[float] = ()
    ) -> Iterable[tuple[Indices, D]]:
        """Uncertain nodes in groups, with distributions that are accurate out to `levels`."""

    @abstractmethod
    def _moments(self, nodes: Indices, distributions: D) -> Array:
        """The means and standard deviations of a group's values: (2, nodes)."""

    @abstractmethod
    def _quantiles(self, nodes: Indices, distributions: D, levels: Sequence[float]) -> Array:
        """The quantiles of a group's values: (nodes, levels)."""

    @abstractmethod
    def _infinite_moments(self, node: int) -> NDArray[np.bool_]:
        """Whether an uncertain node's mean, and its variance, are infinite."""

    @abstractmethod
    def _is_estimated(self, node: int) -> bool:
        """Whether an uncertain node's distribution rests on weighted points, and is not exact."""

    @abstractmethod
    def _estimated_tail(self, node: int, scores: Array, *, upper: bool, far: bool) -> Tail:
        """The chances beyond such a node's normal scores. Those that are `RARE` need `far`."""

    def moments(self, names: Sequence[str]) -> Array:
        wanted, moments = self._network.indices(names), np.zeros((2, len(self._values)))
        moments[0] = self._values
        for nodes, distributions in self._distributions(self._uncertain(wanted)):
            moments[:, nodes] = self._moments(nodes, distributions)
        return moments.take(wanted, axis=1)

    def quantiles(self, names: Sequence[str], levels: Sequence[float]) -> Array:
        wanted, conditional = self._network.indices(names), self._conditional
        quantiles = self._values[:, None].repeat(len(levels), axis=1)
        for nodes, distributions in self._distributions(self._uncertain(wanted), levels):
            quantiles[nodes] = self._quantiles(nodes, distributions, levels)
        for node in conditional.ends:
            quantiles[node] = quantiles[node].clip(*conditional.range(node))
        quantiles = quantiles.take(wanted, axis=0)
        if (is_infinite := np.isinf(quantiles)).any():
            raise InvalidInputError(
                "A quantile of {target} is too far out to compute.",
                target=NodeId(names[is_infinite.any(axis=1).argmax()]),
            )
        return quantiles

    def cdf(self, names: Sequence[str], values: Array) -> Array:
        wanted, marginals = self._network.indices(names), self._network.marginals
        row_of = np.zeros(len(marginals), dtype=np.intp)
        row_of[wanted] = np.arange(len(wanted))
        below = (values >= self._values[wanted, None]).astype(float)
        for nodes, distributions in self._distributions(self._uncertain(wanted)):
            scores = [marginals[node].score(values[row_of[node]]) for node in nodes]
            below[row_of[nodes]] = distributions.tail(np.array(scores))
        return below.clip(0, 1)

    def probabilities(self, names: Sequence[str]) -> list[Array]:
        wanted = self._network.indices(names)
        cuts = {self._network.index(name): self._network.ordinal(name).cuts for name in names}
        found = {
            node: np.eye(len(cuts[node]) + 1)[int(state)]
            for node, state in self._conditional.values.items()
            if node in cuts
        }
        uncertain = self._uncertain(wanted)
        for _, alike in grouped([len(cuts[node]) for node in uncertain]):
            for nodes, distributions in self._distributions(uncertain[alike]):
                chances = cell_chances(distributions.tail, np.array([cuts[n] for n in nodes]))
                found |= zip(nodes.tolist(), chances, strict=True)
        return [found[node] for node in wanted]

    def chance(self, name: str, threshold: float, *, upper: bool = True) -> Chance:
        node, values = self._network.index(name), np.array([threshold], dtype=float)
        (chance,), (error,) = self._tail(node, values, upper=upper, far=False)
        if not np.isnan(self._conditional.certain_cdf(node, values)[0]):
            return Chance(float(chance))
        score = float(self._network.marginals[node].score(threshold))
        if not self._is_estimated(node) or np.isinf(score):
            return Chance(np.nan, np.nan, TOO_SMALL) if np.isnan(chance) else Chance(float(chance))
        if not (chance >= RARE and error <= _PRECISE * chance):
            ratio = self._conditional.chance_beyond(node, score, upper=upper)
            if not chance >= RARE or ratio[1] < error:
                chance, error = ratio
        if not _is_resolved(chance, error):
            (chance,), (error,) = self._tail(node, values, upper=upper, far=True)
        return Chance(float(chance), float(error), _unresolved(name) if np.isnan(chance) else None)

    def tail(self, name: str, values: Array, *, upper: bool = True) -> Tail:
        return self._tail(self._network.index(name), values, upper=upper, far=True)

    def why_absent(self, name: str, levels: Sequence[float] = ()) -> Message | None:
        if name in self._network.states and np.isnan(self.probabilities([name])).any():
            return _unresolved(name)
        if (is_absent := np.isnan(self.moments([name])[:, 0])).any():
            order = int(is_absent.argmax())
            is_infinite = self._infinite_moments(self._network.index(name))[order]
            return Message((_INFINITE if is_infinite else _TOO_LONG)[order], node=NodeId(name))
        if len(levels) and np.isnan(self.quantiles([name], levels)).any():
            return _unresolved(name)
        return None

    def _tail(self, node: int, values: Array, *, upper: bool, far: bool) -> Tail:
        below = self._conditional.certain_cdf(node, values)
        tail = Tail(1 - below if upper else below, np.zeros(len(values)))
        if (is_open := np.isnan(below)).any():
            scores = self._network.marginals[node].score(values[is_open])
            if self._is_estimated(node):
                chances, errors = self._estimated_tail(node, scores, upper=upper, far=far)
            else:
                ((_, distribution),) = self._distributions(np.array([node]))
                chances, errors = (
                    distribution.tail(scores[None], upper=upper)[0],
                    np.zeros(len(scores)),
                )
            found = np.where(
                _is_resolved(chances, errors), [np.minimum(chances, 1), errors], np.nan
            )
            tail.chances[is_open], tail.errors[is_open] = found
        return tail

    def _uncertain(self, nodes: Indices) -> Indices:
        return nodes[self._is_uncertain[nodes]]


def _is_resolved(chances: Array | float, errors: Array | float) -> NDArray[np.bool_]:
    return np.logical_and(chances >= _SMALLEST_CHANCE, errors <= RESOLVED * chances)


def _unresolved(name: str) -> Message:
    return Message(
        "Given this evidence, the tail of {node} is not resolved so far out.", node=NodeId(name)
    )
