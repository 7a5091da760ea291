"""The exceedance curve in the API, in Explore with its downloads, and in the report."""

import pytest
from bs4 import BeautifulSoup
from scipy import stats

from tests.networks import STANDARD, UNIT, rho
from tests.servers import ok

GRADE = {"family": "ordinal", "states": ["poor", "good"], "probabilities": [0.5, 0.5]}
DIKE = {
    "name": "Dike",
    "cases": "<b>years",
    "nodes": [
        {"id": "a", "marginal": UNIT},
        {"id": "grade", "marginal": GRADE, "outcome": {}},
        {
            "id": "b",
            "label": "Margin <i>",
            "unit": "m",
            "marginal": STANDARD,
            "parents": [{"id": "a", "rank_correlation": 0.6}],
            "outcome": {"statistics": [{"kind": "chance", "below": -4}]},
        },
        {"id": "fails", "formula": "b < -2", "outcome": {}},
    ],
}
GIVEN = stats.norm(rho(0.6) * stats.norm.ppf(0.9), (1 - rho(0.6) ** 2) ** 0.5)


def page(response):
    return BeautifulSoup(ok(response).text, "html.parser")


def test_the_api_gives_both_curves(analyst):
    path, request = f"{analyst.model(DIKE)}/exceedance", {"target": "b", "evidence": {"a": 0.9}}
    found = ok(analyst.api.post(path, json=request))
    for curve, exact in (found, GIVEN), (found["before"], stats.norm()):
        chances = exact.sf(found["values"])
        assert curve["chances"] == pytest.approx(chances, rel=1e-9, abs=0)
        assert curve["return_periods"] == pytest.approx(1 / chances)
        assert curve["return_levels"][3] == pytest.approx(
            {"period": 1e4, "value": exact.isf(1e-4), "error": 0}
        )
    assert (found["cases"], found["reason"]) == ("<b>years", None)

    found = ok(analyst.api.post(path, json={"target": "a", "upper": False, "values": [1e-9, 0]}))
    assert found["chances"] == found["before"]["chances"] == [pytest.approx(1e-9, abs=1e-18), 0]
    assert found["return_periods"] == [pytest.approx(1e9), None]
    found = ok(analyst.api.post(path, json={"target": "b", "values": [50]}))
    assert found["chances"] == found["errors"] == found["return_periods"] == [None]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"target": "grade"}, "states that are not numbers"),
        ({"target": "c"}, "no node"),
        ({"target": "b", "values": []}, "values"),
    ],
)
def test_refusals(analyst, body, cause):
    response = analyst.api.post(f"{analyst.model(DIKE)}/exceedance", json=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_the_report_draws_the_tail_that_a_continuous_outcome_asks_about(analyst):
    model = analyst.model(DIKE)
    ok(analyst.api.post(f"{model}/versions", json={"name": "First"}))
    report = page(analyst.api.get(f"{model}/report", params={"version": 1}))
    (chart,) = report.select(".exceedance > svg")
    assert chart["aria-label"].startswith("The chance that Margin <i> is at or below each value")
    assert len(chart.select(".limit")) == 1
    assert "one of so many <b>years" in report.select_one(".return-levels caption").text
    assert report.select(".return-levels tbody tr")[5].text.replace("\n", "") == "1 million−4.75"
