"""The Runs tab."""

from fastapi import Request, Response

from app.judgement.study import Source
from app.runs import service
from app.runs.schemas import Job, SampleRequest
from app.web.callers import OwnModel
from app.web.context import ThisServer
from app.web.forms import Form, page_router
from app.web.responses import render
from app.web.scenario import evidence_fields, read_evidence, source_names

router = page_router("/models/{model_id}/runs")


@router.get("")
def runs(request: Request, access: OwnModel, form: Form, source: Source = "model") -> Response:
    return render(
        request,
        "runs/runs.html",
        access=access,
        model=access.model,
        jobs=[Job.model_validate(job) for job in service.list_jobs(access)],
        form=form,
        source=source,
        sources=source_names(access),
        evidence=read_evidence(access.model_of(source), form),
        evidence_fields=evidence_fields(form),
    )


@router.post("")
def start_job(request: Request, access: OwnModel, server: ThisServer, form: Form) -> Response:
    fields = {
        "kind": "sample",
        "source": form["source"],
        "size": form.whole_number("size"),
        "seed": form.whole_number("seed"),
        "evidence": read_evidence(access.model, form),
    }
    sample = SampleRequest.parse(fields)
    service.start_job(access, server.queue, sample)
    return runs(request, access, form, sample.source)
