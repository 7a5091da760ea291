"""The expert's interview, one question a screen."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Request, Response

from app.charts.axis import Axis
from app.elicitation import answer_form, feedback
from app.elicitation.sitting import Sitting
from app.errors import NotFoundError
from app.judgement.interview import Interview
from app.judgement.methods import Method
from app.judgement.model import Node, NodeFields
from app.judgement.questions import MarginalQuestion, Question
from app.judgement.wording import order_wording
from app.web.callers import INTERVIEW_COOKIE, ExpertByCookie, expert_with, set_cookie
from app.web.context import PublicAddress, Transaction
from app.web.forms import Form, page_router
from app.web.responses import redirect, render

router = page_router("/interview/{expert_id}")

_PRACTICE = Node.new(NodeFields(id="trip", label="Your trip to work", unit="min", low=0))


async def _sitting(session: Transaction, expert: ExpertByCookie) -> Sitting:
    return Sitting(session, expert)


OwnSitting = Annotated[Sitting, Depends(_sitting)]


def _base(sitting: Sitting) -> str:
    return f"/interview/{sitting.expert.id}"


def _page(request: Request, sitting: Sitting, template: str, **context: Any) -> Response:
    return render(
        request,
        f"interview/{template}.html",
        interview=sitting.interview,
        base=_base(sitting),
        submitted_at=sitting.expert.submitted_at,
        **context,
    )


def _next_path(sitting: Sitting) -> str:
    interview = sitting.interview
    question = next((q for q in interview.questions if q.state in ("open", "stale")), None)
    if question is None:
        return f"{_base(sitting)}/end"
    node = question.node
    if question.kind == "arc" and len(node.parents) > 1 and not interview.has_ordered(node):
        return f"{_base(sitting)}/order/{node.key}"
    return f"{_base(sitting)}/questions/{question.id}"


@router.get("")
def door(request: Request, expert_id: UUID) -> Response:
    """The same for everyone and without effect, so a mail scanner learns and spoils nothing."""
    return render(request, "interview/door.html", base=f"/interview/{expert_id}")


@router.post("/open")
def open_link(
    request: Request, session: Transaction, address: PublicAddress, expert_id: UUID, form: Form
) -> Response:
    token = form["token"] or request.cookies.get(INTERVIEW_COOKIE, "")
    sitting = Sitting(session, expert_with(session, token, expert_id))
    has_begun = bool(sitting.interview.expert.answers)
    response = redirect(request, _next_path(sitting) if has_begun else f"{_base(sitting)}/start")
    set_cookie(response, address, INTERVIEW_COOKIE, token, _base(sitting))
    return response


@router.get("/start")
def start(request: Request, sitting: OwnSitting) -> Response:
    practice = _question(sitting.interview, "practice")
    return _page(request, sitting, "start", question=practice, next=_next_path(sitting))


def _question(interview: Interview, question_id: str) -> Question:
    if question_id == "practice":
        return MarginalQuestion(_PRACTICE, interview.model.details, {})
    return interview.question(question_id)


@router.get("/questions/{question_id}")
def question_page(
    request: Request, sitting: OwnSitting, question_id: str, method: Method | None = None
) -> Response:
    interview = sitting.interview
    try:
        question = interview.question(question_id)
    except NotFoundError:
        return redirect(request, _next_path(sitting))
    typed = answer_form.prefilled(question, method)
    preview = answer_form.preview(interview, question, typed)
    return _page(request, sitting, question.kind, question=question, typed=typed, preview=preview)


@router.post("/questions/{question_id}/preview")
def preview(request: Request, sitting: OwnSitting, question_id: str, form: Form) -> Response:
    question = _question(sitting.interview, question_id)
    preview = answer_form.preview(sitting.interview, question, form)
    return _page(request, sitting, "preview", question=question, preview=preview)


@router.post("/questions/{question_id}")
def answer(request: Request, sitting: OwnSitting, question_id: str, form: Form) -> Response:
    question = sitting.interview.question(question_id)
    question.require_unchanged(form["fingerprint"])
    sitting.answer(question_id, answer_form.read_submission(question, form))
    return redirect(request, _next_path(sitting))


@router.get("/order/{node}")
def order_page(request: Request, sitting: OwnSitting, node: str) -> Response:
    interview = sitting.interview
    asked = interview.asked_node(node)
    parents = interview.parent_order(asked)
    return _page(
        request, sitting, "order", node=asked, parents=parents, wording=order_wording(asked)
    )


@router.post("/order/{node}")
def order_parents(request: Request, sitting: OwnSitting, node: str, form: Form) -> Response:
    # Each parent is a field, and a form's fields arrive in the order of the page.
    sitting.order_parents(node, list(form))
    return redirect(request, _next_path(sitting))


@router.get("/end")
def end(request: Request, sitting: OwnSitting) -> Response:
    interview = sitting.interview
    implications = feedback.implications(interview)
    axes = {
        each.node: Axis.around(
            (value for scenario in each.scenarios for value in scenario.quantiles),
            interview.model.by_id[each.node].scale,
        )
        for each in implications
    }
    return _page(
        request, sitting, "end", implications=implications, axes=axes, next=_next_path(sitting)
    )


@router.post("/submit")
def submit(request: Request, sitting: OwnSitting) -> Response:
    sitting.submit()
    return redirect(request, f"{_base(sitting)}/end")
