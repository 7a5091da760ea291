"""A model whose own copulas need too wide an integral has no results, and loses nothing else."""

import pytest
from bs4 import BeautifulSoup

from tests.fault_trees import basic_event
from tests.joint_extremes.textbook import Pair, file_of, node
from tests.servers import ok, refused

REASON = "Give those arcs the normal copula"


def too_wide():
    """Three layers of eight nodes, each with all of the layer above as its parents."""
    layers = [[f"{layer}{place}" for place in range(8)] for layer in "abc"]
    nodes = [
        node(id, **dict.fromkeys(above, Pair("gumbel", 0.2)))
        | {"ask": {"marginal": id == "a0", "arcs": False}}
        for above, layer in zip([[], *layers], layers, strict=False)
        for id in layer
    ]
    nodes[-1]["marginal"] = basic_event(0.1)
    plan = {"id": "plan", "options": ["keep", "raise"]}
    file = file_of(plan, *nodes, top="c0 > a0 and c1 > 1", cost="if(plan == 'raise', 1, 9 * top)")
    file["nodes"][-1]["outcome"] = {"goal": "min"}
    return file


def text_of(response):
    return " ".join(BeautifulSoup(ok(response).text, "html.parser").get_text(" ").split())


def test_every_call_and_page_for_results_gives_the_reason(analyst):
    model = analyst.model(too_wide())
    for name, median in {"Ann": 0, "Bob": 1}.items():
        analyst.invite(model, name).quantiles("a0", median - 1, median, median + 1)
    calls = {
        "condition": {},
        "condition/batch": {"rows": [{"a0": 0.1 * n} for n in range(9)]},
        "curve": {"target": "c0"},
        "exceedance": {"target": "c0"},
        "sensitivity": {"target": "c0"},
        "importance": {"event": "top"},
        "decision": {},
        "decision/agreement": {},
        "discussion": {"target": "top"},
        "jobs": {"kind": "sample", "size": 10},
    }
    for path, body in calls.items():
        assert REASON in refused(analyst.api.post(f"{model}/{path}", json=body), 413), path
    assert REASON in refused(analyst.api.get(f"{model}/correlations?option=plan=keep"), 413)
    ok(analyst.api.post(f"{model}/condition", json={"copula": "normal", "targets": ["c0"]}))

    for path in "explore", "explore?a0.is=1", "explore?view=batch", "discuss?target=top":
        assert REASON in text_of(analyst.pages.get(f"{model}/{path}")), path
    waiting = {"Beliefvine-Resolve": "recommendation,summary"}
    assert REASON in text_of(analyst.pages.get(f"{model}/decide", headers=waiting))
    assert REASON in text_of(analyst.pages.post(f"{model}/runs/size", data={"states": "2"}))


@pytest.mark.slow
def test_it_can_still_be_edited_exported_versioned_and_reported(analyst):
    model = analyst.model(too_wide())
    for page in "draw?node=c7", "table", "files", "runs", "decide", "review":
        ok(analyst.pages.get(f"{model}/{page}"))
    version = analyst.version(model)
    assert REASON in refused(analyst.api.post(f"{model}/versions/1/review"), 409)
    report = text_of(analyst.pages.get(f"{version}/report"))
    assert REASON in report.partition("There are no results.")[2]
    copy = analyst.upload({"study.zip": analyst.archive(model)})
    assert ok(analyst.api.get(f"{copy}/network"))["nodes"][-3]["parents"][0]["copula"] == "gumbel"

    ok(analyst.edit("PATCH", model, "/nodes/top", formula="a0 > 1"))
    for place in range(8):
        ok(analyst.edit("DELETE", model, f"/nodes/c{place}"))
    found = ok(analyst.api.get(f"{model}/difference?since=1"))
    assert REASON in found["recommendation"]["before"]["problem"]
    assert found["recommendation"]["after"]["label"] == "raise"
    outcome = found["outcomes"][0]
    assert REASON in outcome["before"]["problem"]
    assert outcome["figures"][0]["after"]["value"] > 0


def test_an_arc_too_strong_for_its_family_can_still_be_seen_and_weakened(analyst):
    nodes = node("a", basic_event(0.1)), node("b", a=Pair("gumbel", 0.9999))
    model = analyst.model(file_of(*nodes))
    assert "up to ±0.999" in refused(analyst.api.post(f"{model}/condition", json={}))
    (arc,) = ok(analyst.api.get(f"{model}/nodes/b/parents"))
    assert (arc["answers"]["conditional"], arc["attained"]) == (pytest.approx(0.9999), None)
    ok(analyst.edit("PUT", model, "/nodes/b/parents/a", value=0.9))
    ok(analyst.api.post(f"{model}/condition", json={}))
