from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field

from app.charts.curves import Curves
from app.engine.evidence import Observation
from app.engine.gaussian import Regression
from app.judgement.study import Source
from app.values import DEFAULT_LEVELS, Level, Line, Number, Value
from app.web.scenario import Basis, Scenario


class Conditioning(Scenario):
    targets: tuple[Line, ...] | None = Field(default=None, description="By default all nodes")
    levels: Annotated[tuple[Level, ...], Field(max_length=101)] = DEFAULT_LEVELS
    thresholds: dict[Line, Number] = Field(default={}, max_length=20, description="By node id")


class CurveRequest(Scenario):
    target: Line


class KurtosisRequest(Value):
    evidence: dict[Line, Observation] = Field(default={}, description="Values only")
    betas: tuple[Number, ...] = Field(description="From 0.2 to 10. Below 1 is heavier than normal")
    source: Source = "model"
    target: Line | None = None
    levels: Annotated[tuple[Level, ...], Field(max_length=101)] = DEFAULT_LEVELS


class KurtosisRow(BaseModel):
    beta: float
    kl: float = Field(description="The divergence of the conditional laws, in the paper's setting")
    kl_equal_variance: float
    quantiles: list[float] | None = Field(description="Of the target")


class KurtosisResult(Basis):
    results: list[KurtosisRow]


class GaussianRequest(Value):
    evidence: dict[Line, Observation] = Field(default={}, description="Values only")
    source: Source = "model"


class GaussianResult(Basis):
    regressions: dict[str, Regression] = Field(description="Of each node on its parents")
    nodes: tuple[str, ...] = Field(description="The unobserved ones")
    mean: list[float]
    covariance: list[list[float]]


class NodeSummary(BaseModel):
    mean: float | None = Field(description="Null where the tails are too heavy for one")
    sd: float | None
    quantiles: list[float]


class Conditioned(Basis):
    evidence_probability: float | None = Field(description="Of the intervals, given the values")
    nodes: dict[str, NodeSummary]
    approach: str | None = Field(description="Under Frank's copula: `cumulative` or `density`")
    effective_samples: float | None = Field(description="Where the answer comes from samples")
    chance_above: dict[str, float] = Field(description="For each of `thresholds`")


class Curve(BaseModel):
    values: list[float]
    cdf_before: list[float]
    cdf: list[float]

    @classmethod
    def of(cls, curves: Curves) -> "Curve":
        after = curves.before if curves.after is None else curves.after
        return cls(
            values=curves.values.tolist(), cdf_before=curves.before.tolist(), cdf=after.tolist()
        )


class Correlations(Basis):
    nodes: tuple[str, ...]
    rank: list[list[float]]


class ExpertResult(BaseModel):
    id: UUID
    code: str
    name: str
    quantiles: list[float] | None = Field(description="At 5%, 50% and 95%")
    gaps_filled: int = Field(description="As the team chose, or else with the others' pool")
    problem: str | None = Field(description="Why there are no quantiles")
