"""The expert's practice, on the screens of real questions, and the team's forms for it."""

from fastapi import Request, Response

from beliefvine.errors import NotFoundError
from beliefvine.protocol.events import MethodName
from beliefvine.protocol.practice import PracticeFields, PracticeResult
from beliefvine.protocol.questions import Question
from beliefvine_server.briefing.pages import briefing
from beliefvine_server.elicitation.answer_form import form_for
from beliefvine_server.elicitation.dependencies import ThisSitting, for_browsers
from beliefvine_server.elicitation.interview_pages import (
    next_path,
    preview_screen,
    question_screen,
    screen,
)
from beliefvine_server.elicitation.sitting import Sitting
from beliefvine_server.practice import service
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.forms import Fields, Form, page_router
from beliefvine_server.web.responses import redirect

router, _screens = page_router(), page_router()


def _fields(form: Fields) -> PracticeFields:
    numbers = {name: form.optional_number(name, form["unit"]) for name in ("low", "high")}
    typed = {name: value for name, value in form.items() if name != "replaces"}
    return PracticeFields.parse({**typed, **numbers, "truth": form.number("truth", form["unit"])})


@router.post("/models/{model_id}/briefing/practice")
def add(request: Request, access: OwnModel, form: Form) -> Response:
    service.add(access, _fields(form))
    return briefing(request, access)


@router.post("/models/{model_id}/briefing/practice/{number}")
def edit(request: Request, access: OwnModel, number: int, form: Form) -> Response:
    service.edit(access, number, _fields(form), replaces=form["replaces"])
    return briefing(request, access)


def _question(sitting: Sitting, number: int) -> Question:
    return service.find(sitting.record, number).put(sitting.interview.model.details)


def _next_practice(sitting: Sitting) -> str:
    left = sitting.practice_left
    return f"{sitting.path}/questions/{left[0].id}" if left else f"{sitting.path}/practice"


@_screens.get("/practice")
def practice(request: Request, sitting: ThisSitting) -> Response:
    """The next practice question or, after the last, what the answers show."""
    if sitting.practice_left:
        return redirect(request, _next_practice(sitting))
    if not (trials := sitting.trials):
        return redirect(request, next_path(sitting))
    result, onward = PracticeResult.of(trials), next_path(sitting)
    return screen(request, sitting, "practised", trials=trials, result=result, next=onward)


@_screens.get("/questions/practice-{number}")
def question_page(
    request: Request, sitting: ThisSitting, number: int, method: MethodName | None = None
) -> Response:
    if trial := service.trial_of(sitting, number):
        return screen(request, sitting, "truth", trial=trial, next=_next_practice(sitting))
    try:
        return question_screen(request, sitting, _question(sitting, number), method, "practice")
    except NotFoundError:  # the team has deleted it
        return redirect(request, _next_practice(sitting))


@_screens.post("/questions/practice-{number}/preview")
def preview(request: Request, sitting: ThisSitting, number: int, form: Form) -> Response:
    return preview_screen(request, sitting, _question(sitting, number), form)


@_screens.post("/questions/practice-{number}")
def answer(request: Request, sitting: ThisSitting, number: int, form: Form) -> Response:
    if any(each.number == number for each in sitting.record.practice or ()):
        question = _question(sitting, number)
        question.require_unchanged(form["fingerprint"])
        submission = form_for(sitting.interview, question, form["method"]).submission(form)
        service.answer(sitting, number, submission)
    return redirect(request, f"{sitting.path}/questions/practice-{number}")


router.include_router(for_browsers(_screens))
