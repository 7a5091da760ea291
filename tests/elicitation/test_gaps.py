import pytest

from tests.networks import UNIT, reference
from tests.servers import ok, refused


def fill(analyst, model, source, **choice):
    return analyst.api.put(f"{model}/fill", params={"source": source}, json=choice)


def wear(analyst, model, source):
    return ok(analyst.api.get(f"{model}/network", params={"source": source}))["nodes"][0]


def test_an_incomplete_source_lists_its_gaps(analyst, model, expert):
    expert.arc("wear", "load", 0.5)
    problem = ok(analyst.api.post(f"{model}/condition", json={"source": expert.source}), 409)
    assert "the arc from 'age' to 'wear'; the arc from 'dust' to 'wear'" in problem["detail"]
    assert len(problem["gaps"]) == 2
    assert "the marginal of 'load'" in refused(analyst.api.get(f"{model}/correlations"), 409)


@pytest.mark.parametrize(
    ("origin", "ranks"), [("independence", [0.5, 0, 0]), ("model", [0.5, 0.2, 0.1])]
)
def test_filled_gaps_are_shown_with_every_result(analyst, model, expert, origin, ranks):
    expert.arc("wear", "load", 0.5)
    ok(fill(analyst, model, expert.source, arcs=origin))
    assert [a["rank_correlation"] for a in wear(analyst, model, expert.source)["parents"]] == ranks
    query = {"source": expert.source}
    for result in (
        analyst.api.post(f"{model}/condition", json=query),
        analyst.api.get(f"{model}/correlations", params=query),
        analyst.api.post(f"{model}/jobs", json={"kind": "sample", "size": 1, **query}),
    ):
        assert [gap["filled_from"] for gap in ok(result)["filled"]] == [origin] * 2
    assert "2 gaps filled" in ok(analyst.pages.get(f"{model}/explore", params=query)).text


def test_the_teams_numbers_are_restated_for_the_experts_order(analyst, model, expert):
    ok(expert.api.put("/elicitation/orders/wear", json={"order": ["dust", "age", "load"]}))
    ok(fill(analyst, model, expert.source, arcs="model"))
    ranks = [a["rank_correlation"] for a in wear(analyst, model, expert.source)["parents"]]
    assert ranks == pytest.approx([0.4321, 0.2, 0.1])


def test_a_marginal_is_filled_with_the_pool_of_the_other_experts(analyst, model, expert):
    other, silent = analyst.invite(model, "B"), analyst.invite(model, "C")
    other.quantiles("wear", 10, 20, 40)
    ok(fill(analyst, model, silent.source, marginals="pool", arcs="independence"))
    request = {"source": silent.source, "thresholds": {"wear": 10}}
    chance = ok(analyst.api.post(f"{model}/condition", json=request))["chance_above"]["wear"]
    # The first expert's last 5% lie evenly from 4 to the end of the range, 40 + 3.9.
    assert chance == pytest.approx((0.05 * (43.9 - 10) / (43.9 - 4) + 0.95) / 2)
    assert "own gaps" in refused(fill(analyst, model, "pool", marginals="pool"))


@pytest.mark.parametrize(
    ("upstream", "said", "holds"), [(0.1, 0.4, True), (0.6, 0.4, False), (0.9, -0.3, False)]
)
def test_an_answer_holds_with_an_upstream_gap_filled_or_is_listed_as_filled(
    analyst, upstream, said, holds
):
    def node(id, **parents):
        arcs = [{"id": parent, "rank_correlation": rank} for parent, rank in parents.items()]
        return {
            "id": id,
            "marginal": UNIT,
            "parents": arcs,
            "ask": {"marginal": False, "arcs": True},
        }

    model = analyst.model({"nodes": [node("a"), node("b", a=upstream), node("c", a=0.1, b=0.1)]})
    expert = analyst.invite(model)
    expert.arc("c", "a", 0.6, "unconditional")
    expert.arc("c", "b", said, "unconditional")
    ok(fill(analyst, model, expert.source, arcs="model"))
    found = ok(analyst.api.get(f"{model}/correlations", params={"source": expert.source}))
    assert (found["rank"][2][1] == pytest.approx(said)) == holds
    assert [gap["node"] for gap in found["filled"]] == (["b"] if holds else ["b", "c"])
    file = ok(analyst.api.get(f"{model}/network", params={"source": expert.source}))
    assert "Filled from model: the arc from 'a' to 'b'" in file["description"]


def test_the_pool_of_the_reference_experts(analyst):
    pooling = reference("pooling")
    file = pooling["experts"][0]
    asked = [{**node, "ask": {"marginal": False, "arcs": True}} for node in file["nodes"]]
    model = analyst.model({**file, "nodes": asked})
    for beliefs in pooling["experts"]:
        expert = analyst.invite(model)
        for node in beliefs["nodes"]:
            for arc in node["parents"]:
                expert.arc(node["id"], arc["id"], arc["rank_correlation"])
    for node in ok(analyst.api.get(f"{model}/network?source=pool"))["nodes"]:
        ranks = [arc["rank_correlation"] for arc in node["parents"]]
        assert ranks == pytest.approx(pooling["pool"][node["id"]], abs=1e-9)
