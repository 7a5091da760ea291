from typing import Self

from pydantic import BaseModel, Field

from beliefvine.protocol.events import Answer
from beliefvine.protocol.practice import Place, PracticeResult, Trial
from beliefvine_server.elicitation.schemas import QuestionView


class Revelation(BaseModel):
    """An answer to a practice question, with the truth."""

    id: str
    label: str
    answer: Answer
    truth: float
    explanation: str = Field(description="In Markdown")
    place: Place | None = Field(
        description="Of the truth, against the lowest and the highest quantile. Null if `unknown`"
    )

    @classmethod
    def of(cls, trial: Trial) -> Self:
        asked = trial.asked.model_dump(include={"label", "truth", "explanation"})
        return cls(id=trial.asked.id, answer=trial.answer, place=trial.place, **asked)


class Practice(BaseModel):
    left: list[QuestionView] = Field(description="Still to answer, without their truths")
    answered: list[Revelation]
    result: PracticeResult
