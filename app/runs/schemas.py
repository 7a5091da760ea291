from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from app.jobs.runner import State
from app.judgement.resolve import Filled
from app.web.scenario import Scenario


class SampleRequest(Scenario):
    kind: Literal["sample"]
    size: Annotated[int, Field(strict=True, ge=1)]
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**64)] = Field(
        default=0, description="One random seed always gives the same sample of a network"
    )


class Job(BaseModel, from_attributes=True):
    id: UUID
    model_id: UUID
    state: State
    progress: float = Field(description="From 0 to 1")
    error: str | None
    request: SampleRequest
    filled: tuple[Filled, ...] = Field(description="The gaps of the source that were filled")
    created_at: datetime
    finished_at: datetime | None
