"""An expert's log, and the form in which the REST API shows it."""

import json
from uuid import uuid4

import pytest
from pydantic import ValidationError

from beliefvine.protocol.events import Answer, Expert, Reordering, Rewind, Shown, parse_event
from tests.servers import ok


def answer(value, question="arc-0c-0a", order=("0a", "0b")):
    shown = Shown(wording="How strong?")
    return Answer(question=question, method="conditional", value=value, shown=shown, order=order)


REORDERING = Reordering(node="0c", order=("0b", "0a"), wording="Which first?")


def expert_with(*log):
    return Expert(uuid4(), "Ada", "E1", log)


@pytest.mark.parametrize("event", [answer(0.5), REORDERING, Rewind(position=0, summary="Back")])
def test_an_event_is_read_back_as_what_it_was(event):
    assert parse_event(json.dumps(event.plain())) == event


@pytest.mark.parametrize(
    "stored",
    [
        {"kind": "rewind", "position": -1, "summary": ""},
        {"kind": "rewind", "position": 0, "summary": "", "rationale": "Not its field"},
        {"kind": "reordering", "order": [], "wording": ""},
        {"kind": "other"},
        {"kind": []},
        [],
    ],
)
def test_an_event_has_only_the_fields_of_its_kind(stored):
    with pytest.raises(ValidationError):
        parse_event(json.dumps(stored))


def test_the_latest_order_comes_from_an_answer_or_a_reordering():
    assert expert_with(answer(0.1), REORDERING).parent_orders == {"0c": ("0b", "0a")}
    assert expert_with(REORDERING, answer(0.1)).parent_orders == {"0c": ("0a", "0b")}


def test_a_rewind_sets_events_aside_and_can_itself_be_rewound():
    first, second, third = answer(0.1), answer(0.2), answer(0.3)
    back = expert_with(first, second, REORDERING, Rewind(position=1, summary=""), third)
    assert back.standing == [first, third]
    forth = back.followed_by([Rewind(position=3, summary="")])
    assert forth.standing == [first, second, REORDERING]
    assert forth.latest_answers == {second.question: second}


def test_the_api_shows_every_event_in_the_fields_of_an_answer(analyst, model, expert):
    analyst.version(model)
    order = ["dust", "age", "load"]
    ok(expert.api.put("/elicitation/orders/wear", json={"order": order}), 204)
    ok(analyst.api.post(f"{model}/versions/1/restore"))
    keys = {node["id"]: node["key"] for node in ok(analyst.api.get(model))["nodes"]}
    *answers, reordering, rewind = ok(analyst.api.get(f"{model}/experts/{expert.id}/answers"))[
        "history"
    ]
    assert answers[0].keys() - {"smooth"} == reordering.keys() == rewind.keys()
    assert (reordering["question"], reordering["method"]) == (f"order-{keys['wear']}", "order")
    assert reordering["order"] == [keys[id] for id in order]
    assert (rewind["question"], rewind["method"], rewind["value"]) == ("rewind", "rewind", 3)
    assert rewind["shown"]["wording"] == "Restored version 1"
