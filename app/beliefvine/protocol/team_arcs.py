"""The team's own arcs, stated by the same methods as experts use."""

from beliefvine.model.editing import arc_place, with_arcs
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Node
from beliefvine.protocol.events import ArcMethodName
from beliefvine.protocol.methods import ArcScale
from beliefvine.protocol.scales import scales_of


def set_arc(
    model: Model, node: Node, parent: Node, method: ArcMethodName, value: float | None
) -> Model:
    """The model with the team's number for an arc, or without one if `value` is None."""
    arc_place(node, parent)
    arcs = {arc.id: arc.rank_correlation for arc in node.parents}
    arcs[parent.id] = (
        None if value is None else arc_scale(model, node, parent).rank_correlation(method, value)
    )
    return model.having(with_arcs(node, arcs))


def arc_scale(model: Model, node: Node, parent: Node) -> ArcScale:
    return arc_scales(model, node, arc_place(node, parent) + 1)[-1]


def arc_scales(model: Model, node: Node, count: int | None = None) -> list[ArcScale]:
    """The scales of the team's first `count` arcs into the node."""
    return scales_of(model, Opinion.of_team(model), node, count)
