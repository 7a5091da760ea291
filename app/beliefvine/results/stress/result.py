"""The result of a stress test of some nodes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from beliefvine.charts.rendering import notebook_html
from beliefvine.errors import InvalidInputError, TooWideError
from beliefvine.lazy import lazy
from beliefvine.messages import Message, NodeId, in_quotes
from beliefvine.model.model import Model
from beliefvine.model.outcomes import Outcome, unsuited
from beliefvine.network.actions import open_choices
from beliefvine.network.choices import combinations, no_distribution, undecided_refusal
from beliefvine.network.copulas import COPULAS
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.results.condition import NotATargetError
from beliefvine.results.question import Question
from beliefvine.results.stress.best_options import BestOptions
from beliefvine.results.stress.node import Effort, NodeStress
from beliefvine.results.stress.trials import Trial
from beliefvine.tabular import Column, Table, Tabular


def stresses(
    model: Model, network: Network, evidence: Evidence, node: str, outcome: Outcome, effort: Effort
) -> list[NodeStress]:
    """A node's test under each combination of the open choices that it depends on."""
    if node in model.choices:
        raise no_distribution(node)
    for each in outcome.statistics:
        if reason := unsuited(each, model.by_id[node].named_states):
            raise InvalidInputError("For {node}, {why}.", node=NodeId(node), why=reason)
    options = combinations(open_choices(network, evidence, [node]))
    return [NodeStress(model, network, evidence, node, outcome, each, effort) for each in options]


class StressResult(Tabular):
    """What some nodes' statistics would be if arcs had other copulas.

    `result[id]` is one node's test. A node that depends on an open choice has one for each option
    in `tests`. As a table, it has a row for each statistic and a column for each family.
    """

    def __init__(
        self,
        model: Model,
        network: Network,
        evidence: Evidence,
        asked: Mapping[str, Outcome],
        effort: Effort,
        basis: str,
    ) -> None:
        with suppress(TooWideError):  # which need not be a part that bears on the targets
            Question(network, evidence, ())  # refuses bad evidence
        self.model, self.evidence, self._network, self._basis = model, evidence, network, basis
        self.tests = [
            each
            for node, outcome in asked.items()
            for each in stresses(model, network, evidence, node, outcome, effort)
        ]

    def __getitem__(self, node: str) -> NodeStress:
        for each in self.tests:
            if each.node == node and each.choices:
                refusal = undecided_refusal(node, list(each.choices))
                raise refusal.within("{reason} Or read it under each, from the result's `tests`.")
            if each.node == node:
                return each
        raise NotATargetError(node)

    @lazy
    def best_options(self) -> BestOptions | None:
        """Whether the best option changes, if the objective is a target and a choice is open."""
        is_asked = any(each.node == self.model.objective for each in self.tests)
        return BestOptions.of(self.model, self._network, self.evidence) if is_asked else None

    def to_dict(self) -> dict[str, Column]:
        rows = [(test, n) for test in self.tests for n in range(len(test.modelled.figures) or 1)]
        columns = self._subjects(rows)
        columns |= _numbers("modelled", [(test.modelled, n) for test, n in rows])
        for copula in COPULAS:
            columns |= _numbers(copula, [(test.under.get(copula), n) for test, n in rows])
        remarks = [
            " ".join(map(str, [test.modelled.problem] if not test.under else test.remarks))
            for test, _ in rows
        ]
        return columns | ({"remark": remarks} if any(remarks) else {})

    def arcs(self) -> Table:
        """A row for each arc that was tried: the leading statistic if it alone had each family."""
        rows = [(test, arc) for test in self.tests for arc in test.arcs]
        columns = self._subjects([(test, test.leading) for test, _ in rows])
        columns |= {
            "parent": [arc.parent for _, arc in rows],
            "child": [arc.node for _, arc in rows],
            "rank correlation": [arc.rank_correlation for _, arc in rows],
            "copula": [arc.copula for _, arc in rows],
        }
        for copula in COPULAS:
            columns |= _numbers(copula, [(arc.under.get(copula), 0) for _, arc in rows])
        verdicts = (str(test.arcs_verdict) for test in self.tests if test.arcs_verdict)
        return Table(columns, " ".join([self._basis, *verdicts]))

    @property
    def caption(self) -> str:
        verdicts = [
            f"{f'With {each.option}: ' if each.option else ''}{each.verdict}" for each in self.tests
        ]
        return " ".join([self._basis, *verdicts])

    def _repr_html_(self) -> str:
        def in_words(message: Message) -> str:
            return message.text(lambda id: in_quotes(self.model.titles.get(id, id)))

        return notebook_html("stress", found=self, basis=self._basis, in_words=in_words)

    def _subjects(self, rows: Sequence[tuple[NodeStress, int]]) -> dict[str, Column]:
        columns: dict[str, Column] = {"node": [test.node for test, _ in rows]}
        if any(test.choices for test in self.tests):
            columns["option"] = [test.option for test, _ in rows]
        figures = [test.modelled.figures[n : n + 1] for test, n in rows]
        return columns | {"statistic": [own[0].label if own else "" for own in figures]}


def _numbers(name: str, cells: Sequence[tuple[Trial | None, int]]) -> dict[str, Column]:
    """The values of some trials' figures, and their errors if any has one."""
    figures = [trial.figures[place] if trial and trial.figures else None for trial, place in cells]
    values = np.array([each and each.value for each in figures], dtype=float)
    errors = np.array([each and each.error for each in figures], dtype=float)
    return {name: values} if np.isnan(errors).all() else {name: values, f"{name} error": errors}
