from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.engine.fitting import CopulaFit, Ties
from app.engine.fitting.matrices import Kind
from app.formats.columns import Reason
from app.values import Line, Value
from app.web.edits import Edit

How = Literal["empirical", "fitted", "ordinal"]

_TIES = (
    "`latent` estimates the correlation behind tied values. `average` gives them their average "
    "rank, which weakens it"
)


class DatasetListing(BaseModel, from_attributes=True):
    number: int
    name: str
    rows: int
    at: datetime


class ColumnView(BaseModel):
    name: str
    kind: Literal["numeric", "text", "unusable"]
    missing: int | None = Field(description="Cells without a value. Null if it is unusable")
    low: float | None
    high: float | None
    states: tuple[str, ...]
    needs_order: bool = Field(description="Its arcs cannot be fitted until its states are ordered")
    reason: Reason | None = Field(description="Why it is unusable")
    node: str | None = Field(description="The node that has its name as label or id")


class Preview(DatasetListing):
    columns: list[ColumnView]
    first_rows: list[list[float | str | None]]
    notes: tuple[str, ...] = Field(description="What was skipped or renamed")


class StateOrder(Edit):
    column: str
    states: tuple[str, ...] = Field(description="From low to high")


class _Quantifying(Edit):
    keep_asking: bool = Field(
        default=False, description="Otherwise experts are no longer asked for these numbers"
    )


class MarginalsRequest(_Quantifying):
    columns: tuple[str, ...] | None = Field(default=None, description="By default all usable ones")
    marginal: How = Field(default="empirical", description="A text column is always ordinal")


class _ArcsRequest(_Quantifying):
    nodes: tuple[Line, ...] | None = Field(
        default=None, description="Whose arcs in to set. By default all that can be"
    )


class ArcsRequest(_ArcsRequest):
    ties: Ties = Field(default="latent", description=_TIES)


class MatrixRequest(_ArcsRequest):
    text: str = Field(
        max_length=5_000_000,
        description="In full or as a triangle. Without names, rows follow the model's nodes",
    )
    kind: Kind = "rank"


class Link(Value):
    parent: Line
    child: Line


class Acceptance(_Quantifying):
    arcs: tuple[Link, ...] = Field(max_length=500)
    ties: Ties = Field(default="latent", description=_TIES)


class FittedArc(BaseModel):
    parent: str
    child: str
    rank_correlation: float = Field(description="Given the child's earlier parents")
    with_other_ties: float | None = Field(
        default=None, description="Under the other treatment of ties, where that differs"
    )


class Outcome(BaseModel):
    revision: int
    summary: str
    notes: list[str]
    marginals: dict[str, str] = Field(default={}, description="The family, by node id")
    arcs: list[FittedArc] = []


class Verdict(BaseModel, from_attributes=True):
    score: float = Field(description="The d-calibration, which is 1 for full agreement")
    band: tuple[float, float] = Field(description="Holds 90% of the scores if the assumption holds")
    p_value: float
    verdict: Literal["consistent", "rejected"]
    in_words: str


class Validated(BaseModel):
    copula: Verdict
    graph: Verdict
    rows: int = Field(description="Of a large table, a random part is used")
    nodes: list[str]
    left_out: list[str] = Field(description="Nodes that lack data, or have an ancestor that does")


class CopulaComparison(BaseModel):
    fits: list[CopulaFit] = Field(description="By rising Cramér-von Mises statistic")
    in_words: str
