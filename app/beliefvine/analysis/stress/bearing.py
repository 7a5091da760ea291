"""The part of a network that bears on one node's distribution, given some evidence.

No family changes a marginal. So an arc bears on a result only through the joint distribution of
two or more *pinned* nodes: those that the target or the relevant evidence is made of.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from beliefvine.network.actions import acted
from beliefvine.network.copulas import Copula
from beliefvine.network.evidence import Evidence
from beliefvine.network.graph import reached, topological_order
from beliefvine.network.network import Arcs, Network
from beliefvine.network.relevance import requisite


class Link(NamedTuple):
    """An arc, by its two ends."""

    parent: str
    node: str


Families = Mapping[Link, Copula]


@dataclass(frozen=True)
class Bearing:
    """A network and evidence that give `target` the same distribution as the whole ones do.

    Only the families of `arcs` can change it. They have those of the model there.
    """

    target: str
    network: Network
    evidence: Evidence
    arcs: Families

    @classmethod
    def of(cls, network: Network, evidence: Evidence, target: str) -> "Bearing":
        """The evidence must take an option of each choice that matters."""
        network, evidence = acted(network, evidence)
        network = _without_last_zeros(network)
        needed = requisite(network, target, evidence)
        around = needed.union([target], *(network.parents[node] for node in needed))
        named = [target, *(node for node in evidence if node in around)]
        whole = network.ancestry(named)
        # A network with nodes that are set goes with evidence on them.
        relevant = {id: seen for id, seen in evidence.items() if id in around or id in whole.cut}
        arcs = _pruned(whole.arcs, whole.with_inputs([target, *relevant]))
        part = whole.requantified({node: whole.marginal(node) for node in arcs}, arcs)
        # The arcs into a node rest on the joint distribution of its parents, observed or not.
        children = needed & arcs.keys() - part.cut
        joined = [parent for node in children if len(arcs[node]) > 1 for parent in arcs[node]]
        children |= reached(joined, arcs)
        families = {
            Link(parent, node): part.copula(node, parent)
            for node, own in arcs.items()
            for parent, correlation in own.items()
            if correlation and node in children
        }
        return cls(target, part, relevant, families)

    def correlation(self, arc: Link) -> float:
        return self.network.arcs[arc.node][arc.parent]

    def changed(self, families: Families) -> Network:
        """The network with other families for some of the `arcs`."""
        return with_families(self.network, {**self.arcs, **families})


def with_families(network: Network, families: Families) -> Network:
    """The network with these families, and the normal one for all other arcs."""
    copulas = defaultdict[str, dict[str, Copula]](dict)
    for arc, copula in families.items():
        copulas[arc.node][arc.parent] = copula
    return network.with_copulas(copulas)


def _without_last_zeros(network: Network) -> Network:
    """An arc of zero matters only as a condition of the node's later arcs."""
    arcs = {node: dict(own) for node, own in network.arcs.items()}
    for own in arcs.values():
        while own and not next(reversed(own.values())):
            own.popitem()
    if arcs == network.arcs:
        return network
    return network.requantified(dict(zip(network.ids, network.marginals, strict=True)), arcs)


def _pruned(arcs: Arcs, pinned: Collection[str]) -> dict[str, dict[str, float]]:
    """Without the nodes and arcs that the joint distribution of the `pinned` nodes does not need.

    A node's distribution given its first parents follows from their arcs alone. So its last parents
    go if they and their ancestors matter through this node only.
    """
    kept = {node: dict(own) for node, own in arcs.items()}
    children = defaultdict[str, set[str]](set)
    for node, own in kept.items():
        for parent in own:
            children[parent].add(node)
    needed = set(kept)
    for node in filter(needed.__contains__, reversed(topological_order(arcs))):
        parents, count = list(kept[node]), len(kept[node])
        for place in reversed(range(count)):
            above = reached(parents[place:], kept)
            if not above.isdisjoint(pinned):
                break
            within = above | {node}
            if above.isdisjoint(parents[:place]) and all(children[n] <= within for n in above):
                count = place
        needed -= reached(parents[count:], kept)
        kept[node] = {parent: kept[node][parent] for parent in parents[:count]}
    return {node: own for node, own in kept.items() if node in needed}
