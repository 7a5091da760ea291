import math
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from beliefvine.model.outcomes import MOST_STATISTICS, Constraint, Goal
from beliefvine.results.constraints import Check
from beliefvine.results.decision import Advice, Information, Option
from beliefvine.results.decision_view import MOST_STATED, DecisionView
from beliefvine.results.figures import Figure
from beliefvine.results.recommendation import Recommendation
from beliefvine.values import Line, Name, Value
from beliefvine_server.inquiries import Basis, EvidenceRequest

_Choices = Annotated[dict[str, str], Field(description="The option of each choice, by its id")]
_Constraints = Annotated[
    tuple[Constraint, ...],
    Field(max_length=MOST_STATISTICS),
    BeforeValidator(
        lambda given: [given] if isinstance(given, dict) else given,
        json_schema_input_type=Constraint | list[Constraint],
    ),
]


class ProblemRequest(Value):
    objective: Line | None = Field(default=None, description="By default the model's own")
    goal: Goal | None = Field(default=None, description="By default that of the objective")
    constraints: dict[Line, _Constraints] | None = Field(
        default=None,
        description="By node id, one or a list. They replace the model's own, so `{}` lifts those",
    )


class DecisionRequest(ProblemRequest, EvidenceRequest):
    groups: dict[Name, tuple[Line, ...]] | None = Field(
        default=None,
        description="By name, the ids of nodes that could be found out together. They replace the "
        "model's own",
    )


class ComparedOption(BaseModel):
    choices: _Choices
    label: str
    mean: float = Field(description="Of the objective")
    mean_error: float
    difference: float = Field(description="Its mean less that of the best")
    difference_error: float
    chance_best: float | None = Field(
        description="That no other turns out better. Equals share a case, and 0 only means that no "
        "case was met. Null if it is ruled out"
    )
    chance_best_error: float | None
    regret: float | None = Field(
        description="The expected shortfall from the option that turns out best. Null if it is "
        "ruled out"
    )
    regret_error: float | None
    is_best: bool
    is_tied: bool = Field(description="The error cannot separate it from the best")
    is_ruled_out: bool
    checks: tuple[Check, ...] = Field(description="One for each constraint")
    outcomes: dict[str, list[Figure]] | None = Field(
        description="The statistics of the outcomes that choices affect, and of constraints. Null "
        f"unless it is among the {MOST_STATED} leading options"
    )

    @classmethod
    def of(cls, option: Option, outcomes: dict[str, list[Figure]] | None) -> "ComparedOption":
        return cls(**vars(option), is_ruled_out=option.is_ruled_out, outcomes=outcomes)


class PolicyStretch(BaseModel):
    choices: _Choices
    low: float | None = Field(description="Null if it has no end, or the node is undefined")
    high: float | None = Field(description="It equals `low` for a node with few values")
    high_error: float | None
    state: str | None
    chance: float = Field(description="That the node turns out to lie here")

    @classmethod
    def of(cls, advice: Advice) -> "PolicyStretch":
        ends = {name: _finite(getattr(advice, name)) for name in ("low", "high", "high_error")}
        return cls(choices=advice.option.choices, state=advice.state, chance=advice.chance, **ends)


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


class ValueOfInformation(BaseModel):
    name: str = Field(description="The node's id, or the group's name")
    nodes: tuple[str, ...]
    is_group: bool
    value: float
    error: float
    is_clear: bool = Field(description="The error separates it from nothing")
    policy: list[PolicyStretch] = Field(
        description="The best option for each stretch of a single node's values, if that changes"
    )

    @classmethod
    def of(cls, found: Information) -> "ValueOfInformation":
        return cls(**vars(found) | {"policy": list(map(PolicyStretch.of, found.policy))})


class Decision(Basis):
    """Errors are standard errors. Values of information are in the objective's unit."""

    objective: str
    goal: Goal
    options: list[ComparedOption] = Field(description="In order, the first choice changing slowest")
    best: _Choices
    recommendation: Recommendation = Field(description="In sentences, for people")
    evpi: float = Field(description="The expected value of knowing everything before choosing")
    evpi_error: float
    evppi: dict[str, float] = Field(
        description="The same of each node that no choice affects, by id, and of each group"
    )
    information: list[ValueOfInformation] = Field(description="Those in full, by falling value")
    worth_knowing: list[str] = Field(description="In sentences, for people")

    @classmethod
    def of(cls, view: DecisionView, **basis: object) -> "Decision":
        found = view.decision
        return cls(
            objective=found.objective,
            goal=found.goal,
            options=list(map(ComparedOption.of, found.options, view.stated())),
            best=found.best,
            recommendation=view.recommendation,
            evpi=found.evpi,
            evpi_error=found.evpi_error,
            evppi=found.evppi,
            information=list(map(ValueOfInformation.of, found.information)),
            worth_knowing=view.information.sentences,
            **basis,
        )
