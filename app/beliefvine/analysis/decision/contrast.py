"""The twin network of two options, in which the difference between them is a node.

A rare loss can be too small to show in the objective's own tails, and yet decide between options
that share all else. It does show in the tails of their difference.
"""

from collections.abc import Container, Mapping

from beliefvine.formula import Formula
from beliefvine.network.network import Network

DIFFERENCE = "the difference"  # which no node can have as its id


class _Twin(Formula):
    """A formula that takes other nodes in place of some, and shares its original's trials."""

    def __init__(self, original: Formula, ids: Mapping[str, str], twin_of: str = "") -> None:
        vars(self).update(vars(original), twin_of=twin_of)
        self.program = [ids.get(x, x) if isinstance(x, str) else x for x in original.program]
        self.names = tuple(ids.get(name, name) for name in original.names)


def contrast(first: Network, second: Network, undecided: Container[str], objective: str) -> Network:
    """The first option's network with `DIFFERENCE`: its objective, less that under the second."""
    ids = {node: f"{node}'" for node in second.formulas if node in undecided}
    twins = {ids[node]: _Twin(second.formulas[node], ids, node) for node in ids}
    difference = _Twin(Formula("a - b"), {"a": objective, "b": ids[objective]})
    return first.with_formulas({**first.formulas, **twins, DIFFERENCE: difference})
