"""The numbers that describe one node's distribution on a page, in a report or in the API."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from pydantic.fields import FieldInfo

from beliefvine.inference.posterior import Sampling
from beliefvine.messages import Message
from beliefvine.numerics.normal import Array
from beliefvine.results.resolution import Resolution


def if_any(description: str) -> FieldInfo:
    """Describes a field that JSON leaves out where it is None or empty."""
    field: FieldInfo = Field(description=description, exclude_if=_is_absent)
    return field


def _is_absent(value: object) -> bool:
    return value is None or value == {}


@dataclass(slots=True, kw_only=True)
class Estimate:
    """A node's quantiles and, if it is ordinal, the probabilities of its states.

    A number that does not exist, or is not resolved, is None, and `reason` says why.
    """

    quantiles: Annotated[
        list[float | None],
        Field(
            description="At `levels`. States count as the numbers that name them, or else from 0"
        ),
    ]
    probabilities: Annotated[list[float | None] | None, if_any("Of an ordinal node")] = None
    sampling: Annotated[Sampling | None, if_any("If it comes from a sample")] = None
    quantile_errors: Annotated[
        list[float | None] | None, if_any("The standard errors of sampled `quantiles`")
    ] = None
    probability_errors: Annotated[
        list[float | None] | None, if_any("The standard errors of sampled `probabilities`")
    ] = None
    reason: Annotated[Message | None, if_any("Why any of these numbers is null")] = None

    @property
    def has_range(self) -> bool:
        """Whether its quantiles differ, unlike those of a loss that is nearly always 0."""
        return len(set(self.quantiles)) > 1

    @property
    def spread(self) -> float | None:
        """About a standard deviation, from the 90% range, which says how many digits to show."""
        low, high = self.quantiles[0], self.quantiles[-1]
        return None if low is None or high is None else (high - low) / 3

    @property
    def non_finite_share(self) -> float:
        """The share of a formula's results that are left out."""
        return self.sampling.non_finite / self.sampling.samples if self.sampling else 0.0


@dataclass(slots=True, kw_only=True)
class NodeSummary(Estimate):
    """An estimate with the mean and the standard deviation, which take longer to compute."""

    mean: Annotated[
        float | None,
        Field(
            description="Of a formula that is true or false, its chance. Null if the tails are too "
            "heavy for one, or it is not resolved"
        ),
    ]
    sd: Annotated[float | None, Field(description="The standard deviation, or null as the mean")]


def estimates(resolution: Resolution, levels: Sequence[float]) -> dict[str, Estimate]:
    own = resolution.inference
    rows = zip(own.targets, listed(own.quantiles(levels)), strict=True)
    found = {node: Estimate(quantiles=row) for node, row in rows}
    _complete(resolution, levels, found)
    return found


def summaries(resolution: Resolution, levels: Sequence[float]) -> dict[str, NodeSummary]:
    own = resolution.inference
    arrays = own.summary(levels)
    rows = zip(own.targets, *map(listed, [arrays.mean, arrays.sd, arrays.quantiles]), strict=True)
    found = {node: NodeSummary(mean=mean, sd=sd, quantiles=row) for node, mean, sd, row in rows}
    _complete(resolution, levels, found)
    for node, each in found.items():
        if each.mean is None or each.sd is None:
            each.reason = each.reason or resolution.why_absent(node)
    return found


def listed(numbers: Array) -> list[Any]:
    """As nested lists, with None in place of NaN."""
    if (is_absent := np.isnan(numbers)).any():
        numbers = np.where(is_absent, np.array(None), numbers)
    found: list[Any] = numbers.tolist()
    return found


def _complete(
    resolution: Resolution, levels: Sequence[float], found: Mapping[str, Estimate]
) -> None:
    """Fill in what goes with the quantiles."""
    own, states = resolution.inference, resolution.inference.network.states
    for node, each in found.items():
        if node in states:
            each.probabilities = listed(own.probabilities(node))
        if sampling := own.sampling(node):
            each.sampling = sampling
            if (errors := own.quantile_errors(node, levels)) is not None:
                each.quantile_errors = listed(errors)
            if node in states and (errors := own.probability_errors(node)) is not None:
                each.probability_errors = listed(errors)
        if None in each.quantiles or (each.probabilities and None in each.probabilities):
            absent = [level for level, x in zip(levels, each.quantiles, strict=True) if x is None]
            each.reason = resolution.why_absent(node, absent)
