"""A study: a model with its experts' answers, and the team's choices about gaps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator

from app.errors import InvalidInputError
from app.judgement.interview import Interview
from app.judgement.model import Model
from app.values import Value


def _valid_source(source: str) -> str:
    if source in ("model", "pool"):
        return source
    try:
        if source.startswith("expert:"):
            return f"expert:{UUID(source.removeprefix('expert:'))}"
    except ValueError:
        pass
    raise ValueError("a source is 'model', 'pool', or 'expert:' and an expert's id")


Source = Annotated[str, AfterValidator(_valid_source)]


class Fill(Value):
    """Where a source's missing numbers come from. `pool` is that of the other experts."""

    marginals: Literal["model", "pool"] | None = None
    arcs: Literal["model", "pool", "independence"] | None = None


@dataclass(frozen=True)
class Study:
    model: Model
    interviews: tuple[Interview, ...] = ()
    fills: Mapping[str, Fill] = field(default_factory=dict)  # by source

    def interview(self, source: str) -> Interview:
        for interview in self.interviews:
            if interview.expert.source == source:
                return interview
        raise InvalidInputError(f"This model has no source '{source}'.", field="source")
