"""The API and the jobs on a model with a choice, against closed forms."""

import csv
import io
import re

import numpy as np
import pytest
from pyarrow import parquet
from scipy import stats

import beliefvine
from tests.names.conftest import NAME, traces
from tests.runs.test_predictions import cells, finished, post
from tests.servers import ok, refused

RAISE = '=raise, "2 m"'
HEIGHTS = {"keep": 12, RAISE: 14}
CHANCES = stats.norm.sf(list(HEIGHTS.values()), 10, 2).tolist()
NODES = [
    {"id": "load", "marginal": {"family": "normal", "mean": 10, "sd": 2}},
    {"id": "plan", "label": "Plan", "options": list(HEIGHTS)},
    {"id": "margin", "formula": 'if(plan == "keep", 12, 14) - load'},
    {"id": "fails", "formula": "margin < 0"},
    {"id": "wet", "formula": 'plan == "keep" and load > 10'},
]


@pytest.fixture(scope="module")
def dike(site):
    analyst = site.analyst()
    return analyst, analyst.model({"nodes": NODES})


def ask(dike, path, **body):
    analyst, model = dike
    return analyst.api.post(f"{model}/{path}", json=body)


def test_condition_gives_each_option_unless_one_is_taken(dike):
    found = ok(ask(dike, "condition", targets=["load", "fails"], thresholds={"margin": 0}))
    assert (list(found["nodes"]), found["chance_above"]) == (["load"], {})
    for each, option, chance in zip(found["by_option"], HEIGHTS, CHANCES, strict=True):
        assert (each["choices"], each["label"]) == ({"plan": option}, option)
        assert list(each["nodes"]) == ["fails"]
        assert each["nodes"]["fails"]["mean"] == pytest.approx(chance, rel=0.02)
        assert each["chance_above"]["margin"] == pytest.approx(1 - chance, abs=1e-3)
    taken = ok(ask(dike, "condition", evidence={"plan": RAISE}))
    assert "by_option" not in taken
    assert taken["nodes"]["fails"] == found["by_option"][1]["nodes"]["fails"]
    assert "is a choice" in refused(ask(dike, "condition", thresholds={"plan": 0}))


def test_an_option_that_rules_the_evidence_out_says_so(dike):
    found = ok(ask(dike, "condition", evidence={"wet": True}, targets=["load"]))
    kept, raised = found["by_option"]
    assert found["nodes"] == raised["nodes"] == {}
    assert "impossible" in raised["problem"]
    assert kept["nodes"]["load"]["mean"] == pytest.approx(10 + 2 * np.sqrt(2 / np.pi), abs=0.01)


def test_a_row_of_a_batch_has_the_fields_of_a_single_call(dike):
    rows = [{}, {"plan": "keep"}, {"wet": True}]
    found = ok(ask(dike, "condition/batch", rows=rows, targets=["load", "margin"]))["results"]

    def means(result):
        own = {id: round(each["mean"], 2) for id, each in result["nodes"].items()}
        return own, result.get("label"), list(map(means, result.get("by_option", ())))

    for row, result in zip(rows, found, strict=True):
        alone = ok(ask(dike, "condition", evidence=row, targets=["load", "margin"]))
        assert means(result) == means(alone)


def test_curves_come_for_each_option(dike):
    curves = ok(ask(dike, "curve", target="margin"))
    tails = ok(ask(dike, "exceedance", target="margin", upper=False, values=[0]))
    assert curves["cdf"] == tails["chances"] == []
    for curve, height in zip(curves["by_option"], HEIGHTS.values(), strict=True):
        expected = stats.norm.cdf(curve["values"], height - 10, 2)
        assert curve["cdf"] == pytest.approx(expected, abs=2e-3)
    assert [each["chances"][0] for each in tails["by_option"]] == pytest.approx(CHANCES, rel=0.02)


def test_rankings_and_the_matrix_need_an_option(dike):
    analyst, model = dike
    assert '{"plan": "keep"}' in refused(ask(dike, "sensitivity", target="margin"))
    assert '{"plan": "keep"}' in refused(ask(dike, "importance", event="fails"))
    found = ok(ask(dike, "importance", event="fails", evidence={"plan": RAISE}))
    assert found["chance"] == pytest.approx(CHANCES[1], rel=0.02)
    assert ok(ask(dike, "sensitivity", target="load"))["undecided"] == ["margin", "fails", "wet"]
    plotted = ok(ask(dike, "sensitivity", target="margin", evidence={"plan": RAISE}, cases=9))
    assert np.add(plotted["cases"]["load"], plotted["cases"]["margin"]) == pytest.approx(14)

    def matrix(*options):
        return analyst.api.get(f"{model}/correlations", params={"option": options})

    assert "?option=plan=keep" in refused(matrix())
    assert ok(matrix(f"plan={RAISE}"))["rank"][0][:2] == pytest.approx([1, -1])
    for bad in (["plan"], ["plan=flee"], ["plan=keep", f"plan={RAISE}"], ["plan=keep", "load=1"]):
        assert refused(matrix(*bad))


def test_a_sample_job_has_the_librarys_columns(dike, tmp_path):
    analyst, model = dike
    (path := tmp_path / "dike.json").write_bytes(analyst.api.get(f"{model}/network").content)

    def result(evidence):
        job = ok(ask(dike, "jobs", kind="sample", size=50, seed=3, evidence=evidence), 202)
        return f"/jobs/{analyst.finish(job['id'])['id']}/result"

    for evidence in [{"plan": RAISE}, {}]:
        expected, address = beliefvine.load(path).sample(50, evidence, seed=3), result(evidence)
        table = parquet.read_table(io.BytesIO(analyst.api.get(f"{address}?format=parquet").content))
        assert table.to_pydict() == {name: own.tolist() for name, own in expected.items()}
        header, first, *_ = csv.reader(io.StringIO(analyst.api.get(address).text))
        assert header == list(expected)
        if evidence:
            assert first[0] == f"'{RAISE}"
            assert analyst.api.get(f"{address}?format=cas").text.startswith("plan\tload\t")
    assert f"margin [plan={RAISE}]" in header
    assert "choice 'plan'" in refused(analyst.api.get(f"{address}?format=cas"))


def test_a_case_file_is_offered_by_the_model_that_was_sampled(analyst):
    model, jobs = analyst.model({"nodes": NODES[:3]}), []
    for formula in ("load", "load + plan"):
        job = ok(ask((analyst, model), "jobs", kind="sample", size=3), 202)
        jobs.append(analyst.finish(job["id"])["id"])
        ok(analyst.edit("PATCH", model, "/nodes/margin", formula=formula))
    page = analyst.pages.get(f"{model}/runs").text
    assert [f"{id}/result?format=cas" in page for id in jobs] == [False, True]


@pytest.mark.parametrize("targets", [[], ["margin"]])
def test_a_table_has_columns_for_each_option_where_a_row_takes_none(dike, targets):
    analyst, model = dike
    text = "load,Plan,wet,margin\n9,keep,,\n11,,,\n,,yes,\n"
    direct = post(analyst, f"{model}/condition/table", text, target=targets)
    job = finished(analyst, model, text, target=targets)
    assert cells(analyst.api.get(f"/jobs/{job['id']}/result")) == cells(direct)
    rows = list(csv.DictReader(io.StringIO(direct.content.decode("utf-8-sig"))))
    assert [row[f"margin [plan={RAISE}] mean"] for row in rows] == ["", "3.0", ""]
    kept = [float(row["margin [plan=keep] mean"]) for row in rows]
    assert kept == pytest.approx([3, 1, 2 - 2 * np.sqrt(2 / np.pi)], abs=0.01)
    assert [bool(row[f"problem [plan={RAISE}]"]) for row in rows] == [False, False, True]
    bad = post(analyst, f"{model}/condition/table", "load,plan\n1,keep\n2,flee\n", target=targets)
    assert re.search(r"\n2,flee,+\"Column 'plan': .* is a choice", ok(bad, raw=True).text)


def test_an_erasure_reaches_the_options_in_a_jobs_columns(analyst):
    options = ["as Quigley says", "as Siobhan says"]
    choice = {"id": "quigley_plan", "options": options}
    formula = {"id": "margin", "formula": "load + (quigley_plan == 'as Siobhan says')"}
    model = analyst.model({"nodes": [NODES[0], choice, formula]})
    expert = analyst.invite(model, NAME)
    jobs = [finished(analyst, model, f"load,quigley_plan\n1,{options[1]}\n2,\n")]
    for evidence in ({}, {"quigley_plan": options[1]}):
        started = ask((analyst, model), "jobs", kind="sample", size=3, evidence=evidence)
        jobs.append(analyst.finish(ok(started, 202)["id"]))

    def results():
        return [
            cell for job in jobs for cell in cells(analyst.api.get(f"/jobs/{job['id']}/result"))
        ]

    before = results()
    ok(analyst.api.post(f"{model}/experts/{expert.id}/erasure", json={}))
    after = results()
    assert (bool(traces(before)), traces(after)) == (True, [])
    numbers = ([each for each in side if isinstance(each, float)] for side in (before, after))
    assert next(numbers) == next(numbers) != []
