"""Single stated numbers of a node: a mean, a percentile or a chance, each with its error."""

import math
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from beliefvine.inference.posterior import Chance
from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.outcomes import ChanceBeyond, Mean, Outcome, Percentile, Statistic
from beliefvine.numerals import probability, probability_with_error, show, with_error
from beliefvine.results.resolution import Resolution, known
from beliefvine.results.summaries import if_any, listed
from beliefvine.values import DEFAULT_LEVELS

_USUAL: tuple[Statistic, ...] = (Mean(), *(Percentile(level=level) for level in DEFAULT_LEVELS))


@dataclass(frozen=True, slots=True, kw_only=True)
class Figure:
    """One statistic of a node with its value."""

    statistic: Annotated[Statistic | None, Field(description="Null for the chance of one state")]
    label: Annotated[str, Field(description="Such as `P80` or `Chance above 30 m`")]
    is_chance: Annotated[bool, Field(description="Otherwise it is in the node's unit")]
    value: Annotated[float | None, Field(description="A chance of 0 means impossible")]
    error: Annotated[float | None, Field(description="The standard error, if it is sampled")]
    reason: Annotated[Message | None, if_any("Why the value is null")] = None
    is_pending: Annotated[bool, Field(exclude=True)] = False  # it waits for the slow methods
    spread: Annotated[float | None, Field(exclude=True)] = None  # the node's, which sets the digits

    @classmethod
    def of(
        cls,
        model: Model,
        node: str,
        statistic: Statistic,
        value: float,
        error: float | None,
        spread: float | None = None,
    ) -> "Figure":
        """Of numbers that may be NaN. The mean of a formula that is true or false is its chance."""
        own = model.by_id[node]
        is_yes = isinstance(statistic, Mean) and node in model.yes_no
        return cls(
            statistic=statistic,
            label="Chance" if is_yes else statistic.label(own.unit, own.states),
            is_chance=is_yes or isinstance(statistic, ChanceBeyond),
            value=known(value),
            error=None if math.isnan(value) else known(error),
            spread=spread,
        )

    @property
    def text(self) -> str:
        """The value with its error, and without a unit."""
        return self.written()

    def written(self, *, in_powers: bool = False) -> str:
        """The `text`, which can have a chance as a power of ten, to go with smaller ones."""
        if self.value is None:
            return self.short
        if self.is_chance:
            return probability_with_error(self.value, self.error, in_powers=in_powers)
        return with_error(self.value, self.error, spread=self.spread)

    @property
    def short(self) -> str:
        """The value alone, to the digits that its error supports."""
        if self.value is None:
            is_mean = isinstance(self.statistic, Mean) and not self.is_chance
            return "pending" if self.is_pending else show(None) if is_mean else probability(None)
        if self.is_chance and self.value:
            return probability(self.value, self.error)
        return self.text.partition(" ± ")[0]


def chance_of(resolution: Resolution, node: str, threshold: float, *, upper: bool) -> Chance:
    """`P(X > threshold)`, or else `P(X <= threshold)`. One that is absent always has a reason."""
    found = resolution.inference.chance(node, threshold, upper=upper)
    if math.isnan(found.value) and resolution.leaves_out(node):
        return Chance(found.value, math.nan, resolution.why_left_out(node))
    return found


def statistics_of(model: Model, node: str, outcome: Outcome) -> tuple[Statistic, ...]:
    """Those that were chosen, or else the usual ones. None stand for the chances of its states."""
    if outcome.statistics or model.by_id[node].states:
        return outcome.statistics
    return (Mean(),) if node in model.yes_no else _USUAL


def figures(model: Model, resolution: Resolution, node: str, outcome: Outcome) -> list[Figure]:
    """What `outcome` asks to have stated of the node."""
    alone = resolution.only(node)
    if not (statistics := statistics_of(model, node, outcome)):
        return _of_states(alone, node)
    spread = None
    if node not in model.yes_no and not all(isinstance(s, ChanceBeyond) for s in statistics):
        low, high = alone.inference.quantiles([DEFAULT_LEVELS[0], DEFAULT_LEVELS[-1]])[0].tolist()
        spread = known((high - low) / 3)
    return [_figure(model, alone, node, each, spread) for each in statistics]


def mean_figure(
    model: Model, resolution: Resolution, node: str, mean: float, spread: float | None
) -> Figure:
    sampling = resolution.inference.sampling(node)
    error = sampling.standard_error if sampling else None
    found = Figure.of(model, node, Mean(), mean, error, spread)
    if found.value is not None:
        return found
    return replace(found, reason=resolution.why_absent(node), is_pending=node in resolution.pending)


def _figure(
    model: Model, alone: Resolution, node: str, statistic: Statistic, spread: float | None
) -> Figure:
    own = alone.inference
    match statistic:
        case Mean():
            return mean_figure(model, alone, node, float(own.moments()[0, 0]), spread)
        case Percentile(level=level):
            value, errors = own.quantiles([level]).item(), own.quantile_errors(node, [level])
            error = None if errors is None else errors.item()
            reason = alone.why_absent(node, [level]) if math.isnan(value) else None
        case ChanceBeyond():
            threshold = statistic.threshold(model.by_id[node].states)
            chance = chance_of(alone, node, threshold.value, upper=threshold.upper)
            value, error, reason = chance.value, chance.error or None, chance.reason
    found = Figure.of(model, node, statistic, value, error, spread)
    if found.value is not None:
        return found
    return replace(found, reason=reason, is_pending=alone.leaves_out(node))


def _of_states(alone: Resolution, node: str) -> list[Figure]:
    own = alone.inference
    states, errors = own.network.states[node], own.probability_errors(node)
    chances = listed(own.probabilities(node))
    return [
        Figure(
            statistic=None,
            label=f"Chance of {state}",
            is_chance=True,
            value=chance,
            error=None if errors is None or chance is None else known(float(errors[place])),
            reason=alone.why_absent(node) if chance is None else None,
            is_pending=chance is None and node in alone.pending,
        )
        for place, (state, chance) in enumerate(zip(states, chances, strict=True))
    ]
