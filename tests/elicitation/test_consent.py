"""Nothing is asked before consent, and what it promises is kept everywhere."""

import io
import json
import zipfile
from datetime import UTC, datetime

import pytest
from bs4 import BeautifulSoup

from tests.servers import ok, refused
from tests.sheets import Sheet
from tests.web.rules import RULES

TEXT = "We **publish** your answers. Ask Quirine Zandvoort."
STUDY = {"nodes": [{"id": "depth"}], "seeds": [{"id": "known", "realisation": 2}]}


@pytest.fixture
def model(analyst):
    return analyst.model(STUDY)


def ask(analyst, model, text=TEXT):
    ok(analyst.api.put(f"{model}/consent", json={"text": text}))


def decide(client, prefix="", **decision):
    path = f"{prefix}/elicitation/consent"
    return client.put(path, json={"fingerprint": ok(client.get(path))["fingerprint"], **decision})


def states(analyst, model):
    return [(e["consent"], e["may_be_named"]) for e in ok(analyst.api.get(f"{model}/experts"))]


def records(analyst, model, expert):
    return ok(analyst.api.get(f"{model}/experts/{expert.id}/answers"))["consents"]


@pytest.fixture
def panel(analyst, model):
    """Two who have answered, of whom the second may not be named."""
    ask(analyst, model)
    experts = [analyst.invite(model, name) for name in ("Wendelin Okafor", "Quirine Zandvoort")]
    for place, expert in enumerate(experts):
        ok(decide(expert.api, agrees=True, may_be_named=place == 0))
        expert.quantiles("known", 1, 2, 3)
        expert.quantiles(
            "depth", *(10 * place + x for x in (1, 2, 3)), rationale="As Zandvoort said."
        )
    return experts


def test_every_route_of_the_interview_waits_for_consent(analyst, model):
    expert = analyst.invite(model)
    ids = {"expert_id": expert.id, "question_id": expert.question("depth")["id"], "node": "depth"}
    ids |= {"attachment_id": "0" * 32 + ".png", "number": 1}
    ask(analyst, model)
    routes = [route.split() for route, rule in RULES if rule == "expert"]
    for method, path in (each for each in routes if not each[1].endswith(("/consent", "/open"))):
        address = path.format(**ids).removeprefix("/api/v1")
        client = expert.api if path.startswith("/api") else expert.pages
        assert client.request(method, address).json().get("needs_consent"), path
    turned = expert.pages.get(f"{expert.base}/end", headers={"Accept": "text/html"})
    assert turned.headers["location"] == f"{expert.base}/consent"
    assert "name" in refused(decide(expert.api, agrees=True))
    ok(decide(expert.api, agrees=True, may_be_named=True))
    expert.quantiles("depth", 1, 2, 3)


def test_the_record_has_the_text_that_was_read_and_no_other(analyst, model):
    ask(analyst, model, "First")
    expert, began = analyst.invite(model), datetime.now(UTC)
    first = {"fingerprint": ok(expert.api.get("/elicitation/consent"))["fingerprint"]}
    first |= {"agrees": True, "may_be_named": True}
    for _ in range(2):
        ok(expert.api.put("/elicitation/consent", json=first))
    expert.quantiles("depth", 1, 2, 3)
    ask(analyst, model, "Second")
    assert "changed this text" in refused(expert.api.put("/elicitation/consent", json=first), 409)
    assert states(analyst, model) == [("outdated", True)]
    ok(analyst.api.post(f"{model}/condition", json={"source": "pool"}))
    ok(decide(analyst.api, f"{model}/experts/{expert.id}", agrees=True, may_be_named=False))
    kept = records(analyst, model, expert)
    assert [(c["text"], c["may_be_named"], c["language"], c["entered_by"]) for c in kept] == [
        ("First", True, "en", None),
        ("Second", False, "en", analyst.email),
    ]
    assert began <= datetime.fromisoformat(kept[0]["at"]) <= datetime.now(UTC)
    assert analyst.email not in expert.api.get("/elicitation/consent").text


def test_the_record_is_in_the_language_that_was_read(analyst, model):
    ask(analyst, model)
    expert = analyst.invite(model)
    english = {"fingerprint": ok(expert.api.get("/elicitation/consent"))["fingerprint"]}
    ok(analyst.edit("PATCH", model, language="nl"))
    refused(expert.api.put("/elicitation/consent", json={**english, "agrees": False}), 409)
    shown = BeautifulSoup(ok(expert.pages.get(f"{expert.base}/consent")).text, "html.parser").text
    ok(decide(expert.api, agrees=True, may_be_named=True))
    (kept,) = records(analyst, model, expert)
    assert kept["language"] == "nl"
    assert "I agree" not in shown
    assert kept["wording"] in shown
    assert kept["terms"] in shown


def test_a_withdrawal_leaves_the_pool_and_outlasts_all_but_a_new_consent(analyst, model, panel):
    def mean(path):
        result = ok(analyst.api.post(f"{path}/condition", json={"source": "pool"}))
        return result["nodes"]["depth"]["mean"]

    version, both = analyst.version(model), mean(model)
    ok(decide(panel[1].api, agrees=False))
    ok(analyst.api.post(f"{model}/versions/1/restore"))
    ok(analyst.api.patch(f"{model}/experts/{panel[1].id}", json={"is_excluded": False}))
    ask(analyst, model, None)
    assert (mean(model), mean(version)) == (pytest.approx(2), both)
    assert both > 6
    assert "withdrawn since" in ok(analyst.api.get(f"{version}/report")).text
    copy = analyst.upload({"study.zip": analyst.archive(model)})
    assert states(analyst, copy) == [("given", True), ("declined", False)]
    assert mean(copy) == pytest.approx(2)
    assert "consent" in analyst.api.get(f"{model}/export").headers["Beliefvine-Omits"]
    ok(decide(panel[1].api, agrees=True, may_be_named=False))
    assert mean(model) == both


def test_a_withdrawal_leaves_what_others_are_shown_of_a_closed_round(analyst, model, panel):
    ok(analyst.api.post(f"{model}/rounds", json={"reveals": "rationales"}))
    assert len(ok(panel[0].api.get("/elicitation/revealed"))[0]["answers"]) == 2
    ok(decide(panel[1].api, agrees=False))
    (shown,) = ok(panel[0].api.get("/elicitation/revealed"))
    assert [each["values"] for each in shown["answers"]] == [[1, 2, 3]]
    assert shown["pool"] == pytest.approx([1, 2, 3])


def test_no_new_report_rests_on_an_expert_who_has_withdrawn(analyst, model, panel):
    before, own = analyst.version(model), {"source": panel[1].source}
    ok(decide(panel[1].api, agrees=False))
    ok(analyst.api.get(f"{before}/report", params=own))
    after = analyst.api.get(f"{analyst.version(model)}/report", params=own)
    assert "E2 had declined or withdrawn" in refused(after, 409)


def test_a_restore_turns_no_withdrawal_into_an_exclusion(analyst, model, panel):
    ok(decide(panel[1].api, agrees=False))
    analyst.version(model)
    ok(analyst.api.post(f"{model}/versions/1/restore"))
    ok(decide(panel[1].api, agrees=True, may_be_named=False))
    assert [e["is_excluded"] for e in ok(analyst.api.get(f"{model}/experts"))] == [False, False]


def test_a_second_tab_overwrites_neither_the_text_nor_a_practice_question(analyst, model):
    number = ok(analyst.api.post(f"{model}/practice", json={"label": "Age", "truth": 5}))["number"]
    page = BeautifulSoup(ok(analyst.pages.get(f"{model}/briefing")).text, "html.parser")
    for path, field in {"consent": "text", f"practice/{number}": "label"}.items():
        address = f"{model}/briefing/{path}"
        loaded = {"replaces": page.select_one(f'[hx-post="{address}"] [name=replaces]')["value"]}
        loaded |= {"truth": "5"}
        ok(analyst.pages.post(address, data={**loaded, field: "First"}))
        second = analyst.pages.post(address, data={**loaded, field: "Second"})
        assert "changed elsewhere" in refused(second, 409)
    assert ok(analyst.api.get(f"{model}/consent"))["text"] == "First"
    assert ok(analyst.api.get(f"{model}/practice"))[0]["label"] == "First"


def test_who_may_not_be_named_is_in_no_report_projection_or_other_tools_file(analyst, model, panel):
    ok(decide(panel[1].api, agrees=True, may_be_named=True))
    ok(analyst.api.post(f"{model}/comments", json={"text": "Is Dr Zandvoort sure?"}))
    version = analyst.version(model)
    report = f"{version}/report?names=true"
    assert "Zandvoort" in ok(analyst.api.get(report)).text
    ok(decide(panel[1].api, agrees=True, may_be_named=False))
    packed = zipfile.ZipFile(
        io.BytesIO(analyst.api.get(f"{model}/export?format=excalibur").content)
    )
    texts = [
        ok(analyst.api.get(report)).text,
        ok(analyst.api.get(f"{report}&source={panel[1].source}")).text,
        *(ok(analyst.pages.get(f"{model}/{page}?names=1")).text for page in ("answers", "weights")),
        analyst.api.get(f"{model}/export?format=anduryl").text,
        packed.read("study.dtt").decode("latin-1"),
    ]
    for text in texts:
        assert "Wendelin" in text
        assert "Quirine" not in text
        assert "Zandvoort" not in text


def test_other_tools_files_code_a_name_that_the_team_typed(analyst, model, panel):
    typed = {"label": "Depth, after Quirine Zandvoort", "description": "As Zandvoort measures it"}
    ok(analyst.edit("PATCH", model, "/nodes/depth", **typed, wording_only=True))
    ok(analyst.edit("PATCH", model, "/nodes/depth", id="zandvoort_depth"))
    ok(analyst.edit("PATCH", model, name="The study of Quirine Zandvoort"))
    for format in ("excalibur", "anduryl", "matlatzinca"):
        file = analyst.api.get(f"{model}/export", params={"format": format})
        text = file.text
        if format == "excalibur":
            packed = zipfile.ZipFile(io.BytesIO(file.content))
            text = "".join(packed.read(name).decode("latin-1") for name in packed.namelist())
        assert "Depth, after Expert E2" in text
        assert "zandvoort" not in (text + file.headers["Content-Disposition"]).lower()
        analyst.upload({"study.zip" if format == "excalibur" else "study.json": file.content})


def test_the_projector_codes_a_name_that_the_team_typed(analyst, model, panel):
    ok(analyst.edit("PATCH", model, "/nodes/depth", label="Depth, after Quirine Zandvoort"))
    ok(analyst.api.put(f"{model}/room", json={"question": panel[0].question("depth")["id"]}))
    projected = ok(analyst.pages.get(f"{model}/room/projector")).text
    assert "after Expert E2" in projected
    assert "Zandvoort" not in projected


def test_earlier_answers_count_unnamed_and_sheets_and_paper_need_consent(analyst, model):
    expert = analyst.invite(model, "Quirine Zandvoort")
    expert.quantiles("depth", 1, 2, 3)
    ask(analyst, model)
    assert states(analyst, model) == [("awaited", False)]
    sheet = Sheet(analyst, model)
    ok(sheet.upload())
    sheet.fill("depth", {"Rationale": "New"})
    assert "has not agreed" in refused(sheet.upload(), 409)
    paper = BeautifulSoup(ok(analyst.pages.get(f"{model}/questionnaire")).text, "html.parser")
    assert paper.select_one("#consent strong").text == "publish"
    ok(decide(analyst.api, f"{model}/experts/{expert.id}", agrees=True, may_be_named=True))
    assert ok(sheet.upload())["answers"] == 1


def test_an_erasure_reaches_consent_and_practice_and_asks_nobody_again(analyst, model, panel):
    question = {
        "label": "The age of Quirine Zandvoort",
        "truth": 50,
        "explanation": "Ask Zandvoort.",
    }
    number = ok(analyst.api.post(f"{model}/practice", json=question), 201)["number"]
    ok(panel[0].api.put(f"/elicitation/practice/practice-{number}", json={"method": "unknown"}))
    ok(analyst.api.post(f"{model}/experts/{panel[1].id}/erasure", json={}))
    packed = zipfile.ZipFile(io.BytesIO(analyst.archive(model)))
    document = json.dumps([packed.read(name).decode() for name in packed.namelist()])
    assert "Zandvoort" not in document
    assert "We **publish**" in document
    assert states(analyst, model) == [("given", True), ("given", False)]
