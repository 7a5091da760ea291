from fastapi import Request, Response, UploadFile
from sqlalchemy.orm import Session

from beliefvine.io.formats import FORMATS
from beliefvine.io.upload import TABLE_ENDINGS
from beliefvine.protocol.source import Source
from beliefvine_server.access import Access
from beliefvine_server.data.datasets import dataset_records
from beliefvine_server.data.dependencies import GivenSpelling
from beliefvine_server.exchange import api
from beliefvine_server.exchange.dependencies import GivenTableOptions
from beliefvine_server.exchange.exporting import export_formats
from beliefvine_server.exchange.schemas import AnswersTaken
from beliefvine_server.sources import opening_source, source_names
from beliefvine_server.store.experts import expert_records
from beliefvine_server.store.records import ModelRecord
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.callers import User
from beliefvine_server.web.context import ThisServer, ThisSession
from beliefvine_server.web.forms import page_router
from beliefvine_server.web.responses import Created, redirect, render

router = page_router()


def _open(
    request: Request, session: Session, created: Created, *, with_panel: str, without: str
) -> Response:
    has_panel = expert_records(session, session.get_one(ModelRecord, created.id))
    return redirect(request, f"/models/{created.id}/{with_panel if has_panel else without}")


@router.post("/imports")
def import_files(
    request: Request,
    session: ThisSession,
    server: ThisServer,
    user: User,
    files: list[UploadFile],
    spelling: GivenSpelling,
    options: GivenTableOptions,
) -> Response:
    created = api.import_files(session, server, user, files, spelling, options)
    data = dataset_records(session, created.id)
    without = f"data/{data[0].number}" if len(data) == 1 else "draw"
    if not data and len(files) == 1 and (files[0].filename or "").lower().endswith(TABLE_ENDINGS):
        without = "table"
    return _open(request, session, created, with_panel="weights", without=without)


@router.post("/examples/{example}")
def copy_example(
    request: Request, session: ThisSession, server: ThisServer, user: User, example: str
) -> Response:
    created = api.copy_example(session, server, user, example)
    return _open(request, session, created, with_panel="answers", without="explore")


def _files(request: Request, access: Access, taken: AnswersTaken | None = None) -> Response:
    access.require_current()
    formats, sources = export_formats(access), source_names(access)
    return render(
        request,
        "exchange/files.html",
        access=access,
        formats=formats,
        of_one_source=[id for id, f in FORMATS.items() if f.holds(Source.POOL) == Source.POOL],
        sources=sources,
        source=opening_source(access),
        taken=taken,
    )


@router.get("/models/{model_id}/files")
def files_page(request: Request, access: OwnModel) -> Response:
    return _files(request, access)


@router.post("/models/{model_id}/files")
def import_answers(request: Request, access: OwnModel, file: UploadFile) -> Response:
    return _files(request, access, api.import_answers(access, file))
