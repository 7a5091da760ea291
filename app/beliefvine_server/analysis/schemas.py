from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from beliefvine import BeliefNet
from beliefvine.charts.curves import Curves
from beliefvine.messages import Message
from beliefvine.model.ranges import OpenRange
from beliefvine.network.copulas import Copula
from beliefvine.network.evidence import Observation
from beliefvine.protocol.source import Source
from beliefvine.results.figures import Figure
from beliefvine.results.headlines import Headline
from beliefvine.results.summaries import NodeSummary, if_any
from beliefvine.values import DEFAULT_LEVELS, Level, Line, Name, Number, Value
from beliefvine_server.analysis.by_option import BY_OPTION, ForOption
from beliefvine_server.inquiries import Basis, EvidenceRequest, basis_of

Levels = Annotated[tuple[Level, ...], Field(max_length=101)]
_Targets = Annotated[tuple[Line, ...] | None, Field(description="By default all nodes")]
_Outcomes = Annotated[
    dict[str, list[Figure]], if_any("The chosen statistics of the targets that are outcomes")
]
_EvidenceError = Annotated[float | None, if_any("Its standard error, if it is sampled")]


class Conditioning(EvidenceRequest):
    targets: tuple[Line, ...] | None = Field(
        default=None,
        description="By default all nodes, of which the outcomes and twelve more have their rare "
        "values resolved. Every node that is named here or in `thresholds` has",
    )
    levels: Levels = DEFAULT_LEVELS
    thresholds: dict[Line, Number] = Field(
        default={},
        max_length=20,
        description="By node id, a value for which to give `chance_above`",
    )


class CurveRequest(EvidenceRequest):
    target: Line


class Distributions(BaseModel):
    evidence_probability: float | None = Field(
        description="Of the intervals, states and tied values, given the other values and the "
        "measurements. Null without any"
    )
    evidence_probability_error: _EvidenceError = None
    outcomes: _Outcomes = Field(default={})
    nodes: dict[str, NodeSummary]
    undefined: dict[str, Message] = Field(
        description="Formulas without any finite result, and why. They are left out of `nodes`, "
        "or refused if named in `targets`"
    )
    approach: str | None = Field(
        description="With arcs that are not normal, `cumulative` or `density`. Given a formula or "
        "a measurement, `rejection` or `importance`"
    )
    effective_samples: float | None = Field(description="Where the answer comes from samples")
    chance_above: dict[str, float | None] = Field(
        description="For each of `thresholds`. 0 means impossible, and null not resolved"
    )
    chance_errors: Annotated[
        dict[str, float | None], if_any("The standard error of each chance, and 0 if it is exact")
    ] = Field(default={})
    chance_reasons: Annotated[dict[str, Message], if_any("Why a chance is null")] = Field(
        default={}
    )


class OptionDistributions(Distributions, ForOption):
    pass


class Conditioned(Distributions, Basis):
    by_option: Annotated[list[OptionDistributions] | None, BY_OPTION] = None


class _Curve(BaseModel):
    values: list[float] = Field(description="The grid, in the node's unit")
    cdf_before: list[float] = Field(description="Before the evidence")
    cdf: list[float] = Field(description="Given the evidence")

    @staticmethod
    def fields_of(curves: Curves) -> dict[str, list[float]]:
        after = curves.before if curves.after is None else curves.after
        arrays = {"values": curves.values, "cdf_before": curves.before, "cdf": after}
        return {name: each.tolist() for name, each in arrays.items()}


class OptionCurve(_Curve, ForOption):
    pass


class Curve(_Curve, Basis):
    by_option: Annotated[list[OptionCurve] | None, BY_OPTION] = None

    @classmethod
    def of(cls, net: BeliefNet, curves: Curves) -> "Curve":
        return cls.model_validate(cls.fields_of(curves) | basis_of(net))


class Correlations(Basis):
    nodes: tuple[str, ...]
    rank: list[list[float | None]] = Field(
        description="Rows and columns follow `nodes`. Null for two formulas that both vary too "
        "rarely for a sample to show, as rare events do"
    )


class ExpertResult(BaseModel):
    id: UUID
    code: str
    name: str
    choices: Annotated[
        dict[str, str], if_any("The option of each open choice on which the target depends")
    ] = {}
    quantiles: list[float | None] | None = Field(description="At 5%, 50% and 95%")
    probabilities: list[float | None] | None = Field(default=None, description="Of an ordinal node")
    statistics: Annotated[
        Sequence[Figure] | None,
        if_any("Those chosen for an outcome, or the chance of a formula that is true or false"),
    ] = None
    reason: Annotated[Message | None, if_any("Why a quantile or a probability is null")] = None
    headline: Headline | None = Field(default=None, exclude=True)
    gaps_filled: int = Field(description="As the team chose, or else with the others' pool")
    open_ranges: tuple[OpenRange, ...] = Field(default=(), description="Of this expert's curves")
    problem: Message | None = Field(description="Why there are no quantiles")


class BatchRequest(Value):
    rows: tuple[dict[Line, Observation], ...] = Field(
        description="Each is as `evidence` in `/condition`", fail_fast=True
    )
    source: Source = Source.TEAM
    copula: Copula | None = None
    targets: _Targets = None
    levels: Levels = DEFAULT_LEVELS


class _RowNumbers(BaseModel):
    evidence_probability: float | None
    evidence_probability_error: _EvidenceError = None
    outcomes: Annotated[
        dict[str, list[Figure]], if_any("Of the targets for which statistics were chosen")
    ] = Field(default={})
    nodes: dict[str, NodeSummary]


class OptionRow(_RowNumbers, ForOption):
    pass


class RowResult(_RowNumbers):
    by_option: Annotated[list[OptionRow] | None, BY_OPTION] = None


class BatchResult(Basis):
    results: list[RowResult] = Field(description="One for each row")


class NewScenario(Value):
    name: Name
    evidence: dict[Line, Observation] = Field(min_length=1)


class ScenarioView(BaseModel):
    number: int | None = Field(description="Null unless it is a saved one")
    name: str
    evidence: dict[str, Observation] = {}
    given: str = Field(default="", description="The evidence in words")
    problem: Message | None = Field(default=None, description="Why it does not apply")


class ScenarioResult(ScenarioView):
    evidence_probability: float | None = None
    evidence_probability_error: _EvidenceError = None
    outcomes: _Outcomes = Field(default={})
    nodes: dict[str, NodeSummary] = {}
    by_option: Annotated[list[OptionRow] | None, BY_OPTION] = None


class ScenarioComparison(Basis):
    scenarios: list[ScenarioResult] = Field(description="The first has no evidence")
