"""Gaps: the marginals and rank correlations that a source has not given."""

from collections.abc import Sequence
from typing import Literal

from beliefvine.errors import ConflictError
from beliefvine.messages import Message, NodeId, Series
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.values import Value

MOST_NAMED = 12  # in one sentence


class Gap(Value):
    """A missing marginal of `node`, or a missing rank correlation on its arc from `parent`."""

    kind: Literal["marginal", "arc"]
    node: str
    parent: str | None = None
    note: str | None = None

    @property
    def message(self) -> Message:
        node = NodeId(self.node)
        what = Message("the marginal of {node}", node=node)
        if self.parent:
            what = Message("the arc from {parent} to {node}", parent=NodeId(self.parent), node=node)
        return Message("{what} ({note})", what=what, note=self.note) if self.note else what

    def __str__(self) -> str:
        return str(self.message)


class Filled(Gap):
    """A gap, and where its number came from."""

    filled_from: Literal["model", "pool", "independence"]


class IncompleteError(ConflictError):
    """A source has `gaps`, or else the model has no nodes.

    `are_asked` says that the source is the team's, which has left numbers to the experts.
    """

    def __init__(self, gaps: Sequence[Gap], *, are_asked: bool = False) -> None:
        last = "; and " if len(gaps) > MOST_NAMED else None
        named = Series((gap.message for gap in gaps), "; ", last=last, most=MOST_NAMED)
        message: Message = Message(
            "This source has no usable number for {named}. Supply them, or choose how to fill the "
            "gaps.",
            named=named,
        )
        if not gaps:
            message = Message("This model has no nodes yet.")
        elif are_asked:
            message = Series([message, Message("Experts' answers are in the source 'pool'.")], " ")
        super().__init__(message, gaps=[gap.plain() for gap in gaps])
        self.gaps = gaps


def gaps_of(opinion: Opinion) -> list[Gap]:
    marginals = [
        Gap(kind="marginal", node=node) for node in opinion.arcs if node not in opinion.marginals
    ]
    arcs = [
        Gap(kind="arc", node=node, parent=parent)
        for node, parents in opinion.arcs.items()
        for parent, rank_correlation in parents.items()
        if rank_correlation is None
    ]
    return marginals + arcs


def unasked_gaps(model: Model) -> list[Gap]:
    """The numbers that will never come, as the team lacks them and experts are not asked."""

    def is_asked(gap: Gap) -> bool:
        ask = model.by_id[gap.node].ask
        return ask.arcs if gap.parent else ask.marginal

    return [gap for gap in gaps_of(Opinion.of_team(model)) if not is_asked(gap)]
