"""The team's page on joint extremes. It gets projected, so it shows codes for names until asked."""

from fastapi import Request, Response

from beliefvine.study.joint_extremes import joint_extremes
from beliefvine_server.access import Access
from beliefvine_server.extremes import service
from beliefvine_server.modelling import edits
from beliefvine_server.modelling.schemas import ArcEdit, Edited
from beliefvine_server.panel.rounds import study_in
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.coding import coded
from beliefvine_server.web.forms import Form, page_router
from beliefvine_server.web.responses import render

router = page_router("/models/{model_id}")


@router.get("/extremes")
def extremes_page(request: Request, access: OwnModel, round: int | None = None) -> Response:
    return _page(request, access, round)


@router.post("/extremes")
def choose_copula(request: Request, access: OwnModel, form: Form) -> Response:
    edit = ArcEdit.parse({"revision": form["revision"], "copula": form["copula"]})
    return _page(request, access, None, edits.set_arc(access, form["node"], form["parent"], edit))


@router.post("/draw/nodes/{node}/parents/{parent}/extremes")
def ask_about_extremes(
    access: OwnModel, node: str, parent: str, revision: int, form: Form
) -> Edited:
    edit = service.ExtremesEdit.parse({"revision": revision, "is_asked": form["is_asked"]})
    return service.ask_extremes(access, node, parent, edit)


def _page(
    request: Request, access: Access, round: int | None, edited: Edited | None = None
) -> Response:
    study, query = study_in(access, round), request.query_params
    with coded(access, unless=query.get("names")):
        return render(
            request,
            "panel/extremes.html",
            access=access,
            query=query,
            study=study,
            number=round or access.study.round,
            arcs=joint_extremes(study.pool),
            edited=edited,
        )
