"""Generated decisions put to `BeliefNet.decide`, and how right and honest its figures are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from beliefvine.results.decision import DecisionResult, Information
from benchmarks.decision.exact import Curves, Decision, Exact
from benchmarks.decision.problems import Problem, Seen
from benchmarks.harness import net_of

# The miss that is allowed in each kind of figure, and of what it is a share.
TARGETS = {
    "Mean": (0.01, "itself"),
    "Difference from the best": (0.01, "the best mean"),
    "Chance of being best": (0.01, "1"),
    "Regret": (0.03, "the largest"),
    "EVPI": (0.03, "itself"),
    "Value of a node": (0.03, "the largest"),
    "Value of a group": (0.03, "the largest"),
    "Loss from a node's policy": (0.03, "the largest value"),
    "Switching value": (np.inf, "the node's sd"),
}
_MOST_LISTED = 8
_ROUNDING = 1e-5  # of a figure's scale, to which a rule without an error is accurate


@dataclass(frozen=True)
class Figure:
    kind: str
    name: str
    value: float
    error: float | None  # as stated
    exact: Exact
    scale: float

    @property
    def miss(self) -> float:
        return abs(self.value - self.exact.value) / self.scale

    @property
    def errors_off(self) -> float:
        """The miss in stated errors, with the exact answer's own. It is 0 if none is stated."""
        if self.error is None:
            return 0
        return self.miss / (np.hypot(self.error, self.exact.error) / self.scale + _ROUNDING)

    @property
    def is_on_target(self) -> bool:
        return self.miss <= TARGETS[self.kind][0]

    def __str__(self) -> str:
        return (
            f"{self.name}, {self.kind.lower()}: {self.value:.5g} ± {self.error or 0:.2g} for "
            f"{self.exact.value:.5g}, off by {self.miss:.2%} or {self.errors_off:.1f} errors"
        )


def figures(problem: Problem) -> list[Figure]:
    net, exact = net_of(problem.document), problem.decision
    found = net.decide("cost", "min", problem.evidence, groups=problem.groups)
    return [*_of_options(problem, found, exact), *_of_information(problem, found, exact)]


def _of_options(problem: Problem, found: DecisionResult, exact: Decision) -> Iterator[Figure]:
    means, chances = exact.means, exact.chances_best()
    evpi = exact.worth(np.eye(len(exact.centre)))
    regrets, best = means - means.min() + evpi.value, means[found.options.index(found.best_option)]
    yield Figure("EVPI", problem.name, found.evpi, found.evpi_error, evpi, evpi.value)
    for n, each in enumerate(found.options):
        name = f"{problem.name}, {each.label}"
        yield Figure("Mean", name, each.mean, each.mean_error, Exact(means[n]), means[n])
        chance = Exact(chances.value[n], chances.error[n])
        kind = "Chance of being best"
        yield Figure(kind, name, each.chance_best, each.chance_best_error, chance, 1)
        if not each.is_best:
            kind, difference = "Difference from the best", Exact(means[n] - best)
            yield Figure(kind, name, each.difference, each.difference_error, difference, best)
            regret = Exact(regrets[n], evpi.error)
            yield Figure("Regret", name, each.regret, each.regret_error, regret, regrets.max())


def _of_information(problem: Problem, found: DecisionResult, exact: Decision) -> Iterator[Figure]:
    """Values are measured against the largest of a single node, or against their own if larger."""
    curves = node_curves(problem)
    largest = max(each.worth for each in curves.values())
    for each in found.information:
        name, own = f"{problem.name}, {each.name}", curves.get(each.name)
        if each.is_group:
            worth = exact.worth([problem.seen[node].sum for node in each.nodes])
            scale = max(largest, worth.value)
            yield Figure("Value of a group", name, each.value, each.error, worth, scale)
        elif own:
            yield Figure("Value of a node", name, each.value, each.error, Exact(own.worth), largest)
            if each.policy:
                taken = [found.options.index(advice.option) for advice in each.policy]
                yield from _of_policy(name, each, taken, problem.seen[each.name], own, largest)


def node_curves(problem: Problem) -> dict[str, Curves]:
    """For each node that is not known already."""
    exact, found = problem.decision, {}
    for node, seen in problem.seen.items():
        if exact.prior.sd(seen.sum) > 1e-6:
            curves = exact.curves(seen.sum)
            found[node] = curves.binned(seen.cuts) if len(seen.cuts) else curves
    return found


def _of_policy(
    name: str, found: Information, taken: list[int], seen: Seen, curves: Curves, largest: float
) -> Iterator[Figure]:
    values, costs = curves
    highs = np.array([each.high for each in found.policy[:-1]])
    errors = np.array([each.high_error for each in found.policy[:-1]])
    if seen.is_log:
        highs, errors = np.log(highs), errors / highs
    followed = np.take(taken, np.searchsorted(highs, values))
    loss = (costs[followed, np.arange(len(values))] - costs.min(axis=0)).sum()
    yield Figure("Loss from a node's policy", name, loss, None, Exact(0.0), largest)
    if len(seen.cuts):
        return
    step, sd = values[1] - values[0], np.ptp(values) / 22
    for high, error, first, second in zip(highs, errors, taken, taken[1:], strict=False):
        lead = costs[first] - costs[second]
        crossings = values[:-1][(lead[:-1] < 0) & (lead[1:] > 0)] + step / 2
        nearest = min(crossings, key=lambda x: abs(x - high), default=np.inf)
        yield Figure("Switching value", name, high, error, Exact(nearest, step / 2), sd)


def _row(kind: str, own: Sequence[Figure]) -> str:
    (target, scale), misses = TARGETS[kind], [each.miss for each in own if each.miss < np.inf]
    beyond, false = sum(not each.is_on_target for each in own), len(own) - len(misses)
    cells = (
        kind,
        f"{len(own):,}",
        "" if own[0].error is None else f"{np.mean([x.errors_off <= 2 for x in own]):.0%}",
        scale,
        f"{np.median(misses):.2%}",
        f"{max(misses):.2%}",
        f"{beyond} beyond {target:.0%}" if target < 1 else f"{false} where there is none",
    )
    return f"| {' | '.join(cells)} |"


def summary(found: Sequence[Figure]) -> Iterator[str]:
    yield "| Figure | Count | Within two errors | As a share of | Median | Worst | Off target |"
    yield f"|{'---|' * 7}"
    for kind in TARGETS:
        if own := [each for each in found if each.kind == kind]:
            yield _row(kind, own)
    lists = {
        "Off target": sorted((x for x in found if not x.is_on_target), key=lambda x: -x.miss),
        "Most errors off": sorted(found, key=lambda each: -each.errors_off),
    }
    for title, listed in lists.items():
        if listed:
            yield f"\n{title}:\n"
            yield from (f"- {each}" for each in listed[:_MOST_LISTED])
