"""The nodes whose arcs are to be fitted, and the model once they have their numbers."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from beliefvine.data.results import Fit, FittedArc, first_few
from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, NodeId, Series
from beliefvine.model.model import Model
from beliefvine.model.quantities import Arc, Node
from beliefvine.network.network import Arcs

# Why a node has no data, by its id.
Obstacle = Callable[[str], Message | None]

# A difference in a correlation that is too small to mention.
SLIGHT = 0.005


def obstacle_to_arcs(node: Node, obstacle: Obstacle) -> Message | None:
    """Why a node's arcs cannot be fitted. As each is given the earlier ones, all need data."""
    return next(filter(None, map(obstacle, [node.id, *node.parent_ids])), None)


def distinct(model: Model, ids_or_keys: Iterable[str]) -> list[Node]:
    return list({node.id: node for node in map(model.node, ids_or_keys)}.values())


def chosen_children(
    model: Model, children: Sequence[str] | None, obstacle: Obstacle
) -> tuple[list[Node], list[Message]]:
    """The nodes to fit, and notes on the others. A node that is asked for must be fittable."""
    if children is None:
        if not (nodes := [node for node in model.variables if node.parents]):
            raise InvalidInputError("The model has no arcs yet. Draw some first.")
    elif not (nodes := distinct(model, children)):
        raise InvalidInputError("Choose at least one node.")
    if roots := [node for node in nodes if not node.parents]:
        raise InvalidInputError("{node} has no arcs to fit.", node=NodeId(roots[0].id))
    fittable, notes = fittable_children(nodes, obstacle)
    if not fittable or (notes and children):
        raise InvalidInputError(Series(notes, " "))
    return fittable, notes


def fittable_children(
    nodes: Sequence[Node], obstacle: Obstacle
) -> tuple[list[Node], list[Message]]:
    reasons = [(node, obstacle_to_arcs(node, obstacle)) for node in nodes]
    notes = [
        Message("The arcs of {node} cannot be fitted. {reason}", node=NodeId(node.id), reason=why)
        for node, why in reasons
        if why
    ]
    return [node for node, why in reasons if not why], first_few(notes)


def listed_arcs(model: Model, arcs: Arcs, others: Arcs) -> list[FittedArc]:
    """`others` are the same arcs under the other treatment of ties."""
    return [
        FittedArc(
            parent=parent,
            child=child,
            rank_correlation=own,
            copula=model.copulas.get(child, {}).get(parent, "normal"),
            with_other_ties=None if np.isclose(other := others[child][parent], own) else other,
        )
        for child, given in arcs.items()
        for parent, own in given.items()
    ]


def fit_with(model: Model, arcs: list[FittedArc], notes: list[Message], keep_asking: bool) -> Fit:
    """The fit in which these arcs replace all those into their children."""
    parents: dict[str, list[Arc]] = {}
    for arc in arcs:
        fields = {"id": arc.parent, "rank_correlation": arc.rank_correlation, "copula": arc.copula}
        parents.setdefault(arc.child, []).append(Arc.parse(fields))
    nodes = [
        node.replace(
            parents=tuple(parents[node.id]),
            ask=node.ask if keep_asking else node.ask.replace(arcs=False),
        )
        for node in map(model.node, parents)
    ]
    return Fit(model.having(*nodes), nodes, notes, arcs=arcs)
