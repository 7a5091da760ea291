"""Every node's distribution given evidence."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from app.engine.evidence import Evidence, Interval
from app.engine.given import Given
from app.engine.laws import Laws, condense
from app.engine.moments import NARROW
from app.engine.network import Network
from app.engine.normal import Array, Indices
from app.errors import InvalidInputError

_VALUES_AT_ONCE = 2**19


@dataclass(frozen=True)
class Summary:
    """A row for each target. A moment is NaN where the tails are too heavy for it."""

    mean: Array
    sd: Array
    quantiles: Array  # (targets, levels)


class Posterior:
    """The distributions of `targets` (by default all nodes) given `evidence`."""

    def __init__(
        self, network: Network, evidence: Evidence, targets: Sequence[str] | None = None
    ) -> None:
        self.network, self.evidence = network, evidence
        self.targets = network.ids if targets is None else tuple(dict.fromkeys(targets))
        self._nodes = (
            np.arange(len(network.ids))
            if targets is None
            else np.array([network.index(node) for node in self.targets], dtype=np.intp)
        )
        self._given = Given(network, evidence)

    def only(self, target: str) -> "Posterior":
        """For one target, without working through the evidence again."""
        narrowed = copy(self)
        narrowed.targets, narrowed._nodes = (target,), np.array([self.network.index(target)])
        vars(narrowed).pop("_laws", None)
        return narrowed

    @property
    def evidence_probability(self) -> float | None:
        """That of the intervals given the values, or None without intervals."""
        return min(float(np.exp(self._given.cubature[2])), 1.0) if self._given.box else None

    def summary(self, levels: Sequence[float]) -> Summary:
        moments = np.zeros((2, len(self.network.ids)))
        for node, value in self._given.values.items():
            moments[0, node] = value
        for laws in self._laws:
            moments[:, laws.nodes] = self.network.moments.of(laws)
        for node in np.flatnonzero(np.isfinite(self.network.moments.tail_indices)).tolist():
            # A moment within rounding of the order at which they end is infinite.
            moments[np.array([1, 2]) >= self._tail_index(node) - 1e-9, node] = np.nan
        mean, sd = moments[:, self._nodes]
        return Summary(mean, sd, self.quantiles(levels))

    def quantiles(self, levels: Sequence[float]) -> Array:
        """(targets, levels)."""
        network = self.network
        result = np.zeros((len(network.ids), len(levels)))
        for laws in self._laws:
            scores = laws.quantiles(np.array(levels))
            result[laws.nodes] = network.tables.values(laws.nodes, scores)
            for row in np.flatnonzero((laws.sd < NARROW) | (laws.ends is not None)):
                result[laws.nodes[row]] = network.marginals[laws.nodes[row]].value(scores[row])
        for node, interval in self._given.intervals.items():
            result[node] = result[node].clip(*interval.ends)
        for node, value in self._given.values.items():
            result[node] = value
        if not (finite := np.isfinite(result).all(axis=1)).all():
            raise InvalidInputError(
                f"A quantile of '{network.ids[finite.argmin()]}' is too far out to compute."
            )
        return result[self._nodes]

    def cdf(self, values: Array) -> Array:
        """`P(X <= value)` for values (targets, m)."""
        row_of = np.zeros(len(self.network.ids), dtype=np.intp)
        row_of[self._nodes] = np.arange(len(self._nodes))
        result = np.empty_like(values)
        for laws in self._laws:
            scores = [self.network.marginals[n].score(values[row_of[n]]) for n in laws.nodes]
            result[row_of[laws.nodes]] = laws.tail(np.array(scores))
        for node, value in self._given.values.items():
            result[self._nodes == node] = values[self._nodes == node] >= value
        return result.clip(0, 1)

    def chance_above(self, name: str, threshold: float) -> float:
        """`P(X > threshold)`, with a small relative error however rare that is."""
        node, given = self.network.index(name), self._given
        if node in given.values:
            return float(given.values[node] > threshold)
        low, high = given.intervals[node].ends if node in given.intervals else (-np.inf, np.inf)
        if not low < threshold < high:
            return float(threshold <= low)
        score = self.network.marginals[node].score([[threshold]])
        (law,) = self._laws_of(np.array([node]))
        chance = min(float(law.tail(score, upper=True)[0, 0]), 1.0)
        if given.box is None or not 0 < chance < 0.05:
            return chance
        # The box's points seldom reach a rare event, so make the event part of the box.
        event = Interval(low=threshold, high=high if high < np.inf else None)
        try:
            both = Given(self.network, {**self.evidence, name: event})
        except InvalidInputError:  # too rare or too narrow to be evidence
            return chance
        return float(np.exp(both.cubature[2] - given.cubature[2]))

    @cached_property
    def _laws(self) -> list[Laws]:
        return list(self._laws_of(self._nodes))

    def _laws_of(self, nodes: Indices) -> Iterator[Laws]:
        """The laws of those among `nodes` that have no observed value."""
        given = self._given
        is_free = np.ones(len(given.sd), dtype=bool)
        is_free[given.observed] = False
        free = nodes[is_free[nodes]]
        if given.box is None:
            if len(free):
                yield Laws(free, given.centres[free, None], np.ones((len(free), 1)), given.sd[free])
            return

        points, weights, _ = given.cubature
        batch = _VALUES_AT_ONCE // len(weights)
        for start in range(0, len(free), batch):
            some = free[start : start + batch]
            centres = given.centres[some, None] + given.box_loadings[some] @ points
            yield from condense(some, centres, weights, given.sd[some])

        # Given the rest of the box, a node with an interval is a normal law cut to that interval.
        rows = np.flatnonzero(np.isin(given.boxed, nodes))
        if len(rows):
            boxed, cholesky = given.boxed[rows], given.box_loadings[given.boxed]
            inverse = solve_triangular(cholesky, np.eye(len(cholesky)), lower=True).T[rows]
            variance = 1 / np.vecdot(inverse, inverse)
            slopes = cholesky[rows] - variance[:, None] * inverse
            centres = given.centres[boxed, None] + slopes @ points
            yield from condense(boxed, centres, weights, np.sqrt(variance), given.ends[rows])

    def _tail_index(self, node: int) -> float:
        """The order from which a heavy-tailed node's moments are infinite, given the evidence.

        A score with variance `v` far out divides the marginal's index by `v`. Values and intervals
        with two ends reduce that variance, but an interval with an open end need not.
        """
        given, network = self._given, self.network
        ends = dict(zip(given.boxed.tolist(), given.ends, strict=True))
        pinned = [*given.values, *(other for other in ends if np.isfinite(ends[other]).all())]
        if node in pinned:
            return np.inf
        names = [network.ids[other] for other in pinned]
        explained = network.vine.basis(names, of="the evidence").directions
        variance = 1 - np.sum((explained @ network.vine.factor[node]) ** 2)
        is_open = np.isinf(ends.get(node, [np.inf, np.inf]))
        index = np.where(is_open, network.marginals[node].tail_indices, np.inf).min()
        return index / max(variance, 1e-300)
