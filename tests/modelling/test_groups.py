"""Formulas that take a group whole."""

import pytest
from scipy import stats

import beliefvine
from beliefvine import Node
from beliefvine.marginals import Normal
from beliefvine.model.grouping import regrouped
from tests.servers import ok, refused


def line(id, mean, group="costs"):
    return {"id": id, "marginal": {"family": "normal", "mean": mean, "sd": 1}, "group": group}


class Estimate:
    def __init__(self, analyst, formula="sum(costs)", lines=None):
        lines = lines or [line("a", 10), line("b", 200), line("c", 3000, None)]
        self.analyst = analyst
        self.path = analyst.model({"nodes": [*lines, {"id": "total", "formula": formula}]})

    def edit(self, id, /, **fields):
        return self.analyst.edit("PATCH", self.path, f"/nodes/{id}", **fields)

    def delete(self, id):
        return self.analyst.edit("DELETE", self.path, f"/nodes/{id}")

    def undo(self, edited):
        return self.analyst.api.post(f"{self.path}/changes/{edited['revision']}/undo", json={})

    def mean(self, path=None):
        found = self.analyst.api.post(f"{path or self.path}/condition", json={"targets": ["total"]})
        return round(ok(found)["nodes"]["total"]["mean"])

    @property
    def formula(self):
        nodes = ok(self.analyst.api.get(self.path))["nodes"]
        return next(node["formula"] for node in nodes if node["id"] == "total")


def test_a_formula_follows_its_group_and_a_version_keeps_its_own(analyst):
    model = Estimate(analyst)
    version = analyst.version(model.path)
    joined = ok(model.edit("c", group="costs"))
    assert joined["notice"] == "The formula of “total” now includes “c”."
    assert (model.mean(), model.mean(version)) == (3210, 210)
    compared = ok(analyst.pages.get(f"{model.path}/difference", params={"since": 1})).text
    assert "3, with “c”" in compared
    assert "no longer includes “c”" in ok(model.undo(joined))["notice"]
    deleted = ok(model.delete("a"))
    assert "no longer includes “a”" in deleted["notice"]
    assert "would have no nodes left" in refused(model.delete("b"))
    assert "would have no nodes left" in refused(model.edit("b", group=None))
    ok(model.undo(deleted))
    ok(model.edit("a", id="renamed"))
    ok(model.undo(ok(model.delete("total"))))
    assert (model.formula, model.mean()) == ("sum(costs)", 210)
    for format in ("archive", "network"):
        file = analyst.api.get(f"{model.path}/export", params={"format": format}).content
        assert model.mean(analyst.upload({"file": file})) == 210


def test_a_formula_follows_a_new_name_of_its_group(analyst):
    model = Estimate(analyst, "2 * sum(costs, c)", [line("a", 10), line("c", 3000, "other")])
    assert "would have no nodes left" in refused(model.edit("a", group="other"))
    renamed = ok(model.edit("a", group="Ground works"))
    assert (model.formula, renamed["notice"]) == ('2 * sum("Ground works", c)', None)
    assert model.mean() == 6020
    ok(model.undo(renamed))
    assert model.formula == "2 * sum(costs, c)"


def test_what_a_group_cannot_be_used_for(analyst):
    model = Estimate(analyst)
    assert "only sum, mean, min and max" in refused(model.edit("total", formula="sum(2 * costs)"))
    assert "There is no group" in refused(model.edit("total", formula='sum("a")'))
    assert "as its formula takes that group" in refused(model.edit("total", group="costs"))
    assert "cycle" in refused(model.edit("c", formula="total / 10", group="costs"))
    ok(model.edit("c", marginal=None, states=["none", "3 or more"]))
    assert "would count as 0 for none" in refused(model.edit("c", group="costs"))
    ok(model.edit("c", states=["no", "yes"], group="costs"))
    assert "changes the results" in refused(model.edit("c", states=["yes", "no"]))
    ok(model.edit("a", unit="€"))
    assert "is written for" in refused(model.edit("a", unit="k€"))


def test_groups_of_events_are_gates_at_any_rarity():
    events = [Node(f"e{n}", formula="occurs(1e-5)", group="pumps") for n in range(4)]
    gates = {"any": "max(pumps)", "all": "min(pumps)", "two": "sum(pumps) >= 2"}
    net = beliefvine.build([*events, *(Node(id, formula=text) for id, text in gates.items())])
    found = net.condition(targets=list(gates))
    assert net.model.yes_no >= gates.keys()
    assert [found[id].mean for id in gates] == pytest.approx(
        stats.binom(4, 1e-5).sf([0, 3, 1]), rel=0.05, abs=0
    )


def test_a_group_may_be_longer_than_a_formula():
    nodes = [Node(f"cost_line_{n}", Normal(mean=n, sd=1), group="costs") for n in range(300)]
    net = beliefvine.build([*nodes, Node("total", formula="sum(costs)")])
    sample = net.sample(10, seed=1)
    assert sample["total"] == pytest.approx(sum(sample[node.id] for node in nodes))
    renamed = regrouped(net.model, {node.id: "pi" for node in nodes})
    assert renamed.formulas == {"total": 'sum("pi")'}


def test_jobs_take_groups_of_any_length(analyst):
    long = Estimate(analyst, lines=[line(f"cost_line_{n}", n) for n in range(200)])
    for model, request in [
        (long, {"kind": "sample", "size": 9}),
        (Estimate(analyst), {"kind": "tables"}),
    ]:
        job = ok(analyst.api.post(f"{model.path}/jobs", json=request))
        assert analyst.finish(job["id"])["state"] == "done"


def test_a_deleted_formula_comes_back_with_its_group_as_it_is_now(analyst):
    model = Estimate(analyst)
    key = ok(analyst.api.get(model.path))["nodes"][-1]["key"]
    ok(model.delete("total"))
    ok(model.edit("c", group="costs"))
    ok(analyst.api.post(f"{model.path}/deleted/nodes/{key}/restore"))
    assert model.mean() == 3210


def test_erasure_renames_groups_in_formulas_too(analyst):
    lines = [line("a", 10, "Vermeulen"), line("b", 200, "Lines of Vermeulen")]
    model = Estimate(analyst, 'sum(Vermeulen, "Lines of Vermeulen")', lines)
    expert, version = analyst.invite(model.path, "Anna Vermeulen"), analyst.version(model.path)
    ok(analyst.api.post(f"{model.path}/experts/{expert.id}/erasure", json={}))
    assert "Vermeulen" not in model.formula
    assert (model.mean(), model.mean(version)) == (210, 210)


def test_a_restored_node_or_formula_follows_a_group_that_was_renamed(analyst):
    model = Estimate(analyst)
    keys = {node["id"]: node["key"] for node in ok(analyst.api.get(model.path))["nodes"]}

    def restore(id):
        return analyst.api.post(f"{model.path}/deleted/nodes/{keys[id]}/restore")

    ok(model.delete("a"))
    ok(model.edit("b", group="Ground works"))
    ok(restore("a"), raw=True)
    assert model.mean() == 210
    ok(model.delete("a"))
    ok(model.delete("total"))
    ok(model.edit("b", group=None))
    assert "takes the group “Ground works”, which has no nodes" in refused(restore("total"), 409)
    ok(model.edit("b", group="works"))
    ok(restore("total"), raw=True)
    ok(restore("a"), raw=True)
    assert (model.formula, model.mean()) == ("sum(works)", 210)
