import pytest

from tests.servers import ok


def test_a_pooled_number_leads_to_answers_rationales_and_weights(study):
    first, second = study.experts
    study.edit("PATCH", "/pool", weights="manual", manual={first.id: 1, second.id: 3})
    version = study.version()
    first.quantiles("wear", 6, 7, 8)
    [alone] = study.get(f"{version}/provenance", target="wear", source="pool")
    assert [voice["weight"] for voice in alone["voices"]] == pytest.approx([0.25, 0.75])
    assert [(v["answer"]["values"], v["answer"]["rationale"]) for v in alone["voices"]] == [
        ([1, 2, 5], "Reason 0 for wear"),
        ([1, 3, 5], "Reason 1 for wear"),
    ]
    given = study.get(f"{version}/provenance", target="wear", observed="load", source="pool")
    assert [(each["kind"], each["node"]) for each in given] == [
        ("marginal", "wear"),
        ("marginal", "load"),
        ("arc", "wear"),
    ]
    assert [voice["answer"]["value"] for voice in given[2]["voices"]] == [0.6, 0.8]
    page = study.page("/explore", view="origins", node="wear", source="pool")
    assert "Reason 1 for wear" in page


def test_a_cause_neither_rests_on_its_set_effect_nor_has_it_to_discuss(study):
    def questions(seen):
        found = ok(study.post("/discussion", target="load", evidence={"wear": seen}))
        return {(each["node"], each["parent"]) for each in found}

    assert questions(4) == {("load", None), ("wear", None), ("wear", "load")}
    assert questions({"set": 4}) == {("load", None)}
    found = study.get("/provenance", target="load", set="wear")
    assert [(each["kind"], each["node"]) for each in found] == [("marginal", "load")]
    query = {"view": "origins", "node": "load", "source": "pool"}
    assert "Reason 1 for wear" in study.page("/explore", **query, **{"wear.is": 4})
    assert "Reason 1 for wear" not in study.page("/explore", **query, **{"wear.set": 4})


def test_the_teams_number_leads_to_the_edit_that_set_it(study):
    editor, version = study.owner.colleague(study.model, "editor"), study.version()
    arc = {"method": "conditional", "value": 0.9}
    ok(editor.edit("PUT", study.model, "/nodes/wear/parents/load", **arc))
    study.edit("PATCH", "/nodes/wear", description="Of the bearing")

    def authors(at):
        found = study.get(f"{at}/provenance", target="wear", observed="load")
        return [each["author"] for each in found]

    assert authors("") == [study.owner.email, study.owner.email, editor.email]
    assert authors(version) == [study.owner.email] * 3


def test_an_edit_with_a_note_ends_in_one_full_stop(analyst):
    part = {"id": "a", "group": "costs", "marginal": {"family": "normal", "mean": 0, "sd": 1}}
    model = analyst.model({"nodes": [part, {"id": "total", "formula": "sum(costs)"}]})
    ok(analyst.edit("POST", model, "/selection/duplicate", nodes=["a"], times=1), 201)
    page = ok(analyst.pages.get(f"{model}/explore?view=origins&node=total")).text
    assert "now includes “a_2”</bdi>." in page


def test_a_filled_gap_says_who_stood_in(study):
    late = study.owner.invite(study.model, "Late")
    fill = {"marginals": "pool", "arcs": "independence"}
    ok(study.owner.api.put(f"{study.model}/fill", params={"source": late.source}, json=fill))
    found = study.get("/provenance", target="wear", observed="load", source=late.source)
    assert [(each["origin"], each["is_filled"], len(each["voices"])) for each in found] == [
        ("pool", True, 2),
        ("pool", True, 2),
        ("independence", True, 0),
    ]


def test_a_formula_leads_to_its_inputs_and_the_arcs_between_them(analyst):
    found = ok(analyst.api.get(f"{analyst.model('sluice')}/provenance?target=margin"))
    assert [(each["kind"], each["node"]) for each in found[:1]] == [("formula", "margin")]
    assert {each["node"] for each in found if each["kind"] == "marginal"} == {"strength", "surge"}


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (
            {"marginal": {"family": "empirical", "values": [*range(3, 40)]}},
            "empirical, from 3 to 39",
        ),
        (
            {
                "marginal": {
                    "family": "ordinal",
                    "states": ["poor", "good"],
                    "probabilities": [1 / 3, 2 / 3],
                },
            },
            "poor 33.3%, good 66.7%",
        ),
    ],
)
def test_a_marginal_is_described_for_reading(analyst, node, words):
    model = analyst.model({"nodes": [{"id": "a", **node}]})
    [origin] = ok(analyst.api.get(f"{model}/provenance", params={"target": "a"}))
    assert origin["value"] == words
