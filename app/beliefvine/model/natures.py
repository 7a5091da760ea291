"""The nodes of which the team has yet to say whether they are true values."""

from beliefvine.model.model import Model
from beliefvine.model.quantities import Node


def unsaid(model: Model) -> list[Node]:
    """The nodes without a nature that some question to experts speaks of."""
    parents = {id for node in model.nodes if node.ask.arcs for id in node.parent_ids}
    return [
        node
        for node in model.variables
        if node.nature is None
        and (node.ask.marginal or (node.ask.arcs and node.parents) or node.id in parents)
    ]
