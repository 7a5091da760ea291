from uuid import UUID

from fastapi import APIRouter

from app.elicitation import feedback, panel
from app.elicitation.schemas import (
    Accepted,
    ExpertAnswers,
    Implication,
    Invitation,
    NewExpert,
    OwnOrder,
    Progress,
    Questions,
    QuestionView,
    Submission,
)
from app.elicitation.sitting import Sitting
from app.web.callers import ExpertByToken, OwnModel
from app.web.context import PublicAddress, Transaction

team = APIRouter(prefix="/models/{model_id}/experts", tags=["Experts"])
expert = APIRouter(prefix="/elicitation", tags=["Interview, with an expert's token"])


@team.post("", status_code=201)
def invite_expert(access: OwnModel, address: PublicAddress, new: NewExpert) -> Invitation:
    return panel.invite(access, name=new.name, address=address)


@team.get("")
def list_experts(access: OwnModel) -> list[Progress]:
    return panel.progress(access)


@team.get("/{expert_id}/answers")
def read_answers(access: OwnModel, expert_id: UUID) -> ExpertAnswers:
    interview = panel.interview_of(access, expert_id)
    questions = [QuestionView.of(question) for question in interview.questions]
    return ExpertAnswers(questions=questions, history=list(interview.expert.answers))


@team.post("/{expert_id}/link", status_code=201)
def reissue_link(access: OwnModel, address: PublicAddress, expert_id: UUID) -> Invitation:
    """The old link stops working. The answers are kept."""
    return panel.reissue_link(access, expert_id=expert_id, address=address)


@team.delete("/{expert_id}/link", status_code=204)
def revoke_link(access: OwnModel, expert_id: UUID) -> None:
    """The answers are kept, and still count."""
    panel.revoke_link(access, expert_id=expert_id)


@team.delete("/{expert_id}", status_code=204)
def remove_expert(access: OwnModel, expert_id: UUID) -> None:
    panel.remove_expert(access, expert_id=expert_id)


@expert.get("/questions")
def list_questions(session: Transaction, expert: ExpertByToken) -> Questions:
    """Read them again after each answer, as later ranges and states follow from it."""
    questions = Sitting(session, expert).interview.questions
    return Questions(questions=[QuestionView.of(question) for question in questions])


@expert.put("/answers/{question_id}")
def answer(
    session: Transaction, expert: ExpertByToken, question_id: str, submission: Submission
) -> Accepted:
    """Earlier answers stay in the history. To confirm a stale answer, send it again."""
    stored = Sitting(session, expert).answer(question_id, submission)
    return Accepted(rank_correlation=stored.rank_correlation)


@expert.put("/orders/{node}", status_code=204)
def order_parents(session: Transaction, expert: ExpertByToken, node: str, own: OwnOrder) -> None:
    Sitting(session, expert).order_parents(node, own.order)


@expert.get("/implications")
def read_implications(session: Transaction, expert: ExpertByToken) -> list[Implication]:
    """What the answers so far imply in a few scenarios. An unanswered arc counts as zero."""
    return feedback.implications(Sitting(session, expert).interview)


@expert.post("/submission", status_code=204)
def submit(session: Transaction, expert: ExpertByToken) -> None:
    """Tells the team that you are done. You can still revise."""
    Sitting(session, expert).submit()
