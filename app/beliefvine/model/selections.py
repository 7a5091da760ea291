"""Edits of several nodes at once: finding them, and giving them a common parent."""

from collections.abc import Iterable, Iterator, Sequence

from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, NodeId
from beliefvine.model.editing import with_arcs
from beliefvine.model.model import Model
from beliefvine.model.phrases import some_titles
from beliefvine.model.quantities import Node


def selected(model: Model, references: Iterable[str]) -> list[Node]:
    """The nodes with these ids or keys, or in the groups of these names, in the model's order."""
    ids = {id for each in {*references} for id in model.groups.get(each) or [model.node(each).id]}
    return [node for node in model.nodes if node.id in ids]


def with_common_parent(
    model: Model, nodes: Sequence[Node], parent: Node, rank_correlation: float | None
) -> tuple[Model, list[Message]]:
    """The model with an arc from `parent` to each node that can take one, and notes on that.

    It comes after a node's other parents, whose numbers thus keep their meaning. An arc that is
    there already keeps its place. Without a rank correlation, the arcs are left to the experts.
    """
    children = heirs(nodes, parent)
    if not children:
        raise InvalidInputError(
            "None of these nodes can take {parent} as a parent. A formula's arcs follow from it, "
            "and a choice has none.",
            parent=NodeId(parent.id),
            field="parent",
        )

    def adopted(node: Node) -> Node:
        arcs = {arc.id: arc.rank_correlation for arc in node.parents}
        if rank_correlation is not None:
            return with_arcs(node, arcs | {parent.id: rank_correlation})
        arcs.setdefault(parent.id)
        return with_arcs(node, arcs).replace(ask=node.ask.replace(arcs=True))

    notes = _notes(nodes, parent, is_left_to_experts=rank_correlation is None)
    return model.having(*map(adopted, children)), list(notes)


def heirs(nodes: Iterable[Node], parent: Node) -> list[Node]:
    """Those of the nodes that can take the parent."""
    return [node for node in nodes if node.is_variable and node.key != parent.key]


def _notes(nodes: Sequence[Node], parent: Node, *, is_left_to_experts: bool) -> Iterator[Message]:
    children = heirs(nodes, parent)
    if later := [node for node in children if node.parents and node.parents[0].id != parent.id]:
        yield Message(
            "For {nodes}, the arc's number is conditional on the parents that come before it.",
            nodes=few(later),
        )
    if had := [node for node in children if parent.id in node.parent_ids]:
        yield Message(
            "The arc to {nodes} was there already, and keeps any number that it has."
            if is_left_to_experts
            else "The arc to {nodes} was there already, and takes the new number.",
            nodes=few(had),
        )
    if is_left_to_experts:
        if unasked := [node for node in children if node.parents and not node.ask.arcs]:
            yield Message("Experts are now asked for all arcs into {nodes}.", nodes=few(unasked))
    elif asked := [node for node in children if node.ask.arcs]:
        yield Message(
            "Experts are asked for the arcs into {nodes}, and so for this one.", nodes=few(asked)
        )
    if others := [node for node in nodes if not node.is_variable]:
        yield Message("Formulas and choices take no parents: {nodes}.", nodes=few(others))


def few(nodes: Iterable[Node]) -> str:
    """The first titles in quotes, and how many more there are."""
    return some_titles([node.title for node in nodes], most=3)
