"""Tables of a network with choices, each of which is a node with states and no table.

A formula has as its first parents all choices that it depends on, directly or not. Each part of its
table is then counted under one combination of options, and none is an average over several.
"""

from collections.abc import Mapping

from beliefvine.network.choices import Combination, combinations
from beliefvine.network.network import Network


def table_parents(network: Network) -> dict[str, tuple[str, ...]]:
    """The parents of all nodes of the discrete network."""
    inputs = {
        node: tuple(dict.fromkeys([*network.undecided.get(node, ()), *formula.names]))
        for node, formula in network.written.items()
    }
    arcs = {node: network.parents[node] for node in network.ids}
    return {**dict.fromkeys(network.choices, ()), **arcs, **inputs}


def without_choices(
    parents: Mapping[str, tuple[str, ...]], choices: Mapping[str, object]
) -> dict[str, tuple[str, ...]]:
    return {
        node: tuple(each for each in own if each not in choices)
        for node, own in parents.items()
        if node not in choices
    }


def counted_under(network: Network) -> list[tuple[Combination, list[str]]]:
    """The combinations to sample, each with the nodes to count in its sample.

    A node is counted once for each combination of its own choices, and in their order.
    """
    plan: list[tuple[Combination, list[str]]] = []
    for combination in combinations(network.choices):
        moved = {name for name, option in combination.items() if option != network.choices[name][0]}
        nodes = [
            node
            for node in (*network.ids, *network.written)
            if moved.issubset(network.undecided.get(node, ()))
        ]
        plan.append((combination, nodes))
    return [(combination, nodes) for combination, nodes in plan if nodes]
