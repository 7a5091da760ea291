"""One node under several options, on one axis."""

import numpy as np
import pytest
from scipy.stats import norm

import beliefvine
from beliefvine import Node
from beliefvine.marginals import Normal
from beliefvine.results.side_by_side import curves_together, exceedance_together


def under_each(*formulas):
    nodes = [Node(f"y{place}", formula=each) for place, each in enumerate(formulas)]
    result = beliefvine.build([Node("x", Normal(mean=0, sd=1)), *nodes]).condition()
    return {place: result[f"y{place}"] for place in range(len(formulas))}


def test_curves_share_an_axis_that_holds_them_all():
    curves = curves_together(under_each("x", "10 + 2 * x", "20 + 0 * x"), "linear")
    assert curves.axis.low < -2.7
    assert curves.axis.high > 20
    expected = [norm.cdf(curves.values), norm.cdf(curves.values, 10, 2), curves.values >= 20]
    assert np.array([*curves.options.values()]) == pytest.approx(np.array(expected), abs=2e-3)
    assert [line.role for line in curves.lines("density")] == ["option-0", "option-1", "option-2"]
    assert not curves.is_one_value


def test_exceedance_curves_each_reach_the_floor_where_their_own_tail_does():
    curves = {place: each.exceedance() for place, each in under_each("x", "x + 5").items()}
    chart = exceedance_together(curves)
    ends = [float(trace.line.split()[-2]) / 10 for trace in chart.traces]
    expected = [chart.across.place(norm.isf(1e-12) + shift) for shift in (0, 5)]
    assert ends == pytest.approx(expected, abs=1)
