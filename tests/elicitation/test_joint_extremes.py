"""The optional question on joint extremes, from the team's switch to its choice of a copula."""

import json

import pytest
from bs4 import BeautifulSoup

import beliefvine
from tests.networks import UNIT
from tests.servers import ok, refused
from tests.sheets import Sheet

ARCS = {"marginal": False, "arcs": True}
RIVER = {
    "cases": "storms",
    "nodes": [
        {"id": "surge", "marginal": UNIT},
        {"id": "flow", "marginal": UNIT, "parents": [{"id": "surge"}], "ask": ARCS},
        {"id": "gate", "states": ["no", "yes"], "parents": [{"id": "flow"}]},
    ],
    "arc_wordings": [{"parent": "surge", "node": "flow", "extremes": True}],
}
ARC = "/nodes/flow/parents/surge"


@pytest.fixture
def model(analyst):
    return analyst.model(RIVER)


def extremes(expert):
    return [each for each in expert.questions() if each["kind"] == "extremes"]


def say(expert, tail, value, **more):
    question = next(each for each in extremes(expert) if each["id"].endswith(tail))
    reply = {"method": "unknown"} if value is None else {"method": "extremes", "value": value}
    return expert.api.put(f"/elicitation/answers/{question['id']}", json=reply | more)


def answered(analyst, model, name, rank_correlation, high, low):
    expert = analyst.invite(model, name)
    expert.arc("flow", "surge", rank_correlation)
    ok(say(expert, "high", high, rationale=f"{name} saw it in 1953"))
    ok(say(expert, "low", low))
    return expert


def seen(analyst, model, **query):
    return ok(analyst.api.get(f"{model}/extremes", params=query))[0]


def text(response):
    return " ".join(BeautifulSoup(ok(response).text, "html.parser").main.get_text().split())


def test_it_is_asked_only_where_the_team_has_switched_it_on(analyst):
    model = analyst.model({"nodes": RIVER["nodes"]})
    expert = analyst.invite(model)
    assert not extremes(expert)
    assert "Extremes" not in text(analyst.pages.get(f"{model}/answers"))
    stepped = analyst.edit("PUT", model, "/nodes/gate/parents/flow/extremes", is_asked=True)
    assert "has states" in refused(stepped)

    ok(analyst.edit("PUT", model, f"{ARC}/extremes", is_asked=True))
    ok(analyst.edit("PUT", model, f"{ARC}/wording", wording="Do they peak together?"))
    assert [each["state"] for each in extremes(expert)] == ["waiting", "waiting"]
    refused(say(expert, "high", 0.4), 409)
    expert.arc("flow", "surge", 0.5)
    refused(say(expert, "high", 40))
    refused(say(expert, "high", 0.4, method="exceedance"))
    ok(say(expert, "high", 0.4))

    off = ok(analyst.edit("PUT", model, f"{ARC}/extremes", is_asked=False))
    assert not extremes(expert)
    ok(analyst.api.post(f"{model}/changes/{off['revision']}/undo"))
    assert extremes(expert)[0]["answer"]["value"] == 0.4
    ok(expert.put("flow", "surge", method="unknown"))
    assert not extremes(expert)


def test_the_wording_follows_the_sign_and_the_natures(analyst, model):
    expert = answered(analyst, model, "Ada", 0.5, 0.4, None)
    high, low = extremes(expert)
    assert high["wording"]["extremes"].startswith(
        "Think of one of the storms, picked at random. Suppose that “surge” is among its highest "
        "1 in 100. What is then the chance that “flow” is among its highest 1 in 100?"
    )
    assert (low["tails"], low["state"]) == (["low", "low"], "skipped")

    expert.arc("flow", "surge", 0.8)
    assert extremes(expert)[0]["state"] == "answered"
    expert.arc("flow", "surge", -0.5)
    turned = extremes(expert)[0]
    assert (turned["tails"], turned["state"]) == (["low", "high"], "stale")
    assert "“surge” is among its lowest" in turned["wording"]["extremes"]
    assert [each["state"] for each in seen(analyst, model)["left_out"]] == ["stale"]
    refused(say(expert, "high", 0.4, fingerprint=high["fingerprint"]), 409)
    ok(say(expert, "high", 0.4))

    for node in ("surge", "flow"):
        ok(analyst.edit("PATCH", model, f"/nodes/{node}", nature="true_value"))
    expert.arc("flow", "surge", 0.5)
    supposed = extremes(expert)[0]
    assert "true value" in supposed["cause"]
    assert supposed["wording"]["extremes"].startswith("Suppose that “surge” turns out so high")


def test_the_team_sees_each_answer_beside_each_copula_and_chooses_one(analyst, model):
    answered(analyst, model, "Ada", 0.477, 0.45, 0.05)
    answered(analyst, model, "Bo", -0.477, 0.02, 0.5)
    before = ok(analyst.api.get(f"{model}/dependence"))
    found = seen(analyst, model)
    first, second = found["experts"]
    # For a rank correlation of 0.477, Gumbel's θ is 1.5 to two decimals.
    gumbel = (1 - 2 * 0.99 + 0.99 ** (2 ** (1 / 1.5))) / 0.01
    assert first["tails"]["high"]["implied"]["gumbel"] == pytest.approx(gumbel, abs=1e-3)
    for tail in ("high", "low"):
        assert second["tails"][tail]["implied"] == pytest.approx(first["tails"][tail]["implied"])
    assert (first["nearest"], second["nearest"]) == ("gumbel", "clayton")
    assert found["pool"]["tails"]["high"]["said"] == pytest.approx(0.235)
    assert before["arcs"][0]["rank_correlation"] == pytest.approx(0, abs=1e-12)

    weights = {"dependence": "manual", "manual_dependence": {first["id"]: 1}}
    ok(analyst.edit("PATCH", model, "/pool", **weights))
    assert seen(analyst, model)["pool"]["nearest"] == "gumbel"

    response = analyst.pages.get(f"{model}/extremes")
    assert "Ada" not in text(response)
    assert "saw it in 1953" in text(response)
    form = BeautifulSoup(response.text, "html.parser").select_one("form[id$=gumbel]")
    fields = {each["name"]: each["value"] for each in form.select("input")}
    assert "to Gumbel's copula" in text(analyst.pages.post(f"{model}/extremes", data=fields))
    chosen = seen(analyst, model)
    assert (chosen["copula"], chosen["experts"]) == ("gumbel", found["experts"])


def test_the_words_for_each_copula_follow_the_experts_signs(analyst, model):
    ok(analyst.edit("DELETE", model, "/nodes/gate"))
    answered(analyst, model, "Ada", -0.5, 0.05, 0.45)
    for path in f"{model}/extremes", f"{analyst.version(model)}/report":
        table = BeautifulSoup(ok(analyst.pages.get(path)).text, "html.parser").select_one(".joint")
        said = " ".join(table.get_text(" ").split())
        assert "Low extremes come with the parent's high ones Clayton's" in said
        assert "High extremes come with the parent's low ones Gumbel's" in said
        assert said.count("Low given high 45%") == 2
    answered(analyst, model, "Bo", 0.5, 0.05, 0.45)
    page = text(analyst.pages.get(f"{model}/extremes"))
    assert "Low extremes come with the parent's extremes" in page
    assert "differ on whether this link is positive" in page
    assert page.count("given high") == 1


def test_the_nearest_weighs_both_answers_and_the_page_says_how(analyst, model):
    for name, high, low in ("Ada", 0.1, 0.4), ("Bo", 0.05, 0.5), ("Cy", 0.07, 0.07):
        answered(analyst, model, name, 0.6, high, low)
    # The high and low chances are 20% and 20% (normal), 2% and 62% (Clayton), 4% and 4% (Frank).
    nearest = [each["nearest"] for each in seen(analyst, model)["experts"]]
    assert nearest == ["normal", "clayton", "frank"]
    assert "least squared differences" in text(analyst.pages.get(f"{model}/extremes"))


def test_rounds_versions_archives_and_the_report_keep_the_answers(analyst, model, tmp_path):
    ok(analyst.edit("DELETE", model, "/nodes/gate"))
    expert = answered(analyst, model, "Ada", 0.5, 0.45, 0.05)
    then, version = seen(analyst, model), analyst.version(model)
    ok(analyst.api.post(f"{model}/rounds", json={"reveals": "rationales"}), 201)
    id = extremes(expert)[0]["id"]
    revealed = {each["question"]: each for each in ok(expert.api.get("/elicitation/revealed"))}
    assert revealed[id]["pool"] == [0.45]
    assert "Ada" not in json.dumps(revealed)
    assert "All together45%" in text(expert.pages.get(f"{expert.base}/questions/{id}"))
    ok(say(expert, "high", 0.1))

    assert seen(analyst, model, round=1) == seen(analyst, version) == then != seen(analyst, model)
    assert "Use this" not in text(analyst.pages.get(f"{version}/extremes"))
    report = text(analyst.pages.get(f"{version}/report"))
    assert "surge → flow (high extremes)" in report
    assert "What the experts say of joint extremes" in report

    archive = analyst.archive(model)
    copy = analyst.upload({"river.zip": archive})
    assert seen(analyst, copy)["pool"] == seen(analyst, model)["pool"]
    (tmp_path / "river.zip").write_bytes(archive)
    table = beliefvine.load_study(tmp_path / "river.zip").joint_extremes.to_dict()
    assert list(table["expert"]) == ["E1", "E1", "pool", "pool"]
    assert list(table["said"]) == [0.1, 0.05] * 2
    file = ok(analyst.api.get(f"{model}/export", params={"format": "network"}))
    assert file["arc_wordings"] == RIVER["arc_wordings"]


def test_a_sheet_and_paper_ask_it_for_either_sign(analyst, model):
    expert = analyst.invite(model)
    assert "suppose the opposite extreme" in text(analyst.pages.get(f"{model}/questionnaire"))
    arc, high, low = (f"surge -> flow{end}" for end in ("", " (high extremes)", " (low extremes)"))
    sheet = Sheet(analyst, model).fill(high, {"Value": "40%"})
    assert "has to wait" in refused(sheet.upload())
    assert "not asked" in refused(sheet.fill(arc, {"Method": "unknown"}).upload())
    sheet.fill(arc, {"Method": "exceedance", "Value": 30})
    assert "Do you mean" in refused(sheet.fill(low, {"Value": 5}).upload())
    ok(sheet.fill(low, {"Value": "1 in 50"}).upload())
    said = [(each["tails"], each["state"], each["answer"]["value"]) for each in extremes(expert)]
    assert said == [(["low", "high"], "answered", 0.4), (["high", "low"], "answered", 0.02)]

    history = len(ok(analyst.api.get(f"{model}/experts/{expert.id}/answers"))["history"])
    ok(Sheet(analyst, model).upload())
    assert len(ok(analyst.api.get(f"{model}/experts/{expert.id}/answers"))["history"]) == history
    outdated = Sheet(analyst, model).fill(high, {"Value": 0.3})
    ok(analyst.edit("PATCH", model, "/nodes/surge", description="At the mouth"))
    expert.arc("flow", "surge", -0.5)
    ok(outdated.upload())
    assert [each["state"] for each in extremes(expert)] == ["stale", "stale"]


def test_a_sheet_guesses_at_no_chance_of_joint_extremes(analyst, model):
    expert = answered(analyst, model, "Ada", 0.5, 1, 0.2)
    high, low = (f"surge -> flow ({tail} extremes)" for tail in ("high", "low"))

    def upload(question=low, **cells):
        return Sheet(analyst, model).fill(question, cells).upload()

    assert "Do you mean 100% or 1%?" in refused(upload(Value=1))
    assert "no answer by conditional" in refused(upload(Method="conditional", Value=0.4))
    ok(upload(Value="n/a"))
    ok(upload(Question="surge → flow (Low\N{NO-BREAK SPACE}extremes )", Value="30%"))
    assert [each["answer"]["value"] for each in extremes(expert)] == [1, 0.3]
    assert Sheet(analyst, model).rows[high]["Value"].value == "100%"


def test_the_room_asks_the_arc_first_and_reveals_chances(analyst, model):
    experts = [answered(analyst, model, name, 0.5, 0.3, 0.1) for name in ("Ada", "Bo")]
    late, id = analyst.invite(model, "Cy"), extremes(experts[0])[0]["id"]
    ok(analyst.api.put(f"{model}/room", json={"question": id}))
    assert ok(late.api.get("/elicitation/room"))["next"] == late.question("flow", "surge")["id"]
    late.arc("flow", "surge", 0.4)
    ok(say(late, "high", 0.6))
    ok(analyst.api.post(f"{model}/room/reveal", json={"question": id}))
    revealed = ok(late.api.get("/elicitation/room"))["revealed"]
    assert (revealed["answers"], revealed["pool"]) == ([[0.3], [0.3], [0.6]], [pytest.approx(0.4)])
    assert "All together40%" in text(analyst.pages.get(f"{model}/room/projector"))
    assert "Choose a copula" in text(analyst.pages.get(f"{model}/room"))
    assert "extremes)" not in text(analyst.pages.get(f"{model}/consensus"))


def test_the_team_previews_it_in_the_experts_language(analyst, model):
    ok(analyst.edit("PATCH", model, language="nl"))
    id = extremes(analyst.invite(model))[1]["id"]
    page = text(analyst.pages.get(f"{model}/preview/questions/{id}"))
    assert "Stel dat “surge” bij de laagste 1 op de 100 waarden hoort." in page


def test_withdrawn_consent_takes_the_answers_out(analyst, model):
    leaving = answered(analyst, model, "Ada", 0.5, 0.45, 0.05)
    answered(analyst, model, "Bo", 0.5, 0.15, 0.15)
    ok(analyst.api.put(f"{model}/consent", json={"text": "Terms"}))
    read = ok(leaving.api.get("/elicitation/consent"))["fingerprint"]
    ok(leaving.api.put("/elicitation/consent", json={"fingerprint": read, "agrees": False}))
    found = seen(analyst, model)
    assert [each["name"] for each in found["experts"]] == ["Bo"]
    assert found["pool"]["tails"]["high"]["said"] == 0.15


def test_erasure_takes_a_name_out_of_the_reasons_and_leaves_the_answers(analyst, model):
    expert = answered(analyst, model, "Ada Quill", 0.5, 0.45, 0.05)
    version = analyst.version(model)
    ok(analyst.api.post(f"{model}/experts/{expert.id}/erasure", json={}))
    for found in seen(analyst, model), seen(analyst, version):
        assert "Quill" not in json.dumps(found)
        assert found["pool"]["tails"]["high"]["said"] == 0.45
