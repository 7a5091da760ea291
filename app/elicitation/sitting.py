"""The expert's side: reading their interview and adding to it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.elicitation.schemas import Submission
from app.judgement.answers import Answer
from app.judgement.interview import Interview
from app.store.records import ExpertRecord, ModelRecord, now
from app.store.studies import append_answer, load_interviews, lock_expert


@dataclass(frozen=True)
class Sitting:
    session: Session
    expert: ExpertRecord

    @property
    def interview(self) -> Interview:
        record = self.session.get_one(ModelRecord, self.expert.model_id)
        return load_interviews(self.session, record, [self.expert])[0]

    def answer(self, question_id: str, submission: Submission) -> Answer:
        lock_expert(self.session, self.expert)
        interview = self.interview
        question = interview.question(question_id)
        if submission.fingerprint is not None:
            question.require_unchanged(submission.fingerprint)
        return append_answer(self.session, self.expert, interview.accept(question, submission))

    def order_parents(self, node: str, order: Sequence[str]) -> None:
        lock_expert(self.session, self.expert)
        interview = self.interview
        answer = interview.accept_order(interview.asked_node(node), order)
        append_answer(self.session, self.expert, answer)

    def submit(self) -> None:
        self.expert.submitted_at = self.expert.active_at = now()
