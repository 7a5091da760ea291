"""The expected value of partial perfect information: of learning some nodes before choosing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from beliefvine.analysis.decision.cases import Far, redrawn
from beliefvine.analysis.decision.comparison import Comparison, Estimated
from beliefvine.analysis.decision.features import features_of
from beliefvine.analysis.decision.group_policy import group_policy
from beliefvine.analysis.decision.stretches import Learner, Stretch, far_values, stretches_of
from beliefvine.inference.monte_carlo.samples import VALUES_KEPT
from beliefvine.inference.monte_carlo.streams import side_by_side
from beliefvine.lazy import lazy
from beliefvine.network.relevance import d_connected
from beliefvine.numerics.grouping import chunks
from beliefvine.progress import Task

_MOST_REDRAWN, _MOST_INPUTS = 4, 32  # nodes, and their inputs in all
_UNSEEN = 0.002  # of the EVPI, that a switch beyond all cases may be worth
_CLEAR_ERRORS = 3


class Worth(NamedTuple):
    value: float
    error: float
    stretches: Sequence[Stretch] = ()
    far: Sequence[tuple[float, bool]] = ()  # the node's values that need more cases, as for `Far`

    @property
    def is_clear(self) -> bool:
        """Whether the error separates it from nothing."""
        return self.value > _CLEAR_ERRORS * self.error


class InformationValues:
    """What it is worth to learn nodes that do not depend on the choices."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._cases = comparison, comparison.cases
        self._network = self._cases.given.network

    @lazy
    def of_nodes(self) -> dict[str, Worth]:
        """A node that the graph shows to be independent of the objective is worth exactly 0."""
        found = dict.fromkeys(self._network.all_ids, Worth(0.0, 0.0))
        if len(self._comparison.admissible) == 1:
            return found
        found |= self._estimated([name for name in found if name in self._relevant])
        # Where a node is so rare that its only cases are those of a loss, the loss seems certain.
        doubtful = sorted((n for n in found if found[n].far), key=lambda n: -found[n].value)
        if leading := self._affordable(doubtful):
            far = [Far(name, *each) for name in leading for each in found[name].far]
            again = replace(self._comparison, cases=redrawn(self._cases, far))
            for name, worth in InformationValues(again)._estimated(leading).items():
                found[name] = worth._replace(value=min(worth.value, self._comparison.evpi.value))
        return found | {name: Worth(*found[name][:2]) for name in doubtful if name not in leading}

    def _affordable(self, names: Sequence[str]) -> list[str]:
        """The first few whose tails are quick to climb, as they have few inputs."""
        kept, left = [], _MOST_INPUTS
        for name in names:
            if (inputs := len(self._network.with_inputs([name]))) <= left:
                kept.append(name)
                left -= inputs
        return kept[:_MOST_REDRAWN]

    def _estimated(self, names: Sequence[str]) -> dict[str, Worth]:
        found, task, learner = {}, Task(len(names)), Learner(self._comparison)
        for block in chunks(len(names), len(self._cases.weights), VALUES_KEPT):
            for name, worth in zip(names[block], self._worths(learner, names[block]), strict=True):
                found[name] = worth
                task.advance()
        return found

    def of_group(self, names: Sequence[str]) -> Worth:
        """It is at least the worth of each member, and at most that of all information."""
        least = max((self.of_nodes[name] for name in names), key=lambda each: each.value)
        names = [name for name in names if name not in self._cases.given.fixed]
        if len(self._comparison.admissible) == 1 or self._relevant.isdisjoint(names):
            return Worth(0.0, 0.0)
        if self._determine(names):
            return Worth(*self._comparison.evpi)
        if len(names) == 1:
            return Worth(*least[:2])
        cases = self._cases
        scores = np.array([each.scores for each in features_of(cases, names)])
        learnt = group_policy(scores, self._comparison.gains, cases.weights, cases.replicates)
        value, error = cases.mean(learnt.gains)
        return Worth(*self._bounded(max(value, least.value), float(np.hypot(error, learnt.error))))

    def _worths(self, learner: Learner, names: Sequence[str]) -> Iterator[Worth]:
        features = features_of(self._cases, names)

        def worth(place: int) -> Worth:
            feature, determines = features[place], self._determine([names[place]])
            policy = learner.policy(names[place], feature, determines=determines)
            stretches = stretches_of(self._comparison, feature, policy)
            value = self._comparison.evpi if determines else self._bounded(*policy[:2])
            found = Worth(*value, stretches)
            if not (found.is_clear and stretches):
                return found
            return found._replace(far=far_values(self._comparison, feature, policy))

        return side_by_side(worth, range(len(names)))

    def _bounded(self, value: float, error: float) -> Estimated:
        """No more than all information is worth, and no surer than the far tails allow."""
        evpi = self._comparison.evpi.value
        return Estimated(min(value, evpi), float(np.hypot(error, _UNSEEN * evpi + self._one_case)))

    @lazy
    def _one_case(self) -> float:
        gains, weights = self._comparison.gains, self._cases.weights
        return float(weights.max() * np.abs(gains[:, self._cases.ordinary]).mean(axis=1).max())

    @lazy
    def _inputs(self) -> frozenset[str]:
        network = self._network
        return network.with_inputs([self._cases.objective]).difference(network.undecided)

    @lazy
    def _relevant(self) -> set[str]:
        if not (inputs := list(self._inputs)):
            return set()
        given = self._cases.given
        return d_connected(self._network, inputs[0], given.evidence, *inputs) - given.fixed

    def _determine(self, names: Sequence[str]) -> bool:
        """Whether these nodes and the evidence leave the objective no uncertainty."""
        known, formulas = {*names, *self._cases.given.fixed}, self._network.written
        waiting = [self._cases.objective]
        while waiting:
            if (node := waiting.pop()) in known or node in self._network.choices:
                continue
            if node not in formulas or formulas[node].trials:
                return False
            known.add(node)
            waiting += formulas[node].names
        return True
