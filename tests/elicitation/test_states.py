import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from tests.networks import rho
from tests.servers import ok, refused

STUDY = {
    "nodes": [
        {"id": "grade", "states": ["poor", "fair", "good"]},
        {"id": "holds", "states": ["no", "yes"], "parents": [{"id": "grade"}]},
        {"id": "life", "parents": [{"id": "grade"}]},
        {"id": "worth", "formula": 'life * (holds == "yes")'},
    ]
}


def shares(expert, node, *values):
    return expert.put(node, method="probabilities", values=values)


def answer_all(expert, grade=(0.1, 0.6, 0.3)):
    ok(shares(expert, "grade", *grade))
    ok(shares(expert, "holds", 0.2, 0.8))
    expert.quantiles("life", 5, 10, 20)
    expert.arc("life", "grade", 0.4)
    return expert.arc("holds", "grade", 0.95, "exceedance")


@pytest.fixture
def model(analyst):
    return analyst.model(STUDY)


def test_a_count_about_states_holds_in_the_result(analyst, model):
    expert = analyst.invite(model)
    rank = answer_all(expert)
    wording = expert.question("holds", "grade")["wording"]["exceedance"]
    assert "“grade” was “good”. In how many is “holds” “yes”?" in wording
    law = multivariate_normal(cov=[[1, rho(rank)], [rho(rank), 1]])
    assert law.cdf(norm.ppf([0.3, 0.8])) / 0.3 == pytest.approx(0.95, abs=1e-6)
    request = {"source": expert.source, "evidence": {"grade": "good"}}
    found = ok(analyst.api.post(f"{model}/condition", json=request))
    assert found["nodes"]["holds"]["probabilities"] == pytest.approx([0.05, 0.95], abs=1e-4)
    assert found["evidence_probability"] == pytest.approx(0.3)


def test_probabilities_are_pooled_by_their_weighted_mean(analyst, model):
    first, second = analyst.invite(model, "A"), analyst.invite(model, "B")
    answer_all(first)
    answer_all(second, (0.3, 0.3, 0.4))

    def pooled():
        found = ok(analyst.api.post(f"{model}/condition", json={"source": "pool", "evidence": {}}))
        return found["nodes"]["grade"]["probabilities"]

    assert pooled() == pytest.approx([0.2, 0.45, 0.35])
    ok(analyst.edit("PATCH", model, "/pool", weights="manual", manual={first.id: 3, second.id: 1}))
    assert pooled() == pytest.approx(np.array([0.6, 2.1, 1.3]) / 4)

    ok(analyst.api.post(f"{model}/rounds", json={"reveals": "rationales"}))
    pages = ["answers", "answers?kind=arc", "questionnaire", f"experts/{first.id}"]
    pages += [f"discuss?node={node}&grade.is=good" for node in ("holds", "worth")]
    pages += [
        f"explore?source=pool&node={node}&experts=1&view=origins" for node in ("grade", "worth")
    ]
    for page in ("weights", "rounds"):
        ok(analyst.pages.get(f"{model}/{page}"))
    for page in pages:
        assert ok(analyst.pages.get(f"{model}/{page}")).text.count("grade"), page
    assert (
        "All answers in round 1"
        in ok(first.pages.get(f"{first.base}/questions/{first.question('grade')['id']}")).text
    )
    assert "” is poor" in ok(first.pages.get(f"{first.base}/end")).text


def test_bad_probabilities_are_refused(analyst, model):
    expert = analyst.invite(model)
    assert "add up to 1" in refused(shares(expert, "grade", 0.2, 0.2, 0.2))
    assert "3 probabilities" in refused(shares(expert, "grade", 0.5, 0.5))
    assert "by probabilities" in refused(expert.put("grade", method="quantiles", values=[1, 2, 3]))
    assert "needs 'probabilities'" in refused(shares(expert, "life", 0.2, 0.3, 0.5))
    assert "exceedance" not in expert.question("holds", "grade")["bounds"]


def test_new_states_make_answers_stale_unless_they_are_new_names(analyst, model):
    expert = analyst.invite(model)
    answer_all(expert)
    ok(
        analyst.edit(
            "PATCH", model, "/nodes/grade", states=["bad", "fair", "good"], wording_only=True
        )
    )
    assert {question["state"] for question in expert.questions()} == {"answered"}
    ok(
        analyst.edit(
            "PATCH", model, "/nodes/grade", states=["fair", "good", "new"], wording_only=True
        )
    )
    assert expert.question("grade")["state"] == "stale"


def test_a_count_is_asked_again_when_other_states_count_as_high(analyst, model):
    expert = analyst.invite(model)
    answer_all(expert)
    ok(shares(expert, "grade", 0.5, 0.3, 0.2))
    assert "count as high changed" in expert.question("holds", "grade")["cause"]


def test_probabilities_go_through_a_sheet(analyst, model):
    expert = analyst.invite(model)
    answer_all(expert)
    sheet, other = ok(analyst.api.get(f"{model}/export?format=xlsx")).content, analyst.model(STUDY)
    ok(analyst.api.post(f"{other}/answers", files={"file": ("a.xlsx", sheet)}))
    first, second = (
        ok(analyst.api.get(f"{each}/network?source=pool"))["nodes"] for each in (model, other)
    )
    assert first == second
    for format in ("excalibur", "anduryl", "matlatzinca"):
        ok(analyst.api.get(f"{model}/export?format={format}&source=pool"))


def test_a_count_about_tied_data_holds_in_the_result(analyst):
    rain = {"id": "rain", "marginal": {"family": "empirical", "values": [0] * 8 + [3, 5]}}
    model = analyst.model({"nodes": [rain, {"id": "flow", "parents": [{"id": "rain"}]}]})
    expert = analyst.invite(model)
    expert.quantiles("flow", 5, 10, 20)
    assert "“rain” was above 0." in expert.question("flow", "rain")["wording"]["exceedance"]
    expert.arc("flow", "rain", 0.8, "exceedance")
    request = {"evidence": {"rain": {"low": 1}}, "thresholds": {"flow": 10}, "source": "pool"}
    found = ok(analyst.api.post(f"{model}/condition", json=request))
    assert found["chance_above"]["flow"] == pytest.approx(0.8, abs=1e-3)


def test_a_sheet_with_quantiles_from_before_the_states_can_come_back(analyst, model):
    expert = analyst.invite(model)
    answer_all(expert)
    ok(analyst.edit("PATCH", model, "/nodes/life", states=["short", "fair", "long"]))
    sheet = ok(analyst.api.get(f"{model}/export?format=xlsx")).content
    ok(analyst.api.post(f"{model}/answers", files={"file": ("a.xlsx", sheet)}))
    assert expert.question("life")["state"] == "stale"


def test_an_arc_question_says_which_states_are_high_and_what_limits_it(analyst, model):
    expert = analyst.invite(model)
    answer_all(expert)
    page = expert.pages.get(f"{expert.base}/questions/{expert.question('holds', 'grade')['id']}")
    assert "is: <bdi>poor</bdi>, <bdi>fair</bdi>, <bdi>good</bdi>." in ok(page).text
    assert "overall, it must be between 33.3 and 100" in page.text


def test_a_curve_that_runs_below_zero_is_pointed_out_until_it_has_a_bound(analyst, model):
    expert = analyst.invite(model)
    answer_all(expert)
    expert.quantiles("life", 1, 10, 20)
    address = f"{model}/explore?source=pool&node=worth"
    assert all(part in ok(analyst.pages.get(address)).text for part in ("be below 0?", "3.31%"))
    report = ok(analyst.api.get(f"{analyst.version(model)}/report?source=pool")).text
    assert "be below 0? Its curve gives that a chance of 3.31%" in report
    ok(analyst.edit("PATCH", model, "/nodes/life", low=0))
    page = ok(analyst.pages.get(address)).text
    assert 'id="observe"' in page
    assert "be below 0?" not in page


def test_only_numbers_that_the_team_has_are_offered_for_gaps(analyst, model):
    address = f"{model}/explore?source={analyst.invite(model).source}"
    assert "Fill with the team" not in ok(analyst.pages.get(address)).text
    ok(analyst.edit("PUT", model, "/nodes/life/parents/grade", value=0.5))
    assert "Fill with the team" in ok(analyst.pages.get(address)).text
