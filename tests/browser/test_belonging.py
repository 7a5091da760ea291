"""No part of Explore keeps an earlier source, node or evidence."""

import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.gestures import button, card, enter, settled
from tests.networks import UNIT
from tests.servers import ok


def uniform(high):
    return {"family": "uniform", "low": 0, "high": high}


@pytest.fixture
def pump(analyst):
    """The team puts the wear near 10, and its one expert near 500."""
    wear = {
        "id": "wear",
        "label": "Wear",
        "unit": "mm",
        "low": 0,
        "marginal": uniform(20),
        "parents": [{"id": "load", "rank_correlation": 0.6}],
        "ask": {"marginal": True, "arcs": False},
    }
    load = {"id": "load", "label": "Load", "marginal": uniform(20)}
    model = analyst.model({"name": "Pump", "nodes": [load, wear]})
    analyst.invite(model).quantiles("wear", 400, 500, 600)
    return model


def choose_table(page, text):
    table = {"name": "cases.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("Table of evidence").set_input_files(table)


def test_a_batch_is_of_the_source_that_is_shown(open_page, look, analyst, pump):
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{pump}/explore?source=model&view=batch")
    predictions, median = page.locator("#predictions"), page.locator("td.predicted b")
    choose_table(page, "case,load,wear\nnew,10,17\n")
    page.get_by_label("Predict", exact=True).select_option("wear")
    button(page, "Predict").click()
    expect(median).to_have_text("10")
    expect(predictions.locator("td")).to_contain_text(["new", "10", "17", "10 ("])
    expect(predictions).to_contain_text("Wear (mm), actual")
    look(page, "batch-actual")

    page.get_by_label("Source").select_option("pool")
    expect(predictions).to_be_empty()
    button(page, "Predict").click()
    expect(median).to_have_text("500")
    expect(predictions).to_contain_text("Source: The pool of experts")
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    assert download.value.suggested_filename.startswith("Pump predictions - pool - as of ")
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert float(row["wear 50%"]) == pytest.approx(500)
    assert "Source: pool" in row["basis"]

    enter(page, "Observe a value", "450")  # which a batch does not use
    expect(page.locator(".chip")).to_be_visible()
    expect(median).to_have_text("500")
    ok(analyst.edit("PATCH", pump, "/nodes/load", marginal=uniform(40)))
    expect(predictions).to_have_text("The model has changed since. Press Predict again.")


def test_predictions_that_arrive_after_a_change_of_source_are_dropped(open_page, analyst, pump):
    page, held = open_page(analyst), []
    page.goto(f"{analyst.site.url}{pump}/explore?source=model&view=batch")
    page.route("**/explore/batch", lambda route: held.append(route))
    choose_table(page, "load\n10\n")
    with page.expect_request("**/explore/batch"):
        button(page, "Predict").click()
    page.get_by_label("Source").select_option("pool")
    expect(page.locator("#weighting")).to_be_visible()
    with page.expect_request_finished(lambda request: request.method == "POST"):
        held[0].continue_()
    button(page, "CDF").click()
    expect(button(page, "CDF")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#predictions")).to_be_empty()


@pytest.mark.parametrize("phone", [False, True])
def test_a_batch_is_legible(open_page, look, analyst, phone):
    page = open_page(analyst, phone=phone)
    page.goto(f"{analyst.site.url}{analyst.model('sluice')}/explore?view=batch")
    choose_table(page, "case,surge,upkeep\nspring,2.5,poor\nautumn,above 3,\n")
    button(page, "Predict").click()
    rows = page.locator("#predictions tbody tr")
    expect(rows).to_have_count(2)
    assert max(row.bounding_box()["height"] for row in rows.all()) < 35
    headings = page.locator("#predictions thead th").count()
    for row in rows.all():
        assert row.evaluate("row => [...row.cells].reduce((n, x) => n + x.colSpan, 0)") == headings
    assert page.locator("#predictions thead").bounding_box()["height"] < 90
    rows.last.scroll_into_view_if_needed()
    look(page, f"batch-{'phone' if phone else 'wide'}")


def test_a_threshold_stays_with_its_node(open_page, analyst, pump):
    page = open_page(analyst)
    page.goto(f"{analyst.site.url}{pump}/explore?source=model&view=matrix&node=wear")
    enter(page, "The chance of being above", "15")
    expect(page.locator("#chance-above")).to_contain_text("25%")
    page.get_by_label("Node", exact=True).select_option("load")
    expect(page.locator("#sidebar h2")).to_contain_text("Load")
    expect(page.get_by_label("The chance of being above")).to_have_value("")
    expect(page.locator("#chance-above")).to_have_count(0)
    page.get_by_label("Node", exact=True).select_option("wear")
    expect(page.get_by_label("The chance of being above")).to_have_value("15")


def test_results_for_earlier_evidence_go_when_the_network_does(open_page, look, analyst, pump):
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{pump}/explore?source=model&node=load&load.is=12")
    median = card(page, "Wear").locator(".card-foot b")
    expect(median).to_have_text("11")
    page.context.set_offline(True)
    enter(page, "Observe a value", "8")
    expect(page.get_by_text("out of date")).to_be_visible()
    for earlier in (median, page.locator(".chip"), page.locator("#sidebar table")):
        expect(earlier).to_be_hidden()
    expect(page.get_by_label("Observe a value")).to_have_value("8")
    look(page, "explore-offline")
    page.context.set_offline(False)
    expect(page.locator(".chip")).to_contain_text("Load = 8")
    expect(median).to_have_text(re.compile(r"^8\.8"))
    expect(median).to_be_visible()


def test_an_editor_settles_open_ranges_in_explore(open_page, look, analyst):
    nodes = [{"id": "cost", "label": "Cost"}, {"id": "margin", "label": "Margin"}]
    model = analyst.model({"nodes": [*nodes, {"id": "load", "marginal": UNIT}]})
    expert = analyst.invite(model)
    for node in ("cost", "margin"):
        expert.quantiles(node, 1, 20, 40)

    reader = open_page(analyst.colleague(model, "reviewer"))
    reader.goto(f"{analyst.site.url}{model}/explore?node=cost")
    reader.get_by_text("2 open questions").click()
    expect(reader.get_by_text("Can Cost be below 0?")).to_be_visible()
    expect(reader.locator("#open-ranges button")).to_have_count(0)

    page = open_page(analyst)
    page.goto(reader.url)
    page.get_by_text("2 open questions").click()
    look(page, "explore-open-ranges")
    button(page, "No, never below 0: Cost").click()
    expect(page.get_by_text("1 open question")).to_be_visible()
    settled(page)
    button(page, "Yes, it can be any value: Margin").click()
    expect(page.locator("#open-ranges")).to_have_count(0)
    asked = {"source": "pool", "thresholds": {"cost": 0, "margin": 0}}
    found = ok(analyst.api.post(f"{model}/condition", json=asked))
    assert found["open_ranges"] == []
    assert found["chance_above"]["cost"] == 1 > found["chance_above"]["margin"]


def test_suggested_arcs_say_what_they_leave_out(open_page, look, analyst):
    x, y = np.random.default_rng(1).normal(size=(2, 90))
    soils = np.array(["sand", "clay", "peat"])[np.digitize(x, [-0.5, 0.5])]
    lines = ["x,y,soil", *(f"{a:.4f},{b:.4f},{c}" for a, b, c in zip(x, y, soils, strict=True))]
    model, page = analyst.upload({"sites.csv": "\n".join(lines).encode()}), open_page(analyst)
    (dataset,) = ok(analyst.api.get(f"{model}/data"))
    page.goto(f"{analyst.site.url}{model}/data/{dataset['number']}/arcs")
    expect(page.locator("#left-out")).to_contain_text("“soil” have not been put in order")
    expect(page.get_by_text("no further arc")).to_have_count(0)
    look(page, "data-left-out")


def test_files_lists_what_each_download_lacks(open_page, look, analyst):
    model, page = analyst.model("panel"), open_page(analyst)
    node = ok(analyst.api.get(model))["nodes"][0]["id"]
    scenario = {"name": "High", "evidence": {node: {"low": 1}}}
    ok(analyst.api.post(f"{model}/scenarios", json=scenario))
    page.goto(f"{analyst.site.url}{model}/files")
    expect(page.get_by_role("row", name="Network file")).to_contain_text("scenarios")
    expect(page.get_by_role("row", name="EXCALIBUR")).to_contain_text("the scores can change")
    expect(page.get_by_role("row", name="Archive")).not_to_contain_text("scenarios")
    look(page, "files-omissions")


def test_an_upload_names_the_answers_that_it_takes_out_of_the_pool(open_page, look, analyst):
    nodes = [{"id": "rain", "low": 0}, {"id": "cost", "low": 0, "parents": [{"id": "rain"}]}]
    model, page = analyst.model({"nodes": nodes}), open_page(analyst)
    expert = analyst.invite(model, "Ann")
    for node in ("rain", "cost"):
        expert.quantiles(node, 2, 20, 40)
    expert.arc("cost", "rain", 0.7, "exceedance")
    page.goto(f"{analyst.site.url}{model}/files")
    sheet = b"Expert,Question,5%,50%,95%\nAnn,rain,2,30,40\n"
    page.get_by_label("Sheet", exact=True).set_input_files(
        {"name": "answers.csv", "mimeType": "text/csv", "buffer": sheet}
    )
    button(page, "Upload").click()
    expect(page.locator("#left-out")).to_contain_text("the pool lacks 1 answer")
    expect(page.locator("#left-out li")).to_contain_text("E1, rain → cost")
    look(page, "files-left-out")


def test_a_batch_runs_as_a_job_of_the_source_that_is_shown(open_page, look, analyst, pump):
    page = open_page(analyst, refusals=True)
    page.goto(f"{analyst.site.url}{pump}/explore?source=pool&view=batch")
    choose_table(page, "load\n\nmuch\n")
    button(page, "Run as a job").click()
    expect(page.get_by_role("alert")).to_contain_text("Line 3 of cases.csv")
    look(page, "batch-job-refused")
    choose_table(page, "case,load\nnew,10\n")
    button(page, "Run as a job").click()
    expect(page.locator("#jobs")).to_contain_text("Predictions for 1 row of cases.csv")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert float(row["wear 50%"]) == pytest.approx(500)
    look(page, "runs-predictions")
