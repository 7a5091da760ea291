import re

import pytest

from tests.servers import ok, refused


def test_a_mail_scanner_learns_nothing_and_spoils_nothing(site, expert):
    address, _, token = expert.link.partition("#")
    assert token not in address
    for _ in range(2):
        response = ok(site.client().get(expert.link))
        assert "Pump" not in response.text
        assert not response.cookies
    browser = site.client(headers={"Origin": site.url})
    opened = browser.post(f"{expert.base}/open", data={"token": token})
    assert f"Path={expert.base};" in opened.headers["set-cookie"]
    assert "Pump" in ok(browser.get(opened.headers["location"])).text
    assert token not in site.log.read_text()


def test_a_revoked_link_stops_at_once_and_a_new_one_keeps_the_answers(site, analyst, model, expert):
    ok(analyst.api.delete(f"{model}/experts/{expert.id}/link"), 204)
    assert refused(expert.api.get("/elicitation/questions"), 401)
    assert refused(expert.pages.get(f"{expert.base}/end"), 401)
    again = site.api(ok(analyst.api.post(f"{model}/experts/{expert.id}/link"), 201)["token"])
    assert ok(again.get("/elicitation/questions"))["questions"][0]["state"] == "answered"
    assert refused(expert.api.get("/elicitation/questions"), 401)


def test_an_expert_sees_neither_the_teams_numbers_nor_another_experts(analyst, model, expert):
    expert.quantiles("load", 1, 2.3456, 9, rationale="Private reasons")
    expert.arc("wear", "load", 0.8765)
    other = analyst.invite(model, "Other")
    other.arc("wear", "load", 0.1)
    paths = ["start", "end", *(f"questions/{question['id']}" for question in other.questions())]
    seen = [ok(other.pages.get(f"{other.base}/{path}")).text for path in paths]
    seen += [other.api.get(f"/elicitation/{path}").text for path in ("questions", "implications")]
    for secret in ("7654.3", "3827", "3830", "0.4321", "2.3456", "0.8765", "Private", "Expert A"):
        assert not re.search(rf"(?<![\w.-]){re.escape(secret)}", " ".join(seen))


@pytest.mark.parametrize(
    ("method", "typed", "stored"),
    [
        ("exceedance", "70", 0.7),
        ("exceedance", "70 %", 0.7),
        ("exceedance", "70 out of 100", 0.7),
        ("exceedance", "0,7%", 0.007),
        ("unconditional", "0,7", 0.7),
        ("unconditional", "−70%", -0.7),
        ("exceedance", "0.7", "Do you mean 70 of 100?"),
        ("exceedance", "100", "strictly between 0 and 100"),
        ("unconditional", "70", "strictly between −1 and 1"),
        ("unconditional", "strong", "not a number"),
    ],
)
def test_typed_answers_are_read_as_meant_or_asked_about(expert, method, typed, stored):
    question = expert.question("wear", "load")
    form = {"method": method, "value": typed, "fingerprint": question["fingerprint"]}
    response = expert.pages.post(f"{expert.base}/questions/{question['id']}", data=form)
    if isinstance(stored, str):
        assert stored in refused(response)
    else:
        assert expert.question("wear", "load")["answer"]["value"] == stored


def test_a_facilitators_malformed_address_is_refused(analyst):
    model = analyst.model({"nodes": [{"id": "a"}]})
    questions = f"{model}/experts/{analyst.invite(model).id}/elicitation/questions"
    assert "version" in refused(analyst.api.get(f"{questions}?version=x"))
    assert refused(analyst.api.get(f"{model}/experts/x/elicitation/questions"), 404)
