from collections.abc import Sequence
from uuid import UUID

from pydantic import BaseModel, Field

from beliefvine.protocol.interview import Interview
from beliefvine.values import Line, Value
from beliefvine_server.room.scene import Scene
from beliefvine_server.room.unveiling import Unveiling


class RoomQuestion(Value):
    question: Line | None = Field(
        default=None, description="A question's id. Without one, the experts wait"
    )


class RoomReveal(Value):
    question: Line = Field(description="The id of the question that is up")
    even_if_few: bool = Field(default=False, description="Also with fewer than three answers")


class NewCards(Value):
    experts: tuple[UUID, ...] = Field(max_length=1000, description="Their ids")


class RevealedInRoom(BaseModel):
    """The answers as they stood at the reveal, sorted by what they say."""

    answers: list[Sequence[float]] = Field(
        description="Quantiles, probabilities, an arc's plain rank correlation, or a chance of "
        "joint extremes"
    )
    yours: Sequence[float] | None = Field(description="The calling expert's, among the `answers`")
    pool: Sequence[float] | None = Field(description="Their mixture, with equal weights")
    consensus: Sequence[float] | None = Field(
        description="If the group has one. An arc's is its conditional rank correlation"
    )
    is_approximate: bool = Field(description="An arc's values take its parents for jointly normal")

    @classmethod
    def of(cls, unveiling: Unveiling, expert: UUID | None = None) -> "RevealedInRoom":
        return cls(
            answers=list(unveiling.values.values()),
            yours=unveiling.values.get(expert) if expert else None,
            pool=unveiling.pool,
            consensus=unveiling.agreed.values if unveiling.agreed else None,
            is_approximate=unveiling.is_approximate,
        )


class _Room(BaseModel):
    is_open: bool
    question: str | None = Field(description="The id of the question that is up")
    revealed: RevealedInRoom | None


class Room(_Room):
    answered: list[UUID] = Field(description="The experts who have answered it in this round")
    awaited: list[UUID] = Field(description="The others who are asked it, and are not excluded")

    @classmethod
    def of(cls, scene: Scene) -> "Room":
        return cls(
            is_open=scene.is_open,
            question=scene.topic.id if scene.topic else None,
            revealed=RevealedInRoom.of(scene.unveiling) if scene.unveiling else None,
            answered=[each.expert.id for each in scene.turnout.answered],
            awaited=[each.expert.id for each in scene.turnout.awaited],
        )


class Pulse(BaseModel):
    pulse: str = Field(description="It changes whenever the room may have")


class ExpertsRoom(_Room, Pulse):
    """The room for one expert. A question outside their field is not up for them."""

    next: str | None = Field(description="What they have yet to answer: it, or one it builds on")

    @classmethod
    def of(cls, scene: Scene, interview: Interview) -> "ExpertsRoom":
        question, next = scene.question_for(interview), scene.next_for(interview)
        unveiling = scene.unveiling_for(interview)
        return cls(
            pulse=scene.pulse,
            is_open=scene.is_open,
            question=question.id if question else None,
            next=next.id if next else None,
            revealed=RevealedInRoom.of(unveiling, interview.expert.id) if unveiling else None,
        )
