"""The likelihood of a pair copula for two columns of scores, and its rank correlation in them.

A tied value counts with the probability of its whole interval, so ties do not pass for tail
dependence.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri

from beliefvine.fitting.latent import Scores
from beliefvine.inference.pair_copula.families import STRONGEST_ARC, PairCopula, pair_copula
from beliefvine.lazy import lazy
from beliefvine.network.copulas import Copula
from beliefvine.numerics.normal import Array, Indices, spearman_from_pearson
from beliefvine.numerics.orthant import indicator_covariance

# A row's density counts as at least this, so that a stray case decides nothing.
_LEAST_DENSITY = 1e-4
# Ties weaken a rank correlation by about half the mean square of their intervals' probabilities.
_SLIGHT_TIES = 0.002
_STEP, _LONGEST_STEP, _MOST_STEPS = 0.05, 0.5, 6  # in Fisher's z of the rank correlation
_STRONGEST_NORMAL = 1 - 1e-9
_OUTLYING_SHARES = np.geomspace(0.001, 0.03, 16)  # at each end

_Kind = tuple[Indices, Indices | slice, Scores, Scores]


@dataclass(frozen=True)
class Rotated:
    """An arc's copula or, if it `is_survival`, that with both scores reflected."""

    copula: PairCopula
    is_survival: bool = False

    @property
    def _sign(self) -> int:
        return -1 if self.is_survival else 1

    def h(self, child: Array, parent: Array) -> Array:
        return self._sign * self.copula.h(self._sign * child, self._sign * parent)

    def log_density(self, child: Array, parent: Array) -> Array:
        return self.copula.log_density(self._sign * child, self._sign * parent)


def both_below(copula: PairCopula, child: Array, parent: Array) -> Array:
    """The copula's distribution function at these scores, with an absolute error near 1e-16."""
    if copula.family != "normal":
        return copula.joint_tail(child, parent, upper=False, parent_upper=False)
    # Owen's T function is much quicker than the quadrature that far tails need.
    rho = np.copysign(copula.parameter, copula.rank_correlation)
    return ndtr(child) * ndtr(parent) + indicator_covariance(child, parent, rho)


class Pair:
    """A child's and a parent's scores, both given the same other nodes."""

    def __init__(self, child: Scores, parent: Scores) -> None:
        self.child, self.parent, self.rows = _ranked(child), _ranked(parent), len(child.values)

    def fit(self, family: Copula, *, is_survival: bool = False) -> Rotated:
        """The family with the pair's rank correlation, which ties leave to maximum likelihood."""
        if self._has_ties:
            found = self._likeliest(family, is_survival)
        else:
            found = self._from_scores if family == "normal" else self._spearman
        return Rotated(_copula(family, found), is_survival)

    def fit_to_draws(self) -> Rotated:
        """The normal copula of the scores as they were drawn, which takes no search."""
        return Rotated(_copula("normal", self._from_scores))

    def log_likelihoods(self, rotated: Rotated) -> Array:
        """For each row, relative to independence."""
        copula, density = rotated.copula, np.empty(self.rows)
        for rows, places, child, parent in self._kinds:
            if rotated.is_survival:
                child, parent = child.reflected(), parent.reflected()
            density[rows] = _mean_density(copula, child, parent)[places]
        return np.log(np.maximum(density, _LEAST_DENSITY))

    def gain_from_outliers(self) -> float:
        """The log likelihood that the normal copula gains a row, if one column has outliers.

        These are the same share of its values at each end, and unrelated to the other column.
        """
        cuts = np.unique(np.r_[0, np.ceil(self.rows * _OUTLYING_SHARES)].astype(int))
        child, parent = self.child.values, self.parent.values
        others = parent[np.argsort(child)], child[np.argsort(parent)]

        def log_likelihoods(cut: int) -> Array:
            kept = self.rows - 2 * cut
            scores = _van_der_waerden(kept)
            rho = np.array([_correlation(scores, each[cut : cut + kept]) for each in others])
            return -kept / 2 * np.log1p(-_STRONGEST_NORMAL * rho**2)

        found = np.array(list(map(log_likelihoods, cuts)))
        return float((found - found[0]).max()) / self.rows

    @lazy
    def _has_ties(self) -> bool:
        return bool(np.mean(self.child.masses**2 + self.parent.masses**2) > _SLIGHT_TIES)

    @lazy
    def _from_scores(self) -> float:
        return float(spearman_from_pearson(_correlation(self.child.values, self.parent.values)))

    @lazy
    def _spearman(self) -> float:
        return _correlation(ndtr(self.child.values), ndtr(self.parent.values))

    @lazy
    def _kinds(self) -> list[_Kind]:
        """The rows, by which of the two are intervals. Equal rectangles are kept once.

        Each kind has its rows, their places among its scores, and those scores.
        """
        kinds, found = 2 * self.child.is_interval + self.parent.is_interval, list[_Kind]()
        for kind in np.flatnonzero(np.bincount(kinds)):
            rows = np.flatnonzero(kinds == kind)
            child, parent = self.child.at(rows), self.parent.at(rows)
            child = child if kind & 2 else Scores(child.values)
            parent = parent if kind & 1 else Scores(parent.values)
            if child.ends is None or parent.ends is None:
                found.append((rows, np.s_[:], child, parent))
            else:
                keys = child.ends.sum(axis=0) + 1j * parent.ends.sum(axis=0)
                _, first, places = np.unique(keys, return_index=True, return_inverse=True)
                found.append((rows, places, child.at(first), parent.at(first)))
        return found

    def _likeliest(self, family: Copula, is_survival: bool) -> float:
        """Newton's method. A slight penalty keeps a table with an empty corner away from ±1."""

        def objective(z: float) -> float:
            rotated = Rotated(_copula(family, np.tanh(z)), is_survival)
            return float(self.log_likelihoods(rotated).sum() - np.log(np.cosh(z)))

        z = float(np.arctanh(np.clip(self._from_scores, -STRONGEST_ARC, STRONGEST_ARC)))
        for _ in range(_MOST_STEPS):
            below, at, above = (objective(z + offset) for offset in (-_STEP, 0, _STEP))
            step = _STEP * (above - below) / 2 / max(2 * at - above - below, 1e-9)
            z += float(np.clip(step, -_LONGEST_STEP, _LONGEST_STEP))
            if abs(step) < 2 * _STEP:
                break
        return float(np.tanh(z))


def _mean_density(copula: PairCopula, child: Scores, parent: Scores) -> Array:
    """The copula's density, averaged over the intervals of whichever scores have ends."""
    if child.ends is not None and parent.ends is not None:
        corners = both_below(copula, child.ends[:, None], parent.ends[None])
        return np.diff(np.diff(corners, axis=0), axis=1)[0, 0] / (child.masses * parent.masses)
    if child.ends is not None:
        return np.diff(ndtr(copula.h(child.ends, parent.values)), axis=0)[0] / child.masses
    if parent.ends is not None:
        return np.diff(ndtr(copula.parent_h(child.values, parent.ends)), axis=0)[0] / parent.masses
    return np.exp(copula.log_density(child.values, parent.values))


def _ranked(scores: Scores) -> Scores:
    """Points are ranked afresh, so that a misfit of the earlier copulas leaves them normal."""
    if scores.ends is not None:
        return scores
    order = np.argsort(scores.values)
    if (np.diff(scores.values[order]) == 0).any():
        return scores
    values = np.empty(len(order))
    values[order] = _van_der_waerden(len(order))
    return Scores(values)


@lru_cache(maxsize=2)
def _van_der_waerden(size: int) -> Array:
    return ndtri(np.arange(1, size + 1) / (size + 1))


def _correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / np.sqrt(max((first @ first) * (second @ second), 1e-300)))


def _copula(family: Copula, rank_correlation: float) -> PairCopula:
    """With the nearest rank correlation that the family can have."""
    limit = _STRONGEST_NORMAL if family == "normal" else STRONGEST_ARC
    return pair_copula(family, float(np.clip(rank_correlation, -limit, limit)))
