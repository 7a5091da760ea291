"""The room's pages: the facilitator's desk, the projector, the cards and the experts' phones."""

from urllib.parse import urlencode

import segno
from fastapi import APIRouter, Depends, Request, Response
from markupsafe import Markup

from beliefvine.languages import speaking
from beliefvine.protocol.questions import ArcQuestion
from beliefvine_server.elicitation.dependencies import ThisSitting, by_cookie
from beliefvine_server.room import service
from beliefvine_server.room.api import await_room
from beliefvine_server.room.scene import Scene, agenda
from beliefvine_server.room.schemas import NewCards, RoomQuestion
from beliefvine_server.store.experts import expert_records
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.coding import coded
from beliefvine_server.web.context import InterviewAddress
from beliefvine_server.web.forms import Form, page_router
from beliefvine_server.web.responses import redirect, render

_team, _phone = page_router("/models/{model_id}/room"), page_router("/interview/{expert_id}/room")


@_team.get("")
def desk(request: Request, access: OwnModel, address: InterviewAddress) -> Response:
    return render(
        request,
        "room/desk.html",
        access=access,
        scene=service.scene_of(access),
        agenda=list(agenda(access.model).values()),
        experts=expert_records(access.session, access.record),
        address=address,
    )


@_team.post("")
def put_up(request: Request, access: OwnModel, form: Form) -> Response:
    chosen = RoomQuestion.parse({"question": form["question"] or None})
    service.put_up(access, question=chosen.question)
    return redirect(request, f"{access.path}/room")


@_team.post("/reveal")
def reveal(request: Request, access: OwnModel, form: Form) -> Response:
    service.reveal(access, question=form["question"], even_if_few=form["even_if_few"] == "true")
    return redirect(request, f"{access.path}/room")


@_team.get("/projector")
def projector(request: Request, access: OwnModel) -> Response:
    with speaking(access.model.details.language), coded(access, unless=True):
        return render(request, "room/projector.html", access=access, scene=service.scene_of(access))


@_team.post("/cards")
def cards(request: Request, access: OwnModel, address: InterviewAddress, form: Form) -> Response:
    chosen = NewCards.parse({"experts": list(form)}).experts  # each is a field
    issued = service.issue_cards(access, expert_ids=chosen, address=address)
    with speaking(access.model.details.language):
        printed = [(card, _qr_code(card.link)) for card in issued]
        return render(request, "room/cards.html", access=access, cards=printed, address=address)


def _qr_code(link: str) -> Markup:
    code = segno.make_qr(link, error="m")
    return Markup(code.svg_inline(omitsize=True, light="#fff"))


@_phone.get("")
def phone(request: Request, sitting: ThisSitting) -> Response:
    """Leads to what the expert has yet to answer, or else shows the room."""
    scene, interview = Scene.of(sitting.session, sitting.record), sitting.interview
    if not scene.is_open:
        return redirect(request, f"{sitting.path}/end")
    step, unveiling = None, scene.unveiling_for(interview)
    if question := scene.next_for(interview):
        needs_order = isinstance(question, ArcQuestion) and interview.needs_order(question.node)
        screen = f"order/{question.node.key}" if needs_order else f"questions/{question.id}"
        step = f"{sitting.path}/{screen}?{urlencode({'room': scene.pulse})}"
        if not unveiling:
            return redirect(request, step)
    return render(
        request,
        "room/phone.html",
        sitting=sitting,
        interview=interview,
        base=sitting.path,
        scene=scene,
        question=scene.question_for(interview),
        unveiling=unveiling,
        step=step,
    )


_phone.add_api_route("/pulse", await_room, name="room_pulse")

router = APIRouter()
router.include_router(_team)
router.include_router(_phone, dependencies=[Depends(by_cookie)])
