"""A member at a model: what they may do, and the study that they see."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Annotated, Literal, cast, get_args
from uuid import UUID

from fastapi import Depends, Path, Query, Request
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.errors import ConflictError, ForbiddenError, NotFoundError
from app.judgement.difference import source_in_words
from app.judgement.model import Model
from app.judgement.resolve import Resolved, resolve
from app.judgement.study import Study, closed_round, within_study
from app.lazy import lazy
from app.settings import Settings
from app.store import studies
from app.store.history import expert_codes
from app.store.models import Change, load_model
from app.store.records import MemberRecord, ModelRecord, UserRecord, VersionRecord
from app.web.callers import User
from app.web.context import ThisServer, Transaction

Role = Literal["reviewer", "editor", "owner"]  # each may do what those before it may, but sign off
_REFERENCE = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:@([0-9]{1,9}))?", re.I)


@dataclass(frozen=True)
class Access:
    """Within one transaction. With a `version`, all that is read is as that version holds it."""

    session: Session
    settings: Settings
    user: UserRecord
    record: ModelRecord
    role: Role
    version: VersionRecord | None = None

    @property
    def current_path(self) -> str:
        return f"/models/{self.record.id}"

    @property
    def path(self) -> str:
        return f"{self.current_path}@{self.version.number}" if self.version else self.current_path

    @property
    def can_edit(self) -> bool:
        return self.role != "reviewer" and not self.version

    @property
    def version_source(self) -> str | None:
        """In words, whose numbers the version names."""
        if not (self.version and self.version.source):
            return None
        return source_in_words(self.version.source, expert_codes(self.session, self.record))

    def require(self, role: Role) -> None:
        if get_args(Role).index(self.role) < get_args(Role).index(role):
            who = "the owner" if role == "owner" else "an editor or the owner"
            raise ForbiddenError(
                f"Only {who} of this model can do this, and you are its {self.role}."
            )

    def at(self, number: int | None) -> "Access":
        version = (
            None if number is None else studies.find_version(self.session, self.record, number)
        )
        return replace(self, version=version)

    def require_current(self) -> None:
        if self.version:
            raise ConflictError(
                "A version never changes, and does not have this. Go to the current model."
            )

    @property
    def model(self) -> Model:
        return self.study.model if self.version else load_model(self.session, self.record)

    @property
    def study(self) -> Study:
        return self.study_for("pool")

    def study_for(self, source: str) -> Study:
        """Enough of the study to resolve a source. A closed round is a study of its own."""
        if number := closed_round(source):
            closed = studies.find_round(self.session, self.record, number)
            return studies.load_snapshot(self.session, closed)
        return self._saved_study or studies.load_study(self.session, self.record, source)

    @lazy
    def _saved_study(self) -> Study | None:
        return studies.load_snapshot(self.session, self.version) if self.version else None

    def source(self, source: str) -> Resolved:
        return replace(resolve(self.study_for(source), within_study(source)), source=source)

    def change(self) -> Change:
        self.require_current()
        return Change(self.session, self.record, self.user.email)

    def commit(self) -> None:
        """Ends any edit before a slow page is worked out, so that nobody waits for its lock."""
        self.session.commit()


def memberships(user: UserRecord, *, deleted: bool = False) -> Select[ModelRecord, str]:
    is_deleted = ModelRecord.deleted_at.is_not(None)
    return (
        select(ModelRecord, MemberRecord.role)
        .join(MemberRecord)
        .where(MemberRecord.user_id == user.id, is_deleted if deleted else ~is_deleted)
    )


def find_access(
    session: Session, settings: Settings, user: UserRecord, model_id: UUID, *, deleted: bool = False
) -> Access:
    found = session.execute(memberships(user, deleted=deleted).where(ModelRecord.id == model_id))
    if row := found.first():
        return Access(session, settings, user, row[0], cast(Role, row[1]))
    raise NotFoundError("There is no such model.")


def _member(
    request: Request,
    session: Transaction,
    server: ThisServer,
    user: User,
    model_id: Annotated[str, Path(description="The model's id or, to read its version N, `ID@N`")],
    version: Annotated[int | None, Query(description="A version to read, as with `@N`")] = None,
) -> Access:
    if not (found := _REFERENCE.fullmatch(model_id)):
        raise NotFoundError("There is no such model.")
    access = find_access(session, server.settings, user, UUID(found[1]))
    request.state.access = access = access.at(int(found[2]) if found[2] else version)
    return access


AsMember = Annotated[Access, Depends(_member)]


def _needing(role: Role, *, to_read: bool) -> Callable[[Request, Access], Awaitable[Access]]:
    async def check(request: Request, access: AsMember) -> Access:
        if to_read or request.method != "GET":
            access.require(role)
        return access

    return check


# The default: any member may GET, and anything else takes an editor.
OwnModel = Annotated[Access, Depends(_needing("editor", to_read=False))]
AsEditor = Annotated[Access, Depends(_needing("editor", to_read=True))]
AsOwner = Annotated[Access, Depends(_needing("owner", to_read=True))]
