"""The result of deciding: the options side by side, and what is worth finding out first."""

from dataclasses import dataclass

import numpy as np

from beliefvine.analysis.decision.cases import draw_cases
from beliefvine.analysis.decision.comparison import Comparison
from beliefvine.analysis.decision.information import InformationValues, Worth
from beliefvine.analysis.decision.stretches import Stretch
from beliefvine.charts.rendering import notebook_html
from beliefvine.lazy import lazy
from beliefvine.model.model import Model
from beliefvine.model.option_wording import option_label
from beliefvine.network.choices import Combination
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.progress import tracked
from beliefvine.results.captions import given_in_words
from beliefvine.results.condition import ConditionResult
from beliefvine.results.constraints import Check, Checker, NoOptionLeftError
from beliefvine.results.decision_problem import Problem
from beliefvine.results.decision_view import DecisionView
from beliefvine.results.question import Question
from beliefvine.tabular import Column, Tabular


@dataclass(frozen=True, kw_only=True)
class Option:
    """One option of each open choice, and how it compares. Errors are standard errors.

    `difference` is its mean less that of the best, and `is_tied` says that the error cannot
    separate the two. `chance_best` and `regret` are among the options that are not ruled out, and
    None for the others. A `chance_best` of 0 only means that no case was met.
    """

    choices: dict[str, str]
    label: str
    mean: float
    mean_error: float
    difference: float
    difference_error: float
    chance_best: float | None
    chance_best_error: float | None
    regret: float | None  # the expected shortfall from the option that turns out best
    regret_error: float | None
    is_best: bool
    is_tied: bool
    checks: tuple[Check, ...]

    @property
    def is_ruled_out(self) -> bool:
        return not all(each.is_met for each in self.checks)


@dataclass(frozen=True)
class Advice:
    """The best option if a node turns out to lie between `low` and `high`, which has this `chance`.

    Those are infinite at the ends. For a node with few values both are one of them, and `state`
    names it if it has a name. They are NaN where a formula is undefined.
    """

    option: Option
    low: float
    high: float
    high_error: float
    state: str | None
    chance: float


@dataclass(frozen=True)
class Information:
    """What it is worth, in the objective's unit, to learn a node or a group before choosing.

    Only a single node whose value `is_clear` has a `policy`, in the order of its values.
    """

    name: str  # the node's id, or the group's name
    label: str
    nodes: tuple[str, ...]
    is_group: bool
    value: float
    error: float
    is_clear: bool  # whether the error separates it from nothing
    policy: tuple[Advice, ...]


class DecisionResult(Tabular):
    """The options compared on the same cases. As a table, it has a row for each.

    The values of information are computed when they are first asked for. They suppose that the
    choice is then made among the options that are not ruled out now.
    """

    def __init__(
        self,
        model: Model,
        network: Network,
        problem: Problem,
        evidence: Evidence,
        basis: str,
    ) -> None:
        self.model, self.evidence, self._basis = model, evidence, basis
        self.objective, self.goal = problem.objective, problem.goal
        self.constraints, self.groups = problem.constraints, problem.groups
        self.undecided = tuple(network.undecided)  # the formulas that depend on choices
        self._question = Question(network, evidence, ())
        cases = draw_cases(network, evidence, self.objective)
        labels = [option_label(model, each) for each in cases.combinations]
        checks = Checker(model, cases, self._under).of_all(self.constraints)
        admissible = [n for n, own in enumerate(checks) if all(each.is_met for each in own)]
        if not admissible:
            raise NoOptionLeftError(model, dict(zip(labels, checks, strict=True)))
        self.comparison = Comparison(cases, self.goal, admissible)
        self.options = [
            self._option(n, *own) for n, own in enumerate(zip(labels, checks, strict=True))
        ]

    @property
    def best_option(self) -> Option:
        return self.options[self.comparison.best]

    @property
    def best(self) -> dict[str, str]:
        """The choices of the best option, which serve as evidence that takes it."""
        return self.best_option.choices

    @property
    def evpi(self) -> float:
        """The expected value of perfect information: the most that finding out can be worth."""
        return self.best_option.regret or 0.0

    @property
    def evpi_error(self) -> float:
        return self.best_option.regret_error or 0.0

    @property
    def evppi(self) -> dict[str, float]:
        """The values of `information`, by node id or group name."""
        return {each.name: each.value for each in self.information}

    @lazy
    def information(self) -> list[Information]:
        """For each group, and each node that does not depend on the choices, by falling value."""
        values = InformationValues(self.comparison)
        found = [self._information(node, (node,), own) for node, own in values.of_nodes.items()]
        for name, nodes in tracked(self.groups.items()):
            found.append(self._information(name, nodes, values.of_group(nodes)))
        return sorted(found, key=lambda each: (not each.is_clear, -each.value))

    def given(self, option: Option) -> ConditionResult:
        """The distributions of all nodes if this option is taken."""
        return self._under(option.choices)

    def to_dict(self) -> dict[str, Column]:
        columns: dict[str, Column] = {
            choice: [each.choices[choice] for each in self.options] for choice in self.best
        }
        for name in "mean", "difference", "chance_best", "regret":
            for field in name, f"{name}_error":
                numbers = [getattr(each, field) for each in self.options]
                heading = field.replace("_", " ")
                columns[heading + " " * (heading in self.best)] = np.array(numbers, dtype=float)
        for field in "is_best", "is_tied", "is_ruled_out":
            columns[field.replace("_", " ")] = [getattr(each, field) for each in self.options]
        return columns

    @property
    def caption(self) -> str:
        aim = "minimise" if self.goal == "min" else "maximise"
        given = given_in_words(self.model, self.evidence)
        title = self.model.titles[self.objective]
        return f"{self._basis} {given} The aim is to {aim} the mean of {title}."

    def _repr_html_(self) -> str:
        return notebook_html("decision", view=DecisionView(self))

    def _under(self, combination: Combination) -> ConditionResult:
        nodes = [node.id for node in self.model.nodes if not node.options]
        question = self._question.taking(combination, nodes)
        return ConditionResult(self.model, question, self._basis, "unnamed")

    def _option(self, place: int, label: str, checks: tuple[Check, ...]) -> Option:
        own, is_in = self.comparison, place in self.comparison.admissible
        difference = own.difference(place, own.best)
        chance, chance_error = own.chance_best(place) if is_in else (None, None)
        regret, regret_error = own.regret(place) if is_in else (None, None)
        return Option(
            choices=own.cases.combinations[place],
            label=label,
            mean=own.means[place].value,
            mean_error=own.means[place].error,
            difference=difference.value,
            difference_error=difference.error,
            chance_best=chance,
            chance_best_error=chance_error,
            regret=regret,
            regret_error=regret_error,
            is_best=place == own.best,
            is_tied=is_in and place != own.best and own.is_tied(place, own.best),
            checks=checks,
        )

    def _information(self, name: str, nodes: tuple[str, ...], worth: Worth) -> Information:
        is_group, is_clear = name in self.groups, worth.is_clear
        switches = is_clear and len({each.option for each in worth.stretches}) > 1
        policy = tuple(self._advice(name, each) for each in worth.stretches) if switches else ()
        label = name if is_group else self.model.by_id[name].title
        return Information(name, label, nodes, is_group, worth.value, worth.error, is_clear, policy)

    def _advice(self, id: str, stretch: Stretch) -> Advice:
        node, low, high, state = self.model.by_id[id], stretch.low, stretch.high, None
        if (states := ("no", "yes") if id in self.model.yes_no else node.states) and low == high:
            state = states[int(low)]
            low = high = node.state_values[int(low)] if node.state_values else low
        option = self.options[stretch.option]
        return Advice(option, low, high, stretch.high_error, state, stretch.chance)
