"""The team's Briefing page."""

from fastapi import Request, Response

from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.forms import page_router
from beliefvine_server.web.responses import render

router = page_router("/models/{model_id}/briefing")


@router.get("")
def briefing(request: Request, access: OwnModel) -> Response:
    return render(request, "briefing/briefing.html", access=access)
