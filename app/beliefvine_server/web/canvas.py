"""The graph of Draw, Explore and a difference: an outline of all nodes, and cards for some.

A browser cannot keep thousands of charts moving. So of a large model, only the nodes in view get
cards. static/js/graph.js names them in a header, and draws the others from the outline. It names
the groups that are folded in another.
"""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from fastapi import Depends, Header

from beliefvine.charts.folds import (
    Fold,
    copula_mark,
    folds_of,
    large_groups,
    shared_mark,
    shared_number,
)
from beliefvine.charts.page_layout import squeezed
from beliefvine.model.layout import with_positions
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node

MOST_CARDS = 200

Entry = dict[str, Any]  # of the outline, as static/js/outline.js describes it


class Arc(NamedTuple):
    parent: str  # its key
    number: float | None
    look: str  # a class
    copula: str = ""  # its `copula_mark`


@dataclass(frozen=True)
class Viewport:
    """What a page shows, as keys with commas between them. One that is loading has said nothing."""

    keys: Annotated[str, Header(alias="Beliefvine-In-View")] = ""
    folded: Annotated[str | None, Header(alias="Beliefvine-Folded")] = None

    def folded_groups(self, model: Model) -> list[str]:
        if self.folded is None:
            return large_groups(model)
        keys = set(self.folded.split(","))
        return [name for name in model.groups if group_key(name) in keys]


InView = Annotated[Viewport, Depends()]


def group_key(name: str) -> str:
    """What stands for a group's name in headers and in the ids of elements."""
    return f"group-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


@dataclass(frozen=True)
class Canvas:
    """`folds` are those with a card, and `groups` all that can be folded, both by their keys."""

    outline: list[Entry]
    carded: list[Node]
    folds: dict[str, Fold]
    groups: dict[str, tuple[str, bool]]  # the name, and whether it is folded
    most_cards: int = MOST_CARDS

    @classmethod
    def of(
        cls,
        models: Sequence[Model],
        arcs: Callable[[Node], list[Arc]],
        in_view: Viewport,
        marked: Sequence[str] = (),
        *,
        can_fold: bool = False,
    ) -> "Canvas":
        """The nodes of all `models`. Those with `marked` keys get a card wherever they are.

        If it `can_fold`, that is the groups of the last model, and never a marked node.
        """
        model, nodes = models[-1], {node.key: node for each in models for node in each.nodes}
        places = {node.key: node.position for each in models for node in with_positions(each).nodes}
        entries = {
            key: {
                "key": key,
                "id": node.id,
                "title": node.title,
                "corner": place and (place.x, place.y),
                "isPlaced": node.position is not None,
                "arcs": arcs(node),
            }
            for (key, node), place in zip(nodes.items(), places.values(), strict=True)
        }
        names = [name for name, ids in model.groups.items() if can_fold and len(ids) > 1]
        folded = in_view.folded_groups(model) if can_fold else []
        folds = {group_key(fold.name): fold for fold in folds_of(model, folded, set(marked))}
        outline = _folded(entries, folds) if folds else list(entries.values())
        keys = {entry["key"] for entry in outline}
        if len(keys) > MOST_CARDS:
            keys &= {*in_view.keys.split(",")[:MOST_CARDS], *marked[:MOST_CARDS]}
        return cls(
            outline,
            [node for key, node in nodes.items() if key in keys],
            {key: fold for key, fold in folds.items() if key in keys},
            {group_key(name): (name, name in folded) for name in names},
        )

    def closed_up(self) -> "Canvas":
        """Without the room that folded nodes leave, for a page on which cards are not moved."""
        if not any("members" in entry for entry in self.outline):
            return self
        corners = squeezed(np.array([entry["corner"] for entry in self.outline])).tolist()
        moved = zip(self.outline, corners, strict=True)
        return replace(self, outline=[entry | {"corner": corner} for entry, corner in moved])


def _folded(entries: Mapping[str, Entry], folds: Mapping[str, Fold]) -> list[Entry]:
    """The outline with one entry in place of the nodes of each fold, and with their arcs merged."""
    shown_as = {node.key: key for key, fold in folds.items() for node in fold.hidden}
    outline = [entry for key, entry in entries.items() if key not in shown_as]
    for key, fold in folds.items():
        hidden = [entries[node.key] for node in fold.hidden]
        outline.append(
            {
                "key": key,
                "id": fold.name,
                "title": fold.name,
                "corner": entries[fold.anchor.key]["corner"],
                "isPlaced": all(each["isPlaced"] for each in hidden),
                "arcs": [arc for each in hidden for arc in each["arcs"]],
                "members": [each["key"] for each in hidden],
                "hidden": [each | {"arcs": []} for each in hidden],
            }
        )
    return [entry | {"arcs": _merged(entry["key"], entry["arcs"], shown_as)} for entry in outline]


def _merged(child: str, arcs: Iterable[Arc], shown_as: Mapping[str, str]) -> list[Arc]:
    """One arc from each card. If it stands for different numbers, or kinds, it is `merged`."""
    by_parent = dict[str, list[Arc]]()
    for arc in arcs:
        by_parent.setdefault(shown_as.get(arc.parent, arc.parent), []).append(arc)
    by_parent.pop(child, None)

    def as_one(parent: str, own: list[Arc]) -> Arc:
        _, numbers, looks, marks = zip(*own, strict=True)
        if len({*zip(numbers, looks, strict=True)}) == 1:
            return Arc(parent, numbers[0], looks[0], shared_mark(marks))
        look = "" if any(arc.number is None and not arc.look for arc in own) else "merged"
        return Arc(parent, shared_number(numbers), look, shared_mark(marks))

    return [as_one(*each) for each in by_parent.items()]


def arcs_into(
    model: Model,
    rank_correlations: Mapping[str, Mapping[str, float | None]],
    discussed: Collection[tuple[str | None, str | None]] = (),
) -> Callable[[Node], list[Arc]]:
    """`rank_correlations` is by the ids of child and parent. `discussed` holds their keys."""

    def arcs(node: Node) -> list[Arc]:
        marks = {arc.id: copula_mark(arc.copula) for arc in node.parents}

        def from_parent(id: str, number: float | None) -> Arc:
            key = model.by_id[id].key
            return Arc(key, number, "discussed" if (node.key, key) in discussed else "", marks[id])

        return [
            *(from_parent(*each) for each in rank_correlations.get(node.id, {}).items()),
            *(Arc(model.by_id[id].key, None, "formula") for id in model.inputs[node.id]),
        ]

    return arcs
