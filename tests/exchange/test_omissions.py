"""What an export says that it leaves out is what a round trip loses."""

import pytest

from beliefvine.io.contents import _FIELDS
from beliefvine.model.model import Details
from beliefvine.model.quantities import Node, Seed
from tests.networks import UNIT
from tests.servers import ok


def omits(analyst, model):
    return {each["format"]: each["omits"] for each in ok(analyst.api.get(f"{model}/exports"))}


def test_a_network_file_lists_what_the_model_has_gained(analyst):
    model = analyst.model({"nodes": [{"id": "a", "marginal": UNIT}]})
    assert omits(analyst, model)["network"] == ["the history", "the team's members"]
    assert omits(analyst, model)["archive"] == ["the team's members"]
    ok(analyst.api.post(f"{model}/scenarios", json={"name": "High", "evidence": {"a": 0.9}}))
    ok(analyst.api.put(f"{model}/fill", json={"arcs": "independence"}))
    ok(analyst.api.post(f"{model}/data", files={"file": ("t.csv", "a\n" + "1\n2\n3\n4\n" * 5)}))
    analyst.version(model)
    analyst.invite(model)
    lacking = [
        "scenarios",
        "experts and their answers",
        "how gaps are filled",
        "data sets",
        "the history",
        "the team's members",
        "versions",
    ]
    assert omits(analyst, model)["network"] == lacking
    assert omits(analyst, model)["archive"] == ["experts' links", "the team's members"]
    assert analyst.api.get(f"{model}/export").headers["beliefvine-omits"] == "; ".join(lacking)
    page = ok(analyst.pages.get(f"{model}/files")).text
    assert "; ".join(lacking[:3]) in page
    assert page.count('id="whose-arcs"') == 1


@pytest.mark.parametrize("format", ["network", "excalibur", "anduryl", "matlatzinca"])
def test_nothing_is_lost_that_the_list_does_not_name(analyst, format):
    model = analyst.model("panel")
    source = "pool" if format == "matlatzinca" else "model"
    file = analyst.api.get(f"{model}/export", params={"format": format, "source": source})
    copy = analyst.upload({"export": ok(file, raw=True).content})
    said = "; ".join(omits(analyst, model)[format])

    def held(path):
        found = ok(analyst.api.get(path))
        items = found["nodes"] + found["seeds"]
        return {
            "arcs": any(each.get("parents") for each in items),
            "seeds": bool(found["seeds"]),
            "bounds": any(each.get("low") is not None for each in items),
            "definitions": any(each["description"] for each in items),
            "log scales": any(each["scale"] == "log" for each in items),
            "what cases are called": found["cases"] != "cases",
            "the model's description": bool(found["description"]),
        }

    before, after = held(model), held(copy)
    assert {kind: kind in said for kind in before} == {
        kind: before[kind] and not after[kind] for kind in before
    }


def test_excalibur_says_that_scores_change_without_the_bounds(analyst):
    model = analyst.model({"seeds": [{"id": "s", "low": 0, "realisation": 9}]})
    analyst.invite(model).quantiles("s", 1, 20, 90)
    assert "bounds, without which the scores can change" in omits(analyst, model)["excalibur"]
    file = ok(analyst.api.get(f"{model}/export?format=excalibur")).content
    ours, theirs = (
        [each["information"] for each in ok(analyst.api.get(f"{path}/scores"))["experts"]]
        for path in (model, analyst.upload({"export": file}))
    )
    assert ours != pytest.approx(theirs)


def test_every_field_of_a_model_has_words():
    assert {*Node.model_fields, *Seed.model_fields, *Details.model_fields} == set(_FIELDS)


def test_what_a_decision_needs_is_named_where_it_is_left_out(analyst):
    model = analyst.model("dike")
    found = omits(analyst, model)
    lost = {
        "choices and their options",
        "the objective",
        "the limits on options",
        "groups of nodes",
    }
    for format in ("excalibur", "anduryl", "matlatzinca"):
        assert lost <= set(found[format])
        assert (
            b"Plan" not in ok(analyst.api.get(f"{model}/export?format={format}"), raw=True).content
        )
    assert lost.isdisjoint(found["network"] + found["archive"])
