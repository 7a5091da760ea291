"""What Explore shows for one address. All numbers are computed here, before a template runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from beliefvine import BeliefNet, ConditionResult
from beliefvine.charts.curves import CARD_BINS, Curves
from beliefvine.lazy import lazy
from beliefvine.messages import Message
from beliefvine.model.outcomes import Outcome
from beliefvine.model.quantities import Node
from beliefvine.network.actions import acted, taken_in
from beliefvine.network.choices import Choices, Combination
from beliefvine.network.evidence import Evidence, Intervention, Measurement
from beliefvine.results.arguments import as_evidence
from beliefvine.results.curves import Comparable, overlaid
from beliefvine.results.figures import Figure
from beliefvine_server.analysis.cards import Card, Lead, leads
from beliefvine_server.analysis.options import ByOption, by_option, choices_of, conditioned
from beliefvine_server.analysis.pace import Pace
from beliefvine_server.analysis.service import ExpertResults

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
_LARGEST_HEAT_MAP = 40
_OPTIONS_ON_A_CARD = 3


@dataclass(frozen=True)
class HeatMap:
    nodes: list[Node]
    matrix: list[list[float]]
    remark: str


def _chances(result: ConditionResult, events: Iterable[str]) -> dict[str, Figure]:
    return {id: result[id].figures(Outcome())[0] for id in events}


class Explorer:
    """A net given evidence, with one node selected. The `pace` says which rare values it has.

    The `evidence` includes the options `taken`. It `is_informed` if it holds more than those, and
    only then differs from "before". `network` is what remains after all its actions.
    """

    def __init__(
        self, net: BeliefNet, node: str, evidence: Evidence, pace: Pace | None = None
    ) -> None:
        self.net, self.model, self.pace = net, net.model, pace or Pace()
        by_default = next(iter(net.model.outcomes), net.model.parents_first[-1].id)
        self.selected = net.model.by_id.get(node, net.model.by_id[by_default])
        self.evidence = evidence = as_evidence(self.model, evidence)
        self.taken, self.network = taken_in(net.network, evidence), acted(net.network, evidence)[0]
        self.interventions = [id for id, x in evidence.items() if isinstance(x, Intervention)]
        result = self.pace.condition(net, evidence)
        self.is_informed = result.is_informed
        self.undefined = result.before.undefined | result.undefined if self.model.formulas else {}
        self.result = result.without(self.undefined)  # the nodes that depend on no open choice
        self.wholes = conditioned(self.pace, net, evidence)  # by option, if the evidence is
        self.surprises: dict[Message, list[Combination]] = {}  # with the options where each holds
        for option, whole, _ in self.wholes.shown:
            for surprise in () if whole is None else whole.surprises:
                self.surprises.setdefault(surprise, []).append(option)

    def choices_of(self, *nodes: str) -> Choices:
        """The open choices on which the evidence or any of these nodes depends."""
        return choices_of(self.net, self.evidence, nodes)

    def offered(self, *nodes: str) -> Choices:
        """As `choices_of`, with those of which an option is taken."""
        rest = {id: seen for id, seen in self.evidence.items() if id not in self.taken}
        return choices_of(self.net, rest, nodes)

    def under(self, option: Combination) -> "Explorer":
        """With these options taken too. Its work is not kept, as there can be hundreds."""
        evidence, pace = {**self.evidence, **option}, Pace(self.pace.awaited)
        return Explorer(self.net, self.selected.id, evidence, pace) if option else self

    def defers(self, node: str) -> bool:
        """Whether slow work on a node, beyond its own numbers, is left to a follow-up."""
        is_weighted = any(each.approach == "importance" for each in self.wholes.results)
        is_sampled = node in self.model.formulas or is_weighted
        return is_sampled and not self.pace.awaits(node)

    def leads(self, nodes: Iterable[str]) -> dict[str, ByOption[Lead]]:
        """Of those nodes that depend on an open choice."""
        net, work = self.net, partial(leads, self.net.network)
        ids = [id for id in nodes if id not in self.model.choices and self.choices_of(id)]
        return by_option(self.pace, net, self.evidence, ids, work, _OPTIONS_ON_A_CARD)

    def cards(self, nodes: Iterable[Node]) -> dict[str, Card | ByOption[Lead]]:
        """There is none of a choice, of a node that is set, or of a formula without a result."""
        plain = {*self.model.choices, *self.interventions, *self.undefined}
        ids = [node.id for node in nodes if node.id not in plain]
        undecided = self.leads(ids)
        decided = [id for id in ids if id not in undecided]
        return {**undecided, **(self._cards(decided) if decided else {})}

    def _cards(self, ids: list[str]) -> dict[str, Card]:
        net, network, evidence = self.net, self.net.network, self.evidence
        events = [id for id in ids if id in self.model.yes_no]
        with self.pace.resolving(net, evidence, ids) as result:
            headlines, chances = result.headlines(), _chances(result, events)
            curves = result.quick.without({*network.states, *events}).curves(CARD_BINS)
        before, waiting = {}, set[str]()
        if self.is_informed and events:
            with self.pace.resolving(net, self.taken, events) as result:
                before, waiting = _chances(result, events), {*result.pending}

        def card(id: str) -> Card:
            own = curves.get(id)
            return Card(
                headlines[id],
                None if own and id in self.model.formulas and own.is_one_value else own,
                isinstance(evidence.get(id), Measurement),
                chances.get(id),
                before.get(id),
                id in waiting,
                network.ordinal(id).probabilities if id in network.states else (),
            )

        return {id: card(id) for id in ids}

    @property
    def has_curve(self) -> bool:
        """Whether the selected node is continuous. Otherwise it has states, or is yes or no."""
        return not self.selected.states_or_options and self.selected.id not in self.model.yes_no

    @property
    def has_density(self) -> bool:
        """That of a formula which is nearly always one value would be a meaningless spike."""
        return self.has_curve and not (self.selected.formula and self._curves.is_one_value)

    def curves_beside(self, experts: ExpertResults) -> Curves:
        return self.curves({expert.code: result for expert, result in experts if result})

    def curves(self, others: dict[str, Comparable]) -> Curves:
        """The selected node before and given the evidence, beside any other answers for it."""
        if not others:
            return self._curves
        before, after = (each[self.selected.id] for each in (self.focus.before, self.focus))
        return overlaid(self._curves, before, after if self.is_informed else None, others)

    @lazy
    def focus(self) -> ConditionResult:
        """The selected node alone."""
        return self.result.only(self.selected.id)

    @lazy
    def _curves(self) -> Curves:
        return self.focus.quick.curves()[self.selected.id]

    def related(self, most: int) -> list[Node]:
        """All nodes or, of more than `most`, the outcomes and those nearest the selected one.

        Choices are not among them.
        """
        # A formula is as related as its inputs are, and the nearer of those come first.
        network, named = self.net.network, self.model.with_inputs([self.selected.id])
        factor = network.vine.factor
        own = factor[[network.index(id) for id in named if id in network.arcs]]
        strength = dict(
            zip(network.ids, np.abs(factor @ own.T).max(axis=1, initial=0), strict=True)
        )
        strength |= dict.fromkeys(self.model.formulas, 0.0)
        strength |= {id: 2 - place / len(named) for place, id in enumerate(named)}
        strength |= dict.fromkeys(self.model.outcomes, 3.0) | {self.selected.id: 4.0}
        ranked = sorted(strength, key=strength.__getitem__, reverse=True)
        kept = set([id for id in ranked if id not in self.model.choices][:most])
        kept -= self.undefined.keys()
        return [node for node in self.model.nodes if node.id in kept]

    def heat_map(self) -> HeatMap:
        if not (nodes := self.related(_LARGEST_HEAT_MAP)):
            return HeatMap([], [], "")
        found = self.net.rank_correlations([node.id for node in nodes], self.taken)
        return HeatMap(nodes, found.matrix.tolist(), found.remark)
