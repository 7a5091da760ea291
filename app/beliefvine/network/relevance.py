"""Which nodes can depend on a target, as far as the graph tells (d-separation)."""

from collections import defaultdict

from beliefvine.network.evidence import Evidence, Measurement
from beliefvine.network.graph import connected_to, reached
from beliefvine.network.network import Network
from beliefvine.network.observed import ObservedNodes


def d_connected(network: Network, target: str, evidence: Evidence, *more: str) -> set[str]:
    """The nodes that can depend on the target, or on `more`, given the evidence."""
    parents, fixed = _unblocked(network, evidence)
    children = defaultdict(set)
    for node, own in parents.items():
        for parent in own:
            children[parent].add(node)
    return reached(_requisite(parents, evidence, [target, *more]), children) - fixed


def requisite(network: Network, target: str, evidence: Evidence) -> set[str]:
    """The nodes whose distributions given their parents make up the target's, given evidence."""
    parents, fixed = _unblocked(network, evidence)
    return set() if target in fixed else _requisite(parents, evidence, [target])


def _requisite(parents: dict[str, set[str]], evidence: Evidence, targets: list[str]) -> set[str]:
    ancestral = {node: parents[node] for node in reached([*targets, *evidence], parents)}
    return connected_to(ancestral, targets)


def _unblocked(network: Network, evidence: Evidence) -> tuple[dict[str, set[str]], set[str]]:
    """Each node's parents without those that the evidence fixes, and all that it fixes.

    Only an exact value blocks a path. An interval, a state or a measurement leaves the node's
    normal score open, and counts as an observed child, as does evidence on a formula.
    """
    plain = {
        node: seen
        for node, seen in evidence.items()
        if node not in network.formulas and not isinstance(seen, Measurement)
    }
    fixed = {network.ids[index] for index in ObservedNodes(network, plain).scores}
    return {node: set(own) - fixed for node, own in network.parents.items()}, fixed


def is_input(network: Network, node: str) -> bool:
    """Whether a node brings uncertainty of its own: it has a marginal, or uses `occurs`."""
    return node not in network.formulas or node in network.trial_rows


def ancestors(network: Network, node: str) -> set[str]:
    """The nodes from which arcs lead to this one. Any other can only move with it."""
    return reached(network.parents[node], network.parents)
