"""Discretisation: the cut points that divide each node's range into states."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from beliefvine.errors import InvalidInputError
from beliefvine.inference.infer import SAMPLES, infer, sample_of
from beliefvine.inference.monte_carlo.samples import VALUES_KEPT
from beliefvine.marginals import Distribution, Empirical, Ordinal
from beliefvine.marginals.base import LARGEST_VALUE
from beliefvine.messages import NodeId
from beliefvine.network.choices import combinations
from beliefvine.network.extents import extents
from beliefvine.network.network import Network
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array, log_mass, truncated_quantile
from beliefvine.values import Value

DEFAULT_STATES = 10
MOST_STATES = 100
_RAREST_STATE = 1e-12
_NARROWEST_STATE = 1e-7  # in normal scores
_STRAY_SHARE = 1e-6  # of the other values, the most that an atom's own state may hold
_LARGEST_SCORE = 40.0  # no double is as small as the probability beyond it


class Cuts(Value):
    """One node's cut points. A value on a cut belongs to the state above it.

    `values` are the cut points and `scores` their normal scores, which for a formula come from a
    sample. `low` and `high` are the finite ends of the range. An ordinal node has `names`, is cut
    midway between their positions, and may have states of probability zero. So is a choice,
    which has no `scores`, as its options have no probabilities.
    """

    values: tuple[float, ...]
    scores: tuple[float, ...]
    low: float | None = None
    high: float | None = None
    names: tuple[str, ...] | None = None
    state_values: tuple[float, ...] | None = None

    @property
    def in_units(self) -> tuple[float, ...]:
        """The cut points in the node's unit. Where states have values, midway between those."""
        if self.state_values is None:
            return self.values
        return tuple((low + high) / 2 for low, high in pairwise(self.state_values))

    @property
    def is_choice(self) -> bool:
        return bool(self.values) and not self.scores

    @property
    def states(self) -> int:
        return len(self.values) + 1

    @property
    def edges(self) -> tuple[float, ...]:
        """The cut points, with the two ends of the range around them. Those may be infinite."""
        low = -np.inf if self.low is None else self.low
        return low, *self.values, np.inf if self.high is None else self.high

    @property
    def score_edges(self) -> Array:
        return np.array([-np.inf, *self.scores, np.inf])

    @property
    def probabilities(self) -> Array:
        edges = self.score_edges
        return np.exp(log_mass(edges[:-1], edges[1:]))

    def without_impossible(self) -> "Cuts":
        """The cut points that remain when each state of probability zero joins a neighbour."""
        kept = np.flatnonzero(self.probabilities)[:-1]
        return Cuts(values=[self.values[k] for k in kept], scores=[self.scores[k] for k in kept])


def cut_points(
    network: Network,
    states: int = DEFAULT_STATES,
    overrides: Mapping[str, int | Sequence[float]] | None = None,
) -> dict[str, Cuts]:
    """The cut points of all nodes, for `states` equally likely states each.

    `overrides` gives some nodes their own number of states, or their own cut points. An ordinal
    node keeps its states. Atoms are never split, so empirical marginals and formulas may get fewer.
    A formula that depends on choices has one set of states, which spans its results under them all.
    """
    overrides = overrides or {}
    for node in overrides:
        if node not in network.undecided:
            network.place(node)
    cuts = {
        choice: Cuts(
            values=np.arange(0.5, len(options) - 1).tolist(),
            scores=(),
            names=tuple(options),
            state_values=network.option_values.get(choice),
        )
        for choice, options in network.choices.items()
    }
    for node, marginal in zip(network.ids, network.marginals, strict=True):
        with _states_of(node):
            if isinstance(marginal, Ordinal):
                own = _ordinal(marginal, overrides.get(node))
                cuts[node] = own.replace(state_values=network.state_values.get(node))
            else:
                cuts[node] = _cut(marginal, overrides.get(node, states))
    for node, takings, results in _formula_samples(network):
        with _states_of(node):
            request = overrides.get(node, states)
            if results.min() == results.max() and not all(
                extents(each)[node].is_constant for each in takings
            ):
                cuts[node] = _rare_event(takings, node, results, request)
                continue
            sampled = _cut(_empirical_marginal(results), request)
        cuts[node] = sampled.replace(low=None, high=None)  # a larger sample reaches further
    return cuts


def _formula_samples(network: Network) -> Iterator[tuple[str, list[Network], Array]]:
    """Each formula, the network under each combination of its choices, and its results in those."""
    alike = defaultdict(list)
    for node in network.written:
        alike[network.undecided.get(node, ())].append(node)
    for choices, nodes in alike.items():
        own = combinations({choice: network.choices[choice] for choice in choices})
        takings, size = list(map(network.taking, own)), SAMPLES // len(own)
        for part in chunks(len(nodes), SAMPLES, VALUES_KEPT):
            sample = np.hstack([sample_of(each, {}, nodes[part], size) for each in takings])
            for node, results in zip(nodes[part], sample, strict=True):
                yield node, takings, results


@contextmanager
def _states_of(node: str) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as refusal:
        raise refusal.within("States of {node}: {reason}", node=NodeId(node)) from None


def _rare_event(
    takings: list[Network],
    node: str,
    results: Array,
    request: int | Sequence[float],
) -> Cuts:
    """The cut of a formula that has one value in the whole sample, if it can have just one more."""
    possible = [extents(each)[node].values or () for each in takings]
    values = sorted(set().union(*possible))
    if all(possible) and len(values) == 2:
        middle = sum(values) / 2
        cut, *others = [middle] if isinstance(request, int) else request or [np.nan]
        if others or not values[0] < cut <= values[1]:
            raise InvalidInputError(
                "it is either {low:.12g} or {high:.12g}, so it takes one cut between those.",
                low=values[0],
                high=values[1],
            )
        is_upper = bool(results[0] < middle)
        found = (infer(each, {}, [node]) for each in takings)
        chance = np.fmax.reduce([each.chance(node, middle, upper=is_upper).value for each in found])
        if chance > 0:
            return Cuts(values=[cut], scores=[-ndtri(chance) if is_upper else ndtri(chance)])
    raise InvalidInputError(
        "all {total:,} results of its formula are {value:.12g}. Any other is too rare for tables "
        "that are counted from a sample. For the tables of the other nodes, take it out of the "
        "model: a saved version keeps it. Or rewrite it with one fixed loss, as in `event * 1000`.",
        total=len(results),
        value=results[0],
    )


def _empirical_marginal(results: Array) -> Empirical:
    if count := np.sum(~(np.abs(results) < LARGEST_VALUE)):
        raise InvalidInputError(
            "{count:,} of {total:,} results of its formula are not finite, or too large, and no "
            "state can hold them.",
            count=count,
            total=len(results),
        )
    if results.min() == results.max():
        raise InvalidInputError(
            "all {total:,} results of its formula are {value:.12g}.",
            total=len(results),
            value=results[0],
        )
    return Empirical.model_construct(values=tuple(results.tolist()))


def _ordinal(marginal: Ordinal, request: int | Sequence[float] | None) -> Cuts:
    if request not in (None, len(marginal.states)):
        raise InvalidInputError("an ordinal node keeps its own states.")
    return Cuts(
        values=np.arange(0.5, len(marginal.states) - 1).tolist(),
        scores=marginal.cuts.clip(-_LARGEST_SCORE, _LARGEST_SCORE).tolist(),
        names=marginal.states,
    )


def _cut(marginal: Distribution, request: int | Sequence[float]) -> Cuts:
    count = request if isinstance(request, int) else len(request) + 1
    if not 2 <= count <= MOST_STATES:
        raise InvalidInputError(
            "a node has from 2 to {most} states, not {count:,}.", most=MOST_STATES, count=count
        )
    if isinstance(request, int):
        values, scores = _equally_likely(marginal, request)
    else:
        values, scores = np.array(request, dtype=float), _scores_at(marginal, request)
    low, high = (end if np.isfinite(end) else None for end in marginal.support)
    return Cuts(values=values.tolist(), scores=scores.tolist(), low=low, high=high)


def _equally_likely(marginal: Distribution, states: int) -> tuple[Array, Array]:
    """The cut points and their normal scores."""
    probabilities = np.arange(1, states) / states
    if isinstance(marginal, Empirical):
        values = marginal.gaps_near(probabilities)
        return values, marginal.score_below(values)
    scores = ndtri(probabilities)
    values = marginal.value(scores)
    if marginal.has_atoms and len(inside := _around_atoms(marginal, values)):
        return inside, marginal.score_below(inside)
    # Values that are rounded together would not name the states that the scores do.
    if not np.abs(marginal.score(values) - scores).max() < 1e-3:
        raise InvalidInputError(
            "its values lie too close together for {count} equally likely states. Choose fewer, "
            "or give cut points.",
            count=states,
        )
    return values, scores


def _around_atoms(marginal: Distribution, quantiles: Array) -> Array:
    """Cut points near the quantiles. An atom cannot be divided, so there may be fewer."""
    low, high = marginal.support
    if marginal.is_count:
        cuts = np.minimum(quantiles, high - 1) + 0.5
    else:
        cuts = _with_ends_apart(marginal, quantiles)
    cuts = np.unique(cuts[(low < cuts) & (cuts < high)])
    scores = marginal.score_below(cuts)
    cuts, scores = cuts[np.isfinite(scores)], scores[np.isfinite(scores)]
    return cuts[np.diff(scores, prepend=-np.inf) > _NARROWEST_STATE]


def _with_ends_apart(marginal: Distribution, quantiles: Array) -> Array:
    """The quantiles, where those on an atom at an end of the range make it a state of its own."""
    low, high = marginal.support
    start, stop = marginal.score(low), marginal.score_below(high)
    if not start < stop:
        return np.array([(low + high) / 2])

    def of_the_rest(shares: Array) -> Array:
        return marginal.value(truncated_quantile(ndtri(shares), start, stop))

    nearest = of_the_rest(np.array([_STRAY_SHARE, 1 - _STRAY_SHARE]))
    beside = [
        end + float(f"{(value - end) / 2:.1g}")
        for end, value in zip((low, high), nearest, strict=True)
        if end in quantiles and marginal.is_tied(end)
    ]
    if np.isin(quantiles, (low, high)).all():  # so the little that is left is divided
        states = len(quantiles) + 1 - len(beside)
        quantiles = of_the_rest(np.arange(1, states) / states)
    return np.append(quantiles, beside)


def _scores_at(marginal: Distribution, values: Sequence[float]) -> Array:
    """The normal scores of given cut points, which must leave every state some probability."""
    low, high = marginal.support
    for before, value in zip([low, *values], values, strict=False):
        if not low < value < high:
            raise InvalidInputError(
                "the cut at {value:.12g} is not inside its range, {low:.12g} to {high:.12g}.",
                value=value,
                low=low,
                high=high,
            )
        if value <= before:
            raise InvalidInputError(
                "cuts must rise, but {before:.12g} is followed by {value:.12g}.",
                before=before,
                value=value,
            )
    scores = marginal.score_below(values)
    edges = np.array([-np.inf, *scores, np.inf])
    starts, ends = edges[:-1], edges[1:]
    empty = ~(log_mass(starts, ends) >= np.log(_RAREST_STATE)) | (ends < starts + _NARROWEST_STATE)
    if empty.any():
        start, end = [low, *values, high][empty.argmax() :][:2]
        raise InvalidInputError(
            "the state from {start:.12g} to {end:.12g} has next to no probability. Move or remove "
            "a cut.",
            start=start,
            end=end,
        )
    return scores
