"""The expert's screen of consent, and the team's form for its text."""

from fastapi import Request, Response

from beliefvine.protocol.consent import AGREEMENTS, TERMS
from beliefvine_server.briefing.pages import briefing
from beliefvine_server.consent import service
from beliefvine_server.consent.schemas import ConsentText, Decision
from beliefvine_server.elicitation.dependencies import ThisSitting, for_browsers
from beliefvine_server.elicitation.interview_pages import opening_path, screen
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.forms import Form, page_router
from beliefvine_server.web.responses import redirect

router, _screens = page_router(), page_router()


@router.post("/models/{model_id}/briefing/consent")
def set_text(request: Request, access: OwnModel, form: Form) -> Response:
    service.set_text(access, ConsentText.parse({"text": form["text"]}), replaces=form["replaces"])
    return briefing(request, access)


@_screens.get("/consent")
def consent(request: Request, sitting: ThisSitting) -> Response:
    asked = service.request_to(sitting)
    if asked.text is None:
        return redirect(request, opening_path(sitting))
    return screen(request, sitting, "consent", asked=asked, agreements=AGREEMENTS, terms=TERMS)


@_screens.post("/consent")
def decide(request: Request, sitting: ThisSitting, form: Form) -> Response:
    fields = {name: form[name] or None for name in ("agrees", "may_be_named")}
    decision = Decision.parse({**fields, "fingerprint": form["fingerprint"]})
    service.decide(sitting, decision)
    return redirect(request, opening_path(sitting))


router.include_router(for_browsers(_screens, before_consent=True))
