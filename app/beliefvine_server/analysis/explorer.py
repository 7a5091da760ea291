"""What Explore shows for one address. All numbers are computed here, before a template runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from beliefvine import BeliefNet, ConditionResult
from beliefvine.charts.curves import CARD_BINS, Curves
from beliefvine.lazy import lazy
from beliefvine.model.quantities import Node
from beliefvine.network.evidence import Evidence
from beliefvine.results.curves import Comparable, overlaid
from beliefvine.results.summaries import Estimate, NodeSummary
from beliefvine_server.analysis.cards import Card
from beliefvine_server.analysis.pace import Pace
from beliefvine_server.analysis.schemas import ExpertResult
from beliefvine_server.analysis.service import ExpertResults

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
_LARGEST_HEAT_MAP = 40


@dataclass(frozen=True)
class HeatMap:
    nodes: list[Node]
    matrix: list[list[float]]
    remark: str


class Explorer:
    """A net given evidence, with one node selected. The `pace` says which rare values it has."""

    def __init__(
        self, net: BeliefNet, node: str, evidence: Evidence, pace: Pace | None = None
    ) -> None:
        self.net, self.model, self.pace = net, net.model, pace or Pace()
        by_default = next(iter(net.model.outcomes), net.model.parents_first[-1].id)
        self.selected = net.model.by_id.get(node, net.model.by_id[by_default])
        result = self.pace.condition(net, evidence)
        self.undefined = result.before.undefined | result.undefined if self.model.formulas else {}
        self.result, self.evidence = result.without(self.undefined), result.evidence
        self.evidence_probability = result.evidence_probability
        self.weighed_part = "" if self.evidence_probability is None else result.weighed_part

    def defers(self, node: str) -> bool:
        """Whether slow work on a node, beyond its own numbers, is left to a follow-up."""
        is_sampled = node in self.model.formulas or self.result.approach == "importance"
        return is_sampled and not self.pace.awaits(node)

    def cards(self, nodes: Iterable[Node]) -> dict[str, Card]:
        net, network, formulas = self.net, self.net.network, self.model.formulas
        ids = [node.id for node in nodes if node.id not in self.undefined]
        events = [id for id in ids if id in self.model.yes_no]
        with self.pace.resolving(net, self.evidence, ids) as result:
            headlines = result.headlines()
            curves = result.quick.without({*network.states, *events}).curves(CARD_BINS)
        before = {}
        if self.evidence and events:
            with self.pace.resolving(net, {}, events) as result:
                before = result.headlines()
        drawn = {id: c for id, c in curves.items() if not (id in formulas and c.is_one_value)}
        shares = {id: network.ordinal(id).probabilities for id in network.states}
        return {id: Card(headlines[id], drawn.get(id), before.get(id), shares.get(id)) for id in ids}

    @property
    def has_curve(self) -> bool:
        """Whether the selected node is continuous. Otherwise it has states, or is yes or no."""
        return not self.selected.states and self.selected.id not in self.model.yes_no

    def curves_beside(self, experts: ExpertResults) -> Curves:
        return self.curves({expert.code: result for expert, result in experts if result})

    def curves(self, others: dict[str, Comparable]) -> Curves:
        """The selected node before and given the evidence, beside any other answers for it."""
        if not others:
            return self._curves
        before, after = (each[self.selected.id] for each in (self.focus.before, self.focus))
        return overlaid(self._curves, before, after if self.evidence else None, others)

    @lazy
    def focus(self) -> ConditionResult:
        """The selected node alone."""
        return self.result.only(self.selected.id)

    @lazy
    def _curves(self) -> Curves:
        return self.focus.quick.curves()[self.selected.id]

    def related(self, most: int) -> list[Node]:
        """All nodes or, of more than `most`, the outcomes and those nearest the selected one."""
        # A formula is as related as its inputs are, and the nearer of those come first.
        network, named = self.net.network, self._steps_to_inputs()
        factor = network.vine.factor
        own = factor[[network.index(id) for id in named if id in network.arcs]]
        strength = dict(
            zip(network.ids, np.abs(factor @ own.T).max(axis=1, initial=0), strict=True)
        )
        strength |= dict.fromkeys(network.formulas, 0.0)
        strength |= {id: 1 + 1 / (1 + steps) for id, steps in named.items()}
        strength |= dict.fromkeys(self.model.outcomes, 3.0) | {self.selected.id: 4.0}
        kept = set(sorted(strength, key=strength.__getitem__, reverse=True)[:most])
        kept -= self.undefined.keys()
        return [node for node in self.model.nodes if node.id in kept]

    def _steps_to_inputs(self) -> dict[str, int]:
        """The selected node and all that its formula rests on, each with its distance."""
        steps = {self.selected.id: 0}
        for id in (waiting := [self.selected.id]):
            new = [each for each in self.model.by_id[id].inputs if each not in steps]
            steps |= dict.fromkeys(new, steps[id] + 1)
            waiting += new
        return steps

    def heat_map(self) -> HeatMap:
        if not (nodes := self.related(_LARGEST_HEAT_MAP)):
            return HeatMap([], [], "")
        found = self.net.rank_correlations(node.id for node in nodes)
        return HeatMap(nodes, found.matrix.tolist(), found.remark)
