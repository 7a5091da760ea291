"""The report's section on other tails. Counts bound its work, so it is the same anywhere."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from beliefvine import BeliefNet
from beliefvine.messages import Message
from beliefvine.model.outcomes import Outcome
from beliefvine.model.quantities import Node
from beliefvine.results.stress.best_options import BestOptions
from beliefvine.results.stress.node import Effort, NodeStress
from beliefvine.results.stress.result import stresses
from beliefvine_server.analysis.schemas import ScenarioView
from beliefvine_server.errors import Attempt, attempt, attempt_each
from beliefvine_server.review.findings import Ranking

_MOST_TESTS = 3
_MOST_NODES = 60  # that bear on the results of all tests after the first
_FIRST, _OTHERS = Effort(arcs=2, is_quick=True), Effort(arcs=0, is_quick=True)


class Case(NamedTuple):
    """A test, with the scenario that it is given."""

    test: NodeStress
    scenario: ScenarioView | None


@dataclass(frozen=True)
class Stress:
    cases: list[tuple[Case, Attempt[NodeStress]]]
    has_more: bool
    best: Attempt[Message] | None  # the verdict on the best option


def stress(
    net: BeliefNet, nodes: Sequence[Node], scenarios: Sequence[ScenarioView], ranking: Ranking
) -> Stress:
    """Of the first few results that a family can change, each under the best or first option."""
    model, network = net.model, net.network

    def cases() -> Iterator[Case]:
        effort = _FIRST
        for scenario in None, *scenarios:
            evidence = scenario.evidence if scenario else {}
            for node in nodes:
                tests = stresses(
                    model, network, evidence, node.id, node.outcome or Outcome(), effort
                )
                best = (each for each in tests if each.choices.items() <= ranking[0].items())
                if (test := next(best, tests[0]) if ranking else tests[0]).part.arcs:
                    yield Case(test, scenario)
                    effort = _OTHERS

    found = list(islice(cases(), _MOST_TESTS + 1))
    shown = found[:_MOST_TESTS]
    while sum(len(each.test.part.network.all_ids) for each in shown[1:]) > _MOST_NODES:
        shown.pop()
    options = BestOptions.of(model, network, {}) if ranking else None
    return Stress(
        list(zip(shown, attempt_each(_worked_out, shown), strict=True)),
        len(found) > len(shown),
        attempt(lambda: options.verdict) if options and options.is_quick else None,
    )


def _worked_out(case: Case) -> NodeStress:
    """Now, as a refusal would break off the template."""
    return case.test.worked_out(arcs=True)
