from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, Field

from app.engine.marginals import Marginal, Scale
from app.judgement.methods import Method
from app.judgement.model import Ask, Details, Node, NodeFields, NodeId, Position
from app.values import DEFAULT_LEVELS, Levels, Line, Name, Number, Text, Value

_BASED_ON = "The revision that you last read. If what you edit has changed since, the answer is 409"


class Edit(Value):
    revision: Annotated[int, Field(description=_BASED_ON)]

    def changes(self) -> dict[str, Any]:
        """The fields that were sent, as the others stay as they are."""
        return {
            name: getattr(self, name)
            for name in self.model_fields_set - {"revision", "wording_only"}
        }


class DetailsEdit(Edit):
    name: Name = "-"
    description: Text = ""
    cases: Name = "-"
    levels: Levels = DEFAULT_LEVELS


class NewNode(NodeFields):
    id: NodeId = Field(default="", description="By default made from the label")


class NodeEdit(Edit):
    id: NodeId = ""
    label: Line = ""
    unit: Line = ""
    description: Text = ""
    low: Number | None = None
    high: Number | None = None
    scale: Scale = "linear"
    marginal: Marginal | None = None
    ask: Ask = Ask(marginal=True, arcs=True)
    wording_only: bool = Field(
        default=False, description="A new unit or description then leaves experts' answers valid"
    )


class NewArc(Edit):
    parent: Line


class ArcEdit(Edit):
    method: Method = "conditional"
    value: Number | None = Field(description="Null takes the number away")


class ParentOrder(Edit):
    order: tuple[Line, ...]


class Layout(Value):
    positions: dict[Line, Position] | None = Field(default=None, description="Automatic if absent")


class Edited(BaseModel):
    revision: int = Field(description="Names this edit for `undo`")
    summary: str
    nodes: list[Node] = Field(description="Those added or changed")


class ArcStatement(BaseModel):
    parent: str
    given: list[str]
    wording: dict[Method, str]
    answers: dict[Method, float] = Field(description="The team's number by each method, if any")
    bounds: dict[Method, tuple[float, float]]


class ModelListing(BaseModel):
    id: UUID
    name: str
    description: str
    nodes: int
    experts: int
    updated_at: datetime


class ModelState(Details):
    id: UUID
    revision: int
    nodes: tuple[Node, ...]


class Example(BaseModel):
    id: str
    name: str
    description: str
