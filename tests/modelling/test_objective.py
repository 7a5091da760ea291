"""The objective, constraints and groups that a model stores."""

from uuid import UUID

import pytest

import beliefvine
from beliefvine.marginals import Normal
from beliefvine_server.access import find_access
from beliefvine_server.modelling import decision_edits
from beliefvine_server.modelling.schemas import ConstraintEdit, GroupEdit, ObjectiveEdit
from beliefvine_server.store.records import UserRecord
from tests.modelling.choosing import NODES, Choosing
from tests.servers import ok, refused

P95 = {"kind": "percentile", "level": 0.95}


def above(limit):
    return {"kind": "chance", "above": limit}


@pytest.fixture
def model(analyst):
    return Choosing(analyst, {"id": "harm", "states": ["none", "some", "much"]})


@pytest.fixture
def serve(site, model):
    def serve(service, kind, *node, **fields):
        edit = kind.parse({"revision": model.revision, **fields})
        with site.database.session() as session:
            user = session.get(UserRecord, UUID(model.analyst.id))
            access = find_access(session, site.settings, user, UUID(model.path.split("/")[-1]))
            return service(access, *node, edit).model_dump()

    return serve


def test_there_is_one_objective(model, serve):
    def goals():
        return [(model.node(id)["outcome"] or {}).get("goal") for id in ("cost", "peat", "flood")]

    moved = serve(decision_edits.set_objective, ObjectiveEdit, "peat", goal="max")
    assert goals() == [None, "max", None]
    assert model.last_change() == (
        "Set the objective: to maximise “peat”",
        [
            ("outcome of peat", "no", "yes (to maximise)"),
            ("outcome of cost", "yes (to minimise)", "yes"),
        ],
    )
    with pytest.raises(beliefvine.ConflictError, match="changed by"):
        serve(decision_edits.set_objective, ObjectiveEdit, "flood", goal="min", revision=1)
    ok(model.undo(moved))
    assert "replaces “cost”" in ok(model.edit("flood", outcome={"goal": "min"}))["notice"]
    assert goals() == [None, None, "min"]
    assert "replaces “flood”" in ok(model.add(formula="cost", outcome={"goal": "min"}))["notice"]
    assert "no mean to minimise" in refused(model.edit("harm", outcome={"goal": "min"}))
    second = {"id": "other", "formula": "cost", "outcome": {"goal": "max"}}
    assert "one objective" in refused(model.api.post("/models", json={"nodes": [*NODES, second]}))


def test_a_constraint_must_suit_its_node(model, serve):
    def add(node, **constraint):
        return serve(decision_edits.add_constraint, ConstraintEdit, node, constraint=constraint)

    for node, constraint, words in [
        ("flood", {"at_most": 5}, "between 0 and 1"),
        ("cost", {"statistic": above(50), "at_least": -0.1}, "between 0 and 1"),
        ("harm", {"at_most": 1}, "no mean or percentile"),
        ("harm", {"statistic": above("all"), "at_most": 0.1}, "one of the states"),
        ("plan", {"at_most": 1}, "cannot be an outcome"),
    ]:
        with pytest.raises(beliefvine.InvalidInputError, match=words):
            add(node, **constraint)
    percent = NODES[-1] | {"outcome": {"constraints": [{"at_most": 5}]}}
    assert "0 and 1" in refused(model.api.post("/models", json={"nodes": [*NODES[:-1], percent]}))
    assert "0 and 1" in refused(model.edit("flood", outcome=percent["outcome"]))

    assert add("peat", statistic=P95, at_most=3)["summary"].endswith("“peat”: P95 at most 3 m")
    gone = serve(
        decision_edits.remove_constraint, ConstraintEdit, "flood", constraint={"at_most": 0.1}
    )
    assert gone["summary"] == "Deleted a limit on “flood”: Chance at most 0.1"
    assert model.node("flood")["outcome"] == {"statistics": [], "goal": None}


def test_a_limit_does_not_pass_between_a_mean_and_a_chance_unannounced(model):
    ok(model.edit("flood", outcome={"constraints": [{"at_most": 0.2}]}))
    assert model.last_change()[1][0][2] == "yes (limit: Chance at most 0.2)"
    file = ok(model.api.get(f"{model.path}/export"))
    file["nodes"][4]["outcome"]["constraints"][0]["at_most"] = 20
    assert "0 and 1" in refused(model.api.post("/models", json=file))

    ok(model.add(id="again", formula="flood", outcome={"constraints": [{"at_least": 0.5}]}))
    margin = ok(model.edit("flood", formula="1.9 - peat"))
    assert "was “Chance at most 0.2” and is now “Mean at most 0.2”" in margin["notice"]
    assert "“again”, which was “Chance at least 0.5”" in margin["notice"]
    raised = ok(model.edit("again", outcome={"constraints": [{"at_most": 20}]}))
    assert "0 and 1" in refused(model.edit("flood", formula="peat > 1"))
    assert "0 and 1" in refused(model.undo(margin))
    ok(model.undo(raised))
    assert "is now “Chance at least 0.5”" in ok(model.undo(margin))["notice"]
    assert (
        "A limit on “again” is gone"
        in ok(model.analyst.edit("DELETE", model.path, "/nodes/again"))["notice"]
    )


def test_history_words_a_limit_as_it_was_meant_then(model):
    ok(model.add(id="again", formula="flood", outcome={}))
    first = ok(model.edit("again", outcome={"constraints": [{"at_most": 0.2}]}))["revision"]
    ok(model.edit("flood", formula="1.9 - peat"))
    ok(model.edit("again", outcome={"constraints": [{"at_most": 20}]}))
    ok(model.edit("again", formula="peat > 1", outcome={"constraints": [{"at_most": 0.3}]}))
    model.delete("flood")
    model.delete("again")

    def limits(**query):
        entries = ok(model.api.get(f"{model.path}/changes", params=query))
        fields = (each for entry in entries for each in entry["fields"])
        return [(e["before"], e["after"]) for e in fields if e["field"] == "outcome of again"]

    assert limits() == [
        ("yes (limit: Mean at most 20)", "yes (limit: Chance at most 0.3)"),
        ("yes (limit: Mean at most 0.2)", "yes (limit: Mean at most 20)"),
        ("yes", "yes (limit: Chance at most 0.2)"),
    ]
    assert limits(until=first) == limits()[-1:]


def test_goal_and_constraints_are_never_lost_silently(model):
    limits = [{"statistic": P95, "at_most": 80}, {"statistic": above(70), "at_most": 0.1}]
    ok(model.edit("cost", outcome={"constraints": limits}))
    ok(model.type("cost", percentiles="P80"))
    assert ok(model.edit("cost", outcome={"statistics": []}))["notice"] is None
    outcome = model.node("cost")["outcome"]
    assert (outcome["goal"], len(outcome["constraints"])) == ("min", 2)

    unmarked = ok(model.type("cost", outcome="false"))
    assert "“cost” is no longer the objective. 2 limits on “cost” are gone" in unmarked["notice"]
    ok(model.undo(unmarked))
    assert "the outcome's limits again" in refused(model.type("cost", unit="k€"))
    converted = ok(model.edit("cost", unit="k€", formulas="as_written", outcome={}))
    assert "2 limits on “cost” are gone" in converted["notice"]
    assert model.node("cost")["outcome"] == {"statistics": [], "goal": "min"}
    ok(model.edit("cost", outcome={"constraints": limits[:1]}))
    refused(model.undo(converted), 409)


def test_a_constraint_on_states_keeps_its_meaning(model):
    ok(model.edit("harm", outcome={"constraints": [{"statistic": above("none"), "at_most": 0.2}]}))
    ok(model.edit("harm", states=["much", "some", "none"]))
    (kept,) = model.node("harm")["outcome"]["constraints"]
    assert (kept["statistic"]["below"], kept["at_most"]) == ("none", 0.2)
    assert "A limit on “harm” is gone" in ok(model.edit("harm", states=[]))["notice"]


def test_a_group_has_just_its_nodes_and_no_node_s_id(model, serve):
    def groups():
        return [model.node(id)["group"] for id in ("peat", "harm", "flood")]

    serve(decision_edits.set_group, GroupEdit, name="Survey", nodes=["harm", "flood"])
    assert groups() == [None, "Survey", "Survey"]
    serve(decision_edits.set_group, GroupEdit, name="Survey", nodes=[])
    assert groups() == [None, None, None]
    assert "both a node's id and the name of a group" in refused(model.edit("peat", group="cost"))
    ok(model.edit("peat", group="survey"))
    assert "both a node's id" in refused(model.edit("harm", id="survey"))
    assert ok(model.add(label="Survey"))["nodes"][0]["id"] == "survey_2"


def test_build_takes_them_all():
    limits = [{"statistic": "P95", "at_most": 3}, beliefvine.Constraint(at_least=0)]
    model = beliefvine.build(
        [
            beliefvine.Node("plan", options=["a", "b"]),
            beliefvine.Node("load", Normal(mean=0, sd=1), group="Survey"),
            beliefvine.Node("cost", formula='load + (plan == "a")', goal="min", constraints=limits),
        ]
    ).model
    assert (model.objective, model.groups) == ("cost", {"Survey": ["load"]})
    labels = [each.label() for each in model.constraints["cost"]]
    assert labels == ["P95 at most 3", "Mean at least 0"]
    with pytest.raises(beliefvine.InvalidInputError, match="A constraint is a dictionary"):
        beliefvine.build([beliefvine.Node("cost", formula="1", constraints=[0.1])])
