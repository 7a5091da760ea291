"""One node's distribution given the evidence."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import ArrayLike

from beliefvine.charts.curves import Curves
from beliefvine.errors import InvalidInputError
from beliefvine.inference.posterior import Chance, Sampling
from beliefvine.lazy import lazy
from beliefvine.messages import Message, NodeId
from beliefvine.model.outcomes import Outcome, unsuited
from beliefvine.numerics.normal import Array
from beliefvine.results.arguments import as_levels, as_number, as_values
from beliefvine.results.exceedance import Exceedance
from beliefvine.results.exceedance_tracing import trace_exceedance
from beliefvine.results.figures import Figure, chance_of, figures
from beliefvine.results.headlines import Headline
from beliefvine.results.outcome_arguments import OutcomeLike, as_outcome
from beliefvine.tabular import Column, Tabular

if TYPE_CHECKING:
    from beliefvine.results.condition import ConditionResult


class NodeResult(Tabular):
    """One node's distribution given the evidence.

    An ordinal node's states count as the numbers that name them, or else from 0. A formula's
    numbers come from a sample, as do those that a measurement or an observed formula bears on: see
    `sampling`. A number that does not exist, or is not resolved, is NaN: see `why_absent`.
    """

    def __init__(self, whole: "ConditionResult", node: str) -> None:
        self._whole, self.node = whole, node

    @property
    def mean(self) -> float:
        """The expected value. That of a formula which is true or false is its chance."""
        return self._moments()[0]

    @property
    def sd(self) -> float:
        """The standard deviation."""
        return self._moments()[1]

    @overload
    def quantile(self, levels: float) -> float: ...

    @overload
    def quantile(self, levels: Sequence[float] | Array) -> Array: ...

    def quantile(self, levels: ArrayLike) -> float | Array:
        """The quantiles at levels strictly between 0 and 1, in the shape of `levels`."""
        asked = as_levels(levels)
        return _shaped(self._alone._inference.quantiles(asked.ravel().tolist()), asked)

    @overload
    def quantile_error(self, levels: float) -> float: ...

    @overload
    def quantile_error(self, levels: Sequence[float] | Array) -> Array: ...

    def quantile_error(self, levels: ArrayLike) -> float | Array:
        """The standard errors of those quantiles, which are 0 unless they come from a sample."""
        asked = as_levels(levels)
        errors = self._alone._inference.quantile_errors(self.node, asked.ravel().tolist())
        return _shaped(np.zeros(asked.size) if errors is None else errors, asked)

    @overload
    def cdf(self, values: float) -> float: ...

    @overload
    def cdf(self, values: Sequence[float] | Array) -> Array: ...

    def cdf(self, values: ArrayLike) -> float | Array:
        """The distribution function `P(X <= value)`, in the shape of `values`.

        Given intervals or states, or from a sample, a probability below about 0.0001 is rough.
        `chance_below` is not.
        """
        asked = as_values(values)
        return _shaped(self._alone._inference.cdf(asked.reshape(1, -1)), asked)

    def chance(self, threshold: float | None = None, *, upper: bool = True) -> Chance:
        """`P(X > threshold)`, or else `P(X <= threshold)`, with its standard error.

        It keeps its precision when rare, and is 0 only if the event is impossible. A formula that
        is true or false needs no threshold: this is the chance that it is true, or else false.
        """
        resolution = self._alone._resolution
        if threshold is not None:
            return chance_of(resolution, self.node, as_number(threshold), upper=upper)
        if self.node not in self._whole.model.yes_no:
            raise InvalidInputError(
                "{node} is not a formula that is true or false, so its chance needs a threshold.",
                node=NodeId(self.node),
            )
        if not upper:
            return chance_of(resolution, self.node, 0.5, upper=False)
        (found,) = self.figures(Outcome())
        if found.value is None:
            return Chance(math.nan, math.nan, found.reason)
        return Chance(found.value, found.error or 0.0)

    def chance_above(self, threshold: float) -> float:
        """`P(X > threshold)`. Unlike `1 - cdf(threshold)`, it keeps its precision when rare."""
        return self.chance(as_number(threshold)).value

    def chance_below(self, threshold: float) -> float:
        """`P(X < threshold)`, which keeps its precision when rare."""
        return self.chance(math.nextafter(as_number(threshold), -math.inf), upper=False).value

    def why_absent(self, levels: ArrayLike = ()) -> Message | None:
        """Why any of its moments, states' probabilities or quantiles at `levels` is NaN."""
        return self._alone.summaries(levels)[self.node].reason

    @property
    def headline(self) -> Headline:
        return self._alone.headlines()[self.node]

    def figures(self, outcome: OutcomeLike | None = None) -> list[Figure]:
        """Statistics such as `["P80", {"above": 30}]`: by default its own, or else the usual."""
        model = self._whole.model
        asked = as_outcome(outcome) or model.outcomes.get(self.node, Outcome())
        for each in asked.statistics:
            if reason := unsuited(each, model.by_id[self.node].named_states):
                raise InvalidInputError("For {node}, {why}.", node=NodeId(self.node), why=reason)
        return figures(model, self._alone._resolution, self.node, asked)

    @property
    def probabilities(self) -> dict[str, float]:
        """The probability of each state of an ordinal node."""
        own = self._among_others._inference
        states = own.network.ordinal(self.node).states
        return dict(zip(states, own.probabilities(self.node).tolist(), strict=True))

    @property
    def sampling(self) -> Sampling | None:
        """The sample's size and the standard error of the mean, or None if it is not sampled."""
        return self._alone._inference.sampling(self.node)

    def curves(self) -> Curves:
        return self._alone.curves()[self.node]

    def exceedance(self, values: ArrayLike | None = None, *, upper: bool = True) -> Exceedance:
        """The curve of `P(X > value)`, or else of `P(X <= value)`, down to chances of 10⁻¹².

        By default its `values` suit both this distribution and the one before the evidence.
        """
        own = self._alone
        asked = None if values is None else as_values(values).ravel()
        results = [own._baseline, own] if own.is_informed else [own]
        sources = [(each._inference, each.caption) for each in results]
        return trace_exceedance(own.model, self.node, sources, asked, upper=upper)

    def to_dict(self) -> dict[str, Column]:
        return self._alone.to_dict()

    @property
    def caption(self) -> str:
        return self._whole.caption

    def _repr_html_(self) -> str:
        return self._alone._repr_html_()

    def _moments(self) -> list[float]:
        return self._among_others._moments[self.node]

    @property
    def _among_others(self) -> "ConditionResult":
        """The result to ask. Nodes that need no sample are much quicker to compute together."""
        together = self._whole._unsampled
        return together if self.node in together._targets else self._alone

    @lazy
    def _alone(self) -> "ConditionResult":
        return self._whole.only(self.node)


def _shaped(found: Array, asked: Array) -> float | Array:
    return found.reshape(asked.shape) if asked.ndim else found.item()
