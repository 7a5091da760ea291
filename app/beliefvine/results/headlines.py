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
    def reasons(self) -> list[Message]:
        """Why any of its numbers is absent, each reason once."""
        found = [each.reason for each in self.figures]
        found += [self.estimate.reason] if self.kind in ("states", "range") else []
        return [reason for reason in dict.fromkeys(found) if reason]


def headlines(model: Model, resolution: Resolution) -> dict[str, Headline]:
    """Of all targets. Moments take long, so only the means that may be stated are computed."""
    found = estimates(resolution, DEFAULT_LEVELS)
    kinds = {node: _kind(model, node) for node in found}
    wanted = [
        node
        for node, kind in kinds.items()
        if kind == "chance"
        or (kind == "range" and (node in model.outcomes or _may_be_skewed(found[node])))
    ]
    moments = resolution.inference.only(*wanted).moments()[0].tolist() if wanted else []
    means = dict(zip(wanted, moments, strict=True))

    def stated(node: str) -> Sequence[Figure]:
        if kinds[node] == "chosen":
            return figures(model, resolution, node, model.outcomes[node])
        if node not in means:
            return ()
        low, median, high = _central(found[node])
        if kinds[node] == "range" and node not in model.outcomes:
            is_near = math.isclose(means[node], median, abs_tol=_FAR_FROM_MEDIAN * (high - low))
            if is_near:
                return ()
        spread = (high - low) / 3 if high > low else None
        return [mean_figure(model, resolution, node, means[node], spread)]

    def headline(node: str) -> Headline:
        own = stated(node)
        waits = kinds[node] == "states" and node in resolution.pending
        return Headline(kinds[node], found[node], own, waits or any(f.is_pending for f in own))

    return {node: headline(node) for node in found}


def _kind(model: Model, node: str) -> Kind:
    if (outcome := model.outcomes.get(node)) and outcome.statistics:
        return "chosen"
    return "states" if model.by_id[node].states else "chance" if node in model.yes_no else "range"


def _central(estimate: Estimate) -> list[float]:
    """Its three quantiles, or zeros if any is absent."""
    present = [each for each in estimate.quantiles if each is not None]
    return present if len(present) == len(DEFAULT_LEVELS) else [0.0] * len(DEFAULT_LEVELS)


def _may_be_skewed(estimate: Estimate) -> bool:
    """By Kelly's skewness. A sampled node has its mean at hand, and rare values may decide it."""
    low, median, high = _central(estimate)
    return bool(estimate.sampling) or abs(high + low - 2 * median) >= _LOPSIDED * (high - low)
