"""Every route against everyone who should not get in. A new route is guarded, or listed here."""

import pytest
from fastapi.routing import iter_route_contexts

from app.main import create_app
from app.web.context import Server
from tests.networks import UNIT
from tests.servers import ok

PUBLIC = {
    "GET /healthz",
    "GET /docs",
    "GET /openapi.json",
    "GET /sign-in",
    "POST /sign-in",
    "POST /sign-out",
    "GET /join",
    "POST /join",
    "POST /join/open",
    "GET /interview/{expert_id}",
}
SECRET = "Confidential"
NODES = [
    {"id": "a", "label": SECRET, "marginal": UNIT, "ask": {"marginal": True, "arcs": True}},
    {"id": "b", "marginal": UNIT, "parents": [{"id": "a", "rank_correlation": 0.5}]},
]


@pytest.fixture
def routes(site):
    contexts = iter_route_contexts(create_app(Server(site.settings, None, None)).routes)
    found = {f"{m} {route.path}" for route in contexts for m in route.methods or () if m != "HEAD"}
    assert found > PUBLIC
    return sorted(found)


@pytest.fixture
def target(site):
    """An owner's things, the ids that name them, and a way to see whether any has changed."""
    owner = site.analyst()
    model = owner.model({"name": SECRET, "nodes": NODES, "seeds": [{"id": "s", "label": SECRET}]})
    expert = owner.invite(model, SECRET)
    expert.quantiles("a", 1, 2, 3, rationale=SECRET)
    ok(owner.api.post(f"{model}/rounds", json={}))
    job = owner.finish(
        ok(owner.api.post(f"{model}/jobs", json={"kind": "sample", "size": 1}))["id"]
    )
    ids = {
        "model_id": model.removeprefix("/models/"),
        "expert_id": expert.id,
        "job_id": job["id"],
        "credential_id": ok(owner.api.get("/account/credentials"))[0]["id"],
        "question_id": expert.question("a")["id"],
        "node": "b",
        "parent": "a",
        "revision": 1,
        "number": 1,
        "seed": "s",
        "example": "alertness",
    }
    paths = ["/models", "/account/credentials", model, f"{model}/experts", f"{model}/jobs"]
    before = [ok(owner.api.get(path)) for path in paths]
    yield owner, model, ids
    assert [ok(owner.api.get(path)) for path in paths] == before


def is_experts(route):
    return route.split()[1].startswith(("/interview/", "/api/v1/elicitation/"))


def call(client, route, ids):
    method, path = route.split()
    return client.request(method, path.format(**ids), json={} if method != "GET" else None)


def holding(site, token):
    """Presents one token in every way that a token can be presented."""
    headers = {"Authorization": f"Bearer {token}", "Origin": site.url}
    cookies = {"beliefvine": token, "beliefvine_interview": token}
    return [
        site.client(headers=headers),
        site.client(headers={"Origin": site.url}, cookies=cookies),
    ]


def test_a_stranger_reaches_only_the_public_routes(site, routes, target):
    for client in [site.client(headers={"Origin": site.url}), *holding(site, "guess")]:
        for route in routes:
            response = call(client, route, target[2])
            assert SECRET not in response.text
            assert route in PUBLIC or response.status_code == 401, route


def test_another_analyst_reaches_nothing_of_the_owners(site, routes, target):
    outsider = site.analyst(is_admin=True)
    for client in (holding(site, outsider.token)[0], outsider.pages):
        for route in sorted(set(routes) - PUBLIC):
            response = call(client, route, target[2])
            assert SECRET not in response.text, route
            if is_experts(route):
                assert response.status_code == 401, route
            elif "_id}" in route:
                assert response.status_code == 404, route


def test_owning_one_model_gives_no_way_to_anothers_experts(site, routes, target):
    outsider = site.analyst()
    ids = target[2] | {"model_id": outsider.model({"nodes": []}).removeprefix("/models/")}
    nested = [route for route in routes if "{model_id}" in route and "{expert_id}" in route]
    assert {call(outsider.pages, route, ids).status_code for route in nested} == {404}


def test_an_experts_token_opens_their_own_interview_and_nothing_else(site, routes, target):
    ids, elsewhere = target[2], site.analyst()
    expert = elsewhere.invite(elsewhere.model({"nodes": [{"id": "c"}]}))
    for client in holding(site, expert.token):
        for route in sorted(set(routes) - PUBLIC):
            response = call(client, route, ids)
            assert SECRET not in response.text, route
            assert " /api/v1/elicitation/" in route or response.status_code == 401, route


def test_experts_of_one_model_cannot_open_each_others_interview(site, routes, analyst):
    model = analyst.model({"nodes": NODES})
    first, second = analyst.invite(model), analyst.invite(model)
    ids = {"expert_id": first.id, "question_id": first.question("a")["id"], "node": "b"}
    interview = [route for route in set(routes) - PUBLIC if " /interview/" in route]
    assert {call(second.pages, route, ids).status_code for route in interview} == {401}


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_no_cookie_can_be_used_from_another_site(site, routes, target, headers):
    owner, _, ids = target
    client = site.client(cookies={"beliefvine": owner.cookie}, headers=headers)
    for route in routes:
        if not route.startswith("GET") and " /api/v1/elicitation/" not in route:
            assert call(client, route, ids).status_code == 403, route


def test_every_response_carries_the_protective_headers(site):
    for path in ("/sign-in", "/nowhere", "/api/v1/models", "/static/js/forms.js"):
        headers = site.client().get(path).headers
        assert headers["content-security-policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["referrer-policy"] == "same-origin"
