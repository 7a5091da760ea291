"""The report's section for a decision maker. Each part may be refused without the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from beliefvine import BeliefNet
from beliefvine.errors import InvalidInputError
from beliefvine.model.model import Model
from beliefvine.network.evidence import Evidence
from beliefvine.results.constraints import Check, NoOptionLeftError
from beliefvine.results.decision_view import DecisionView
from beliefvine.results.decision_wording import Aim, bound_of, statistic_of
from beliefvine.results.option_table import Row, limit_rows
from beliefvine.study.agreement import Agreement
from beliefvine.study.sources import has_answers
from beliefvine_server.access import Access
from beliefvine_server.analysis.decision_setting import Setting
from beliefvine_server.analysis.scenarios import list_scenarios
from beliefvine_server.analysis.schemas import ScenarioView
from beliefvine_server.errors import Attempt, attempt, attempt_each
from beliefvine_server.review.findings import Ranking

Lazy = TypeVar("Lazy")


@dataclass(frozen=True)
class Decision:
    aim: Aim | None
    limits: list[str]
    checks: Mapping[str, Sequence[Check]]  # of each option, if the limits leave none
    limit_rows: list[Row]  # of those
    inputs: set[str]  # of the objective, the limits and whatever is worth knowing
    parts: dict[str, Attempt[DecisionView]]  # each with that part worked out
    panel: dict[str, Attempt[Agreement]]  # likewise
    scenarios: list[tuple[ScenarioView, Attempt[tuple[Setting, DecisionView]]]]

    @property
    def ranking(self) -> Ranking:
        """As the section has them, so that an option keeps its place and colour in the report."""
        view = self.parts["recommendation"]["result"]
        return [each.choices for each in (*view.leading, *view.ranked)] if view else []


def decision(access: Access, net: BeliefNet) -> Decision:
    model, id = net.model, net.model.objective
    aim = Aim(model, id, goal) if id and (goal := model.outcomes[id].goal) else None

    def recommended(evidence: Evidence | None = None) -> DecisionView:
        if not aim:
            raise InvalidInputError("This version has no objective, so it recommends no option.")
        return _with(DecisionView(net.decide(evidence=evidence)), "recommendation")

    def given(scenario: ScenarioView) -> tuple[Setting, DecisionView]:
        if scenario.problem:
            raise InvalidInputError(scenario.problem)
        setting = Setting.of(net, scenario.evidence)
        return setting, recommended(setting.evidence)

    checks: dict[str, Sequence[Check]] = {}

    def without_evidence() -> DecisionView:
        try:
            return recommended()
        except NoOptionLeftError as refusal:
            checks.update(refusal.checks)
            raise

    parts, panel = {"recommendation": attempt(without_evidence)}, {}
    if view := parts["recommendation"]["result"]:
        for part in "table", "curves", "information":
            parts[part] = attempt(partial(_with, view, part))
    if aim and has_answers(access.study):
        panel["preferences"] = attempt(lambda: _with(Agreement(access.study), "summary"))
        if found := panel["preferences"]["result"]:
            panel["questions"] = attempt(partial(_with, found, "questions"))
    scenarios = list_scenarios(access, model) if aim else []
    involved = [*([id] if id else []), *model.constraints]
    if view and parts["information"]["result"]:
        involved += (node for each in view.information.clear for node in each.nodes)
    return Decision(
        aim,
        _limits(model),
        checks,
        limit_rows(model, checks),
        set(model.with_inputs(involved)),
        parts,
        panel,
        list(zip(scenarios, attempt_each(given, scenarios), strict=True)),
    )


def _with(lazy: Lazy, *parts: str) -> Lazy:
    """Works these parts out now, as a refusal would break off the template that asks for them."""
    for part in parts:
        getattr(lazy, part)
    return lazy


def _limits(model: Model) -> list[str]:
    return [
        f"The {statistic_of(model, node, each.statistic)} must be {bound_of(model, node, each)}."
        for node, own in model.constraints.items()
        for each in own
    ]
