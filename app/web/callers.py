"""Who is calling, and what is theirs. Whatever is not theirs does not exist for them."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.errors import NotFoundError, UnauthenticatedError
from app.judgement.model import Model
from app.judgement.resolve import Resolved
from app.judgement.study import Study
from app.settings import Settings
from app.store import credentials
from app.store.models import Change, load_model
from app.store.records import ExpertRecord, MemberRecord, ModelRecord, UserRecord
from app.store.studies import load_source, load_study, round_of
from app.web.context import ThisServer, Transaction
from app.web.protection import require_same_origin

SIGN_IN_COOKIE = "beliefvine"
INTERVIEW_COOKIE = "beliefvine_interview"

_Bearer = HTTPAuthorizationCredentials | None
_api_token = HTTPBearer(auto_error=False, scheme_name="API token")
_expert_token = HTTPBearer(auto_error=False, scheme_name="Expert's token")


def client_address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def set_cookie(response: Response, address: str, name: str, token: str, path: str = "/") -> None:
    response.set_cookie(
        name,
        token,
        max_age=int(credentials.LIFETIMES["sign-in"].total_seconds()),
        path=path,
        secure=address.startswith("https:"),
        httponly=True,
        samesite="lax",
    )


def _user(
    request: Request, session: Transaction, bearer: Annotated[_Bearer, Depends(_api_token)]
) -> UserRecord:
    user = None
    if bearer:
        user = credentials.holder(session, "api", bearer.credentials)
    elif token := request.cookies.get(SIGN_IN_COOKIE):
        require_same_origin(request)
        user = credentials.holder(session, "sign-in", token)
    if user is None:
        raise UnauthenticatedError(
            "This API token is unknown or was revoked."
            if bearer
            else "You are not signed in, and sent no API token."
        )
    request.state.user = user
    return user


User = Annotated[UserRecord, Depends(_user)]


def models_of(user: UserRecord) -> Select[ModelRecord]:
    return (
        select(ModelRecord)
        .join(MemberRecord)
        .where(MemberRecord.user_id == user.id, ModelRecord.deleted_at.is_(None))
    )


@dataclass(frozen=True)
class Access:
    """A user at one of their models, within one transaction."""

    session: Session
    settings: Settings
    user: UserRecord
    record: ModelRecord

    @property
    def path(self) -> str:
        return f"/models/{self.record.id}"

    @property
    def model(self) -> Model:
        return load_model(self.session, self.record)

    @property
    def study(self) -> Study:
        return load_study(self.session, self.record)

    def model_of(self, source: str) -> Model:
        """A closed round has the model as it was then."""
        closed = round_of(self.session, self.record, source)
        return closed.model if closed else self.model

    def source(self, source: str) -> Resolved:
        return load_source(self.session, self.record, source)

    def change(self) -> Change:
        return Change(self.session, self.record, self.user.id)


def _access(model_id: UUID, session: Transaction, server: ThisServer, user: User) -> Access:
    record = session.scalar(models_of(user).where(ModelRecord.id == model_id))
    if record is None:
        raise NotFoundError("There is no such model.")
    return Access(session, server.settings, user, record)


OwnModel = Annotated[Access, Depends(_access)]


def expert_with(session: Session, token: str, expert_id: UUID | None = None) -> ExpertRecord:
    expert = session.scalar(
        select(ExpertRecord)
        .join(ModelRecord)
        .where(
            ExpertRecord.token_digest == credentials.digest(token),
            ExpertRecord.deleted_at.is_(None),
            ModelRecord.deleted_at.is_(None),
        )
    )
    if expert is None or expert_id not in (None, expert.id):
        raise UnauthenticatedError(
            "This interview opens with your private link. If that does not work, it was withdrawn "
            "or cut short: ask the team for a new one. Your answers are kept."
        )
    return expert


def _expert_by_token(
    session: Transaction, bearer: Annotated[_Bearer, Depends(_expert_token)]
) -> ExpertRecord:
    return expert_with(session, bearer.credentials if bearer else "")


def _expert_by_cookie(expert_id: UUID, request: Request, session: Transaction) -> ExpertRecord:
    """Each interview has its own address, and its cookie is sent to that address alone."""
    return expert_with(session, request.cookies.get(INTERVIEW_COOKIE, ""), expert_id)


ExpertByToken = Annotated[ExpertRecord, Depends(_expert_by_token)]
ExpertByCookie = Annotated[ExpertRecord, Depends(_expert_by_cookie)]
