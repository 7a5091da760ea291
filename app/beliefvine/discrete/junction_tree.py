"""Exact updating of a discrete network by the junction tree algorithm (Lauritzen, Spiegelhalter).

The tree has a clique for each node: the node and its *separator*, the neighbours that it has when
it is eliminated. The collect pass turns each clique into the node's distribution given its
separator and the evidence below. It works in logarithms, so no amount of evidence underflows, and
is redone only above observed nodes. The distribute pass then multiplies probabilities.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from beliefvine.discrete.elimination import eliminate
from beliefvine.discrete.network import DiscreteNetwork, StateEvidence, allowed_states
from beliefvine.discrete.size import NetworkSize
from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message, NodeId, Series
from beliefvine.numerics.normal import Array

_LOWEST = np.finfo(float).min
_MOST_NAMED = 8


@dataclass(frozen=True)
class Beliefs:
    """Each node's state probabilities given the evidence."""

    probabilities: dict[str, Array]
    log_evidence_probability: float

    @property
    def evidence_probability(self) -> float:
        """Zero where it is below about 1e-308. Its logarithm stays exact."""
        return math.exp(self.log_evidence_probability)


@dataclass
class _Clique:
    nodes: list[str]  # its own node and then the separator, in the order of elimination
    log_tables: list[Array] = field(default_factory=list)
    # For each child, the axes here of its separator, and the shape that its message takes here.
    children: dict[str, tuple[tuple[int, ...], list[int]]] = field(default_factory=dict)


class _Collected(NamedTuple):
    conditional: Array  # (own states, states of the separator...)
    log_message: Array  # the probability of the evidence below, by states of the separator


class JunctionTree:
    """A network compiled for updating. An update changes nothing, so threads may share it."""

    @np.errstate(divide="ignore")
    def __init__(self, network: DiscreteNetwork, max_cells: int | None = None) -> None:
        network.require_decided(Message("A choice has no probabilities to update."))
        NetworkSize(network.parents, network.cuts).check(max_cells)
        self.network = network
        states = {node: cuts.states for node, cuts in network.cuts.items()}
        separators = dict(eliminate(network.parents, states))
        turn = {node: place for place, node in enumerate(separators)}.__getitem__
        self._cliques = {n: _Clique([n, *sorted(separators[n], key=turn)]) for n in separators}
        self._roots = [node for node in separators if not separators[node]]

        def shape_in(clique: _Clique, members: Sequence[str]) -> list[int]:
            return [states[node] if node in members else 1 for node in clique.nodes]

        for node, clique in self._cliques.items():
            family = [*network.parents[node], node]
            home = self._cliques[min(family, key=turn)]
            table = network.tables[node].transpose(np.argsort(list(map(turn, family))))
            home.log_tables.append(np.log(table, order="C").reshape(shape_in(home, family)))
            if separator := clique.nodes[1:]:
                above = self._cliques[separator[0]]
                axes = tuple(map(above.nodes.index, separator))
                above.children[node] = axes, shape_in(above, separator)

        self._prior: dict[str, _Collected] = {}
        for node in self._cliques:
            self._prior[node] = self._collect(node, self._prior, None)

    @np.errstate(divide="ignore")
    def update(self, evidence: StateEvidence) -> Beliefs:
        allowed = allowed_states(self.network.cuts, evidence)
        collected, stale = dict(self._prior), set(allowed)
        for node, clique in self._cliques.items():
            if node in stale:
                collected[node] = self._collect(node, collected, allowed.get(node))
                stale.update(clique.nodes[1:2])
        logs = [collected[root].log_message.item() for root in self._roots if root in stale]
        if -math.inf in logs:
            raise self._impossible(collected, allowed)
        return Beliefs(self._distribute(collected), min(math.fsum(logs), 0.0))

    def _collect(
        self, node: str, collected: Mapping[str, _Collected], allowed: list[int] | None
    ) -> _Collected:
        clique, rows = self._cliques[node], slice(None) if allowed is None else np.array(allowed)
        terms = clique.log_tables + [
            collected[child].log_message.reshape(shape)
            for child, (_, shape) in clique.children.items()
        ]
        logs = reduce(np.add, [term[rows] for term in sorted(terms, key=np.size)])
        peak = logs.max(axis=0, initial=_LOWEST)
        shares = logs - peak
        total = np.exp(shares, out=shares).sum(axis=0)
        shares /= np.maximum(total, 1)  # it is below 1 only where it is 0
        if allowed is not None:
            shares, some = np.zeros((self.network.cuts[node].states, *shares.shape[1:])), shares
            shares[rows] = some
        return _Collected(shares, np.log(total) + peak)

    def _distribute(self, collected: Mapping[str, _Collected]) -> dict[str, Array]:
        separators: dict[str, Array] = dict.fromkeys(self._roots, np.ones(()))
        posteriors = {}
        for node, clique in reversed(self._cliques.items()):
            conditional, given = collected[node].conditional, separators.pop(node)
            posterior = conditional.reshape(len(conditional), -1).dot(given.ravel())
            posteriors[node] = posterior / posterior.sum()
            margins: dict[tuple[int, ...], Array] = {(0,): posteriors[node]}
            axes = list(range(conditional.ndim))
            for child, (kept, _) in clique.children.items():
                if kept not in margins:
                    operands: list[Any] = [conditional, axes, given, axes[1:]]
                    margins[kept] = np.einsum(*operands, kept)
                separators[child] = margins[kept]
        return {node: posteriors[node] for node in self.network.ids}

    def _impossible(
        self, collected: Mapping[str, _Collected], allowed: StateEvidence
    ) -> InvalidInputError:
        """A refusal that names the observed nodes in and below the first impossible clique."""
        below = [next(n for n in self._cliques if collected[n].log_message.max() == -np.inf)]
        for node in below:
            below.extend(self._cliques[node].children)
        nodes = [NodeId(node) for node in below if node in allowed]
        return InvalidInputError(
            "The evidence on {names} is impossible: the tables give it no probability.",
            names=Series(nodes, last=" and ", most=_MOST_NAMED),
            nodes=nodes,
        )
