"""A formula `f` of two independent nodes `x` and `y`, which by default are standard normal."""

import pytest

from beliefvine.inference.infer import infer
from tests.mixed import with_formulas
from tests.networks import network

INTERPOLATION = 1e-8  # the relative error of a marginal's values, which no standard error covers


def asked(formula, evidence=None, **marginals):
    net = with_formulas(network({"x": {}, "y": {}}, **marginals), f=formula)
    return infer(net, evidence or {}, ["f"])


def assert_close(value, error, exact, within=0.05):
    """Both within a share of the exact number, and within four errors of it."""
    assert value == pytest.approx(exact, rel=within, abs=0)
    assert abs(value - exact) <= 4 * error + INTERPOLATION * abs(exact)
