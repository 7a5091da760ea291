"""The graph of Draw, Explore and a difference: an outline of all nodes, and cards for some.

A browser cannot keep thousands of charts moving. So of a large model, only the nodes in view get
cards. static/js/graph.js names them in a header, and draws the others from the outline.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Header

from beliefvine.model.layout import with_positions
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node

MOST_CARDS = 200

Arc = tuple[str, float | None, str]  # the parent's key, the number, and a class for its look
InView = Annotated[str, Header(alias="Beliefvine-In-View")]  # keys, with commas between them


@dataclass(frozen=True)
class Canvas:
    outline: list[dict[str, Any]]
    carded: list[Node]
    most_cards: int = MOST_CARDS

    @classmethod
    def of(
        cls,
        models: Sequence[Model],
        arcs: Callable[[Node], list[Arc]],
        in_view: str,
        marked: Iterable[str] = (),
    ) -> "Canvas":
        """The nodes of all `models`. Those with `marked` keys get a card wherever they are."""
        nodes = {node.key: node for model in models for node in model.nodes}
        places = {
            node.key: node.position for model in models for node in with_positions(model).nodes
        }
        wanted = {*in_view.split(",")[:MOST_CARDS], *list(marked)[:MOST_CARDS]}
        outline = [
            {
                "key": key,
                "id": node.id,
                "title": node.title,
                "corner": place and (place.x, place.y),
                "isPlaced": node.position is not None,
                "arcs": arcs(node),
            }
            for (key, node), place in zip(nodes.items(), places.values(), strict=True)
        ]
        is_small = len(nodes) <= MOST_CARDS
        return cls(outline, [node for key, node in nodes.items() if is_small or key in wanted])


def arcs_into(
    model: Model,
    rank_correlations: Mapping[str, Mapping[str, float | None]],
    discussed: Collection[tuple[str | None, str | None]] = (),
) -> Callable[[Node], list[Arc]]:
    """`rank_correlations` is by the ids of child and parent. `discussed` holds their keys."""

    def arcs(node: Node) -> list[Arc]:
        own = rank_correlations.get(node.id, {})
        by_key = {model.by_id[id].key: number for id, number in own.items()}
        return [
            *(
                (key, number, "discussed" if (node.key, key) in discussed else "")
                for key, number in by_key.items()
            ),
            *((model.by_id[id].key, None, "formula") for id in model.inputs[node.id]),
        ]

    return arcs
