"""Which of a model's copulas bear on an arc: those of its node, and those between its parents."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.network.copulas import Copula

_TYPICAL = 0.5  # stands in for a rank correlation that an expert has yet to give


class UpstreamArc(NamedTuple):
    node: str
    parent: str
    rank_correlation: float
    copula: Copula


class Upstream(NamedTuple):
    """Parents that are not jointly normal, with the arcs that decide their joint distribution."""

    parents: tuple[str, ...]
    arcs: tuple[UpstreamArc, ...]


class Families(NamedTuple):
    """The copulas of a node's first arcs. `upstream` is None if the parents are jointly normal."""

    own: tuple[Copula, ...]
    upstream: Upstream | None = None


def is_mixed(model: Model, node: Node) -> bool:
    """Whether the node and its parents are not jointly normal, so that their order matters."""
    return bool(model.copulas) and (
        node.id in model.copulas or bool(_joining(model, node.parent_ids))
    )


def families_at(
    model: Model,
    node: Node,
    parents: Sequence[str],
    arcs: Mapping[str, Mapping[str, float | None]],
) -> Families | None:
    """The families that bear on the arcs from these parents, or None if all of them are normal.

    `arcs` has a source's numbers for the parents and their ancestors. A gap counts as zero.
    """
    if not model.copulas:
        return None

    def family(child: str, parent: str) -> Copula:
        return model.copulas.get(child, {}).get(parent, "normal")

    own = tuple(family(node.id, parent) for parent in parents)
    above = tuple(
        UpstreamArc(child, parent, value or 0.0, family(child, parent))
        for child in _joining(model, parents)
        for parent, value in arcs.get(child, {}).items()
    )
    if any(arc.rank_correlation and arc.copula != "normal" for arc in above):
        return Families(own, Upstream(tuple(parents), above))
    return Families(own) if set(own) - {"normal"} else None


def expected_families(model: Model, node: Node, parent: Node) -> Families | None:
    """Those that bear on an arc before anyone has answered, if all will answer every question."""
    parents = node.parent_ids[: node.parent_ids.index(parent.id) + 1]
    above = map(model.by_id.__getitem__, _joining(model, parents) if model.copulas else ())
    arcs = {
        each.id: {
            arc.id: _TYPICAL if each.ask.arcs else arc.rank_correlation for arc in each.parents
        }
        for each in above
    }
    return families_at(model, node, parents, arcs)


class _Descent:
    """A model's lines of descent. A set of nodes is an integer with a bit for each."""

    def __init__(self, model: Model) -> None:
        nodes = [node for node in model.parents_first if node.is_variable]
        self.bits = {node.id: 1 << place for place, node in enumerate(nodes)}
        children = dict.fromkeys(self.bits, 0)
        for node in nodes:
            for parent in node.parent_ids:
                children[parent] |= self.bits[node.id]
        self.ancestors = dict.fromkeys(self.bits, 0)
        self.offspring = dict.fromkeys(self.bits, 0)  # the children of a node's ancestors
        for node in nodes:
            for parent in node.parent_ids:
                self.ancestors[node.id] |= self.ancestors[parent] | self.bits[parent]
                self.offspring[node.id] |= self.offspring[parent] | children[parent]

    def joining(self, names: Sequence[str]) -> list[str]:
        """The nodes whose arcs decide the joint distribution of these, parents first.

        A node's score is standard normal, so it stands in for ancestors that act through it alone.
        """
        named = sum(self.bits[name] for name in names)
        relevant = named
        for name in names:
            relevant |= self.ancestors[name]
        found = []
        for id, bit in reversed(self.bits.items()):
            if relevant & bit:
                above = self.ancestors[id]
                if above & named or self.offspring[id] & relevant & ~(above | bit):
                    found.append(id)
                else:
                    relevant &= ~above
        return found[::-1]


_DESCENTS: WeakKeyDictionary[Model, _Descent] = WeakKeyDictionary()


def _joining(model: Model, parents: Sequence[str]) -> list[str]:
    """The nodes whose arcs join these parents, or none if all those arcs are normal."""
    if len(parents) < 2:
        return []
    if model not in _DESCENTS:
        _DESCENTS[model] = _Descent(model)
    found = _DESCENTS[model].joining(parents)
    return found if any(id in model.copulas for id in found) else []
