"""Requests that edit several nodes at once."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from beliefvine.model.quantities import Position, RankCorrelation
from beliefvine.model.reversing import Keep
from beliefvine.values import Line, Name, UntilManyFaults, Value
from beliefvine_server.edits import Edit

References = Annotated[
    tuple[Annotated[Line, UntilManyFaults], ...],
    Field(min_length=1, description="Ids of nodes, or names of groups for all of their nodes"),
]


class Selection(Edit):
    nodes: References

    def changes(self) -> dict[str, Any]:
        """None, as no field of the request is a field of a node."""
        return {}


class Duplication(Selection):
    times: int = Field(default=1, ge=1, description="How many copies to make of each node")
    groups: dict[Line, Name | None] = Field(
        default={},
        description="By id, the group for a node and its copies. By default it keeps its own",
    )


class Grouping(Selection):
    name: Name | None = Field(description="Null takes them out of their groups")


class CommonParent(Selection):
    parent: Line
    rank_correlation: RankCorrelation | None = Field(
        default=None,
        description="Of each arc, given the node's other parents. Without one, experts are asked",
    )


class Pasting(Value):
    nodes: References
    from_model: UUID | None = Field(
        default=None, description="A model of which you are a member. By default this one"
    )
    from_version: int | None = Field(
        default=None, ge=1, lt=2**31, description="By default that model as it is now"
    )
    copied_at: int | None = Field(
        default=None, description="A revision of that model. The notice names what changed since"
    )
    position: Position | None = Field(
        default=None, description="The copies go to the first free place from here"
    )


class Reversal(Edit):
    keep: Keep | None = Field(
        default=None,
        description="Where the two nodes have different parents, `distribution` adds the arcs that "
        "keep the joint distribution, and `other_arcs` clears the number. Otherwise that is asked",
    )

    def changes(self) -> dict[str, Any]:
        return {}
