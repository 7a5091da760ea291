"""The team's own questions about arcs."""

import secrets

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
    new = ArcWording(wording=wording, meaning=old.meaning if wording_only else secrets.token_hex(6))
    every = {**(node.arc_wordings or {}), parent.key: new}
    kept = {key: each for key, each in every.items() if each != ArcWording()}
    return model.having(node.replace(arc_wordings=kept or None))
