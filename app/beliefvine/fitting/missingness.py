"""Estimation from a table whose cells are missing at random, given the other columns (Rubin's MAR).

Where a column's cells are missing completely at random, its values are a fair sample and are taken
as they are. Where a test shows that their absence depends on another column, they are imputed.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy.special import ndtri

from beliefvine.errors import InvalidInputError
from beliefvine.fitting.arcs import submatrix
from beliefvine.fitting.correlations import (
    Correlations,
    Ties,
    normal_score_correlations,
    positive_definite,
    rank_columns,
)
from beliefvine.fitting.imputation import Imputation, impute
from beliefvine.fitting.ranks import FEWEST_ROWS
from beliefvine.lazy import lazy
from beliefvine.marginals import MOST_STATES
from beliefvine.messages import Message, Quoted
from beliefvine.numerals import probability
from beliefvine.numerics.normal import Array, Indices
from beliefvine.progress import tracked

_SIGNIFICANCE, _FEWEST_MISSING = 0.01, 5
# In standard deviations, a shift of the rows that have a value that is too small to matter.
_SLIGHT = 0.02
# Each sweep removes about the share of the error that the present cells hold of the information.
_LEAST_INFORMATION, _E_FOLDINGS, _FEWEST_SWEEPS = 0.01, 4, 40
_MOST_COLUMNS, _ROWS_A_COLUMN, _MOST_BEYOND = 100, 5, 0.05
# Of a large table, a subsample is tested, and a subsample is imputed.
_TESTED_CELLS, _SWEPT_CELLS, _SMALLEST_PART = 2_000_000, 10_000_000, 2000


class ImputationError(InvalidInputError):
    """Cells are not missing completely at random, and cannot be imputed either."""


@dataclass(frozen=True)
class Mechanism:
    """How the absence of a column's cells depends on other columns."""

    causes: tuple[str, ...]  # those columns, the strongest first
    information: float  # the share of what a full column would say about its trend with a cause
    least_covered: str  # the cause for which that share is least


class Missingness:
    """The missing cells of a table's columns, which are given by name.

    The `unordered` columns are nominal: their values only number their states.
    """

    def __init__(self, columns: Mapping[str, Array], unordered: Collection[str] = ()) -> None:
        self._columns, self._unordered = columns, unordered
        self._rows = len(next(iter(columns.values()), ()))
        self._imputations: dict[tuple[str, ...], tuple[Indices, Imputation]] = {}

    def mechanism(self, name: str) -> Mechanism | None:
        """None if the column's cells seem to be missing completely at random."""
        return self._mechanisms.get(name) if name in self._incomplete else None

    def obstacle(self, name: str) -> Message | None:
        """Why the column's missing cells must be imputed and cannot be, if that is so."""
        if (found := self.mechanism(name)) and name in self._unordered:
            return Message(
                "The gaps of {column} depend on {cause}, and its states have no order.",
                column=Quoted(name),
                cause=Quoted(found.causes[0]),
            )
        if found and found.information < _LEAST_INFORMATION:
            return Message(
                "{column} is missing almost throughout for some values of {cause}, so the data "
                "cannot tell what it is there.",
                column=Quoted(name),
                cause=Quoted(found.least_covered),
            )
        return None

    def completed(self, name: str) -> Array:
        """The column with imputed cells where it needs them, in no particular order."""
        if not self.mechanism(name):
            return self._columns[name]
        ordered, _, imputation = self._imputed([name])
        beyond = imputation.beyond[place := ordered.index(name)]
        if (share := beyond.max()) > _MOST_BEYOND:
            template = (
                "The cells of {column} are missing where it would be highest, and about {share} of "
                "all cases lie beyond its values."
                if beyond.argmax()
                else "The cells of {column} are missing where it would be lowest, and about "
                "{share} of all cases lie beyond its values."
            )
            share_shown = probability(round(share, 2))
            raise _refusal(Message(template, column=Quoted(name), share=share_shown))
        return _filled(self._columns[name], imputation.levels[place])

    def correlations(self, names: Sequence[str], ties: Ties = "latent") -> Correlations:
        """The correlations of normal scores, by imputation for the pairs that need it.

        The other pairs keep their estimate from pairwise complete rows.
        """
        plain = normal_score_correlations(self._table(names), names, ties)
        is_dependent = np.array([bool(self.mechanism(name)) for name in names])
        if not is_dependent.any():
            return plain
        ordered, rows, imputation = self._imputed(names)
        matrix = submatrix(getattr(imputation, ties), ordered, names)
        if len(rows) < self._rows:  # the subsample estimates only the bias
            in_subsample = normal_score_correlations(self._table(names, rows), names, ties)
            matrix += plain.matrix - in_subsample.matrix
        is_imputed = (is_dependent | is_dependent[:, None]) & (np.abs(plain.matrix) < 1 - 1e-9)
        spread = submatrix(imputation.spread, ordered, names)
        narrowing = np.minimum(spread * spread.T, 1)
        return replace(
            plain,
            matrix=positive_definite(np.where(is_imputed, matrix.clip(-1, 1), plain.matrix)),
            effective_rows=plain.effective_rows * np.where(is_imputed, narrowing, 1),
            repair=0,
        )

    def _table(self, names: Sequence[str], rows: Indices | slice = np.s_[:]) -> Array:
        return np.array([self._columns[name][rows] for name in names]).T

    def _with_causes(self, names: Sequence[str]) -> tuple[str, ...]:
        """These columns, those on which their missing cells depend, and so on."""
        found = dict.fromkeys(names)
        for name in (waiting := list(names)):
            for cause in dependent.causes if (dependent := self.mechanism(name)) else ():
                waiting += [] if cause in found else [cause]
                found[cause] = None
        return tuple(name for name in self._columns if name in found)

    def _imputed(self, wanted: Sequence[str]) -> tuple[list[str], Indices, Imputation]:
        """The columns and rows of the imputation that these columns need, and its result."""
        names = self._with_causes(wanted)
        ordered = [name for name in names if name not in self._unordered]
        if obstacle := next(filter(None, map(self.obstacle, [*wanted, *ordered])), None):
            raise _refusal(obstacle)
        if names not in self._imputations:
            self._imputations[names] = self._impute(names, ordered)
        return ordered, *self._imputations[names]

    def _impute(self, names: Sequence[str], ordered: Sequence[str]) -> tuple[Indices, Imputation]:
        dependent = {name: found for name in ordered if (found := self.mechanism(name))}
        if len(names) > min(_MOST_COLUMNS, self._rows / _ROWS_A_COLUMN):
            raise _refusal(
                Message(
                    "The gaps of {column} depend on other columns. Allowing for that takes "
                    "{per_column} rows for each of at most {most} columns, and here there are "
                    "{rows:,} rows for {columns:,}.",
                    column=Quoted(next(iter(dependent))),
                    per_column=_ROWS_A_COLUMN,
                    most=_MOST_COLUMNS,
                    rows=self._rows,
                    columns=len(names),
                )
            )
        information = min(each.information for each in dependent.values())
        sweeps = max(round(_E_FOLDINGS / information), _FEWEST_SWEEPS)
        rows = self._subsample(ordered, _SWEPT_CELLS // (sweeps * len(names)))
        fixed = [
            _standardised(each)
            for name in names
            if name not in ordered
            for each in _indicators(self._columns[name][rows])
            if not each.all()
        ]
        part = self._table(ordered, rows)
        start = normal_score_correlations(part, ordered).matrix
        return rows, impute(
            rank_columns(part, ordered), np.reshape(fixed, (-1, len(rows))).T, start, sweeps
        )

    def _subsample(self, names: Sequence[str], size: int) -> Indices:
        """Random rows in random order, among which each column has enough values, and varies."""
        rows = np.random.default_rng(0).permutation(self._rows)
        is_taken = np.arange(self._rows) < max(size, _SMALLEST_PART)
        for values in () if is_taken.all() else self._table(names, rows).T:
            is_taken[np.flatnonzero(~np.isnan(values))[:FEWEST_ROWS]] = True
            is_taken[[np.nanargmin(values), np.nanargmax(values)]] = True
        return rows[is_taken]

    @lazy
    def _incomplete(self) -> list[str]:
        return [
            n for n, values in self._columns.items() if np.isnan(values).sum() >= _FEWEST_MISSING
        ]

    @lazy
    def _mechanisms(self) -> dict[str, Mechanism]:
        """Test each column's missing cells for a shift in each other column's ranks or spread.

        These are rank-sum tests, with Bonferroni's correction.
        """
        rows = self._subsample([], _TESTED_CELLS // len(self._columns))
        covariates: list[Array] = []
        owners, is_trend = [], []
        for name, values in tracked(self._columns.items()):
            if name in self._unordered:
                own = trends = _indicators(values[rows])
            else:
                trends = [_standardised(scipy.stats.rankdata(values[rows], nan_policy="omit"))]
                own = [*trends, np.abs(trends[0])]
            covariates += map(_standardised, own)
            owners += [name] * len(own)
            is_trend += [place < len(trends) for place in range(len(own))]
        known, filled = 1.0 * ~np.isnan(covariates).T, np.nan_to_num(covariates).T
        present = 1.0 * ~np.isnan(self._table(self._incomplete, rows)).T
        both, total, sums = present @ known, np.maximum(known.sum(axis=0), 1), present @ filled
        critical = -ndtri(_SIGNIFICANCE / (2 * sums.size))
        strength = np.abs(sums) / np.sqrt(np.maximum(both * (1 - both / total), 1))
        is_cause = (strength > critical) & (np.abs(sums) > _SLIGHT * both)
        is_cause &= total - both >= _FEWEST_MISSING
        # The smaller eigenvalue of the second moments of (1, covariate), in rows that have a value.
        squares = present @ filled**2
        information = ((both + squares) / 2 - np.hypot((both - squares) / 2, sums)) / total

        def mechanisms() -> dict[str, Mechanism]:
            found = {}
            for place in np.flatnonzero(is_cause.any(axis=1)):
                causes = sorted(np.flatnonzero(is_cause[place]), key=lambda c: -strength[place, c])
                names = tuple(dict.fromkeys(owners[at] for at in causes))
                trend = [at for at, name in enumerate(owners) if is_trend[at] and name in names]
                least = min(trend, key=information[place].__getitem__)
                found[self._incomplete[place]] = Mechanism(
                    names, information[place, least], owners[least]
                )
            return found

        # A stray column, which is mostly empty and cannot be imputed, explains no other's gaps.
        first = mechanisms()
        strays = [
            name
            for name, each in first.items()
            if each.information < _LEAST_INFORMATION and np.isnan(self._columns[name]).mean() > 0.5
        ]
        is_cause[:, np.isin(owners, strays)] = False
        return mechanisms() | {name: first[name] for name in strays}


def _refusal(reason: Message) -> ImputationError:
    return ImputationError(
        "{reason} To describe only the cases that have a value, choose to ignore the gaps.",
        reason=reason,
        field="ignore_gaps",
    )


def _indicators(values: Array) -> list[Array]:
    return [1.0 * (values == state) for state in np.unique(values[~np.isnan(values)])]


def _standardised(values: Array) -> Array:
    """The values with mean 0 and variance 1, or all zero if they do not vary."""
    present = values[~np.isnan(values)]
    if not len(present) or np.ptp(present) < 1e-9:
        return 0 * values
    return (values - present.mean()) / present.std()


def _filled(values: Array, levels: Array) -> Array:
    """The values that are present, and their quantiles at `levels` for the missing cells.

    A new value lies between two that occur once, and otherwise repeats one.
    """
    rising = np.sort(values[~np.isnan(values)])
    count, last = len(values) - len(rising), len(rising) - 1
    wanted, known = ((np.arange(size) + 0.5) / size for size in (count, len(levels)))
    at = last * np.interp(wanted, known, levels).clip(0, 1)
    _, places, counts = np.unique(rising, return_inverse=True, return_counts=True)
    is_single = (counts[places] == 1) & (len(counts) > MOST_STATES)
    is_between = is_single[np.floor(at).astype(int)] & is_single[np.ceil(at).astype(int)]
    at = np.where(is_between, at, at.round())
    return np.r_[rising, np.interp(at, np.arange(last + 1), rising)]
