"""Marginals from data obey their nodes' ranges."""

import pytest

from tests.servers import ok, refused

LOADS = "load\n" + "\n".join(map(str, [0.1, 5, 7, 8, 9, 10, 11, 12, 13, 14, 16, 21]))


@pytest.mark.parametrize("marginal", ["empirical", "fitted"])
def test_data_may_reach_the_bounds(bench, marginal):
    model = bench(LOADS, [{"id": "load", "low": 0.1, "high": 21}])
    ok(model.post("marginals", marginal=marginal))
    assert model.given("load", load=0.1)["mean"] == pytest.approx(0.1)
    before = model.given("load")["quantiles"]
    ok(model.analyst.edit("PATCH", model.model, "/nodes/load", low=None, high=None))
    assert model.given("load")["quantiles"] == pytest.approx(before)


@pytest.mark.parametrize("marginal", ["empirical", "fitted"])
def test_data_beyond_the_range_is_refused(bench, marginal):
    model = bench(LOADS, [{"id": "load", "high": 20}])
    assert "runs from 0.1 to 21" in refused(model.post("marginals", marginal=marginal))
