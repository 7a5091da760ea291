"""The facilitator's desk: invitations, progress, and each expert's own page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from fastapi import Request, Response
from pydantic import Field

from beliefvine.errors import AmbiguityError
from beliefvine.io.tables.expert_list import PerLine, read_expert_list
from beliefvine.model.attachments import is_picture
from beliefvine.model.gaps import unasked_gaps
from beliefvine.model.natures import unsaid
from beliefvine.protocol.consent import AGREEMENTS, TERMS
from beliefvine.protocol.events import Answer, Expert, Rewind
from beliefvine.protocol.interview import Interview
from beliefvine.values import Value
from beliefvine_server.access import Access
from beliefvine_server.briefing.dossiers import attachments_of, dossiers_for
from beliefvine_server.briefing.past import PastDossiers
from beliefvine_server.elicitation import experts, reveal
from beliefvine_server.elicitation.schemas import ExpertEdit, Invitation, NewExperts
from beliefvine_server.elicitation.sitting import Sitting
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.context import InterviewAddress
from beliefvine_server.web.forms import Form, page_router
from beliefvine_server.web.responses import redirect, render

router = page_router("/models/{model_id}")


def _board(request: Request, access: Access, invitations: Sequence[Invitation] = ()) -> Response:
    model, invited = access.model, experts.progress(access)
    return render(
        request,
        "elicitation/experts.html",
        access=access,
        experts=invited,
        asked=len(model.seeds)
        + sum(n.ask.marginal + n.ask.arcs * len(n.parents) for n in model.nodes),
        unasked=unasked_gaps(model),
        unsaid=[] if any(each.active_at for each in invited) else unsaid(model),
        invitations=invitations,
    )


@router.get("/experts")
def board(request: Request, access: OwnModel) -> Response:
    return _board(request, access)


class _Pasted(Value):
    names: str = Field(max_length=200_000)
    per_line: PerLine


@router.post("/experts")
def invite(
    request: Request, access: OwnModel, address: InterviewAddress, form: Form, preview: bool = False
) -> Response:
    pasted = _Pasted.parse({"names": form["names"], "per_line": form["per_line"] or None})
    if preview:
        try:
            read: dict[str, Any] = {"names": read_expert_list(pasted.names), "doubt": None}
        except AmbiguityError as question:
            read = {"names": [], "doubt": question.message}
        return render(request, "elicitation/names.html", **read)
    found = experts.names_in(access, pasted.names, pasted.per_line)
    names = NewExperts.parse({"names": found or [""]}).names
    return _board(request, access, experts.invite(access, names=names, address=address))


@router.post("/experts/{expert_id}/link")
def reissue(
    request: Request, access: OwnModel, address: InterviewAddress, expert_id: UUID
) -> Response:
    return _board(
        request, access, [experts.reissue_link(access, expert_id=expert_id, address=address)]
    )


@router.get("/experts/{expert_id}")
def answers(request: Request, access: OwnModel, expert_id: UUID) -> Response:
    interview = experts.interview_of(access, expert_id)
    log, history = interview.expert.log, defaultdict(list)
    for event in reversed(log):
        if isinstance(event, Answer):
            history[event.question].append(event)
    was_rewound = any(isinstance(event, Rewind) for event in log)
    return render(
        request,
        "elicitation/answers.html",
        access=access,
        interview=interview,
        sitting=Sitting(access.session, experts.find_expert(access, expert_id), access.record),
        history=history,
        past_dossiers=PastDossiers(access),
        standing=interview.expert.standing if was_rewound else None,
        dropped=[answers for id, answers in history.items() if not interview.find(id)],
    )


@router.post("/experts/{expert_id}")
def edit(request: Request, access: OwnModel, expert_id: UUID, form: Form) -> Response:
    expert = experts.find_expert(access, expert_id)
    assigned = [key for key in access.model.quantities if key in form]
    fields = {
        "name": form["name"],
        "is_excluded": "is_excluded" in form,
        "assigned": assigned if form["field"] == "some" else None,
        "if_unweighted": form["if_unweighted"] or None,
    }
    experts.edit_expert(access, expert_id=expert.id, edit=ExpertEdit.parse(fields))
    return redirect(request, f"{access.path}/experts")


@router.get("/questionnaire")
def questionnaire(request: Request, access: OwnModel, expert: UUID | None = None) -> Response:
    """For one expert's field or for all, without the seeds that are final.

    In a later round, an expert's own has what their screens would: their answers, and any revealed.
    """
    study = access.study
    round = study.round
    own = experts.interview_of(access, expert) if expert else None
    blank = Expert(UUID(int=0), "", "") if own is None else replace(own.expert, log=())
    readers = study.panel if own is None else [own]

    def is_final(id: str) -> bool:
        asked = [question for each in readers if (question := each.find(id))]
        return bool(asked) and all(question.is_locked_in(round) for question in asked)

    interview = Interview(access.model, blank)
    questions = [
        each for each in interview.questions if each.kind != "seed" or not is_final(each.id)
    ]
    earlier, revealed = {}, {}
    if expert and own and round > 1:
        earlier = {each.id: each.answer for each in own.questions if not each.change}
        sitting = Sitting(access.session, experts.find_expert(access, expert), access.record)
        revealed = {each.question: each for each in reveal.revealed(sitting, questions)}
    return render(
        request,
        "elicitation/questionnaire.html",
        access=access,
        interview=interview,
        questions=questions,
        agreements=AGREEMENTS,
        terms=TERMS,
        earlier=earlier,
        has_pdfs=not all(map(is_picture, attachments_of(dossiers_for(access.model, questions)))),
        revealed_by_question=revealed,
    )
