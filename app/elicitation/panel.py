"""The team's side: inviting experts and following their progress."""

from collections import Counter
from typing import get_args
from uuid import UUID

from sqlalchemy import func, select

from app.elicitation.schemas import Invitation, Progress
from app.errors import NotFoundError, TooLargeError
from app.judgement.interview import Interview
from app.judgement.questions import State
from app.store import credentials
from app.store.records import ExpertRecord, now
from app.store.studies import expert_records, load_interviews
from app.web.callers import Access


def find_expert(access: Access, expert_id: UUID) -> ExpertRecord:
    expert = access.session.scalar(
        select(ExpertRecord).filter_by(id=expert_id, model_id=access.record.id, deleted_at=None)
    )
    if expert is None:
        raise NotFoundError("There is no such expert.")
    return expert


def invite(access: Access, *, name: str, address: str) -> Invitation:
    session, change, most = access.session, access.change(), access.settings.max_experts
    if len(expert_records(session, access.record)) >= most:
        raise TooLargeError(f"A model may have {most:,} experts.")
    place = session.scalar(select(func.count()).where(ExpertRecord.model_id == access.record.id))
    session.add(expert := ExpertRecord(model_id=access.record.id, name=name, place=place))
    change.log(f"Invited {_code(expert)}")
    return _new_link(expert, address)


def reissue_link(access: Access, *, expert_id: UUID, address: str) -> Invitation:
    change, expert = access.change(), find_expert(access, expert_id)
    change.log(f"Issued a new link for {_code(expert)}")
    return _new_link(expert, address)


def revoke_link(access: Access, *, expert_id: UUID) -> None:
    change, expert = access.change(), find_expert(access, expert_id)
    expert.token_digest = None
    change.log(f"Revoked the link of {_code(expert)}")


def remove_expert(access: Access, *, expert_id: UUID) -> None:
    change, expert = access.change(), find_expert(access, expert_id)
    expert.token_digest, expert.deleted_at = None, now()
    change.log(f"Removed {_code(expert)}")


def interview_of(access: Access, expert_id: UUID) -> Interview:
    return load_interviews(access.session, access.record, [find_expert(access, expert_id)])[0]


def progress(access: Access) -> list[Progress]:
    records = expert_records(access.session, access.record)
    interviews = load_interviews(access.session, access.record, records)
    return [
        Progress(
            id=record.id,
            name=record.name,
            source=interview.expert.source,
            has_link=record.token_digest is not None,
            questions={
                **dict.fromkeys(get_args(State), 0),
                **Counter(question.state for question in interview.questions),
            },
            active_at=record.active_at,
            submitted_at=record.submitted_at,
        )
        for record, interview in zip(records, interviews, strict=True)
    ]


def _code(expert: ExpertRecord) -> str:
    """The log holds no names, so that an expert's identity lives in one place."""
    return f"expert {expert.place + 1}"


def _new_link(expert: ExpertRecord, address: str) -> Invitation:
    """The token is in the fragment, which browsers send to no server, proxy or Referer."""
    token = credentials.new_token()
    expert.token_digest = credentials.digest(token)
    return Invitation(id=expert.id, token=token, link=f"{address}/interview/{expert.id}#{token}")
