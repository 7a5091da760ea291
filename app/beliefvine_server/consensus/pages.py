"""The list of questions, and the page on which the group settles one. Both show codes for names."""

from typing import Any

from fastapi import Request, Response

from beliefvine.charts.ranges import range_axis
from beliefvine.errors import NotFoundError
from beliefvine.languages import speaking
from beliefvine.model.quantities import Node
from beliefvine.protocol.methods.quantiles import level_hint, level_name
from beliefvine.study.agreeing import agree, confirmed
from beliefvine.study.candidates import title_of
from beliefvine.study.consensus import Consensus
from beliefvine.study.panel_answers import PanelAnswers, answers_by_question
from beliefvine.study.plenary import Plenary, Standing
from beliefvine.study.provenance import Agreed
from beliefvine_server.access import Access
from beliefvine_server.consensus import service
from beliefvine_server.consensus.forms import PlenaryForm, plenary_form
from beliefvine_server.consensus.service import Subject
from beliefvine_server.edits import Edit
from beliefvine_server.errors import attempt
from beliefvine_server.web.access import AsMember, OwnModel
from beliefvine_server.web.coding import coded
from beliefvine_server.web.forms import Fields, Form, page_router
from beliefvine_server.web.responses import redirect, render
from beliefvine_server.web.visit import visit_of

router = page_router("/models/{model_id}/consensus")


def _page(request: Request, access: Access, template: str, **context: Any) -> Response:
    query = request.query_params
    with coded(access, unless=query.get("names")) as code:
        context |= {"code": code, "level_name": level_name, "level_hint": level_hint}
        return render(request, f"consensus/{template}.html", access=access, query=query, **context)


def _questions(plenary: Plenary) -> dict[str, PanelAnswers]:
    """Those that experts are asked, on marginals and arcs, and any other that has a consensus."""
    asked = {
        id: each
        for id, each in answers_by_question(plenary.pool).items()
        if each.kind in ("marginal", "arc")
    }
    others = {
        id: PanelAnswers(plenary.pool, s.node, s.parent) for id, s in plenary.standings.items()
    }
    return asked | others


def _subject(access: Access, question_id: str) -> Subject:
    if not (found := _questions(access.study.plenary).get(question_id)):
        raise NotFoundError("There is no such question.")
    return Subject(found.node.key, found.parent.key if found.parent else None)


@router.get("")
def consensus_list(request: Request, access: OwnModel) -> Response:
    plenary = access.study.plenary
    agreed = {id: Agreed.of(each) for id, each in plenary.standings.items()}
    return _page(request, access, "list", questions=_questions(plenary), agreed=agreed)


def _working_on(form: PlenaryForm[Any], typed: Fields | None = None) -> dict[str, Any]:
    """Numbers are written and read as the study's language has them."""
    with speaking(form.plenary.model.details.language):
        typed = form.prefilled() if typed is None else typed
        preview = form.preview(typed)
    return {
        "form": form,
        "question": form.question,
        "typed": typed,
        "preview": preview,
        "axis": range_axis(None, []),
    }


def _can_confirm(plenary: Plenary, standing: Standing) -> bool:
    return not attempt(lambda: confirmed(plenary, standing))["problem"]


@router.get("/{question_id}")
def consensus_page(
    request: Request, access: OwnModel, question_id: str, method: str = ""
) -> Response:
    plenary = access.study.plenary
    node, parent = _subject(access, question_id).within(plenary.model)
    context: dict[str, Any] = {"form": None}
    if plenary.interview.find(question_id):
        context = _working_on(plenary_form(plenary, node, parent, method))
    standing, questions = plenary.standings.get(question_id), list(_questions(plenary).values())
    place = [each.id for each in questions].index(question_id)
    return _page(
        request,
        access,
        context["form"].template if context["form"] else "question",
        **context,
        standing=standing,
        title=standing and title_of(standing.consensus),
        can_confirm=standing and not standing.counts and _can_confirm(plenary, standing),
        questions=questions,
        place=place,
        path=f"{access.path}/consensus/{question_id}",
    )


@router.post("/{question_id}/preview")
def preview_consensus(request: Request, access: AsMember, question_id: str, form: Form) -> Response:
    plenary = access.study.plenary
    working = plenary_form(
        plenary, *_subject(access, question_id).within(plenary.model), form["method"]
    )
    return _page(request, access, "preview", **_working_on(working, form))


@router.post("/{question_id}")
def settle(request: Request, access: OwnModel, question_id: str, form: Form) -> Response:
    """Records the consensus or, by the field `action`, confirms or withdraws it."""
    visit_of(request).language = access.model.details.language
    subject, edit = _subject(access, question_id), Edit.parse({"revision": form["revision"]})

    def typed(plenary: Plenary, node: Node, parent: Node | None) -> Consensus:
        proposal = plenary_form(plenary, node, parent, form["method"]).proposal(form)
        return agree(plenary, node, parent, proposal)

    match form["action"]:
        case "confirm":
            service.confirm(access, subject, edit)
        case "withdraw":
            service.withdraw(access, subject, edit)
        case _:
            service.record(access, subject, edit, typed)
    is_listed = question_id in _questions(access.study.plenary)
    return redirect(request, f"{access.path}/consensus" + f"/{question_id}" * is_listed)
