from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from app.jobs.runner import State
from app.web.scenario import Basis, Scenario


class SampleRequest(Scenario):
    kind: Literal["sample"]
    size: Annotated[int, Field(strict=True, ge=1)]
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**64)] = Field(
        default=0, description="One random seed always gives the same sample of a network"
    )


class Job(Basis, from_attributes=True):
    id: UUID
    model_id: UUID
    state: State
    progress: float = Field(description="From 0 to 1")
    error: str | None
    request: SampleRequest
    given: str = Field(description="The evidence in words, with labels and units as they were")
    created_at: datetime
    finished_at: datetime | None
