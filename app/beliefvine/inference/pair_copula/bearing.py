"""What the graph says about evidence: its independent parts, and which arcs bear on a node.

An observed value makes its node a constant for that node's children, so its outgoing arcs join
nothing. Sets of nodes are bit masks where there is one for every node.
"""

from collections import defaultdict
from collections.abc import Collection

from beliefvine.inference.pair_copula.structure import VineStructure


def independent_parts(
    structure: VineStructure, fixed: Collection[int], confined: Collection[int]
) -> list[frozenset[int]]:
    """The observed nodes and their ancestors, in sets that are independent given the values."""
    ancestry = structure.ancestry([*fixed, *confined])
    part_of: dict[int, set[int]] = {}
    for node in filter(ancestry.__contains__, structure.order):
        joined = [part_of[parent] for parent in structure.parents[node] if parent not in fixed]
        part = part_of[node] = max(joined, key=len, default=set())
        part.add(node)
        for other in joined:
            if other is not part:
                part |= other
                part_of |= dict.fromkeys(other, part)
    return sorted(map(frozenset, {id(part): part for part in part_of.values()}.values()), key=min)


def gaussian_nodes(
    structure: VineStructure, fixed: Collection[int], confined: Collection[int]
) -> tuple[set[int], set[int]]:
    """The nodes whose distribution is as if all arcs were normal, and the intervals they need.

    A node depends on its ancestors, and on the parts of the evidence that those belong to. A node
    among these that is not linear is harmless if it stands in for its ancestors, because they
    matter through it alone: its own score is standard normal under any copula.
    """
    bit = {node: 1 << place for place, node in enumerate(structure.order)}
    nonlinear = sum(bit[node] for node in structure.order if node not in structure.regressions)
    relevant: dict[int, int] = {}
    for part in independent_parts(structure, fixed, confined):
        relevant |= dict.fromkeys(part, sum(bit[node] for node in part))
    below = defaultdict[int, int](int)
    for node in reversed(structure.order):
        for parent in structure.parents[node]:
            below[parent] |= below[node] | bit[node]

    # `bypassed` has the nodes from whose ancestors a path leads here without passing them.
    above, bypassed = defaultdict[int, int](int), dict[int, int]()
    for node in structure.order:
        own, around = bit[node], below[node]
        for parent in structure.parents[node]:
            above[node] |= above[parent] | bit[parent]
            around |= bypassed[parent]
            own |= 0 if parent in fixed else relevant[parent]
        bypassed[node] = around & ~bit[node]
        relevant.setdefault(node, own)
    by_evidence = 0
    for node in *fixed, *confined:
        by_evidence |= bypassed[node]

    found, needed = set(), 0
    for node in set(structure.order).difference(fixed):
        left, bearing = relevant[node] & nonlinear, by_evidence | bypassed[node]
        while left and not bit[last := structure.order[left.bit_length() - 1]] & bearing:
            left &= ~(above[last] | bit[last])
        if not left:
            found.add(node)
            needed |= relevant[node]
    return found, {node for node in confined if bit[node] & needed}
