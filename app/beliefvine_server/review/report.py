"""The results in the report of a version."""

from dataclasses import dataclass

from beliefvine import BeliefNet, ConditionResult
from beliefvine.analysis.events import event_of, is_two_valued
from beliefvine.analysis.importance import Importance, importance
from beliefvine.analysis.sensitivity import Influence, strongest_influences
from beliefvine.charts.curves import CARD_BINS, Curves
from beliefvine.messages import Message
from beliefvine.model.quantities import Node
from beliefvine.network.evidence import Evidence
from beliefvine.protocol.source import Source
from beliefvine.results.condition import inference_of
from beliefvine.results.exceedance import Exceedance, tails_of_interest
from beliefvine.results.headlines import Headline
from beliefvine.study.provenance import Origin
from beliefvine_server.access import Access
from beliefvine_server.analysis.scenarios import list_scenarios
from beliefvine_server.analysis.schemas import ScenarioView
from beliefvine_server.errors import Attempt, attempt_each
from beliefvine_server.jobs.deadline import TooSlowError
from beliefvine_server.provenance import origins

_MOST_TARGETS, _MOST_INFLUENCES = 3, 10
_MOST_TAILS = 6


@dataclass(frozen=True)
class Findings:
    """The nodes under one set of evidence."""

    headlines: dict[str, Headline]
    undefined: dict[str, Message]
    evidence_probability: float | None
    evidence_probability_error: float | None
    weighed_part: str
    surprises: list[Message]
    is_cut_short: bool  # by the time limit, so that it has only the quick numbers

    @classmethod
    def of(cls, result: ConditionResult) -> "Findings":
        defined = result.without(undefined := result.undefined)
        try:
            headlines, is_cut_short = defined.headlines(), False
        except TooSlowError:
            headlines, is_cut_short = defined.quick.headlines(), True
        return cls(
            headlines,
            undefined,
            result.evidence_probability,
            result.evidence_probability_error,
            result.weighed_part,
            result.surprises,
            is_cut_short,
        )

    @property
    def lacks_rare_values(self) -> bool:
        return any(each.is_pending for each in self.headlines.values())


@dataclass(frozen=True)
class Results:
    net: BeliefNet
    before: Findings
    curves: dict[str, Curves]
    origins: list[Origin]
    leading: list[Node]  # the outcomes or, without any, the last few ends that have causes
    ends: list[Node]  # the outcomes, and then the nodes that influence no other
    targets: list[Node]  # the first few leading nodes that have causes, and no importance
    scenarios: list[tuple[ScenarioView, Attempt[Findings]]]
    sensitivities: list[Attempt[list[Influence]]]  # of the targets
    events: list[Node]  # the leading nodes that are yes/no, and have causes
    importances: list[Attempt[Importance]]  # of the first few events
    tails: list[tuple[Node, bool]]  # of the continuous outcomes, with whether each is the upper one
    exceedances: list[Attempt[Exceedance]]  # of the first few tails


def results(access: Access, source: Source) -> Results:
    net = access.source(source)
    model = net.model
    causes = {cause for node in model.nodes for cause in node.causes}
    outcomes = [model.by_id[id] for id in model.outcomes]
    others = [node for node in model.parents_first if node.id not in causes and not node.outcome]
    leading = outcomes or [node for node in others if node.causes][-_MOST_TARGETS:]
    events = [node for node in leading if node.causes and is_two_valued(net.network, node.id)]
    prior = inference_of(net.network, {}, net.nodes, "normal")

    def given(evidence: Evidence) -> Findings:
        return Findings.of(net.condition(evidence).without(causes - model.outcomes.keys()))

    def influences(target: Node) -> list[Influence]:
        return strongest_influences(prior, target.id)[:_MOST_INFLUENCES]

    def ranked(event: Node) -> Importance:
        return importance(prior, event_of(net.network, event.id), formulas=False)

    def exceedance(tail: tuple[Node, bool]) -> Exceedance:
        node, upper = tail
        return before[node.id].exceedance(upper=upper)

    continuous = [node for node in outcomes if not node.states and node.id not in model.yes_no]
    tails = [(node, upper) for node in continuous for upper in tails_of_interest(node)]
    before, scenarios = net.condition(), list_scenarios(access, model)
    importances = attempt_each(ranked, events[:_MOST_TARGETS])
    explained = {found.event for each in importances if (found := each["result"])}
    targets = [node for node in leading if node.causes and node.id not in explained][:_MOST_TARGETS]
    curved = before.without({*before.undefined, *net.network.states, *model.yes_no})
    return Results(
        net,
        Findings.of(before),
        curved.quick.curves(CARD_BINS),
        origins(access, source),
        leading,
        [*outcomes, *others],
        targets,
        list(zip(scenarios, attempt_each(given, [v.evidence for v in scenarios]), strict=True)),
        attempt_each(influences, targets),
        events,
        importances,
        tails,
        attempt_each(exceedance, tails[:_MOST_TAILS]),
    )
