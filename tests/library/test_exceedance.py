"""Exceedance curves against closed forms, and the charts that draw them."""

import re
from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, stats

import beliefvine
from beliefvine import InvalidInputError, Node
from beliefvine.inference.infer import Inference
from beliefvine.inference.posterior import Tail
from beliefvine.marginals import Ordinal
from tests.networks import rho

PERIODS = 10.0 ** np.arange(1, 13)
SIDES = pytest.mark.parametrize("upper", [True, False], ids=["upper", "lower"])


def alone(marginal, **fields):
    return beliefvine.build([Node("x", marginal, **fields)]).condition()["x"]


def stretches(path):
    """The points (n, 2) of each part of an SVG path."""
    return [np.array(part.split(), float).reshape(-1, 2) for part in path.split("M")[1:]]


@SIDES
@pytest.mark.parametrize(
    ("exact", "is_log"),
    [
        (stats.norm(3, 2), (False, False)),
        (stats.expon(), (False, True)),
        (stats.lognorm(2), (True, True)),
        (stats.t(2), (True, True)),
    ],
    ids=["normal", "exponential", "lognormal", "Student"],
)
def test_a_marginal_down_to_one_in_a_trillion(exact, is_log, upper):
    curve = alone(exact).exceedance(upper=upper)
    chances, inverse = (exact.sf, exact.isf) if upper else (exact.cdf, exact.ppf)
    assert (np.diff(curve.values) > 0).all()
    assert curve.chances == pytest.approx(chances(curve.values), rel=1e-6, abs=0)
    assert curve.chances.max() > 0.98
    assert curve.chances.min() < 1.001e-12
    assert (curve.errors.any(), curve.reason, curve.before) == (False, None, curve)
    assert curve.return_levels["return period"].tolist() == PERIODS.tolist()
    assert curve.return_levels["value"] == pytest.approx(inverse(1 / PERIODS), rel=1e-4, abs=0)

    chart = curve.chart()
    assert chart.across.is_log == is_log[not upper]
    ((points,),) = (stretches(trace.line) for trace in chart.traces)
    assert np.abs(np.diff(points, axis=0)).max() < 25  # in a square of 1000
    assert np.ptp(points[:, 0]) > 850
    assert points[-1 if upper else 0, 1] == pytest.approx(1000, abs=1)
    places = [tick.place for tick in chart.across.ticks(40)]
    assert len(places) > 1
    assert places == sorted(places)


def test_before_and_given_an_interval(pump):
    slope = rho(0.6)

    def beyond(value):
        score = 2 * np.log(value)

        def both(z):
            return stats.norm.pdf(z) * stats.norm.sf(score, slope * z, np.sqrt(1 - slope**2))

        return integrate.quad(both, 1, 12, epsabs=0)[0] / stats.norm.sf(1)

    curve = pump.condition({"load": {"low": 12}})["wear"].exceedance()
    assert curve.before.chances == pytest.approx(
        stats.lognorm(0.5).sf(curve.values), abs=0, rel=1e-6
    )
    assert curve.values[0] == 0
    (some,) = np.nonzero((curve.chances > 1e-12) & (curve.chances < 1))
    expected = [beyond(value) for value in curve.values[some[::25]]]
    assert curve.chances[some[::25]] == pytest.approx(expected, rel=1e-3, abs=0)
    assert curve.reasons == []
    levels = curve.return_levels
    assert [beyond(x) for x in levels["value"][::5]] == pytest.approx(
        1 / PERIODS[::5], rel=5e-3, abs=0
    )
    assert (
        (levels["standard error"] > 0) & (levels["standard error"] < 0.01 * levels["value"])
    ).all()
    assert list(curve.to_dict())[-2:] == ["chance before", "error before"]


def test_values_of_ones_own():
    curve = alone(stats.norm()).exceedance([5, -1, 5])
    assert curve.values.tolist() == [5, -1, 5]
    assert curve.return_periods == pytest.approx(1 / stats.norm.sf([5, -1, 5]))
    assert "<svg" in curve._repr_html_()
    for bad in [], [np.inf], "high":
        with pytest.raises(InvalidInputError):
            alone(stats.norm()).exceedance(bad)


@SIDES
def test_steps_are_upright_and_the_last_falls_to_zero(upper):
    exact = stats.binom(2, 3e-4 if upper else 1 - 3e-4)
    curve = alone(exact).exceedance(upper=upper)
    expected = (exact.sf if upper else exact.cdf)(curve.values)
    assert curve.chances == pytest.approx(expected, rel=1e-9, abs=0)
    assert {x for atom in (0, 1, 2) for x in (np.nextafter(atom, -1), atom)} < set(curve.values)
    assert curve.reason is None
    chart = curve.chart()
    (points,) = stretches(chart.traces[0].line)
    assert (np.diff(points, axis=0) == 0).any(axis=1).all()
    assert (chart.decades, points[:, 1].max()) == (8, 1000)


def test_named_states_have_no_curve():
    with pytest.raises(InvalidInputError, match="'x' has states that are not numbers"):
        alone(Ordinal(states=["poor", "good"], probabilities=[0.5, 0.5])).exceedance()


def test_what_is_not_resolved_is_left_out_and_said(monkeypatch):
    def tail(self, name, values, *, upper):
        chances = np.where(
            ((values > 2) & (values < 3)) | (values > 5), np.nan, stats.norm.sf(values)
        )
        return Tail(chances, 0.1 * chances)

    monkeypatch.setattr(Inference, "tail", tail)
    curve = alone(stats.norm(), unit="m").exceedance()
    assert re.fullmatch(
        r"The curve is not resolved between 1\.[89]\d+ m and 3\.0\d+ m or above 4\.9\d+ m, "
        r"and is left out there\.",
        str(curve.reason),
    )
    assert str(curve.reason) in curve.caption
    (trace,) = (chart := curve.chart()).traces
    assert len(stretches(trace.line)) == trace.band.count("Z") == 2
    end = 10 * chart.across.place(5), -np.log10(stats.norm.sf(5)) * 1000 / chart.decades
    assert stretches(trace.line)[-1][-1] == pytest.approx(end, abs=10)


def test_marks_and_rules():
    outcome = [{"above": 4}, {"above": 90}, {"below": -1}]
    chart = alone(stats.norm(), outcome=outcome).exceedance().chart([2.5])
    assert [(mark.value, mark.is_limit) for mark in chart.marks] == [(2.5, False), (4, True)]
    for height in 100, 200, 300:
        labelled = [rule for rule in chart.rules(height) if rule.period]
        assert min(height * (b.share - a.share) for a, b in pairwise(labelled)) >= 24
        assert (labelled[0].period, labelled[-1].period) == ("1", "1 trillion")


def test_the_curve_of_a_rare_loss_starts_at_the_chance_of_any_loss():
    nodes = [Node("x", stats.norm()), Node("cost", stats.uniform(100, 400))]
    net = beliefvine.build([*nodes, Node("loss", formula="cost * (x > 3)")])
    chart = net.condition()["loss"].exceedance().chart()
    assert chart.across.low == 0
    across, down = map(float, chart.traces[0].line[1:].split()[:2])
    assert across == 0
    assert 10 ** (-down / 1000 * chart.decades) == pytest.approx(stats.norm.sf(3), rel=0.05)


def test_a_notebook_says_what_return_periods_count_given_evidence():
    net = beliefvine.build([Node("x", stats.norm())])
    curve = net.condition({"x": {"low": 2}})["x"].exceedance()
    for text in (curve._repr_html_(), curve.return_levels.caption):
        assert "only the cases that fit it are counted" in text
    assert "fit it" not in curve.before._repr_html_()
