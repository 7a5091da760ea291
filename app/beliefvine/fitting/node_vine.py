"""The vine of one node and its parents, estimated from their columns arc by arc.

An arc joins the node and a parent, both given the earlier parents. The parent's conditional
distribution is estimated too, by pair copulas among the parents. So it needs no data on other
ancestors and no integral, and does not assume that the graph above the node is right.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from beliefvine.fitting.arcs import Parents
from beliefvine.fitting.correlations import Ties, normal_score_correlations, rank_columns
from beliefvine.fitting.effective_rows import design_effects
from beliefvine.fitting.latent import Scores, drawn_under_normal, redrawn
from beliefvine.fitting.pairs import Pair, Rotated
from beliefvine.fitting.ranks import Ranks
from beliefvine.fitting.selection import Selection, describe, select
from beliefvine.messages import NodeId
from beliefvine.network.copulas import Copula
from beliefvine.numerics.normal import Array

_Given = tuple[str, ...]
_Fit = Callable[[str, str, Pair], Rotated]  # of a node and the one that it is conditioned on

_FEWEST_ROWS, _ROWS_A_PARENT = 30, 5
# The Metropolis sweeps before each further round. Numbers settle in more rounds than families do.
_TO_SELECT, _TO_FIT = (8, 8), (3,) * 7
_MOST_REFINED = 4  # parents, beyond which further rounds cost too much
_MOST_GUIDED = 3  # conditions, beyond which following the graph could take exponentially many pairs


def complete_rows(data: Array, most: int) -> Array | None:
    """The rows without a missing cell, or `most` random ones, in their order.

    None if they cannot carry a vine.
    """
    rows = np.flatnonzero(~np.isnan(data).any(axis=1))
    if len(rows) > most:
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False))
    if len(rows) < max(_FEWEST_ROWS, _ROWS_A_PARENT * data.shape[1]):
        return None
    return data[rows] if np.ptp(data[rows], axis=0).all() else None


def select_copulas(
    data: Array, node: str, parents: Parents, copulas: Mapping[str, Copula]
) -> dict[str, Selection]:
    """What each of a node's arcs shows against its family in `copulas`, by parent.

    `data` has complete rows of the parents, in their order, and then of the node. Each arc is given
    the copulas that describe the earlier ones best.
    """
    found, rng = dict[str, Selection](), np.random.default_rng(0)
    ranks = _ranks(data, node, parents)
    effects = dict(zip(parents[node], design_effects(ranks).tolist(), strict=True))

    def fit(parent: str, pair: Pair) -> Rotated:
        found[parent] = select(pair, copulas.get(parent, "normal"), rng, effects[parent])
        return found[parent].working

    _estimate(data, ranks, node, parents, fit, "latent", _TO_SELECT)
    return {parent: found[parent] for parent in parents[node]}


def rank_correlations_under(
    data: Array, node: str, parents: Parents, copulas: Mapping[str, Copula], ties: Ties = "latent"
) -> dict[str, float]:
    """The conditional rank correlations of a node's arcs under these families, likewise."""
    found: dict[str, float] = {}

    def fit(parent: str, pair: Pair) -> Rotated:
        fitted = pair.fit(copulas.get(parent, "normal"))
        found[parent] = fitted.copula.rank_correlation
        return fitted

    _estimate(data, _ranks(data, node, parents), node, parents, fit, ties, _TO_FIT)
    return {parent: found[parent] for parent in parents[node]}


def _ranks(data: Array, node: str, parents: Parents) -> list[Ranks]:
    return rank_columns(data, [NodeId(name) for name in (*parents[node], node)])


def _estimate(
    data: Array,
    ranks: Sequence[Ranks],
    node: str,
    parents: Parents,
    fit_arc: Callable[[str, Pair], Rotated],
    ties: Ties,
    rounds: Sequence[int],
) -> None:
    """Calls `fit_arc` for each arc in turn, and again in each round of stochastic EM.

    A tied parent is conditioned on at a draw of its score: at first under the normal copula, and
    then under the vine that was found, if that is another.
    """
    names, rng = [*parents[node], node], np.random.default_rng(0)
    labels = list(map(NodeId, names))
    columns = [Scores.of(each, as_points=ties == "average") for each in ranks]
    if any(each.ends is not None for each in columns):
        columns = drawn_under_normal(columns, normal_score_correlations(data, labels).matrix, rng)

    def fit(child: str, other: str, pair: Pair) -> Rotated:
        return fit_arc(other, pair) if child == node else describe(pair, rng)

    is_given_ties = any(each.ends is not None for each in columns[:-2])
    is_refined = is_given_ties and len(parents[node]) <= _MOST_REFINED
    for sweeps in (*rounds, 0) if is_refined else (0,):
        vine = _Vine(dict(zip(names, columns, strict=True)), parents, fit, {})
        vine.conditional(node, tuple(parents[node]))
        if not sweeps or vine.is_normal:
            break
        columns = redrawn(columns, vine.log_density, rng, sweeps)


class _Vine:
    """Conditional scores by h-functions. A pair's copula is fitted when it is first needed."""

    def __init__(
        self,
        columns: Mapping[str, Scores],
        parents: Parents,
        fit: _Fit,
        copulas: dict[tuple[str, _Given], Rotated],
    ) -> None:
        self._names, self._parents, self._fit, self._copulas = tuple(columns), parents, fit, copulas
        self._known: dict[tuple[str, _Given], Scores] = {(n, ()): s for n, s in columns.items()}

    @property
    def is_normal(self) -> bool:
        return all(each.copula.family == "normal" for each in self._copulas.values())

    def conditional(self, node: str, given: _Given) -> Scores:
        if (node, given) not in self._known:
            copula, own, other, _ = self._step(node, given)
            self._known[node, given] = own.through(lambda scores: copula.h(scores, other.values))
        return self._known[node, given]

    def log_density(self, *values: Array) -> Array:
        """That of the fitted vine's copula, at other scores of its columns."""
        columns = dict(zip(self._names, map(Scores, values), strict=True))
        vine, total = _Vine(columns, self._parents, self._fit, self._copulas), np.zeros(1)
        for place, node in enumerate(self._names):
            given = self._names[:place]
            while given:
                copula, own, other, given = vine._step(node, given)
                total = total + copula.log_density(own.values, other.values)
        return total

    def _step(self, node: str, given: _Given) -> tuple[Rotated, Scores, Scores, _Given]:
        """The copula that adds the last condition, its two arguments, and the other conditions."""
        last = self._last(node, given)
        rest = tuple(name for name in given if name != last)
        own, other = self.conditional(node, rest), self.conditional(last, rest)
        if (node, given) not in self._copulas:
            self._copulas[node, given] = self._fit(node, last, Pair(own, other))
        return self._copulas[node, given], own, other, rest

    def _last(self, node: str, given: Sequence[str]) -> str:
        """The condition to add last: if possible, one whose pair is an arc, or independent."""
        if node == self._names[-1] or len(given) > _MOST_GUIDED:
            return given[-1]
        among = {node, *given}
        own = {name: [p for p in self._parents.get(name, ()) if p in among] for name in among}
        childless = [name for name in given if not any(name in each for each in own.values())]
        for name in reversed(childless):
            if node not in own[name][:-1]:
                return name
        return own[node][-1] if own[node] else given[-1]
