"""What is stated first of a node, wherever results are shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.results.figures import Figure, figures, mean_figure
from beliefvine.results.resolution import Resolution
from beliefvine.results.summaries import Estimate, estimates
from beliefvine.values import DEFAULT_LEVELS

Kind = Literal["chosen", "chance", "states", "range"]

# As shares of the 90% range. An exponential distribution has 0.10 and 0.56.
_FAR_FROM_MEDIAN, _LOPSIDED = 0.1, 0.4


@dataclass(frozen=True, slots=True)
class Headline:
    """A node's result in a line or two. Its `kind` says what leads:

    - `chosen`: the `figures` that the team chose for an outcome.
    - `chance`: the one figure of a formula that is true or false.
    - `states`: the estimate's probabilities.
    - `range`: the estimate's median and 90% range. The mean is a figure if the node is an outcome,
      or is skewed.
    """

    kind: Kind
    estimate: Estimate
    figures: Sequence[Figure] = ()
    is_pending: bool = False  # whether any of it waits for the methods for rare events

    @property
    def is_rough(self) -> bool:
        """Whether it has its leading numbers, but waits for more precise ones."""
        numbers = [each.value for each in self.figures] or self.estimate.probabilities or []
        return self.is_pending and None not in numbers

    @property
    def usual_value(self) -> float | None:
        """The value that it has in at least nine of ten cases, if there is one."""
        low, *_, high = self.estimate.quantiles
        return low if low == high else None

    @property
    def reasons(self) -> list[Message]:
        """Why any of its numbers is absent, each reason once."""
        found = [each.reason for each in self.figures]
        found += [self.estimate.reason] if self.kind in ("states", "range") else []
        return [reason for reason in dict.fromkeys(found) if reason]


def headlines(model: Model, resolution: Resolution) -> dict[str, Headline]:
    """Of all targets. Moments take long, so only the means that may be stated are computed."""
    found = estimates(resolution, DEFAULT_LEVELS)
    wanted = [node for node, each in found.items() if _may_state_mean(model, node, each)]
    moments = resolution.inference.only(*wanted).moments()[0].tolist() if wanted else []
    means = dict(zip(wanted, moments, strict=True))

    def headline(node: str, estimate: Estimate) -> Headline:
        kind, own = kind_of(model, node), []
        if kind == "chosen":
            own = figures(model, resolution, node, model.outcomes[node])
        elif node in means and states_mean(model, node, estimate, means[node]):
            own = [mean_figure(model, resolution, node, means[node], estimate.spread)]
        waits = node in resolution.pending  # even if it has rough numbers meanwhile
        return Headline(kind, estimate, own, waits or any(each.is_pending for each in own))

    return {node: headline(node, each) for node, each in found.items()}


def kind_of(model: Model, node: str) -> Kind:
    if (outcome := model.outcomes.get(node)) and outcome.statistics:
        return "chosen"
    return "states" if model.by_id[node].states else "chance" if node in model.yes_no else "range"


def states_mean(model: Model, node: str, estimate: Estimate, mean: float) -> bool:
    """Whether the mean is stated unasked: as a chance, of an outcome, or far from the median."""
    if not _may_state_mean(model, node, estimate):
        return False
    low, median, high = _central(estimate)
    is_near = math.isclose(mean, median, abs_tol=_FAR_FROM_MEDIAN * (high - low))
    return node in model.outcomes or node in model.yes_no or not is_near


def _may_state_mean(model: Model, node: str, estimate: Estimate) -> bool:
    """Kelly's skewness picks those nodes whose mean is not at hand from a sample."""
    if kind_of(model, node) in ("chosen", "states"):
        return False
    if estimate.sampling or node in model.outcomes:
        return True
    low, median, high = _central(estimate)
    return abs(high + low - 2 * median) >= _LOPSIDED * (high - low)


def _central(estimate: Estimate) -> list[float]:
    """Its three quantiles, or zeros if any is absent."""
    present = [each for each in estimate.quantiles if each is not None]
    return present if len(present) == len(DEFAULT_LEVELS) else [0.0] * len(DEFAULT_LEVELS)
