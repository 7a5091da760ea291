"""The team's preview of the questions: the experts' own screens, with nothing stored."""

from collections.abc import AsyncIterator
from dataclasses import KW_ONLY, dataclass
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request, Response

from beliefvine.languages import speaking
from beliefvine.lazy import lazy
from beliefvine.protocol.events import MethodName
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.rehearsal import rehearsal
from beliefvine_server.access import Access
from beliefvine_server.elicitation import interview_pages
from beliefvine_server.elicitation.answer_form import form_for
from beliefvine_server.elicitation.dependencies import seat
from beliefvine_server.elicitation.sitting import Sitting
from beliefvine_server.store.records import ExpertRecord, RoomRecord
from beliefvine_server.web.access import AsEditor
from beliefvine_server.web.forms import Form, page_router
from beliefvine_server.web.responses import redirect

router = page_router("/models/{model_id}/preview")


@dataclass(frozen=True)
class Rehearsal(Sitting):
    """A sitting of nobody. Its expert is never added to the session."""

    _: KW_ONLY
    access: Access
    question_id: str

    @property
    def path(self) -> str:
        return f"{self.access.path}/preview"

    @property
    def interview(self) -> Interview:
        return self._interview

    @lazy
    def _interview(self) -> Interview:
        return rehearsal(self.access.model, self.question_id)

    @property
    def has_consent(self) -> bool:
        return True

    @lazy
    def room(self) -> RoomRecord | None:
        """The preview does not follow the room."""
        return None

    def after(self, id: str | None) -> str:
        """The address of the next question, or of the first, or else of the way out."""
        ids = [each.id for each in self.interview.questions]
        later = ids[ids.index(id) + 1 :] if id in ids else ids
        return f"{self.path}/questions/{later[0]}" if later else f"{self.access.path}/experts"


def _rehearsal(request: Request, access: AsEditor) -> Rehearsal:
    access.require_current()
    nobody = ExpertRecord(id=UUID(int=0), model_id=access.record.id, place=0, name="")
    id = request.path_params.get("question_id", "")
    sitting = Rehearsal(access.session, nobody, access.record, access=access, question_id=id)
    seat(request, sitting)
    return sitting


async def _in_its_language(
    sitting: Annotated[Rehearsal, Depends(_rehearsal)],
) -> AsyncIterator[Rehearsal]:
    with speaking(sitting.record.details.get("language")):
        yield sitting


ThisRehearsal = Annotated[Rehearsal, Depends(_in_its_language)]


@router.get("/start")
def start(request: Request, sitting: ThisRehearsal) -> Response:
    """The first question builds on no other."""
    if not (questions := sitting.interview.questions):
        return redirect(request, sitting.after(None))
    return interview_pages.question_screen(request, sitting, questions[0], None, "rehearsal")


@router.get("/questions/{question_id}")
def question_page(
    request: Request, sitting: ThisRehearsal, question_id: str, method: MethodName | None = None
) -> Response:
    question = sitting.interview.question(question_id)
    return interview_pages.question_screen(request, sitting, question, method, "rehearsal")


@router.post("/questions/{question_id}/preview")
def preview(request: Request, sitting: ThisRehearsal, question_id: str, form: Form) -> Response:
    question = sitting.interview.question(question_id)
    return interview_pages.preview_screen(request, sitting, question, form)


@router.post("/questions/{question_id}")
def answer(request: Request, sitting: ThisRehearsal, question_id: str, form: Form) -> Response:
    """An answer is checked as an expert's is, and then forgotten."""
    question = sitting.interview.question(question_id)
    question.accept(form_for(sitting.interview, question, form["method"]).submission(form))
    return redirect(request, sitting.after(question_id))


@router.get("/attachments/{attachment_id}")
def attachment(sitting: ThisRehearsal, attachment_id: str) -> Response:
    return interview_pages.attachment(sitting, attachment_id)
