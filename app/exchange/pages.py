from fastapi import Request, Response, UploadFile

from app.exchange import api, exporting
from app.exchange.schemas import AnswersTaken
from app.store.experts import expert_records
from app.store.records import ModelRecord
from app.web.callers import Access, OwnModel, User
from app.web.context import ThisServer, Transaction
from app.web.forms import page_router
from app.web.responses import redirect, render
from app.web.scenario import source_names

router = page_router()


@router.post("/imports")
def import_files(
    request: Request, session: Transaction, server: ThisServer, user: User, files: list[UploadFile]
) -> Response:
    record = session.get_one(ModelRecord, api.import_files(session, server, user, files).id)
    tab = "weights" if expert_records(session, record) else "draw"
    return redirect(request, f"/models/{record.id}/{tab}")


@router.post("/examples/{example}")
def copy_example(
    request: Request, session: Transaction, server: ThisServer, user: User, example: str
) -> Response:
    record = session.get_one(ModelRecord, api.copy_example(session, server, user, example).id)
    tab = "answers" if expert_records(session, record) else "explore"
    return redirect(request, f"/models/{record.id}/{tab}")


def _files(request: Request, access: Access, taken: AnswersTaken | None = None) -> Response:
    formats, sources = exporting.export_formats(access.study), source_names(access)
    return render(
        request, "exchange/files.html", access=access, formats=formats, sources=sources, taken=taken
    )


@router.get("/models/{model_id}/files")
def files_page(request: Request, access: OwnModel) -> Response:
    return _files(request, access)


@router.post("/models/{model_id}/files")
def import_answers(request: Request, access: OwnModel, file: UploadFile) -> Response:
    return _files(request, access, api.import_answers(access, file))
