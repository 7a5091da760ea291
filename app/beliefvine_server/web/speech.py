"""A request that is for an expert is answered in their study's language, and so are its errors."""

from contextlib import AbstractContextManager
from uuid import UUID

from fastapi import Request
from sqlalchemy import select
from sqlalchemy.orm import Session

from beliefvine.languages import Language, speaking
from beliefvine_server.store.records import ExpertRecord, ModelRecord
from beliefvine_server.web.visit import visit_of


def speaking_for(request: Request, record: ModelRecord) -> AbstractContextManager[Language]:
    visit = visit_of(request)
    visit.language = record.details.get("language")
    return speaking(visit.language)


def language_of_interview(request: Request, session: Session) -> str | None:
    """The language behind an expert's address, even if their link is not shown or was withdrawn."""
    if not request.url.path.startswith("/interview/"):
        return None
    try:
        expert_id = UUID(request.url.path.split("/")[2])
    except ValueError:
        return None
    study = select(ModelRecord.details).join(ExpertRecord).where(ExpertRecord.id == expert_id)
    return (session.scalar(study) or {}).get("language")
