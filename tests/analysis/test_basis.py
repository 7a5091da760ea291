"""Every result says what it rests on, and claims no more than is so."""

import csv
import io
import re
from math import exp
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup

from tests.networks import UNIT
from tests.servers import ok, refused

STANDARD = {"family": "normal", "mean": 0, "sd": 1}
NODES = [{"id": "cost", "unit": "k€"}, {"id": "load", "marginal": UNIT}]
NAME = "A name for a model that is far too long to fit into the name of a file along with more"


@pytest.fixture
def study(analyst):
    """Its one expert's curve runs on below zero."""
    model = analyst.model({"name": NAME, "nodes": NODES})
    expert = analyst.invite(model, "Ann Smith")
    expert.quantiles("cost", 1, 20, 40)
    return model, expert


def file_name(response):
    return unquote(response.headers["content-disposition"].partition("''")[2])


def test_every_result_for_a_source_lists_its_open_ranges(analyst, study):
    (model, _), api = study, analyst.api
    pool, cost = {"source": "pool"}, {"source": "pool", "target": "cost"}
    results = [
        api.post(f"{model}/condition", json=pool),
        api.post(f"{model}/condition/batch", json=pool | {"rows": [{}]}),
        api.post(f"{model}/curve", json=cost),
        api.post(f"{model}/exceedance", json=cost),
        api.post(f"{model}/sensitivity", json=cost),
        api.post(f"{model}/kurtosis", json=cost | {"betas": [1]}),
        api.get(f"{model}/correlations", params=pool),
        api.get(f"{model}/scenarios/comparison", params=pool),
        api.post(f"{model}/jobs", json=pool | {"kind": "sample", "size": 10}),
    ]
    own = ok(api.post(f"{model}/compare", json={"target": "cost"}))
    above = ok(api.post(f"{model}/condition", json=pool | {"thresholds": {"cost": 0}}))
    chance = pytest.approx(1 - above["chance_above"]["cost"])
    for result in [*map(ok, results), *own]:
        assert result["open_ranges"] == [
            {"node": "cost", "end": "low", "limit": 0, "chance": chance}
        ]


def test_every_download_names_its_source_and_version(analyst, study):
    model, expert = study
    version = analyst.version(model)
    ok(analyst.api.post(f"{model}/rounds", json={}))
    for path, source, words in [
        (version, "pool", ("pool", "version 1")),
        (model, expert.source, ("expert E1", "as of 20")),
        (model, "round:1", ("round 1", "as of 20")),
    ]:
        query = {"source": source, "node": "cost", "load.from": "0.5"}
        pages = [
            analyst.pages.get(f"{path}/explore/{name}", params=query)
            for name in ("chart.svg", "chart.csv", "summary.csv", "correlations.csv")
        ]
        asked = {"source": source}
        table = {"file": ("t.csv", "load\n0.5\n0.6\n")}
        batch = analyst.api.post(f"{path}/condition/table", params=asked, files=table)
        job = ok(analyst.api.post(f"{path}/jobs", json=asked | {"kind": "sample", "size": 10}))
        analyst.finish(job["id"])
        others = [
            analyst.api.get(f"/jobs/{job['id']}/result"),
            analyst.api.get(f"{path}/network", params=asked),
            analyst.api.get(f"{path}/export", params=asked | {"format": "matlatzinca"}),
        ]
        for response in [*pages, batch, *others]:
            assert f" - {words[0]} - {words[1]}" in file_name(ok(response, raw=True))
            assert "Smith" not in response.text
        for response in [*pages, batch]:
            assert re.search(f"{NAME}, {words[1]}.*Source: {words[0]}", response.text)
        for response in pages[:3]:
            assert "iven load at least 0.5" in response.text


def test_a_threshold_belongs_to_one_node(analyst):
    model = analyst.model({"nodes": [{"id": id, "marginal": UNIT} for id in "ab"]})
    own, other = (
        ok(analyst.pages.get(f"{model}/explore?node={id}&a.threshold=0.75")).text for id in "ab"
    )
    row = BeautifulSoup(own, "html.parser").select_one("#chance-above")
    assert row.th.text == "Chance above 0.75"
    assert row.td.text.strip().startswith("25%")
    assert "Chance above" not in other


def test_a_formula_without_a_result_keeps_its_row_and_has_no_chart(analyst):
    model = analyst.model(
        {"nodes": [{"id": "a", "marginal": UNIT}, {"id": "f", "formula": "sqrt(-a)"}]}
    )
    _, row = csv.DictReader(io.StringIO(ok(analyst.pages.get(f"{model}/explore/summary.csv")).text))
    assert (row["mean"], "no finite result" in row["remark"]) == ("", True)
    for node, words in [("f", "no finite result"), ("gone", "no node")]:
        response = analyst.pages.get(f"{model}/explore/chart.csv?node={node}")
        assert (response.status_code, words in response.text) == (422, True)


@pytest.mark.parametrize("sigma", [0.1, 0.5, 1, 2])
def test_a_correlation_ratio_is_as_good_as_it_says(analyst, sigma):
    nodes = [{"id": id, "marginal": STANDARD} for id in "ab"]
    model = analyst.model({"nodes": [*nodes, {"id": "y", "formula": f"exp({sigma} * (a + b))"}]})
    found = ok(analyst.api.post(f"{model}/sensitivity", json={"target": "y"}))
    exact = (exp(sigma**2) - 1) / (exp(2 * sigma**2) - 1)
    for each in found["influences"]:
        assert each["correlation_ratio"] == pytest.approx(exact, abs=found["ratio_error"])
        assert abs(each["correlation_ratio"] - exact) < 3 * each["standard_error"] < 0.03


def test_a_scenario_from_a_closed_round_keeps_the_unit_that_was_shown(analyst, study):
    model, _ = study
    ok(analyst.api.post(f"{model}/rounds", json={}))
    ok(analyst.edit("PATCH", model, "/nodes/cost", unit="M€"))
    ok(analyst.api.post(f"{model}/nodes", json={"id": "late", "marginal": UNIT}))
    form = {"name": "Dear", "cost.is": "30"}
    ok(analyst.pages.post(f"{model}/explore/scenarios?source=round:1", data=form))
    ok(analyst.api.post(f"{model}/scenarios", json={"name": "Late", "evidence": {"late": 0.5}}))
    assert "another unit" in ok(analyst.api.get(f"{model}/scenarios"))[0]["problem"]
    _, dear, late = ok(analyst.api.get(f"{model}/scenarios/comparison?source=round:1"))["scenarios"]
    assert dear["given"] == "cost = 30 k€"
    assert "this round did not have" in late["problem"]


def test_matlatzinca_gets_the_arcs_that_were_filled(analyst):
    nodes = [{"id": "a", "marginal": UNIT}, {"id": "b", "marginal": UNIT, "parents": [{"id": "a"}]}]
    model = analyst.model({"nodes": nodes})
    assert "fill the gaps" in refused(analyst.api.get(f"{model}/export?format=matlatzinca"), 409)
    ok(analyst.api.put(f"{model}/fill", json={"arcs": "independence"}))
    written = ok(analyst.api.get(f"{model}/export?format=matlatzinca"))
    assert written["nodes"][1]["edges"][0]["cond_rank_corr"] == 0


def test_a_version_lists_only_its_own_runs(analyst):
    model = analyst.model({"nodes": [{"id": "a", "marginal": UNIT}]})
    version = analyst.version(model)
    for path, size in [(model, 111), (version, 222)]:
        ok(analyst.api.post(f"{path}/jobs", json={"kind": "sample", "size": size}))
    pages = [ok(analyst.pages.get(f"{path}/runs")).text for path in (model, version)]
    assert [("111 rows" in page, "222 rows" in page) for page in pages] == [(1, 1), (0, 1)]


def test_the_pools_network_file_gives_the_pools_numbers(analyst):
    model = analyst.model("panel")
    copy = analyst.model(ok(analyst.api.get(f"{model}/network?source=pool")))
    levels = [0.001, 0.05, 0.3, 0.5, 0.95, 0.999]
    ours, theirs = (
        ok(analyst.api.post(f"{path}/condition", json={"source": source, "levels": levels}))[
            "nodes"
        ]
        for path, source in [(model, "pool"), (copy, "model")]
    )
    for node, summary in ours.items():
        assert theirs[node]["quantiles"] == pytest.approx(summary["quantiles"], rel=1e-9)
