"""The results in the report of a version."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from beliefvine import BeliefNet
from beliefvine.analysis.events import event_of, is_two_valued
from beliefvine.analysis.importance import Importance, importance
from beliefvine.analysis.sensitivity import Influence, strongest_influences
from beliefvine.charts.curves import CARD_BINS, Curves
from beliefvine.charts.exceedance import ExceedanceChart
from beliefvine.inference.infer import Inference
from beliefvine.model.quantities import Node
from beliefvine.network.choices import Combination
from beliefvine.network.evidence import Evidence
from beliefvine.network.graph import reached
from beliefvine.progress import tracked
from beliefvine.protocol.source import Source
from beliefvine.results.exceedance import Exceedance, tails_of_interest
from beliefvine.results.question import inference_of
from beliefvine.results.side_by_side import MOST_TOGETHER, exceedance_together
from beliefvine.study.provenance import Origin
from beliefvine_server.access import Access
from beliefvine_server.analysis.scenarios import list_scenarios
from beliefvine_server.analysis.schemas import ScenarioView
from beliefvine_server.errors import Attempt, attempt_each
from beliefvine_server.provenance import origins
from beliefvine_server.review.findings import Findings, Ranking, ranked_options
from beliefvine_server.review.report_stress import Stress, stress

_MOST_TARGETS, _MOST_INFLUENCES = 3, 10
_MOST_TAILS = 6


class Subject(NamedTuple):
    """A node to explain, under one option of each choice that it depends on."""

    node: Node
    taken: Combination
    label: str


class Tail(NamedTuple):
    """A node's exceedance curve, or those under the first few of its options."""

    curves: list[tuple[str, Exceedance]]  # each with the option's label
    chart: ExceedanceChart
    options: int


@dataclass(frozen=True)
class Results:
    net: BeliefNet
    before: Findings
    curves: dict[str, Curves]
    origins: list[Origin]
    leading: list[Node]  # the outcomes or, without any, the last few ends that have causes
    ends: list[Node]  # the outcomes, and then the nodes that influence no other
    targets: list[Subject]  # the first few leading nodes that have causes, and no importance
    scenarios: list[tuple[ScenarioView, Attempt[Findings]]]
    sensitivities: list[Attempt[list[Influence]]]  # of the targets
    events: list[Subject]  # the leading nodes that are yes/no, and have causes
    importances: list[Attempt[Importance]]  # of the first few events
    tails: list[tuple[Node, bool]]  # of the continuous outcomes, with whether each is the upper one
    exceedances: list[Attempt[Tail]]  # of the first few tails
    stress: Stress

    def arcs_behind(self, nodes: Iterable[str]) -> list[Origin]:
        """The origins of the arcs into these nodes and their ancestors."""
        above = reached(nodes, {node.id: node.parent_ids for node in self.net.model.nodes})
        return [each for each in self.origins if each.parent and each.node in above]


def results(access: Access, source: Source, ranking: Ranking) -> Results:
    """Nodes are explained under the best option or, without a ranking, under each."""
    net = access.source(source)
    model, before = net.model, net.condition()
    causes = {cause for node in model.nodes for cause in model.causes(node)} | model.choices.keys()
    outcomes = [model.by_id[id] for id in model.outcomes]
    others = [node for node in model.parents_first if node.id not in causes and not node.outcome]
    leading = outcomes or [node for node in others if node.causes][-_MOST_TARGETS:]

    def subjects_of(node: Node) -> list[Subject]:
        own = ranked_options(before.only(node.id), ranking)[: 1 if ranking else None]
        return [Subject(node, each.choices, each.label) for each in own] or [Subject(node, {}, "")]

    def prior(subject: Subject) -> Inference:
        nodes = net.network.taking(subject.taken).all_ids
        return inference_of(net.network, subject.taken, nodes)

    def given(evidence: Evidence) -> Findings:
        return Findings.of(net.condition(evidence).without(causes - model.outcomes.keys()), ranking)

    def influences(target: Subject) -> list[Influence]:
        return strongest_influences(prior(target), target.node.id)[:_MOST_INFLUENCES]

    def ranked(event: Subject) -> Importance:
        own = prior(event)
        return importance(own, event_of(own.network, event.node.id), formulas=False)

    def exceedance(tail: tuple[Node, bool]) -> Tail:
        node, upper = tail
        if not (options := ranked_options(before.only(node.id), ranking)):
            curve = before[node.id].exceedance(upper=upper)
            return Tail([("", curve)], curve.chart(), 0)
        curves = [
            (each.label, each.result[node.id].exceedance(upper=upper))
            for each in tracked(options[:MOST_TOGETHER])
        ]
        chart = exceedance_together({place: curve for place, (_, curve) in enumerate(curves)})
        return Tail(curves, chart, len(options))

    subjects = [each for node in leading if node.causes for each in subjects_of(node)]
    events = [s for s in subjects if is_two_valued(net.network.taking(s.taken), s.node.id)]
    continuous = [node for node in outcomes if not node.states and node.id not in model.yes_no]
    tails = [(node, upper) for node in continuous for upper in tails_of_interest(node)]
    scenarios = list_scenarios(access, model)
    importances = attempt_each(ranked, events[:_MOST_TARGETS])
    explained = {found.event for each in importances if (found := each["result"])}
    targets = [each for each in subjects if each.node.id not in explained][:_MOST_TARGETS]
    curved = before.without({*before.undefined, *net.network.states, *model.yes_no})
    plain = Findings.of(before, ranking)
    findings = list(
        zip(scenarios, attempt_each(given, [v.evidence for v in scenarios]), strict=True)
    )
    stressed = [node for node in leading if node.id not in before.undefined]
    return Results(
        net,
        plain,
        curved.quick.curves(CARD_BINS),
        origins(access, source),
        leading,
        [*outcomes, *others],
        targets,
        findings,
        attempt_each(influences, targets),
        events,
        importances,
        tails,
        attempt_each(exceedance, tails[:_MOST_TAILS]),
        stress(
            net,
            stressed,
            [view for view, each in findings if each["result"] and not view.problem],
            ranking,
        ),
    )
