"""The protocol that every method of inference follows."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from beliefvine.messages import Message
from beliefvine.numerics.normal import Array

Approach = Literal["cumulative", "density", "rejection", "importance"]
# The relative standard error beyond which a number counts as not resolved.
RESOLVED = 0.2


@dataclass(frozen=True)
class Sampling:
    """The accuracy of a result that is estimated from a sample."""

    samples: int
    standard_error: float | None  # of the mean, if there is one; 0 if no result is finite
    non_finite: int  # of the samples, which are left out


@dataclass(frozen=True)
class Chance:
    """A probability with its standard error. It is 0 only if the event is impossible."""

    value: float  # NaN if it is not resolved
    error: float = 0.0  # or, without a value, a rough idea of how large that may be
    reason: Message | None = None  # why it is not resolved


class Tail(NamedTuple):
    """The chances beyond some values, with their standard errors. NaN where not resolved."""

    chances: Array
    errors: Array


class Posterior(Protocol):
    """The distribution of each node, given one set of evidence.

    A number that does not exist, or that the method cannot resolve, is NaN.

    Its constructor refuses bad evidence, and leaves all other work until a node is asked for. A
    node's numbers do not depend on which other nodes are asked for with it, but for rounding.
    """

    # The probability of the evidence on intervals, states, tied values and formulas, given the
    # other values. None if there is no such evidence.
    evidence_probability: float | None = None
    evidence_probability_error: float | None = None  # its standard error, if it is sampled
    # For a method that samples: how it meets the evidence, and the effective sample size.
    approach: Approach | None = None
    effective_samples: float | None = None

    @abstractmethod
    def moments(self, names: Sequence[str]) -> Array:
        """Means and standard deviations: (2, nodes). NaN where a tail is too heavy for one."""

    @abstractmethod
    def quantiles(self, names: Sequence[str], levels: Sequence[float]) -> Array:
        """The quantiles at these probabilities: (nodes, levels)."""

    @abstractmethod
    def cdf(self, names: Sequence[str], values: Array) -> Array:
        """`P(X <= x)` for each `x` in `values`, which has a row for each node."""

    @abstractmethod
    def probabilities(self, names: Sequence[str]) -> list[Array]:
        """The probabilities of the states of each of these ordinal nodes."""

    @abstractmethod
    def chance(self, name: str, threshold: float, *, upper: bool = True) -> Chance:
        """`P(X > threshold)`, or else `P(X <= threshold)`, with a small relative error."""

    @abstractmethod
    def tail(self, name: str, values: Array, *, upper: bool = True) -> Tail:
        """As `chance` for many values at once, down to chances of 10⁻¹², and less precisely."""

    def quantile_errors(self, name: str, levels: Sequence[float]) -> Array | None:
        """The standard errors of a node's quantiles, if they come from a sample."""
        return None

    def probability_errors(self, name: str) -> Array | None:
        """The standard errors of the probabilities of its states, if they come from a sample."""
        return None

    def is_pending(self, name: str) -> bool:
        """Whether its moments or its states' probabilities wait for the methods for rare events."""
        return False

    def why_absent(self, name: str, levels: Sequence[float] = ()) -> Message | None:
        """Why any of its moments, states' probabilities or quantiles at `levels` is NaN."""
        return None

    def sampling(self, name: str) -> Sampling | None:
        """The sampling error, if the node's distribution is that of a sample."""
        return None

    def fault(self, name: str) -> Message | None:
        """Why a formula has no distribution, if it has none. The other methods then refuse it."""
        return None
