"""The refusals of a vine that cannot be computed, which name the arcs at fault and a remedy."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from beliefvine.errors import InvalidInputError, TooWideError
from beliefvine.inference.pair_copula.arguments import Arc
from beliefvine.inference.pair_copula.families import STRONGEST_ARC
from beliefvine.inference.pair_copula.integral import MOST_AXES, Integral
from beliefvine.inference.pair_copula.planning import Plan
from beliefvine.messages import Message, NodeId, Series
from beliefvine.network.network import Network, build_vine

_MOST_NAMED = 6


class Need(NamedTuple):
    """An integral, and the first arc that needs it."""

    integral: Integral
    parent: int
    node: int


def check_strengths(network: Network) -> None:
    for node, families in network.copulas.items():
        for parent, family in families.items():
            if abs(network.arcs[node][parent]) > STRONGEST_ARC:
                raise InvalidInputError(
                    "The arc from {parent} to {node} is too strong for {family}'s copula, which "
                    "takes rank correlations up to ±{strongest}.",
                    parent=NodeId(parent),
                    node=NodeId(node),
                    family=family.title(),
                    strongest=STRONGEST_ARC,
                )


def infeasible(network: Network, need: Need) -> TooWideError:
    """For an integral with too many axes, or one that the finest grid does not resolve."""
    template = (
        "{cause}, the arc from {parent} to {node} needs an integral over {axes} nodes at once, "
        "and the limit is {most}. {remedy}"
        if need.integral.axes > MOST_AXES
        else "{cause}, the arc from {parent} to {node} needs an integral over {axes} nodes at "
        "once, whose arcs are too strong for the finest grid. {remedy}"
    )
    arcs = _not_normal([need])
    return TooWideError(
        template,
        cause=_cause(network, arcs),
        parent=NodeId(network.ids[need.parent]),
        node=NodeId(network.ids[need.node]),
        axes=need.integral.axes,
        most=MOST_AXES,
        arcs=_ends(network, arcs),
        remedy=_remedy(network, arcs),
    )


def too_many_cells(network: Network, needs: list[Need], most: int) -> TooWideError:
    arcs = _not_normal(needs)
    return TooWideError(
        "{cause}, the integrals reach {cells:,} cells at the arc from {parent} to {node}, and the "
        "limit is {most:,}. {remedy}",
        cause=_cause(network, arcs),
        cells=sum(need.integral.cells for need in needs),
        parent=NodeId(network.ids[needs[-1].parent]),
        node=NodeId(network.ids[needs[-1].node]),
        most=most,
        arcs=_ends(network, arcs),
        remedy=_remedy(network, arcs),
    )


def _not_normal(needs: Iterable[Need]) -> list[Arc]:
    return sorted({arc for need in needs for arc in need.integral.arcs if arc.family != "normal"})


def _ends(network: Network, arcs: list[Arc]) -> list[tuple[str, str]]:
    return [(network.ids[arc.parent], network.ids[arc.child]) for arc in arcs]


def _cause(network: Network, arcs: list[Arc]) -> Message:
    if network.imposed:
        return Message("Under {family}'s copula on every arc", family=network.imposed.title())
    named = (
        Message(
            "from {parent} to {node} ({family}'s copula)",
            parent=NodeId(network.ids[arc.parent]),
            node=NodeId(network.ids[arc.child]),
            family=arc.family.title(),
        )
        for arc in arcs
    )
    return Message.plural(
        "Because of the arc {arcs}",
        "Because of the arcs {arcs}",
        count=len(arcs),
        arcs=Series(named, last=" and ", most=_MOST_NAMED),
    )


def _remedy(network: Network, arcs: list[Arc]) -> Message:
    if network.imposed:
        return Message(
            "Remove arcs that close undirected cycles, or give that copula to a few arcs only."
        )
    if not (moved := _better_last(network, arcs)):
        return Message.plural(
            "Give that arc the normal copula, or remove arcs that close undirected cycles.",
            "Give those arcs the normal copula, or remove arcs that close undirected cycles.",
            count=len(arcs),
        )
    moves = (
        Message(
            "{parent} last among the parents of {node}",
            parent=NodeId(network.ids[arc.parent]),
            node=NodeId(network.ids[arc.child]),
        )
        for arc in moved
    )
    return Message.plural(
        "Put {moves}, or give that arc the normal copula.",
        "Put {moves}, or give those arcs the normal copula.",
        count=len(arcs),
        moves=Series(moves, last=" and ", most=_MOST_NAMED),
    )


def _better_last(network: Network, arcs: Collection[Arc]) -> list[Arc]:
    """The arcs to put last among their child's, if no integral then rests on any of `arcs`."""
    reordered, moved = {node: dict(own) for node, own in network.arcs.items()}, []
    for arc in arcs:
        node, parent = network.ids[arc.child], network.ids[arc.parent]
        own = reordered[node]
        after = list(own)[list(own).index(parent) :]
        if any(network.copula(node, other) == "normal" for other in after):
            own[parent] = own.pop(parent)
            moved.append(arc)
    if moved:
        with suppress(InvalidInputError):  # the new order makes parents collinear
            plan = Plan(reordered, network.copulas, build_vine(reordered))
            for child in plan.graph.order:
                for _, integral in plan.attach(child):
                    if not integral.arcs.isdisjoint(arcs):
                        return []
                    if not integral.is_feasible:  # for other arcs, which get their own refusal
                        return moved
            return moved
    return []
