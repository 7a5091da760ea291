"""The language for an expert who has not been let in, or not yet."""

from uuid import UUID

from fastapi import Request
from sqlalchemy import select
from sqlalchemy.orm import Session

from beliefvine_server.store.records import ExpertRecord, ModelRecord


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
