"""A node's exceedance curve, as the API gives it and as Explore shows it."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from beliefvine import BeliefNet, ConditionResult
from beliefvine.messages import Message
from beliefvine.network.choices import Combination
from beliefvine.results.exceedance import Exceedance, tails_of_interest
from beliefvine.results.resolution import known
from beliefvine.results.summaries import listed
from beliefvine.values import Line, Number
from beliefvine_server.analysis.by_option import BY_OPTION, ForOption, Numbers, of_one_target
from beliefvine_server.analysis.explorer import Explorer
from beliefvine_server.errors import Attempt, attempt
from beliefvine_server.inquiries import Basis, EvidenceRequest, basis_of

_MOST_VALUES = 1000
_NO_CURVE: Numbers = {
    **{name: [] for name in ("chances", "errors", "return_periods", "return_levels")},
    "reason": None,
}


class ExceedanceRequest(EvidenceRequest):
    target: Line
    upper: bool = Field(
        default=True, description="For the chance above each value, and otherwise at or below it"
    )
    values: Annotated[tuple[Number, ...], Field(min_length=1, max_length=_MOST_VALUES)] | None = (
        Field(default=None, description="By default a rising grid that reaches chances of 1e-12")
    )


class ReturnLevel(BaseModel):
    period: float = Field(
        description="A number of `cases` that fit any evidence: 10, 100, and so on to 1e12"
    )
    value: float | None = Field(description="It is passed in one of them. Null if not resolved")
    error: float | None = Field(description="The standard error of the value")


class ExceedanceCurve(BaseModel):
    chances: list[float | None] = Field(
        description="For each of `values`. 0 means impossible. Null where it is not resolved, "
        "and it may be null below 1e-12"
    )
    errors: list[float | None] = Field(description="Their standard errors, which are 0 if exact")
    return_periods: list[float | None] = Field(
        description="1 over each chance. It counts `cases`, and given evidence only those that "
        "fit it. Null where the chance is null or 0"
    )
    return_levels: list[ReturnLevel]
    reason: Message | None = Field(description="Where chances above 1e-12 are not resolved")


class _Exceedance(ExceedanceCurve):
    values: list[float] = Field(
        description="In the node's unit. At a step, the grid also has the number just below it"
    )
    cases: str = Field(
        description="The model's word for its cases. Return periods count all of them in `before`, "
        "and otherwise only those that fit the evidence"
    )
    before: ExceedanceCurve = Field(
        description="At the same values, with no evidence but options and any intervention "
        "that cuts the target off from an open choice"
    )


class OptionExceedance(_Exceedance, ForOption):
    pass


class ExceedanceResult(_Exceedance, Basis):
    """The curve given the evidence."""

    by_option: Annotated[list[OptionExceedance] | None, BY_OPTION] = None


def exceedance(net: BeliefNet, request: ExceedanceRequest) -> ExceedanceResult:
    def numbers(part: ConditionResult) -> Numbers:
        found = part[request.target].exceedance(request.values, upper=request.upper)
        shared = {"values": found.values.tolist(), "cases": found.cases}
        return shared | _fields(found) | {"before": _fields(found.before)}

    result = net.condition(request.evidence, request.target, copula=request.copula)
    blank = {**_NO_CURVE, "values": [], "cases": net.model.details.cases, "before": _NO_CURVE}
    return ExceedanceResult.model_validate(
        {**of_one_target(result, numbers, blank), **basis_of(net)}
    )


@dataclass(frozen=True)
class SelectedTail:
    """One tail of the node that is selected in Explore, and any threshold that was typed for it."""

    explorer: Explorer
    upper: bool
    threshold: float | None

    @classmethod
    def of(cls, explorer: Explorer, side: str, threshold: float | None) -> "SelectedTail":
        """Unless `side` is `above` or `below`, it is the first that the outcome asks about."""
        usual = tails_of_interest(explorer.selected)[0]
        return cls(explorer, {"above": True, "below": False}.get(side, usual), threshold)

    @property
    def side(self) -> str:
        return "above" if self.upper else "below"

    @property
    def thresholds(self) -> list[float]:
        return [] if self.threshold is None else [self.threshold]

    def curve(self) -> Exceedance:
        return self.under({})

    def under(self, option: Combination) -> Exceedance:
        id = self.explorer.selected.id
        return self.explorer.under(option).focus.resolving([id])[id].exceedance(upper=self.upper)

    def attempt(self) -> Attempt[Exceedance] | None:
        """None if it is left to a follow-up."""
        return None if self.explorer.defers(self.explorer.selected.id) else attempt(self.curve)


def rows(curve: Exceedance) -> list[list[Any]]:
    """A header and a row for each value, for a file. An absent number is None."""
    side = "above" if curve.upper else "at_or_below"
    header, columns = [curve.node.id], [curve.values.tolist()]
    for each in curve.curves:
        when = "" if each is curve else "_before"
        header += [f"chance_{side}{when}", f"standard_error{when}", f"return_period{when}"]
        fields = _fields(each)
        columns += [fields["chances"], fields["errors"], fields["return_periods"]]
    return [header, *map(list, zip(*columns, strict=True))]


def _fields(curve: Exceedance) -> dict[str, Any]:
    return {
        "chances": listed(curve.chances),
        "errors": listed(curve.errors),
        "return_periods": listed(np.where(curve.chances > 0, curve.return_periods, np.nan)),
        "return_levels": [
            ReturnLevel(period=period, value=known(value), error=known(error))
            for period, value, error in curve.levels
        ],
        "reason": curve.reason,
    }
