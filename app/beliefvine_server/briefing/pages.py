"""The team's Briefing page, and the editor of a dossier."""

from fastapi import Request, Response

from beliefvine.model.dossiers import STUDY
from beliefvine_server.briefing.attachments import list_attachments
from beliefvine_server.briefing.dossiers import Subject, dossiers_of, edit_dossier
from beliefvine_server.briefing.schemas import DossierEdit
from beliefvine_server.store.attachments import find_attachment
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.attachments import file_response
from beliefvine_server.web.forms import Form, page_router
from beliefvine_server.web.responses import redirect, render

router = page_router("/models/{model_id}")


@router.get("/briefing")
def briefing(request: Request, access: OwnModel) -> Response:
    return render(
        request,
        "briefing/briefing.html",
        access=access,
        dossiers=dossiers_of(access.model),
        attachments=list_attachments(access),
    )


@router.get("/briefing/dossier")
def editor(request: Request, access: OwnModel, of: str = STUDY) -> Response:
    return render(
        request, "briefing/editor.html", access=access, subject=Subject.of(access.model, of)
    )


@router.post("/briefing/dossier")
def save(request: Request, access: OwnModel, form: Form, of: str = STUDY) -> Response:
    edit_dossier(access, of, _edit(form))
    return redirect(request, f"{access.path}/briefing")


@router.post("/briefing/dossier/preview")
def preview(request: Request, access: OwnModel, form: Form) -> Response:
    return render(request, "briefing/preview.html", access=access, dossier=_edit(form).dossier)


def _edit(form: Form) -> DossierEdit:
    text = form["dossier"].replace("\r\n", "\n")  # before its length is checked
    return DossierEdit.parse({"revision": form.whole_number("revision"), "dossier": text})


@router.get("/attachments/{attachment_id}")
def attachment(access: OwnModel, attachment_id: str) -> Response:
    return file_response(find_attachment(access.session, access.record, attachment_id))
