"""A call with an `Idempotency-Key` is carried out at most once."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from tests.servers import ok


def keyed():
    return {"Idempotency-Key": uuid4().hex}


def test_of_calls_with_one_key_one_is_carried_out_even_if_they_overlap(analyst):
    model = analyst.model("alertness")
    revision = ok(analyst.api.get(model))["revision"]
    calls = [
        ("POST", "/examples/sluice", None),
        ("POST", f"{model}/comments", {"text": "Once"}),
        ("PATCH", f"{model}/nodes/alertness", {"revision": revision, "label": "Awake"}),
    ]
    with ThreadPoolExecutor(4) as threads:
        for method, path, body in calls:
            options = {"json": body, "headers": keyed()}
            sent = [threads.submit(analyst.api.request, method, path, **options) for _ in range(4)]
            first, *repeats = sorted((each.result() for each in sent), key=lambda r: r.status_code)
            ok(first)
            assert [ok(each, 409)["is_repeat"] for each in repeats] == [True] * 3
    assert len(ok(analyst.api.get("/models"))) == 2
    assert ok(analyst.api.get(model))["revision"] == revision + 2


def test_a_call_that_changed_nothing_leaves_its_key_unused(analyst):
    model, headers = analyst.model("alertness"), keyed()
    for _ in range(2):
        ok(analyst.api.post(f"{model}/condition", json={}, headers=headers))
    ok(analyst.api.post(f"{model}/comments", json={"text": ""}, headers=headers), 422)
    ok(analyst.api.post(f"{model}/comments", json={"text": "Now"}, headers=headers))


def test_a_key_holds_for_one_caller(site):
    headers = keyed()
    for analyst in (site.analyst(), site.analyst()):
        ok(analyst.api.post("/examples/sluice", headers=headers), 201)
