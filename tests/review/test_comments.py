import pytest

from tests.servers import ok, refused


def test_threads_on_the_model_a_node_and_an_arc(study):
    reviewer = study.owner.colleague(study.model, "reviewer")
    path = f"{study.model}/comments"
    for place in ({}, {"node": "load"}, {"node": "wear", "parent": "load"}):
        thread = ok(reviewer.api.post(path, json={"text": "Why?", **place}), 201)["id"]
    subjects = [each["about"] for each in study.get("/comments")]
    assert subjects == ["the model", "“Load”", "the arc from “Load” to “Wear”"]
    assert study.page("/draw").count('class="talk"') == 2

    ok(reviewer.api.patch(f"{path}/{thread}", json={"is_resolved": True}))
    assert study.get("/comments")[2]["resolved_by"] == reviewer.email
    assert study.page("/draw").count('class="talk"') == 1
    reopened = ok(study.post("/comments", thread=thread, text="Because."))
    assert reopened["resolved_by"] is None
    assert [each["author"] for each in reopened["comments"]] == [reviewer.email, study.owner.email]

    study.edit("DELETE", "/nodes/load")
    assert study.get("/comments")[1]["about"] == "a deleted node"
    assert "Because." in study.page("/comments")


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"text": " "}, 422),
        ({"text": "a\0b"}, 422),
        ({"node": "nothing"}, 404),
        ({"node": "load", "parent": "wear"}, 422),
        ({"parent": "load"}, 422),
        ({"thread": 10**30}, 404),
    ],
)
def test_a_bad_comment_is_refused(study, fields, status):
    refused(study.post("/comments", **{"text": "Why?"} | fields), status)
    assert study.get("/comments") == []
