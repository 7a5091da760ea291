import json

import numpy as np
import pytest
from scipy import stats

from beliefvine.errors import InvalidInputError
from beliefvine.fitting.marginals import fit_marginal, ordinal_marginal
from beliefvine.inference.infer import infer
from beliefvine.network.bounds import read_observation
from tests.networks import marginal, network

LEVELS = [0.01, 0.1, 0.5, 0.9, 0.99]
DISTRIBUTIONS = {
    "normal": stats.norm(-3, 2),
    "lognormal": stats.lognorm(0.8, scale=5),
    "gamma": stats.gamma(2.5, scale=3),
    "weibull": stats.weibull_min(1.8, scale=4),
    "exponential": stats.expon(scale=7),
    "gumbel": stats.gumbel_r(0, 2),
    "gev": stats.genextreme(-0.25),
    "student_t": stats.t(3, 1, 2),
    "uniform": stats.uniform(-1, 4),
    "loguniform": stats.loguniform(1e-9, 10),
    "beta": stats.beta(0.7, 2, -1, 3),
}


def sample(family, size=5000):
    return DISTRIBUTIONS[family].rvs(size, random_state=1)


@pytest.mark.parametrize("family", DISTRIBUTIONS)
def test_the_family_is_recognised(family):
    fit = fit_marginal(sample(family), "fitted")
    assert (fit.base["family"], fit.note) == (family, None)
    distribution = marginal(json.loads(json.dumps(fit.marginal)))
    assert DISTRIBUTIONS[family].cdf(distribution.quantile(LEVELS)) == pytest.approx(
        LEVELS, abs=0.02
    )


@pytest.mark.parametrize("family", DISTRIBUTIONS)
@pytest.mark.parametrize("factor", [1e-4, 1e9])
def test_rescaled_data_gives_the_same_answers(family, factor):
    plain, scaled = (fit_marginal(sample(family, 300) * f, "fitted") for f in (1, factor))
    assert marginal(scaled.marginal).quantile(LEVELS) / factor == pytest.approx(
        marginal(plain.marginal).quantile(LEVELS), rel=1e-8
    )


@pytest.mark.parametrize("family", DISTRIBUTIONS)
def test_the_extremes_are_evidence_and_bound_the_predictions(family):
    values = sample(family, 300)
    distribution, ends = (
        marginal(fit_marginal(values, "fitted").marginal),
        [values.min(), values.max()],
    )
    scores = [read_observation("x", distribution, end).scores[0] for end in ends]
    assert scores == pytest.approx(stats.norm.ppf([0.5 / 300, 299.5 / 300]), abs=1e-3)
    assert distribution.value([-30, 30]) == pytest.approx(ends, rel=3e-12, abs=0)


@pytest.mark.parametrize("family", DISTRIBUTIONS)
def test_a_family_can_be_asked_for_by_name(family):
    fit = fit_marginal(sample(family), family)
    assert (fit.marginal["family"], fit.note) == (family, None)
    quantiles = marginal(fit.marginal).quantile(LEVELS)
    assert DISTRIBUTIONS[family].cdf(quantiles) == pytest.approx(LEVELS, abs=0.02)


def test_a_named_family_that_fits_badly_says_by_how_much():
    values = sample("lognormal")
    distance = stats.kstest(values, stats.norm(values.mean(), values.std(ddof=1)).cdf).statistic
    note = fit_marginal(values, "normal").note
    assert float(note.arguments["distance"]) == pytest.approx(distance, abs=0.01)


def test_a_named_family_that_cannot_hold_the_data_is_refused():
    with pytest.raises(InvalidInputError) as refusal:
        fit_marginal(sample("normal"), "lognormal", "Depth")
    assert refusal.value.arguments.items() >= {"family": "lognormal", "column": "Depth"}.items()


def test_a_fitted_marginal_has_the_datas_mean_in_a_network():
    values = sample("gamma", 500)
    fields = fit_marginal(values, "fitted").marginal
    model = network({"a": {}, "b": {"a": 0.9}}, a=fields, b=fields)
    assert infer(model, {}).summary([0.5]).mean[1] == pytest.approx(values.mean(), rel=0.02)
    given = infer(model, {"a": values.max()}).summary([0.5])
    assert np.quantile(values, 0.95) < given.mean[1] < values.max()


def test_heavy_ties_stay_empirical_and_say_so():
    values = np.r_[np.zeros(80), np.arange(1.0, 21), np.nan]
    fit = fit_marginal(values, "fitted", "Damage")
    assert fit.marginal == {"family": "empirical", "values": values[:-1].tolist()}
    assert fit.note.arguments == {"column": "Damage", "share": "80%", "value": "0"}
    assert fit_marginal(values, "empirical").note is None


def test_a_poor_fit_says_so():
    values = np.r_[sample("normal", 500), sample("normal", 500) + 30]
    assert float(fit_marginal(values, "fitted").note.arguments["distance"]) > 0.1


@pytest.mark.parametrize("values", [np.logspace(-300, 300, 50), 1e9 + np.arange(50) * 1e-6])
def test_values_that_no_family_holds_stay_empirical(values):
    assert fit_marginal(values, "fitted").marginal["family"] == "empirical"


def test_states_get_their_shares():
    fields = ordinal_marginal(np.array([0, 1, 1, np.nan, 1]), ["no", "yes"])
    assert fields == {"family": "ordinal", "states": ["no", "yes"], "probabilities": [0.25, 0.75]}
