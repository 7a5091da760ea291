from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends
from fastapi.responses import StreamingResponse

from app.formats.samples import MEDIA_TYPES, SampleFormat
from app.jobs.runner import abandon
from app.runs import service
from app.runs.schemas import Job, SampleRequest
from app.store.records import JobRecord, ModelRecord
from app.web.callers import OwnModel, User
from app.web.context import ThisServer, Transaction
from app.web.responses import attachment

router = APIRouter(tags=["Jobs"])


def _own_job(session: Transaction, user: User, job_id: UUID) -> JobRecord:
    return service.find_job(session, user=user, job_id=job_id)


OwnJob = Annotated[JobRecord, Depends(_own_job)]


@router.post("/models/{model_id}/jobs", status_code=202)
def start_job(access: OwnModel, server: ThisServer, request: SampleRequest) -> Job:
    """The job works on the network as it is now, whatever is edited later."""
    return Job.model_validate(service.start_job(access, server.queue, request))


@router.get("/models/{model_id}/jobs")
def list_jobs(access: OwnModel) -> list[Job]:
    return [Job.model_validate(job) for job in service.list_jobs(access)]


@router.get("/jobs/{job_id}")
def read_job(job: OwnJob) -> Job:
    return Job.model_validate(job)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(session: Transaction, job: OwnJob) -> Job:
    """A job that has already ended stays as it is."""
    abandon(session, job.id, "cancelled")
    session.refresh(job)
    return Job.model_validate(job)


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(session: Transaction, job: OwnJob) -> None:
    """Stops the job, and frees the space of its result."""
    session.delete(job)


@router.get(
    "/jobs/{job_id}/result",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def download_result(
    server: ThisServer, session: Transaction, job: OwnJob, format: SampleFormat = "csv"
) -> StreamingResponse:
    """One column a node, headed by its id."""
    name = session.get_one(ModelRecord, job.model_id).details["name"]
    return StreamingResponse(
        service.result(server.database, job, format),
        headers=attachment(f"{name[:60]} sample", format),
        media_type=MEDIA_TYPES[format],
    )
