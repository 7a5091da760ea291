"""A complete quantification: all that the engine knows about a model."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from app.engine.graph import topological_order
from app.engine.marginals import Distribution
from app.engine.moments import Moments
from app.engine.normal import Array, rank_from_rho
from app.engine.tables import Tables
from app.engine.vine import Vine
from app.errors import InvalidInputError

# For each node, its parents in conditioning order, each with its conditional rank correlation.
Arcs = Mapping[str, Mapping[str, float]]


def build_vine(arcs: Arcs) -> Vine:
    vine = Vine(list(arcs))
    for node in topological_order({node: list(parents) for node, parents in arcs.items()}):
        vine.attach(node, list(arcs[node]), list(arcs[node].values()))
    return vine


class Network:
    """Immutable. Nodes are numbered in the order of `marginals`."""

    def __init__(self, marginals: Mapping[str, Distribution], arcs: Arcs) -> None:
        self.ids = tuple(marginals)
        self.marginals = tuple(marginals.values())
        self.arcs = {node: arcs[node] for node in self.ids}
        self.vine = build_vine(self.arcs)

    def index(self, node: str) -> int:
        if node not in self.vine.index:
            raise InvalidInputError(f"There is no node '{node[:80]}'.")
        return self.vine.index[node]

    def rank_correlations(self, nodes: Sequence[str] | None = None) -> Array:
        ranks = rank_from_rho(self.vine.correlations(nodes or self.ids))
        np.fill_diagonal(ranks, 1)
        return ranks

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.marginals)

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.marginals)
