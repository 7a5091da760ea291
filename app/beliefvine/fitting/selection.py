"""Whether a pair of columns clearly calls for another family of copulas than the one it has.

A family is proposed if it passes three tests:

1. It beats the present one, by the likelihood ratio and by Vuong's statistic.
2. It beats the other families and two copulas with dependence in both tails, and no survival
   copula beats it. No arc can have those four, so they only keep a family from being proposed.
3. It leaves little unexplained, by a smooth test of its Rosenblatt residuals.

Outliers hide joint extremes, so Frank's copula must also beat a normal one with outliers.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtri

from beliefvine.fitting.latent import redrawn
from beliefvine.fitting.pairs import Pair, Rotated
from beliefvine.inference.pair_copula.families import STRONGEST_ARC, pair_copula
from beliefvine.network.copulas import COPULAS, Copula
from beliefvine.numerics.normal import Array

Shape = Literal[Copula, "survival_gumbel", "survival_clayton", "both_tails", "outliers", "other"]

_SURVIVALS: dict[Shape, Copula] = {"survival_gumbel": "gumbel", "survival_clayton": "clayton"}
_TAIL_DEPENDENT = ("gumbel", "clayton", *_SURVIVALS, "both_tails")

# Log likelihood ratios. The first is that of 20 to 1.
_CLEAR, _WORTH_A_NOTE, _AHEAD, _BEHIND = 3.0, 5.0, 1.5, 2.0
_LEAST_GAIN_A_ROW = 5e-4  # a smaller one is too slight to matter, however many rows show it
_FEW_ROWS = 60
# Vuong's statistic. A family that makes joint extremes rarer needs more.
_VUONG_WITH_TAILS, _VUONG_WITHOUT = 1.0, 2.0
_SPREAD = 0.4  # in Fisher's z, of the two normal copulas whose mixture is like Student's

# The smooth test's terms, as degrees in the parent's score and in the residual. The first three
# measure asymmetry. Under the right copula, their squares sum to about a χ² with 7 degrees.
_TERMS = (2, 1, 0, 2, 3, 1, 0), (1, 2, 3, 2, 1, 3, 4)
_UNREMARKABLE, _MISFIT, _SHARE_LEFT = 7.0, 30.0, 0.25


def _powers(scores: Array) -> Array:
    """Of degrees 0 to 4. Scores are clipped, so that a few cases do not make a term large."""
    first = scores.clip(-2.5, 2.5)
    second = first * first
    return np.array([np.ones_like(first), first, second, first * second, second * second])


_GRID = _powers(ndtri((np.arange(2000) + 0.5) / 2000))
_ORTHONORMAL = np.linalg.inv(np.linalg.cholesky(_GRID @ _GRID.T / _GRID.shape[1]))


@dataclass(frozen=True)
class Selection:
    """What a pair shows. Without a `shape`, it has no clear evidence against its family."""

    rows: int
    working: Rotated  # describes the pair, for conditioning on it
    shape: Shape | None = None
    likeliest: Copula | None = None  # of the four families, if it clearly beats the present one
    log_likelihood_ratio: float = 0.0  # of that family to the present one
    likeliest_number: float | None = None  # its rank correlation
    is_clear: bool = False  # that family is proposed
    design_effect: float = 1.0  # how many rows counted as one

    @property
    def rank_correlation(self) -> float:
        return self.likeliest_number or self.working.copula.rank_correlation


def describe(pair: Pair, rng: np.random.Generator) -> Rotated:
    """A copula to condition on, which is the normal one unless that fits poorly."""
    return _select(pair, "normal", rng, pair.rows, 2 * _UNREMARKABLE).working


def select(
    pair: Pair, present: Copula, rng: np.random.Generator, design_effect: float
) -> Selection:
    """The tied scores of `pair` must be draws under a copula that was fitted to it.

    Each `design_effect` rows count as one.
    """
    found = _select(pair, present, rng, pair.rows / design_effect, _UNREMARKABLE)
    return replace(found, design_effect=design_effect)


def _select(
    pair: Pair, present: Copula, rng: np.random.Generator, effective: float, unremarkable: float
) -> Selection:
    """The pair is worth `effective` independent rows.

    No family is fitted where a normal arc's smooth statistic is below `unremarkable`.
    """
    normal = pair.fit_to_draws()
    departure = _smooth_terms(normal, pair.child.values, pair.parent.values, effective)
    is_too_strong = abs(normal.copula.rank_correlation) > STRONGEST_ARC  # for any other family
    if is_too_strong or (present == "normal" and departure @ departure < unremarkable):
        return Selection(pair.rows, normal)
    fits: dict[Shape, Rotated] = {family: pair.fit(family) for family in COPULAS}
    fits |= {shape: pair.fit(family, is_survival=True) for shape, family in _SURVIVALS.items()}
    by_row = {shape: pair.log_likelihoods(each) for shape, each in fits.items()}
    by_row["both_tails"] = _both_tails(pair, fits["normal"], by_row)
    totals = {shape: effective * float(each.mean()) for shape, each in by_row.items()}
    # Of a strong pair, about 1 / √(1 - ρ²) extreme rows tend to have equal ranks in both columns,
    # which looks like tail dependence, and the more so the fewer rows there are.
    alike = (1 - fits["normal"].copula.parameter ** 2) ** -0.5 - 1
    handicap = alike * (1 + _FEW_ROWS / effective)

    def beats_present(shape: Shape, by: float) -> bool:
        gains = by_row[shape] - by_row[present]
        vuong = _VUONG_WITH_TAILS if shape in _TAIL_DEPENDENT else _VUONG_WITHOUT
        least = max(
            by + handicap, _LEAST_GAIN_A_ROW * effective, vuong * gains.std() * effective**0.5
        )
        return bool(effective * gains.mean() >= least)

    def misfit(shape: Shape) -> float:
        if shape == "both_tails":
            return float(departure[:3] @ departure[:3])
        child, parent = redrawn([pair.child, pair.parent], fits[shape].log_density, rng)
        terms = _smooth_terms(fits[shape], child.values, parent.values, effective)
        return float(terms @ terms)

    def describes(shape: Shape) -> bool:
        left = misfit(shape)
        return left < _MISFIT or left < _SHARE_LEFT * misfit(present)

    best = max(fits, key=totals.__getitem__)
    working = fits[best if totals[best] - totals[present] > _CLEAR + handicap else present]
    family, shape = max(COPULAS, key=totals.__getitem__), max(totals, key=totals.__getitem__)
    if not beats_present(family, _CLEAR):
        if beats_present(shape, _WORTH_A_NOTE):
            return Selection(pair.rows, working, shape if describes(shape) else "other")
        is_misfit = (left := misfit(present)) > 2 * _MISFIT and left > 0.02 * effective
        return Selection(pair.rows, working, "other" if is_misfit else None)
    leads = {other: totals[family] - total for other, total in totals.items() if other != family}
    is_clear = describes(family) and all(
        lead > (-_BEHIND if other in _SURVIVALS else _AHEAD) for other, lead in leads.items()
    )
    if is_clear and family == "frank":
        is_clear = leads["normal"] > effective * pair.gain_from_outliers()
        shape = family if is_clear else "outliers"
    else:
        shape = family if is_clear else shape if describes(shape) else "other"
    number = fits[family].copula.rank_correlation
    return Selection(pair.rows, working, shape, family, leads[present], number, is_clear)


def _both_tails(pair: Pair, normal: Rotated, by_row: dict[Shape, Array]) -> Array:
    """The likelier of two even mixtures: Gumbel's copula with its survival, and two normal ones."""
    z = np.arctanh(normal.copula.rank_correlation)
    z += _SPREAD**2 * np.tanh(z)  # which keeps the mean of their rank correlations
    normals = (pair_copula("normal", float(np.tanh(z + side * _SPREAD))) for side in (-1, 1))
    parts = (
        (by_row["gumbel"], by_row["survival_gumbel"]),
        [pair.log_likelihoods(Rotated(each)) for each in normals],
    )
    return max((np.log((np.exp(one) + np.exp(other)) / 2) for one, other in parts), key=np.sum)


def _smooth_terms(copula: Rotated, child: Array, parent: Array, effective: float) -> Array:
    """Neyman's components, of the parent's scores and the child's given those."""
    moments = _powers(parent) @ _powers(copula.h(child, parent)).T
    return (_ORTHONORMAL @ moments @ _ORTHONORMAL.T)[_TERMS] * effective**0.5 / len(child)
