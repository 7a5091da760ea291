"""What comes back with a version or a deleted node, and who is credited with it."""

import pytest

from tests.networks import UNIT
from tests.servers import ok, refused

WIDE = {"family": "uniform", "low": 0, "high": 10}


def node(id, **parents):
    arcs = [{"id": parent, "rank_correlation": rank} for parent, rank in parents.items()]
    return {"id": id, "marginal": UNIT, "parents": arcs}


class Graph:
    """`middle` has two parents, and is the first of the two parents of `end`."""

    def __init__(self, analyst, *more):
        nodes = [node("a"), node("b"), node("c"), node("middle", a=0.5, b=0.3)]
        self.analyst = analyst
        self.model = analyst.model({"nodes": [*nodes, node("end", middle=0.4, c=0.2), *more]})

    def edit(self, method, path, /, **body):
        return ok(self.analyst.edit(method, self.model, path, **body))

    def get(self, path=""):
        return ok(self.analyst.api.get(self.model + path))

    def restore(self, name):
        key = next(each["id"] for each in self.get("/deleted") if each["name"] == name)
        return self.analyst.api.post(f"{self.model}/deleted/nodes/{key}/restore")

    def node(self, id):
        return next(each for each in self.get()["nodes"] if each["id"] == id)

    def arcs(self, id):
        return [(each["id"], each["rank_correlation"]) for each in self.node(id)["parents"]]

    @property
    def said(self):
        return self.get("/changes")[0]["summary"]


@pytest.fixture
def graph(analyst):
    graph = Graph(analyst)
    graph.edit("DELETE", "/nodes/middle")
    return graph


def test_a_node_keeps_its_own_arcs_after_an_edit_to_its_childs(graph):
    graph.edit("PUT", "/nodes/end/parents/c", method="conditional", value=0.7)
    ok(graph.restore("middle"))
    assert graph.arcs("middle") == [("a", 0.5), ("b", 0.3)]
    assert graph.arcs("end") == [("c", 0.7), ("middle", None)]
    assert "The arc to “end” needs a new number" in graph.said


def test_edits_that_leave_its_arcs_alone_cost_a_node_nothing(graph):
    graph.edit("PATCH", "/nodes/end", marginal=WIDE)
    graph.edit("PATCH", "/nodes/a", id="first")
    ok(graph.restore("middle"))
    assert graph.arcs("middle") == [("first", 0.5), ("b", 0.3)]
    assert graph.arcs("end") == [("middle", 0.4), ("c", 0.2)]
    assert graph.said == "Restored “middle”"


def test_a_number_that_was_conditional_on_a_lost_parent_is_asked_again(graph):
    graph.edit("DELETE", "/nodes/a")
    ok(graph.restore("middle"))
    assert graph.arcs("middle") == [("b", None)]
    assert "The arc from “a” is gone" in graph.said
    assert "conditional on “a”" in graph.said


def test_an_arc_that_would_close_a_cycle_stays_out(graph):
    graph.edit("POST", "/nodes/a/parents", parent="end")
    ok(graph.restore("middle"))
    assert [id for id, _ in graph.arcs("end")] == ["c"]
    assert "cycle" in graph.said


@pytest.fixture
def graded(analyst):
    grade = {
        "family": "ordinal",
        "states": ["bad", "fair", "good"],
        "probabilities": [0.1, 0.5, 0.4],
    }
    score = {"id": "score", "formula": 'a * (grade >= "fair")'}
    graph = Graph(analyst, {"id": "grade", "marginal": grade}, node("wear", grade=0.6), score)
    graph.edit("DELETE", "/nodes/wear")
    graph.edit("DELETE", "/nodes/score")
    return graph


def test_a_restored_node_follows_new_ids_and_reversed_states(graded):
    graded.edit("PATCH", "/nodes/grade", states=["good", "fair", "bad"])
    graded.edit("PATCH", "/nodes/a", id="first")
    ok(graded.analyst.api.post(f"{graded.model}/nodes", json={"id": "a", "marginal": WIDE}))
    ok(graded.restore("score"))
    found = ok(graded.analyst.api.post(f"{graded.model}/condition", json={}))
    assert found["nodes"]["score"]["mean"] == pytest.approx(0.5 * 0.9, abs=0.005)
    ok(graded.restore("wear"))
    assert graded.arcs("wear") == [("grade", -0.6)]


def test_a_formula_waits_for_its_deleted_input(graded):
    graded.edit("DELETE", "/nodes/grade")
    assert "Restore that first" in refused(graded.restore("score"), 409)
    ok(graded.restore("grade"))
    ok(graded.restore("score"))


@pytest.mark.parametrize("way", ["version", "undo", "deletion"])
def test_a_number_that_is_brought_back_keeps_its_author(study, way):
    author, restorer = (study.owner.colleague(study.model, "editor") for _ in range(2))
    ok(author.edit("PATCH", study.model, "/nodes/load", marginal=WIDE))

    def credits():
        found = study.get("/provenance", target="wear", observed="load")
        return sorted((each["kind"], each["author"], each["at"], each["edit"]) for each in found)

    before, api = credits(), restorer.api
    assert {each[1] for each in before} == {author.email, study.owner.email}
    study.version()
    if way == "deletion":
        ok(restorer.edit("DELETE", study.model, "/nodes/load"))
        ok(api.post(f"{study.model}/deleted/nodes/{study.get('/deleted')[0]['id']}/restore"))
    else:
        edit = ok(restorer.edit("PATCH", study.model, "/nodes/load", marginal=UNIT))["revision"]
        back = "versions/1/restore" if way == "version" else f"changes/{edit}/undo"
        ok(api.post(f"{study.model}/{back}"))
    assert credits() == before


def test_the_board_after_a_restore_is_the_board_of_the_version(analyst):
    model = analyst.model({"nodes": [{"id": "a"}, {"id": "b"}]})
    expert = analyst.invite(model)

    def board():
        [row] = ok(analyst.api.get(f"{model}/experts"))
        return row["this_round"], bool(row["submitted_at"])

    analyst.version(model)
    for id in "ab":
        expert.quantiles(id, 4, 5, 6)
    ok(expert.api.post("/elicitation/submission"))
    ok(analyst.api.post(f"{model}/versions/1/restore"))
    assert board() == (0, False)
    ok(analyst.api.post(f"{model}/versions/2/restore"))
    assert board() == (2, True)

    ok(analyst.api.post(f"{model}/rounds", json={}))
    for id in "ab":
        expert.quantiles(id, 4, 5, 7)
    ok(expert.api.post("/elicitation/submission"))
    ok(analyst.api.post(f"{model}/versions/2/restore"))
    assert board() == (0, False)  # answers of round 1 wait to be confirmed in round 2
