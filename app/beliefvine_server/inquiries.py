"""What the requests and the results of all features that ask something of a belief net share."""

from typing import Any

from pydantic import BaseModel, Field

from beliefvine.belief_net import BeliefNet
from beliefvine.model.gaps import Filled
from beliefvine.model.ranges import OpenRange
from beliefvine.network.copulas import Copula
from beliefvine.network.evidence import Observation
from beliefvine.protocol.source import Source
from beliefvine.values import Line, Value


class EvidenceRequest(Value):
    evidence: dict[Line, Observation] = Field(default={})
    source: Source = Source.TEAM
    copula: Copula | None = None


class Inquiry(Value):
    target: Line
    evidence: dict[Line, Observation] = Field(default={})


class Basis(BaseModel):
    """What a result rests on besides its source's own numbers."""

    filled: tuple[Filled, ...] = Field(description="The gaps of the source that were filled")
    weighting: str | None = Field(description="That of the pool, if it is any part of the source")
    open_ranges: tuple[OpenRange, ...] = Field(
        default=(),
        description="Where a curve passes zero or 100%, and nobody has said whether the node can",
    )


def basis_of(net: BeliefNet) -> dict[str, Any]:
    """The fields of a `Basis`."""
    return {name: getattr(net, name) for name in Basis.model_fields}
