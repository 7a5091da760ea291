from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.networks import reference
from tests.servers import ok, refused


@pytest.fixture
def model(analyst):
    return analyst.model("example-3-1")


def exported(analyst, model):
    return ok(analyst.api.get(f"{model}/export"))


def matrix(analyst, model):
    return np.array(ok(analyst.api.get(f"{model}/correlations"))["rank"])


def test_a_new_node_takes_its_id_from_its_first_label(analyst, model):
    for expected in ("node_2nd_debit", "node_2nd_debit_2"):
        (node,) = ok(analyst.api.post(f"{model}/nodes", json={}), 201)["nodes"]
        edited = analyst.edit("PATCH", model, f"/nodes/{node['key']}", label="2nd Débit")
        assert ok(edited)["nodes"][0]["id"] == expected


def test_a_new_id_keeps_the_arcs(analyst, model):
    before = matrix(analyst, model)
    ok(analyst.edit("PATCH", model, "/nodes/x1", id="cause"))
    assert exported(analyst, model)["nodes"][1]["parents"][0]["id"] == "cause"
    assert (matrix(analyst, model) == before).all()
    assert "Two nodes" in refused(analyst.edit("PATCH", model, "/nodes/x2", id="cause"))


def test_an_arc_that_closes_a_cycle_is_refused_with_the_cycle(analyst, model):
    problem = ok(analyst.edit("POST", model, "/nodes/x1/parents", parent="x2"), 422)
    assert problem["cycle"] == ["x1", "x2", "x1"]


def test_reordering_parents_changes_the_numbers_and_not_the_model(analyst, model):
    before = matrix(analyst, model)
    (node,) = ok(analyst.edit("PUT", model, "/nodes/x4/parents", order=["x3", "x2"]))["nodes"]
    assert node["parents"][0] == {"id": "x3", "rank_correlation": pytest.approx(before[3, 2])}
    np.testing.assert_allclose(matrix(analyst, model), before, atol=1e-14)
    assert "each parent" in refused(analyst.edit("PUT", model, "/nodes/x4/parents", order=["x3"]))


def test_a_number_is_not_restated_across_a_gap(analyst, model):
    ok(analyst.edit("PUT", model, "/nodes/x4/parents/x2", value=None))
    response = analyst.edit("PUT", model, "/nodes/x4/parents", order=["x3", "x2"])
    assert "lacks a number" in refused(response)
    ok(analyst.edit("PUT", model, "/nodes/x4/parents/x3", value=None))
    ok(analyst.edit("PUT", model, "/nodes/x4/parents", order=["x3", "x2"]))


@pytest.mark.parametrize("path", ["/nodes/x4/parents/x2", "/nodes/x2"])
def test_losing_a_parent_restates_the_arcs_that_were_conditional_on_it(analyst, model, path):
    plain = matrix(analyst, model)[3, 2]
    ok(analyst.edit("DELETE", model, path))
    arcs = exported(analyst, model)["nodes"][-1]["parents"]
    assert arcs == [{"id": "x3", "rank_correlation": pytest.approx(plain)}]


def test_the_team_states_an_arc_by_any_method(analyst):
    protocol = reference("protocol")
    model, arc = analyst.model(protocol["network"]), protocol["arcs"][-1]
    stated = ok(analyst.api.get(f"{model}/nodes/n5/parents"))[-1]
    assert stated["answers"] == pytest.approx(arc["answers"], abs=1e-7)
    for method, value in arc["answers"].items():
        ok(analyst.edit("PUT", model, "/nodes/n5/parents/n2", value=None))
        edited = ok(analyst.edit("PUT", model, "/nodes/n5/parents/n2", method=method, value=value))
        found = edited["nodes"][0]["parents"][-1]["rank_correlation"]
        assert found == pytest.approx(arc["answers"]["conditional"], abs=1e-6)


def test_an_edit_from_an_older_view_of_the_same_node_is_a_conflict(analyst, model):
    def patch(path, **fields):
        return analyst.api.patch(model + path, json={"revision": revision, **fields})

    revision = ok(analyst.api.get(model))["revision"]
    ok(patch("/nodes/x1", label="First tab"))
    ok(analyst.api.put(f"{model}/layout", json={"positions": {"x2": {"x": 1, "y": 2}}}))
    ok(patch("/nodes/x2", label="Another node, only moved"))
    assert "since you loaded it" in refused(patch("/nodes/x1", label="Second tab"), 409)
    assert refused(analyst.api.delete(f"{model}/nodes/x1?revision={revision}"), 409)
    ok(patch("", name="First tab"))
    assert "since you loaded it" in refused(patch("", name="Second tab"), 409)
    assert exported(analyst, model)["nodes"][0]["label"] == "First tab"


def test_simultaneous_edits_cannot_overwrite_each_other_or_close_a_cycle(analyst):
    model = analyst.model({"nodes": [{"id": name} for name in "abc"]})
    revision = ok(analyst.api.get(model))["revision"]
    requests = [("PATCH", "/nodes/c", {"label": str(place)}) for place in range(8)]
    requests += [("POST", f"/nodes/{a}/parents", {"parent": b}) for a, b in ("ab", "ba")]

    def send(request):
        method, path, body = request
        return analyst.api.request(method, model + path, json={"revision": revision, **body})

    with ThreadPoolExecutor(10) as pool:
        statuses = sorted(response.status_code for response in pool.map(send, requests))
    assert statuses == [200, 201, *[409] * 7, 422]


def test_every_edit_can_be_undone_and_redone(analyst, model):
    edits = [
        lambda: analyst.edit("PATCH", model, "/nodes/x1", id="cause", unit="m"),
        lambda: analyst.api.post(f"{model}/nodes", json={"id": "new"}),
        lambda: analyst.edit("POST", model, "/nodes/x4/parents", parent="new"),
        lambda: analyst.api.put(f"{model}/layout", json={}),
        lambda: analyst.edit("DELETE", model, "/nodes/x2"),
        lambda: analyst.edit("PATCH", model, name="Renamed"),
    ]
    states, revisions = [exported(analyst, model)], []
    for edit in edits:
        revisions.append(ok(edit())["revision"])
        states.append(exported(analyst, model))
    undoings = []
    for revision, state in zip(revisions[::-1], states[-2::-1], strict=True):
        undoings.append(ok(analyst.api.post(f"{model}/changes/{revision}/undo"))["revision"])
        assert exported(analyst, model) == state
    for revision, state in zip(undoings[::-1], states[1:], strict=True):
        ok(analyst.api.post(f"{model}/changes/{revision}/undo"))
        assert exported(analyst, model) == state


def test_undo_does_not_overwrite_later_edits(analyst, model):
    first = ok(analyst.edit("PATCH", model, "/nodes/x1", label="One"))["revision"]
    added = ok(analyst.api.post(f"{model}/nodes", json={"id": "new"}))["revision"]
    ok(analyst.edit("PATCH", model, "/nodes/x1", label="Two"))
    ok(analyst.edit("POST", model, "/nodes/x4/parents", parent="new"))
    for revision in (first, added):
        assert "later edits" in refused(analyst.api.post(f"{model}/changes/{revision}/undo"), 409)


def test_a_deleted_model_is_gone_for_its_owner_and_its_experts(analyst, model):
    expert = analyst.invite(model)
    ok(analyst.api.delete(model), 204)
    assert ok(analyst.api.get("/models")) == []
    assert refused(analyst.api.get(model), 404)
    assert refused(expert.api.get("/elicitation/questions"), 401)
