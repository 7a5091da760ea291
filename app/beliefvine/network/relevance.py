"""Which nodes can depend on a target, as far as the graph tells (d-separation)."""

from collections import defaultdict

from beliefvine.network.evidence import Evidence, Measurement
from beliefvine.network.graph import connected_to, reached
from beliefvine.network.network import Network
from beliefvine.network.observed import ObservedNodes


def d_connected(network: Network, target: str, evidence: Evidence, *more: str) -> set[str]:
    """The nodes that can depend on the target, or on `more`, given the evidence.

    Only an exact value blocks a path. An interval, a state or a measurement leaves the node's
    normal score open, and counts as an observed child, as does evidence on a formula.
    """
    plain = {
        node: seen
        for node, seen in evidence.items()
        if node not in network.formulas and not isinstance(seen, Measurement)
    }
    fixed = {network.ids[index] for index in ObservedNodes(network, plain).scores}
    parents = {node: set(own) - fixed for node, own in network.parents.items()}
    children = defaultdict(set)
    for node, own in parents.items():
        for parent in own:
            children[parent].add(node)
    ancestral = {node: parents[node] for node in reached([target, *more, *evidence], parents)}
    return reached(connected_to(ancestral, [target, *more]), children) - fixed


def is_input(network: Network, node: str) -> bool:
    """Whether a node brings uncertainty of its own: it has a marginal, or uses `occurs`."""
    return node not in network.formulas or node in network.trial_rows


def ancestors(network: Network, node: str) -> set[str]:
    """The nodes from which arcs lead to this one. Any other can only move with it."""
    return reached(network.parents[node], network.parents)
