"""The request and the answer of the call for the panel's agreement."""

from typing import Annotated

from pydantic import Field

from beliefvine.network.copulas import Copula
from beliefvine.network.evidence import Observation
from beliefvine.results.preference import Preference
from beliefvine.study.agreement import Agreement, ExpertPreference, WeightingPreference
from beliefvine.study.pivots import Pivot
from beliefvine.values import Line
from beliefvine_server.decision.schemas import ProblemRequest
from beliefvine_server.inquiries import Basis


class AgreementRequest(ProblemRequest):
    evidence: dict[Line, Observation] = Field(default={})
    copula: Copula | None = None
    round: Annotated[int, Field(ge=1, le=999_999)] | None = Field(
        default=None, description="A closed round. By default the open one"
    )
    questions: bool = Field(default=True, description="Rank the questions too, which takes longer")


class PanelAgreement(Basis):
    """The reference of each preference is the pool's best option. Experts go by their codes."""

    summary: str = Field(description="In sentences, for people")
    pool: Preference
    experts: list[ExpertPreference] = Field(description="Without the excluded")
    weightings: list[WeightingPreference] = Field(description="The one in force comes first")
    questions: list[Pivot] | None = Field(
        description="Those that flip the best option come first, and then those that come nearest"
    )

    @classmethod
    def of(cls, found: Agreement, with_questions: bool, **basis: object) -> "PanelAgreement":
        return cls(
            summary=found.summary,
            pool=found.pool,
            experts=found.experts,
            weightings=found.weightings,
            questions=found.questions if with_questions else None,
            **basis,
        )
