from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field

from app.engine.marginals import Scale
from app.judgement.answers import Answer
from app.judgement.methods import Method
from app.judgement.questions import ArcQuestion, Kind, MarginalQuestion, Question, Reply, State
from app.values import Line, Name, Value


class NewExpert(Value):
    name: Name


class Invitation(BaseModel):
    id: UUID
    token: str = Field(description="Shown only once. It opens this expert's interview alone")
    link: str


class Progress(BaseModel):
    id: UUID
    name: str
    source: str
    has_link: bool
    questions: dict[State, int] = Field(description="How many are in each state")
    active_at: datetime | None
    submitted_at: datetime | None


class Submission(Reply):
    fingerprint: Line | None = Field(
        default=None, description="The question's. If it has changed since, the answer is 409"
    )


class OwnOrder(Value):
    order: tuple[Line, ...] = Field(description="The parents' ids, strongest influence first")


class Accepted(BaseModel):
    rank_correlation: float | None = Field(description="For an arc, the conditional one implied")


class QuestionView(BaseModel):
    id: str
    kind: Kind
    node: str
    parent: str | None = None
    given: list[str] = []
    state: State
    cause: str | None = Field(description="Why it is stale or waiting")
    fingerprint: str
    default_method: str
    wording: dict[str, str] = Field(description="By method. Send a count of 70 in 100 as 0.7")
    description: str
    unit: str
    levels: tuple[float, ...] = ()
    low: float | None
    high: float | None
    scale: Scale
    bounds: dict[Method, tuple[float, float]] = Field(default={}, description="Open ranges")
    neutral: dict[Method, float] = Field(default={}, description='What "adds nothing" comes to')
    rank_correlation: float | None = Field(default=None, description="What the answer implies now")
    answer: Answer | None

    @classmethod
    def of(cls, question: Question) -> "QuestionView":
        view = cls(
            **question.node.model_dump(include={"description", "unit", "low", "high", "scale"}),
            id=question.id,
            kind=question.kind,
            node=question.node.id,
            state=question.state,
            cause=question.cause,
            fingerprint=question.fingerprint,
            default_method=question.default_method,
            wording={method: question.shown(method).wording for method in question.methods},
            answer=question.answer,
        )
        if isinstance(question, MarginalQuestion):
            view.levels = question.levels
        elif isinstance(question, ArcQuestion):
            view.parent, view.given = question.parent.id, [each.id for each in question.given]
            view.rank_correlation = question.rank
            if scale := question.scale:
                view.bounds = {method: scale.bounds(method) for method in scale.methods}
                view.neutral = {method: scale.answer(method, 0.0) for method in scale.methods}
        return view


class Questions(BaseModel):
    questions: list[QuestionView] = Field(description="In the order to ask")


class ExpertAnswers(Questions):
    history: list[Answer] = Field(description="Everything that the expert said, oldest first")


class Scenario(BaseModel):
    given: str | None
    value: float | None
    quantiles: list[float] = Field(description="At 5%, 50% and 95%")


class Implication(BaseModel):
    node: str
    scenarios: list[Scenario]
