from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from beliefvine import BeliefNet
from beliefvine.analysis.cases import MOST_CASES
from beliefvine.analysis.gaussian_network import Regression
from beliefvine.analysis.measures import NodeImportance
from beliefvine.analysis.sensitivity import Influence
from beliefvine.analysis.shifts import Shift
from beliefvine.charts.curves import Curves
from beliefvine.inference.infer import Copula
from beliefvine.messages import Message
from beliefvine.model.ranges import OpenRange
from beliefvine.network.evidence import Observation
from beliefvine.protocol.source import Source
from beliefvine.results.figures import Figure
from beliefvine.results.headlines import Headline
from beliefvine.results.summaries import NodeSummary, if_any
from beliefvine.values import DEFAULT_LEVELS, Level, Line, Name, Number, Value
from beliefvine_server.analysis.by_option import BY_OPTION, ForOption
from beliefvine_server.inquiries import Basis, EvidenceRequest, basis_of

_Levels = Annotated[tuple[Level, ...], Field(max_length=101)]
_Targets = Annotated[tuple[Line, ...] | None, Field(description="By default all nodes")]
_Outcomes = Annotated[
    dict[str, list[Figure]], if_any("The chosen statistics of the targets that are outcomes")
]
_EvidenceError = Annotated[float | None, if_any("Its standard error, if it is sampled")]
_Undecided = Annotated[
    tuple[str, ...] | None,
    if_any("The formulas that are left out, as they depend on a choice with no option taken"),
]


class Conditioning(EvidenceRequest):
    targets: tuple[Line, ...] | None = Field(
        default=None,
        description="By default all nodes, of which the outcomes and twelve more have their rare "
        "values resolved. Every node that is named here or in `thresholds` has",
    )
    levels: _Levels = DEFAULT_LEVELS
    thresholds: dict[Line, Number] = Field(
        default={},
        max_length=20,
        description="By node id, a value for which to give `chance_above`",
    )


class CurveRequest(EvidenceRequest):
    target: Line


class GaussianRequest(Value):
    evidence: dict[Line, Observation] = Field(default={}, description="Exact values only")
    source: Source = Source.TEAM


class KurtosisRequest(GaussianRequest):
    betas: tuple[Number, ...] = Field(description="From 0.2 to 10. Below 1 is heavier than normal")
    target: Line | None = None
    levels: _Levels = DEFAULT_LEVELS


class KurtosisRow(BaseModel):
    beta: float
    kl: float = Field(
        description="The Kullback-Leibler divergence of the conditional distributions, at equal "
        "scale matrices"
    )
    kl_equal_variance: float = Field(description="The same at equal covariances")
    quantiles: list[float] | None = Field(description="Of the target")
    probabilities: list[float] | None = Field(description="Of an ordinal target's states")


class KurtosisResult(Basis):
    results: list[KurtosisRow]


class GaussianResult(Basis):
    regressions: dict[str, Regression] = Field(description="Of each node on its parents")
    nodes: tuple[str, ...] = Field(description="The unobserved ones")
    mean: list[float]
    covariance: list[list[float]]

    @property
    def sds(self) -> list[float]:
        return [row[place] ** 0.5 for place, row in enumerate(self.covariance)]

    @property
    def residual_sds(self) -> dict[str, float]:
        return {node: each.variance**0.5 for node, each in self.regressions.items()}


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
        description="Under Frank's copula, `cumulative` or `density`. Given a formula or a "
        "measurement, `rejection` or `importance`"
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
    copula: Copula = "normal"
    targets: _Targets = None
    levels: _Levels = DEFAULT_LEVELS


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


class SensitivityRequest(EvidenceRequest):
    target: Line
    cases: int = Field(default=0, ge=0, le=MOST_CASES, description="To return, for plots")
    formulas: bool = Field(default=True, description="False lists the inputs only, as Explore does")


class SensitivityResult(Basis):
    influences: list[Influence] = Field(
        description="By falling correlation ratio, each with its `standard_error`. A ratio that is "
        "not resolved, or does not exist, is null with the `reason`"
    )
    samples: int
    non_finite: int = Field(description="Results of the target that were left out")
    rank_error: float = Field(description="About two standard errors of a rank correlation")
    ratio_error: float = Field(description="The same of the least precise correlation ratio")
    cases: dict[str, list[float]] = Field(description="Of the target and its strongest influences")
    undecided: _Undecided = None


class ImportanceRequest(EvidenceRequest):
    event: Line = Field(description="A yes/no formula, or a node with two states")
    state: Line | None = Field(
        default=None,
        description="Which of two states is the event. By default one such as `yes` or `fails`, "
        "and otherwise the rarer",
    )
    nodes: tuple[Line, ...] | None = Field(
        default=None,
        description="By default all, but a large network then leaves out some measures of those "
        "that matter little. Named nodes are always resolved",
    )


class ImportanceResult(Basis):
    event: str
    state: str | None = Field(description="Of an event that is a node with two states")
    chance: float = Field(description="Of the event, given the evidence")
    chance_error: float = Field(description="Its standard error")
    nodes: dict[str, NodeImportance] = Field(
        description="The yes/no nodes, by falling Fussell-Vesely. Of two states, `state` is the "
        "one that counts as happening. The reduction worth is infinite where `is_necessary`"
    )
    shifts: dict[str, Shift] = Field(
        description="The other inputs, before and given the event. `shift` is that of the mean, in "
        "standard deviations"
    )
    undecided: _Undecided = None
