"""Conditioning on each of many rows of evidence, with the same results as `infer`.

Among nodes with only normal arcs above them, rows that observe and set the same ones, to untied
values, are vectorised. Their other targets, and all other rows, go to `infer` one by one.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.inference.copula_posterior import TooManyIntervalsError
from beliefvine.inference.gaussian.conditional import ConditionalNormal
from beliefvine.inference.gaussian.vectorised import VectorisedConditional, point_scores
from beliefvine.inference.infer import Inference, infer
from beliefvine.marginals.state_values import StateDistribution
from beliefvine.network.evidence import Evidence, Intervention, as_observed
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked
from beliefvine.values import DEFAULT_LEVELS

# A further number of one target: the level of a quantile, or a threshold with whether the chance is
# of being above it, and not at most it.
Further = float | tuple[float, bool]

_FEWEST_TO_SHARE = 8  # rows
_LEAST_CHANCE = 1e-280  # below which `infer` must tell the impossible from the very rare
_BAD_EVIDENCE = InvalidInputError, TooManyIntervalsError


class Batch:
    """The results for many rows of evidence, as arrays (rows, targets) unless noted.

    NaN stands for what `infer` gives as NaN or None.
    """

    def __init__(
        self,
        network: Network,
        rows: int,
        targets: Sequence[str],
        levels: int,
        further: Mapping[str, Sequence[Further]],
    ) -> None:
        self.targets = tuple(targets)
        self.columns = {name: column for column, name in enumerate(targets)}
        shape = rows, len(targets)
        self.mean, self.sd = np.zeros(shape), np.zeros(shape)
        self.quantiles = np.zeros((*shape, levels))  # (rows, targets, levels)
        self.evidence_probability = np.full(rows, np.nan)  # (rows,)
        self.evidence_probability_error = np.full(rows, np.nan)
        self.standard_error = np.full(shape, np.nan)  # of a sampled mean
        self.samples, self.non_finite = np.zeros((2, *shape), dtype=np.intp)
        # For each target that has any, (rows, further numbers).
        self.further = {name: np.zeros((rows, len(own))) for name, own in further.items()}
        self.further_errors = {name: own + np.nan for name, own in self.further.items()}
        self.probabilities = {  # for each ordinal target, (rows, states)
            name: np.zeros((rows, len(network.states[name])))
            for name in targets
            if name in network.states
        }
        # These hold only where a node is sampled.
        self.quantile_errors = np.zeros(self.quantiles.shape)
        self.probability_errors = {name: 0 * own for name, own in self.probabilities.items()}
        self.is_answered = np.ones(rows, dtype=bool)

    def leave_out(self, places: list[int]) -> None:
        """Make all numbers of these rows NaN."""
        self.is_answered[places] = False
        by_target = *self.further.values(), *self.probabilities.values()
        for numbers in (self.mean, self.sd, self.quantiles, *by_target):
            numbers[places] = np.nan


def condition_batch(
    network: Network,
    rows: Sequence[Evidence | None],
    targets: Sequence[str] | None = None,
    levels: Sequence[float] = DEFAULT_LEVELS,
    *,
    further: Mapping[str, Sequence[Further]] | None = None,
    limit: Callable[[Inference], Inference] | None = None,
    first_row: int = 1,
    doubtful: Container[int] = (),
) -> Batch:
    """The summaries of `targets`, by default all nodes, given each row of evidence.

    A row's numbers do not depend on the other rows, but for rounding, so a long batch can be run in
    slices. A refusal names the first bad `row`, counting from `first_row`. `limit` chooses the
    nodes whose rare values are resolved, which by default are all.

    A row that is None is left out, and so is a bad one whose place is `doubtful`.
    """
    names = tuple(targets) if targets and network.choices else network.selected(targets)
    others = [name for name in names if name not in network.normal_nodes]
    observations = [row or {} for row in rows]
    if network.choices:  # which bear on formulas alone
        observations = [
            {id: seen for id, seen in row.items() if id not in network.choices}
            for row in observations
        ]
    filler = _Filler(network, observations, names, levels, further or {})
    done = filler.by_vectors()
    left = (place for place in range(len(rows)) if others or place not in done)
    for same in tracked(_equal_rows(rows, left)):
        missing = others if same[0] in done else names
        if (row := rows[same[0]]) is None:
            filler.batch.leave_out(same)
            continue
        try:
            inference = infer(network, row, missing)
            filler.from_inference(same, limit(inference) if limit else inference)
        except _BAD_EVIDENCE as error:
            if not all(place in doubtful for place in same):
                raise error.within("Row {row:,}: {reason}", row=first_row + same[0]) from None
            filler.batch.leave_out(same)
    return filler.batch


def _equal_rows(rows: Sequence[Evidence | None], places: Iterable[int]) -> list[list[int]]:
    """These places, grouped by equal rows."""
    groups = defaultdict(list)
    for place in places:
        groups[None if (row := rows[place]) is None else frozenset(row.items())].append(place)
    return list(groups.values())


class _Filler:
    """The two ways to fill a `Batch`.

    The quick one returns the places of the rows that it filled. It leaves a row that must be
    refused to `infer`, so that the first bad row is always the one named.
    """

    def __init__(
        self,
        network: Network,
        rows: Sequence[Evidence],
        targets: Sequence[str],
        levels: Sequence[float],
        further: Mapping[str, Sequence[Further]],
    ) -> None:
        self._network, self._rows, self._levels, self._further = network, rows, levels, further
        self.batch = Batch(network, len(rows), targets, len(levels), further)

    def by_vectors(self) -> set[int]:
        """Fill the columns of normal nodes, for the rows that give only untied values of such."""
        filled, whole = set(), self._network
        for observed, cut, rows in tracked(list(self._patterns())):
            with suppress(*_BAD_EVIDENCE):
                network = whole if whole.is_normal else whole.ancestry(whole.normal_nodes)
                network = network.cutting(cut) if cut else network
                filled.update(self._vectorised(network, sorted(observed, key=network.index), rows))
        return filled

    def from_inference(self, places: list[int], inference: Inference) -> None:
        """Fill the columns of its targets, for some equal rows."""
        batch, summary = self.batch, inference.summary(self._levels)
        columns = [batch.columns[name] for name in inference.targets]
        cells = np.ix_(places, columns)
        batch.mean[cells], batch.sd[cells] = summary.mean, summary.sd
        batch.quantiles[cells] = summary.quantiles
        if inference.evidence_probability is not None:
            batch.evidence_probability[places] = inference.evidence_probability
            batch.evidence_probability_error[places] = inference.evidence_probability_error
        for column, name in zip(columns, inference.targets, strict=True):
            if name in batch.probabilities:
                batch.probabilities[name][places] = inference.probabilities(name)
            if sampling := inference.sampling(name):
                batch.standard_error[places, column] = sampling.standard_error
                batch.samples[places, column] = sampling.samples
                batch.non_finite[places, column] = sampling.non_finite
                batch.quantile_errors[places, column] = inference.quantile_errors(
                    name, self._levels
                )
                if name in batch.probabilities:
                    batch.probability_errors[name][places] = inference.probability_errors(name)
            for place, each in enumerate(self._further.get(name, ())):
                value, error = _further(inference, name, each)
                batch.further[name][places, place] = value
                batch.further_errors[name][places, place] = error

    def _patterns(self) -> Iterator[tuple[frozenset[str], frozenset[str], dict[int, Evidence]]]:
        """Normal nodes to which enough rows give numbers, those that are set, and the rows.

        The rows are by their places, and have plain numbers for what they set.
        """
        patterns = defaultdict[tuple[frozenset[str], frozenset[str]], dict[int, Evidence]](dict)
        known = self._network.normal_nodes
        for place, row in enumerate(self._rows):
            if _are_numbers(row):
                patterns[frozenset(row), frozenset()][place] = row
            elif _are_numbers(values := {id: as_observed(seen) for id, seen in row.items()}):
                cut = frozenset(id for id, seen in row.items() if isinstance(seen, Intervention))
                patterns[frozenset(row), cut][place] = values
        for (observed, cut), own in patterns.items():
            if observed and observed <= known and len(own) >= _FEWEST_TO_SHARE:
                yield observed, cut, own

    def _vectorised(
        self, network: Network, observed: list[str], rows: Mapping[int, Evidence]
    ) -> list[int]:
        candidates, batch, levels = list(rows), self.batch, self._levels
        values = np.array([[rows[p][name] for p in candidates] for name in observed], dtype=float)
        pairs = zip(map(network.index, observed), values, strict=True)
        scores = np.array([point_scores(network, *pair) for pair in pairs])
        if len(kept := np.flatnonzero(np.isfinite(scores).all(axis=0))) < _FEWEST_TO_SHARE:
            return []
        first = ConditionalNormal(network, rows[candidates[kept[0]]])
        kept = kept[VectorisedConditional(first, scores[:, kept]).is_computable]
        conditional = VectorisedConditional(first, scores[:, kept])
        places = np.take(candidates, kept)
        given = dict(zip(observed, values[:, kept], strict=True))
        for name in tracked([name for name in batch.targets if name in network.arcs]):
            node, cells = network.index(name), (places, batch.columns[name])
            if name in given:
                batch.mean[cells], batch.quantiles[cells] = given[name], given[name][:, None]
                for place, each in enumerate(self._further.get(name, ())):
                    own = given[name]
                    found = (own > each[0]) == each[1] if isinstance(each, tuple) else own
                    batch.further[name][places, place] = found
                continue
            batch.mean[cells], batch.sd[cells] = conditional.moments(node)
            batch.quantiles[cells] = conditional.quantiles(node, levels)
            if name in batch.probabilities:
                chances = conditional.probabilities(node, network.ordinal(name))
                batch.probabilities[name][places] = chances
            if name in network.state_values:
                valued = StateDistribution(network.state_values[name], chances)
                batch.mean[cells], batch.sd[cells] = valued.mean, valued.sd
                batch.quantiles[cells] = valued.quantiles(levels)
            for place, each in enumerate(self._further.get(name, ())):
                batch.further[name][places, place] = self._further_of(conditional, name, each)
        is_filled = np.isfinite(batch.quantiles[places]).all(axis=(1, 2))
        for numbers in batch.further.values():
            is_filled &= np.isfinite(numbers[places]).all(axis=1)
        return places[is_filled].tolist()

    def _further_of(self, conditional: VectorisedConditional, name: str, wanted: Further) -> Array:
        """In each row. It is NaN where that row is better left to `infer`."""
        network, node = self._network, self._network.index(name)
        if values := network.state_values.get(name):
            shares = conditional.probabilities(node, network.ordinal(name))
            if not isinstance(wanted, tuple):
                return StateDistribution(values, shares).quantiles([wanted])[:, 0]
            chances = (shares @ (np.greater(values, wanted[0]) == wanted[1])).clip(max=1)
        elif isinstance(wanted, tuple):
            chances = conditional.chances(node, wanted[0], upper=wanted[1])
        else:
            return conditional.quantiles(node, [wanted])[:, 0]
        return np.where(chances < _LEAST_CHANCE, np.nan, chances)


def _are_numbers(row: Evidence) -> bool:
    return all(isinstance(seen, float | int) for seen in row.values())


def _further(inference: Inference, name: str, wanted: Further) -> tuple[float, float]:
    """The number, and its standard error or NaN."""
    if isinstance(wanted, tuple):
        chance = inference.chance(name, wanted[0], upper=wanted[1])
        return chance.value, np.nan if chance.reason else chance.error or np.nan
    errors = inference.quantile_errors(name, [wanted])
    return inference.only(name).quantiles([wanted]).item(), np.nan if errors is None else errors[0]
