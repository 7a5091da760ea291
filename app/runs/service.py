from collections.abc import Iterator, Sequence
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.errors import ConflictError, NotFoundError, TooLargeError
from app.formats.samples import SampleFormat, write_sample
from app.jobs import runner
from app.jobs.queue import Queue
from app.judgement.wording import evidence_in_words
from app.runs import sample
from app.runs.schemas import SampleRequest
from app.store.database import Database
from app.store.records import JobRecord, ModelRecord, UserRecord
from app.web.callers import Access, models_of

KINDS: dict[str, runner.Work] = {"sample": sample.work}


def start_job(access: Access, queue: Queue, request: SampleRequest) -> JobRecord:
    resolved = access.source(request.source)
    nodes, most = len(resolved.network.ids), access.settings.max_sample_values
    if request.size * nodes > most:
        raise TooLargeError(
            f"A sample may hold {most:,} values, which is {most // nodes:,} rows of these "
            f"{nodes:,} nodes.",
            field="size",
        )
    frozen, chunks = sample.plan(resolved.network, request)
    job = JobRecord(
        model_id=access.record.id,
        user_id=access.user.id,
        kind=request.kind,
        request=request.plain(),
        filled=[gap.plain() for gap in resolved.filled],
        given=evidence_in_words(resolved.model, request.evidence),
        weighting=resolved.weighting,
        frozen=frozen,
        chunks=chunks,
    )
    access.session.add(job)
    access.session.flush()
    queue.enqueue(access.session, job.id)
    return job


def list_jobs(access: Access) -> Sequence[JobRecord]:
    return access.session.scalars(
        select(JobRecord).filter_by(model_id=access.record.id).order_by(JobRecord.created_at.desc())
    ).all()


def find_job(session: Session, *, user: UserRecord, job_id: UUID) -> JobRecord:
    own = JobRecord.model_id.in_(models_of(user).with_only_columns(ModelRecord.id))
    if job := session.scalar(select(JobRecord).where(JobRecord.id == job_id, own)):
        return job
    raise NotFoundError("There is no such job.")


def result(database: Database, job: JobRecord, format: SampleFormat) -> Iterator[bytes]:
    if job.state != "done":
        raise ConflictError(f"This job has no result, as it is {job.state}.")
    return write_sample(*sample.read(job.frozen, runner.read_chunks(database, job)), format)
