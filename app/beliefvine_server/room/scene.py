"""What the room shows now. The stored room is read against the study as it has since become."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy.orm import Session

from beliefvine.lazy import lazy
from beliefvine.model.model import Model
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.questions import ArcQuestion, ExtremesQuestion, Question, question_id
from beliefvine.study.panel_answers import PanelAnswers, answers_by_question
from beliefvine.study.pooling import Pool, PoolSettings
from beliefvine_server.room.unveiling import Unveiling, unveil
from beliefvine_server.store.models import load_model
from beliefvine_server.store.records import ModelRecord, RoomRecord
from beliefvine_server.store.rooms import find_room, pulse
from beliefvine_server.store.studies import load_study


def agenda(model: Model) -> dict[str, PanelAnswers]:
    """The questions that the room can be asked, by id and without any answers."""
    return answers_by_question(Pool(model, [], PoolSettings()))


class Turnout(NamedTuple):
    """The panel's experts of whom the question is asked. "I don't know" is an answer here."""

    answered: list[Interview]
    awaited: list[Interview]

    @property
    def asked(self) -> int:
        return len(self.answered) + len(self.awaited)


@dataclass(frozen=True)
class Scene:
    session: Session
    record: ModelRecord
    room: RoomRecord | None

    @classmethod
    def of(cls, session: Session, record: ModelRecord) -> "Scene":
        return cls(session, record, find_room(session, record))

    @property
    def is_open(self) -> bool:
        return self.room is not None and self.room.is_open

    @property
    def pulse(self) -> str:
        return pulse(self.record.revision, self.room.stamp if self.room else None)

    @lazy
    def topic(self) -> PanelAnswers | None:
        """The question that is up, unless it has been deleted or is no longer asked."""
        if not (self.room and self.room.question):
            return None
        return agenda(load_model(self.session, self.record)).get(self.room.question)

    @lazy
    def turnout(self) -> Turnout:
        turnout = Turnout([], [])
        for interview in load_study(self.session, self.record).panel if self.topic else ():
            if question := self.question_for(interview):
                is_done = question.is_done_in(self.record.round)
                (turnout.answered if is_done else turnout.awaited).append(interview)
        return turnout

    @lazy
    def unveiling(self) -> Unveiling | None:
        """A reveal ends with its round, and as soon as one of its answers no longer counts.

        A curve that went while the others stayed would show whose it was.
        """
        if not (self.room and self.topic and self.room.revealed_in == self.record.round):
            return None
        found = unveil(load_study(self.session, self.record), self.record, self.room, self.topic)
        return found if found and len(found.values) == self.room.revealed_count else None

    def question_for(self, interview: Interview) -> Question | None:
        return interview.find(self.topic.id) if self.topic else None

    def unveiling_for(self, interview: Interview) -> Unveiling | None:
        """As after a round, experts are shown only the questions of their own field."""
        return self.unveiling if self.question_for(interview) else None

    def next_for(self, interview: Interview) -> Question | None:
        """What an expert has yet to answer: the room's question, or one that it builds on."""
        question = self.question_for(interview)
        if question is None or question.is_done_in(self.record.round):
            return None
        lacking = (q for q in _groundwork(interview, question) if q.state in ("open", "stale"))
        return next(lacking, question)


def _groundwork(interview: Interview, question: Question) -> list[Question]:
    """The marginals whose medians an arc's question names, and its node's earlier arcs."""
    if isinstance(question, ExtremesQuestion):
        return [*_groundwork(interview, question.arc), question.arc]
    if not isinstance(question, ArcQuestion):
        return []
    nodes = [*question.given, question.parent, question.node]
    ids = [*map(question_id, nodes), *(question_id(question.node, each) for each in question.given)]
    return [found for id in ids if (found := interview.find(id))]
