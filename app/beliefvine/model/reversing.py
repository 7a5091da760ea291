"""Reversing an arc.

The joint distribution survives only if the arc is *covered*: both ends have the same other parents.
Its number is then that of the two ends given those parents, whichever way it points. Any other arc
can first be covered by further arcs (Shachter's arc reversal), or else loses its number.

The arc keeps its copula, unless it is negative and has tail dependence. Its corner then lies at the
other end of the new child, which only the mirrored family comes near.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from beliefvine.errors import AmbiguityError
from beliefvine.messages import Message, NodeId, Series
from beliefvine.model.copula_notes import notes_on_lost_parents, notes_on_turning
from beliefvine.model.editing import arc_place, with_arcs, with_copulas, without_parents
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.model.phrases import listing
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import MIRRORED
from beliefvine.numerals import show

Keep = Literal["distribution", "other_arcs"]

_CLEARING = {Message("Reverse it, and clear its number"): {"keep": "other_arcs"}}


def with_arc_reversed(
    model: Model, node: Node, parent: Node, keep: Keep | None = None
) -> tuple[Model, list[Message]]:
    """The model with `node` as the last parent of `parent`, and notes on what that does.

    Where the team's joint distribution and the other arcs cannot both stay, `keep` says which does.
    """
    arc = node.parents[arc_place(node, parent)]
    number = arc.rank_correlation
    others = [id for id in node.parent_ids if id != parent.id]
    ask = parent.ask if parent.parents else parent.ask.replace(arcs=node.ask.arcs)
    head, own = parent.replace(ask=ask), {arc.id: arc.rank_correlation for arc in parent.parents}
    tail = without_parents(model, [node], {parent.id})[node.id]
    turned = {node.id: MIRRORED[arc.copula] if number and number < 0 else arc.copula}
    bare = with_copulas(with_arcs(head, own | {node.id: None}), turned)
    cleared = model.having(  # which refuses a cycle, before anything is asked
        tail, bare if parent.parents else bare.replace(ask=ask.replace(arcs=True))
    )
    is_covered = set(others) == set(parent.parent_ids)
    team, is_same_copula = Opinion.of_team(model).ancestral(node.id), turned[node.id] == arc.copula

    if number is not None and is_covered and node.parents[-1].id == parent.id:
        edited = model.having(tail, with_copulas(with_arcs(head, own | {node.id: number}), turned))
        note = Message(
            "It keeps its number, and the team's joint distribution is the same."
            if is_same_copula
            else "It keeps its number."
        )
    elif number is None or keep == "other_arcs":
        edited, note = cleared, _on_clearing(number, is_covered=is_covered)
    elif any(None in arcs.values() for arcs in team.arcs.values()):
        raise AmbiguityError(
            "Reversed, this arc needs another number, which cannot be worked out while an arc into "
            "{node} or its ancestors lacks one.",
            _CLEARING,
            node=NodeId(node.id),
        )
    else:
        added = {node.id: [id for id in own if id not in others]}
        added[parent.id] = [id for id in others if id not in own]
        is_exact = is_same_copula and _keeps_law(team, node, parent, added[node.id])
        if not (is_covered or keep):
            raise _which_to_keep(added, is_exact=is_exact)
        extended = _extended(team, parent, own, [*added[parent.id], node.id])
        kept = {arc.id: arc.rank_correlation for arc in tail.parents}
        edited = model.having(
            with_arcs(tail, _extended(team, node, kept, added[node.id])),
            with_copulas(with_arcs(head, extended), turned),
        )
        note = _on_restating(model, added, is_exact=is_exact)
    head = edited.by_id[parent.id]
    notes = [note, *notes_on_turning(arc, node, head), *_on_asking(node, head)]
    if edited is cleared and any(each not in node.parents for each in tail.parents):
        notes.append(Message("The later arcs into “{title}” are restated.", title=node.title))
        notes += notes_on_lost_parents(model, [tail])
    return edited, notes


def _keeps_law(team: Opinion, node: Node, parent: Node, added: list[str]) -> bool:
    """Whether the parent can come last, after the node's other parents and those to be added."""
    arcs = {**team.arcs[node.id], **dict.fromkeys(added, 0.0)}
    order = [*(id for id in arcs if id != parent.id), parent.id]
    return replace(team, arcs={**team.arcs, node.id: arcs}).keeps_law(node.id, order)


def _extended(
    team: Opinion, node: Node, arcs: dict[str, float | None], added: list[str]
) -> dict[str, float | None]:
    """A node's arcs followed by further ones, with the numbers that the distribution implies."""
    numbers = team.vine.conditional_rank_correlations(node.id, [*arcs, *added]) if added else []
    return arcs | dict(zip(added, team.without_noise(numbers[len(arcs) :]), strict=True))


def _which_to_keep(added: Mapping[str, list[str]], *, is_exact: bool) -> AmbiguityError:
    arcs = [
        Message("from {parent} to {node}", parent=NodeId(parent), node=NodeId(node))
        for node, parents in added.items()
        for parent in parents
    ]
    adding = Message.plural(
        "Reverse it, and add that arc", "Reverse it, and add those arcs", count=len(arcs)
    )
    further = Message.plural(
        "a further arc {arcs}",
        "further arcs {arcs}",
        count=len(arcs),
        arcs=Series(arcs, last=" and ", most=6),
    )
    return AmbiguityError(
        Message(
            "The two nodes have different parents, so reversing this arc alone changes the joint "
            "distribution. It stays the same with {further}."
            if is_exact
            else "The two nodes have different parents, so reversing this arc alone changes the "
            "joint distribution. With {further} it would stay the same under the normal copula, "
            "but not all arcs have that.",
            further=further,
        ),
        {adding: {"keep": "distribution"}, **_CLEARING},
    )


def _on_clearing(number: float | None, *, is_covered: bool) -> Message:
    if number is not None:
        return Message(
            "Its number, {number}, is cleared, and the joint distribution changes.",
            number=show(number),
        )
    if is_covered:
        return Message("It still lacks a number.")
    return Message(
        "It still lacks a number. The two nodes have different parents, so the graph now implies "
        "other independences."
    )


def _on_restating(model: Model, added: Mapping[str, list[str]], *, is_exact: bool) -> Message:
    arcs = [
        f"from “{model.by_id[parent].title}” to “{model.by_id[node].title}”"
        for node, parents in added.items()
        for parent in parents
    ]
    same = Message(
        "The numbers are restated, so that the team's joint distribution is the same."
        if is_exact
        else "The numbers are restated as if all arcs had the normal copula. Not all have, so the "
        "team's joint distribution changes."
    )
    if not arcs:
        return same
    return Message.plural(
        "An arc is added {arcs}. {same}",
        "Arcs are added {arcs}. {same}",
        count=len(arcs),
        arcs=listing(arcs),
        same=same,
    )


def _on_asking(old_head: Node, new_head: Node) -> Iterator[Message]:
    """A node's arcs are asked all or none, and this one now goes with another node's."""
    if new_head.ask.arcs and not old_head.ask.arcs:
        yield Message("Experts are now asked about it.")
    if old_head.ask.arcs and not new_head.ask.arcs:
        yield Message(
            "Experts are no longer asked about it, like the other arcs into “{title}”.",
            title=new_head.title,
        )
