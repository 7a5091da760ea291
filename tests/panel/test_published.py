"""Real studies from the TU Delft database, against the scores that ANDURYL gives them."""

import ast
import csv
import json

import pytest

from tests.networks import outside
from tests.servers import ok

STUDIES = [
    *("tobacco", "Hemophilia", "Erie Carps", "San Diego", "Biol agents"),
    *("Goodheart", "liander", "7quants", "CREATE", "EffusiveErupt"),
]


def imported(analyst, *names):
    return analyst.upload({name: outside(f"excalibur/{name}").read_bytes() for name in names})


def expected(study):
    return json.loads(outside("excalibur/expected.json").read_text())[study]


def assert_scores(analyst, model, study):
    for name, maker in study["decision_makers"].items():
        query = {"weights": name.removesuffix("_optimised"), "optimise": "_" in name}
        found = ok(analyst.api.get(f"{model}/scores", params=query))
        assert {part: found["decision_maker"][part] for part in maker} == pytest.approx(
            maker, abs=3e-4
        )
    for ours, theirs in zip(found["experts"], study["experts"], strict=True):
        assert ours["name"] == theirs["name"]
        for part in ("calibration", "information"):
            assert ours[part] == pytest.approx(theirs[part], rel=1e-6, abs=0)


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_has_its_published_scores(analyst, name):
    assert_scores(analyst, imported(analyst, *expected(name)["files"]), expected(name))


@pytest.mark.parametrize("format", ["excalibur", "anduryl"])
@pytest.mark.parametrize("name", ["Hemophilia", "7quants"])
def test_an_export_reads_back_with_the_same_scores(analyst, name, format):
    model = imported(analyst, *expected(name)["files"])
    content = ok(analyst.pages.get(f"/api/v1{model}/export?format={format}"), raw=True).content
    assert_scores(analyst, analyst.upload({"export": content}), expected(name))


def test_anduryls_tables_and_json(analyst):
    tables = imported(analyst, "tobacco_csv_assessments.csv", "tobacco_csv_items.csv")
    assert_scores(analyst, tables, expected("tobacco"))
    model = ok(analyst.api.get(imported(analyst, "anduryl_Daniela.json")))
    assert (len(model["seeds"]), len(model["nodes"])) == (7, 10)
    assert model["nodes"][-1]["description"] == "Waiting time at exits"


def test_robustness_to_leaving_out_seeds(analyst):
    model = imported(analyst, "tobacco.dtt", "tobacco.rls")
    labels = {seed["id"]: seed["label"] for seed in ok(analyst.api.get(model))["seeds"]}
    cases = ok(analyst.api.get(f"{model}/robustness?weights=global&most=4"))
    found = {frozenset(map(labels.get, case["left_out"])): case for case in cases}
    text = outside("excalibur/item_robustness_tobacco.csv").read_text()
    _, *rows = csv.reader(text.splitlines(), delimiter=";")
    assert len(rows) == len(found)
    for left_out, _, information, calibration in rows:
        case = found[frozenset(ast.literal_eval(left_out))]
        assert [case["information"], case["calibration"]] == pytest.approx(
            [float(information), float(calibration)], abs=3e-4
        )


def test_an_imported_target_is_a_node_that_can_be_explored_and_given_arcs(analyst):
    model = imported(analyst, "liander.dtt", "liander.rls")
    first, second, *_ = (node["id"] for node in ok(analyst.api.get(model))["nodes"])
    assert ok(analyst.api.post(f"{model}/condition", json={"source": "pool"}))["nodes"][first]
    ok(analyst.edit("POST", model, f"/nodes/{second}/parents", parent=first))
    assert ok(analyst.api.get(f"{model}/experts"))[0]["questions"]["open"] == 1
