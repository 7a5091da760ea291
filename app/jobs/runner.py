"""Works through a job's chunks, storing each as it goes.

A job's row is the truth about it. Each step claims its chunk there, so a job can be resumed,
cancelled at any moment or even run twice, and its result is the same.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from threading import Event
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.errors import NotFoundError, RefusalError
from app.store.database import Database
from app.store.records import ChunkRecord, JobRecord, Json, now

State = Literal["queued", "running", "done", "failed", "cancelled"]
# From a job's request and frozen input to the function that computes any one of its chunks.
Work = Callable[[Json, Json], Callable[[int], bytes]]

UNFINISHED = JobRecord.state.in_(["queued", "running"])

_MOST_RECOVERIES = 3
_log = logging.getLogger(__name__)


def _advance(
    session: Session, job_id: UUID, *conditions: ColumnElement[bool], **values: Any
) -> JobRecord | None:
    """Update a job unless it has ended."""
    return session.scalar(
        update(JobRecord)
        .where(JobRecord.id == job_id, UNFINISHED, *conditions)
        .values(**values)
        .returning(JobRecord)
    )


def abandon(session: Session, job_id: UUID, state: State, error: str | None = None) -> None:
    """End a job without a result. One that has ended stays as it is."""
    if _advance(session, job_id, state=state, error=error, finished_at=now()):
        session.execute(delete(ChunkRecord).where(ChunkRecord.job_id == job_id))


def read_chunks(database: Database, job: JobRecord) -> Iterator[bytes]:
    """One short transaction a chunk, as a download may take long."""
    for place in range(job.chunks):
        with database.transaction() as session:
            content = session.scalar(
                select(ChunkRecord.content).filter_by(job_id=job.id, place=place)
            )
        if content is None:
            raise NotFoundError("The job was deleted during its download.")
        yield content


class Runner:
    def __init__(self, database: Database, kinds: Mapping[str, Work]) -> None:
        self._database, self._kinds = database, kinds
        self.stopping = Event()
        self._active: list[UUID] = []

    def renew(self) -> None:
        """Tells other workers that this one's jobs are in hand."""
        if active := list(self._active):
            with self._database.transaction() as session:
                session.execute(
                    update(JobRecord).where(JobRecord.id.in_(active)).values(alive_at=now())
                )

    def run(self, job_id: UUID) -> None:
        self._active.append(job_id)
        try:
            self._run(job_id)
            return
        except OperationalError as fault:  # the job falls silent, and so is queued again
            _log.warning("Job %s waits for the database: %s", job_id, fault.orig)
            return
        except RefusalError as refusal:
            error = str(refusal)
        except Exception:
            _log.exception("Job %s failed", job_id)
            error = "Something went wrong on the server. Its log has the details."
        finally:
            self._active.remove(job_id)
        with self._database.transaction() as session:
            abandon(session, job_id, "failed", error)

    def _run(self, job_id: UUID) -> None:
        with self._database.transaction() as session:
            starts = JobRecord.starts_without_progress + 1
            job = _advance(
                session, job_id, state="running", starts_without_progress=starts, alive_at=now()
            )
            if job is None:
                return
            frozen = job.frozen
        if job.starts_without_progress > 1 + _MOST_RECOVERIES:
            raise RefusalError(
                "The server stopped each time that it tried this job, or ran out of disk space."
            )

        compute = self._kinds[job.kind](job.request, frozen)
        while job and job.state == "running":
            if self.stopping.is_set():
                raise SystemExit  # not an Exception, so the job stays pending for the next start
            job = self._store(job, compute(job.chunks_done))

    def _store(self, job: JobRecord, content: bytes) -> JobRecord | None:
        place = job.chunks_done
        ending = {"state": "done", "finished_at": now()} if place + 1 == job.chunks else {}
        with self._database.transaction() as session:
            unclaimed = JobRecord.chunks_done == place
            if _advance(
                session,
                job.id,
                unclaimed,
                chunks_done=place + 1,
                starts_without_progress=0,
                **ending,
            ):
                session.add(ChunkRecord(job_id=job.id, place=place, content=content))
            return session.get(JobRecord, job.id)
