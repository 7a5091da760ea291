"""Families fitted to quantiles, against known parameters and a search with SciPy's own families."""

import numpy as np
import pytest
from scipy import optimize, stats

from beliefvine import fit_quantiles
from beliefvine.marginals import as_marginal
from tests.servers import ok, refused

LEVELS = [0.05, 0.5, 0.95], [0.25, 0.5, 0.75], [0.01, 0.1, 0.4, 0.8, 0.99]
KNOWN = [
    ({"family": "normal", "mean": -3e6, "sd": 2e3}, stats.norm(-3e6, 2e3)),
    ({"family": "lognormal", "mu": -14, "sigma": 2.5}, stats.lognorm(2.5, scale=np.exp(-14))),
    ({"family": "gamma", "shape": 0.3, "scale": 1e9}, stats.gamma(0.3, scale=1e9)),
    ({"family": "gamma", "shape": 400, "scale": 0.01}, stats.gamma(400, scale=0.01)),
    ({"family": "weibull", "shape": 1.7, "scale": 40}, stats.weibull_min(1.7, scale=40)),
    ({"family": "gumbel", "location": 0, "scale": 0.4}, stats.gumbel_r(0, 0.4)),
    ({"family": "student_t", "df": 3, "location": 1, "scale": 2}, stats.t(3, 1, 2)),
    ({"family": "beta", "alpha": 0.6, "beta": 9, "low": 2, "high": 7}, stats.beta(0.6, 9, 2, 5)),
    ({"family": "beta", "alpha": 0.2, "beta": 0.3, "low": 0, "high": 1}, stats.beta(0.2, 0.3)),
]


@pytest.mark.parametrize("levels", LEVELS)
@pytest.mark.parametrize(("fields", "peer"), KNOWN)
def test_a_family_is_recovered_from_its_own_quantiles(fields, peer, levels):
    fits = fit_quantiles(levels, peer.ppf(levels), fields.get("low"), fields.get("high"))
    own = next(fit for fit in fits if fit.family == fields["family"])
    for name in fields.keys() - {"family"}:
        assert getattr(own.marginal, name) == pytest.approx(fields[name], rel=1e-6, abs=1e-8)
    assert own.misfit is None
    assert own is fits[0] or fits[0].sum_of_squares < 1e-16  # as three symmetric quantiles allow


PEERS = {
    "normal": lambda x, a, b: stats.norm.cdf(x, 20 * a, np.exp(b)),
    "student_t": lambda x, a, b: stats.t.cdf(x, 3, 20 * a, np.exp(b)),
    "gumbel": lambda x, a, b: stats.gumbel_r.cdf(x, 20 * a, np.exp(b)),
    "lognormal": lambda x, a, b: stats.lognorm.cdf(x, np.exp(-b / 2), scale=np.exp(a)),
    "gamma": lambda x, a, b: stats.gamma.cdf(x, np.exp(b), scale=np.exp(a - b)),
    "weibull": lambda x, a, b: stats.weibull_min.cdf(x, np.exp(b / 2), scale=np.exp(a)),
    "beta": lambda x, a, b: stats.beta.cdf(x / 100, np.exp(a), np.exp(b)),
}


@pytest.mark.filterwarnings("ignore:overflow:RuntimeWarning:scipy")
@pytest.mark.parametrize("seed", range(6))
def test_fits_agree_with_a_grid_search_and_the_simplex_method(seed):
    rng, levels = np.random.default_rng(seed), np.array(LEVELS[seed % 3])
    values, is_bounded = np.sort(rng.uniform(5, 70, len(levels))), seed >= 3
    fits = fit_quantiles(levels, values, *([0, 100] if is_bounded else []))
    assert len(fits) >= 5
    assert [fit.sum_of_squares for fit in fits] == sorted(fit.sum_of_squares for fit in fits)
    for fit in fits:

        def squares(parameters, cdf=PEERS[fit.family]):
            a, b = np.asarray(parameters)[..., None]
            low, high = (cdf(0, a, b), cdf(100, a, b)) if is_bounded else (0, 1)
            chances = (cdf(values, a, b) - low) / np.maximum(high - low, 1e-9)
            return np.sum((chances - levels) ** 2, axis=-1)

        grid = np.reshape(np.meshgrid(*[np.linspace(-2, 7, 90)] * 2), (2, -1))
        start = grid[:, squares(grid).argmin()]
        best = optimize.minimize(squares, start, method="Nelder-Mead", tol=1e-8)
        assert fit.sum_of_squares == pytest.approx(best.fun, rel=1e-5, abs=1e-12), fit.family


def test_every_fit_keeps_within_the_bounds():
    for fit in fit_quantiles([0.05, 0.5, 0.95], [2, 30, 99], low=1, high=100):
        assert fit.marginal.support == (1, 100)
    families = {fit.family for fit in fit_quantiles([0.05, 0.5, 0.95], [1, 2, 4], low=-5)}
    assert families == {"normal", "gumbel", "student_t"}


def test_a_family_that_cuts_a_tail_short_fits_badly():
    fits = {fit.family: fit for fit in fit_quantiles([0.05, 0.5, 0.95], [1, 10, 100])}
    assert fits["lognormal"].misfit is None
    assert fits["gamma"].sum_of_squares < 0.003
    assert fits["gamma"].misfit.arguments == {"percent": "95", "fitted": "39.1", "value": "100"}


def test_the_api_gives_marginals_that_a_node_takes(analyst):
    body = {"levels": [0.05, 0.5, 0.95], "values": [1, 10, 100], "low": 0}
    best, *others = ok(analyst.api.post("/fits", json=body))["fits"]
    assert best["marginal"]["family"] == "lognormal"
    assert best["fitted"] == pytest.approx(body["values"])
    for fit in others:
        assert as_marginal(fit["marginal"]).cdf(body["values"]) == pytest.approx(
            fit["probabilities"]
        )
        assert "fits badly" in fit["misfit"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"levels": [5, 50, 95]}, "between 0 and 1"),
        ({"values": [1, 2]}, "one value"),
        ({"values": [3, 2, 1]}, "must rise"),
        ({"values": [2, 2, 2]}, "two different"),
        ({"low": 1.5}, "within the bounds"),
        ({"low": 4, "high": 0}, "below high"),
    ],
)
def test_quantiles_that_cannot_be_fitted_are_refused(analyst, change, words):
    body = {"levels": [0.05, 0.5, 0.95], "values": [1, 2, 3]} | change
    assert words in refused(analyst.api.post("/fits", json=body), 422)


@pytest.mark.parametrize("values", [[-1e100, 0, 1e100], [1e-300, 1, 1e99], [1, 1 + 1e-15, 2]])
def test_extreme_values_give_only_valid_fits(values):
    for fit in fit_quantiles([1e-9, 0.5, 1 - 1e-9], values):
        assert np.isfinite(fit.fitted).all()
