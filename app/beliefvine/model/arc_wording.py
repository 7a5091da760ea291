"""The team's own questions about arcs, and the optional one on joint extremes."""

import secrets

from beliefvine.errors import InvalidInputError
from beliefvine.messages import NodeId
from beliefvine.model.asking import ArcWording
from beliefvine.model.editing import arc_place
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node


def reword_arc(
    model: Model, node: Node, parent: Node, wording: str | None, *, wording_only: bool
) -> Model:
    """The model with the team's question about an arc, or with only the standard one.

    The answers about that arc become stale, unless the change is `wording_only`.
    """
    arc_place(node, parent)
    old = node.arc_wording(parent)
    if wording == old.wording:
        return model
    meaning = old.meaning if wording_only else secrets.token_hex(6)
    return _asking(model, node, parent, old.replace(wording=wording, meaning=meaning))


def ask_extremes(model: Model, node: Node, parent: Node, *, is_asked: bool) -> Model:
    """The model with or without the question on an arc's joint extremes."""
    arc_place(node, parent)
    if is_asked and not node.ask.arcs:
        raise InvalidInputError(
            "Experts are not asked about the arcs of {node}. Ask those first.", node=NodeId(node.id)
        )
    if is_asked and (stepped := next((each for each in (parent, node) if each.states), None)):
        raise InvalidInputError(
            "{node} has states, and so no highest or lowest 1 in 100 to ask about.",
            node=NodeId(stepped.id),
        )
    return _asking(model, node, parent, node.arc_wording(parent).replace(extremes=is_asked or None))


def _asking(model: Model, node: Node, parent: Node, new: ArcWording) -> Model:
    every = {**(node.arc_wordings or {}), parent.key: new}
    kept = {key: each for key, each in every.items() if each != ArcWording()}
    return model.having(node.replace(arc_wordings=kept or None))
