"""The families of pair copulas, against their textbook formulas in high-precision arithmetic."""

from itertools import product

import mpmath as mp
import numpy as np
import pytest
from scipy.special import log_ndtr, logsumexp, ndtr

from beliefvine.errors import InvalidInputError
from beliefvine.inference.pair_copula.families import Uniforms, pair_copula
from beliefvine.network.copulas import COPULAS
from beliefvine.numerics.noise import Noise

SCORES = [-36.0, -6.0, -0.4, 1.3, 7.0, 36.0]
OTHERS = COPULAS[1:]


def textbook(family, theta, u, v):
    """`C(u, v)`, its derivatives in `v` and in `u`, and the density."""
    if family == "frank":
        a, b, whole = mp.expm1(-theta * u), mp.expm1(-theta * v), mp.expm1(-theta)
        total = whole + a * b
        density = -theta * whole * (a + 1) * (b + 1) / total**2
        return -mp.log(total / whole) / theta, a * (b + 1) / total, b * (a + 1) / total, density
    if family == "clayton":
        c = (u**-theta + v**-theta - 1) ** (-1 / theta)
        by_v, by_u = (c / v) ** (theta + 1), (c / u) ** (theta + 1)
        return c, by_v, by_u, (1 + theta) * by_u * by_v / c
    x, y = -mp.log(u), -mp.log(v)
    s = (x**theta + y**theta) ** (1 / theta)
    c = mp.exp(-s)
    by_v, by_u = c / v * (y / s) ** (theta - 1), c / u * (x / s) ** (theta - 1)
    return c, by_v, by_u, by_u * by_v / c * (1 + (theta - 1) / s)


@pytest.mark.parametrize("rank", [1e-5, 0.477, -0.8, 0.999])
@pytest.mark.parametrize("family", OTHERS)
@mp.workdps(420)
def test_levels_densities_and_corners_keep_their_digits_in_both_tails(family, rank):
    copula = pair_copula(family, rank)
    uniforms = {score: mp.ncdf(score) for score in SCORES}
    for (x, u), (y, v) in product(uniforms.items(), repeat=2):
        c, level, parent_level, density = textbook(
            family, mp.mpf(copula.parameter), u, v if rank > 0 else 1 - v
        )
        if rank < 0:
            c, parent_level = u - c, 1 - parent_level
        for found, exact in (copula.h(x, y), level), (copula.parent_h(x, y), parent_level):
            tails = [float(exact), float(1 - exact)]
            assert ndtr([found, -found]) == pytest.approx(tails, rel=1e-8, abs=1e-299)
        assert copula.log_density(x, y) == pytest.approx(float(mp.log(density)), 1e-9, 1e-9)
        corners = [
            copula.joint_tail(x, y, upper=upper, parent_upper=parent_upper)
            for upper, parent_upper in product([False, True], repeat=2)
        ]
        exact = [float(each) for each in (c, u - c, v - c, 1 - u - v + c)]
        assert corners == pytest.approx(exact, rel=1e-8, abs=1e-299)


@pytest.mark.parametrize("rank", [1e-9, 0.01, 0.477, -0.8, 0.95, -0.999])
@pytest.mark.parametrize("family", COPULAS)
def test_quantiles_invert_levels(family, rank):
    copula, scores = pair_copula(family, rank), np.linspace(-36, 36, 145)
    level, given = np.meshgrid(scores, scores)
    child, parent = copula.h_inverse(level, given), copula.parent_h_inverse(given, level)
    for drawn, back in (child, copula.h(child, given)), (parent, copula.parent_h(given, parent)):
        inside = np.abs(drawn) < 37
        assert inside.mean() > 0.6
        assert np.abs(back - level)[inside].max() < 1e-8
        assert (np.diff(drawn) >= 0).all()


@pytest.mark.parametrize("rank", [0.0, 0.3, -0.6, 0.99, -0.99])
def test_normal_corners_keep_their_digits(rank):
    copula, (points, weights) = pair_copula("normal", rank), np.polynomial.legendre.leggauss(12)
    rho = 2 * np.sin(np.pi * rank / 6)
    offsets = (np.arange(2500)[:, None] + (points + 1) / 2) / 50
    for x, y in [*product(SCORES, repeat=2), (0.0, 0.0), (-3.0, 3.0), (-3.0, -3.0)]:
        t = min(x, y) - offsets
        logs = log_ndtr((max(x, y) - rho * t) / np.sqrt(1 - rho**2)) - t**2 / 2
        exact = np.exp(logsumexp(logs, b=weights / 100)) / np.sqrt(2 * np.pi)
        below = copula.joint_tail(x, y, upper=False, parent_upper=False)
        above = copula.joint_tail(-x, -y, upper=True, parent_upper=True)
        assert [below, above] == pytest.approx([exact, exact], rel=1e-8, abs=1e-299)


@pytest.mark.parametrize("rank", [1e-4, 0.1, -0.477, 0.8, 0.95, 0.999])
@pytest.mark.parametrize("family", COPULAS)
def test_the_parameter_gives_the_rank_correlation_and_kendalls_tau(family, rank):
    copula, scores = pair_copula(family, rank), np.arange(-8, 8.01, 0.1)
    weights = 0.1 * np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
    child = copula.h_inverse(scores[:, None], scores)
    spearman = 12 * weights @ ((ndtr(child) - 0.5) * (ndtr(scores) - 0.5)) @ weights
    assert spearman == pytest.approx(rank, abs=1e-10)
    if abs(rank) < 0.9:
        concordant = copula.joint_tail(child, scores, upper=False, parent_upper=False)
        assert copula.kendalls_tau == pytest.approx(4 * weights @ concordant @ weights - 1, 1e-7)


@pytest.mark.parametrize("family", COPULAS)
def test_tail_dependence_is_the_limit_in_the_childs_corner(family):
    for rank in 0.5, -0.5:
        copula, side = pair_copula(family, rank), np.sign(rank)
        low = copula.joint_tail(-20, -20 * side, upper=False, parent_upper=rank < 0)
        high = copula.joint_tail(20, 20 * side, upper=True, parent_upper=rank > 0)
        assert np.array([low, high]) / ndtr(-20) == pytest.approx(copula.tail_dependence, abs=1e-9)


@pytest.mark.parametrize("family", COPULAS)
def test_zero_is_independence_and_the_ends_stay_infinite(family):
    assert pair_copula(family, 0.0).h(SCORES, 2.0).tolist() == SCORES
    assert pair_copula(family, -0.5).h([-np.inf, np.inf], 2.0).tolist() == [-np.inf, np.inf]


def test_only_the_normal_family_is_stronger_than_the_limit():
    assert pair_copula("normal", 0.9999).parameter > 0.9999
    with pytest.raises(InvalidInputError, match="Gumbel's copula takes rank correlations up to"):
        pair_copula("gumbel", -0.9999)


def test_the_scores_of_hazards_keep_their_digits():
    scores = np.append(np.linspace(-37, 37, 999), np.linspace(-4, 4, 99_999))
    found = Uniforms.of_hazards(-log_ndtr(scores)).scores
    np.testing.assert_allclose(found, scores, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("family", ["gumbel", "clayton"])
@pytest.mark.parametrize("rank", [1e-11, 0.02, -0.6, 0.999])
def test_draws_have_normal_levels_however_rare_the_parent(family, rank):
    copula, parents = pair_copula(family, rank), np.repeat([-20.0, -6, 0, 6, 20], 20_000)
    drawn = copula.draw_child(
        Uniforms.of_scores(parents), Noise([np.random.default_rng(1)], len(parents))
    )
    levels = np.sort(copula.h(drawn.scores, parents).reshape(5, -1))
    assert np.abs(ndtr(levels) - np.linspace(0, 1, 20_000)).max() < 0.015
    assert np.abs(levels).max() < 5.5
