"""The Experts tab."""

from collections import defaultdict
from uuid import UUID

from fastapi import Request, Response

from app.elicitation import panel
from app.elicitation.schemas import Invitation, NewExpert
from app.web.callers import Access, OwnModel
from app.web.context import PublicAddress
from app.web.forms import Form, page_router
from app.web.responses import render

router = page_router("/models/{model_id}/experts")


def _board(request: Request, access: Access, invitation: Invitation | None = None) -> Response:
    nodes = access.model.nodes
    return render(
        request,
        "elicitation/experts.html",
        access=access,
        experts=panel.progress(access),
        asked=sum(node.ask.marginal + node.ask.arcs * len(node.parents) for node in nodes),
        invitation=invitation,
    )


@router.get("")
def experts(request: Request, access: OwnModel) -> Response:
    return _board(request, access)


@router.post("")
def invite(request: Request, access: OwnModel, address: PublicAddress, form: Form) -> Response:
    invitation = panel.invite(access, name=NewExpert.parse(form).name, address=address)
    return _board(request, access, invitation)


@router.post("/{expert_id}/link")
def reissue(
    request: Request, access: OwnModel, address: PublicAddress, expert_id: UUID
) -> Response:
    return _board(request, access, panel.reissue_link(access, expert_id=expert_id, address=address))


@router.get("/{expert_id}")
def answers(request: Request, access: OwnModel, expert_id: UUID) -> Response:
    interview = panel.interview_of(access, expert_id)
    history = defaultdict(list)
    for answer in reversed(interview.expert.answers):
        history[answer.question].append(answer)
    asked = {question.id for question in interview.questions}
    return render(
        request,
        "elicitation/answers.html",
        access=access,
        interview=interview,
        history=history,
        dropped=[
            said for key, said in history.items() if key not in asked and said[0].method != "order"
        ],
    )
