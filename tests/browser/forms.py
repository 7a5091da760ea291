"""Every form of the templates, and a study on whose pages each of them shows."""

import re
from dataclasses import dataclass
from urllib.parse import urljoin

import numpy as np
from bs4 import BeautifulSoup
from jinja2 import FunctionLoader

from beliefvine_server.cli import main
from beliefvine_server.web.templating import templates
from tests.copula_data import copula_pair
from tests.decision.stall import stall
from tests.elicitation.test_joint_extremes import RIVER, answered
from tests.servers import Analyst, ok
from tests.tables import as_csv

FILES = templates.loader


def marked(name):
    """A template's text, in which each form says where it is written."""
    text = FILES.get_source(templates, name)[0]
    return re.sub(
        r"<form\b",
        lambda tag: f'<form data-from="{name}:{len(text[: tag.end()].splitlines())}"',
        text,
    )


def written_forms():
    names = templates.list_templates()
    return {each for name in names for each in re.findall('data-from="(.*?)"', marked(name))}


@dataclass(frozen=True)
class Place:
    address: str
    visitor: Analyst | None


def crawl(visitor, client, starts):
    """Where each form first shows, following links to one page of each kind."""
    found, seen, waiting = {}, set(), list(starts)
    for place, address in enumerate(waiting):
        kind = re.sub(r"[0-9a-f-]{12,}|\?.*", "", address)
        if place >= len(starts) and (kind in seen or re.search(r"/api/|\.|@|/docs", kind)):
            continue
        seen.add(kind)
        page = BeautifulSoup(client.get(address).text, "html.parser")
        for form in page.select("form"):
            found.setdefault(form["data-from"], Place(address, visitor))
        waiting += [
            urljoin(address, link["href"]).partition("#")[0] for link in page.select("[href]")
        ]
    return found


def proposal_form(owner):
    """It comes after its page, and only with data that calls for another copula."""
    model = owner.model({"nodes": [{"id": "a"}, {"id": "b", "parents": [{"id": "a"}]}]})
    a, b = copula_pair("gumbel", 0.45, 1500).T
    ok(owner.api.post(f"{model}/data", files={"file": ("t.csv", as_csv(a=a, b=b))}))
    data = f"{model}/data/{ok(owner.api.get(model))['revision']}"
    part = BeautifulSoup(
        ok(owner.pages.get(f"{data}/copulas?first=a&second=b")).text, "html.parser"
    )
    return {part.select_one("form")["data-from"]: Place(f"{data}/validation", owner)}


def find_forms(site):
    owner = site.analyst(is_admin=True)
    api, ask = owner.api, {"marginal": True, "arcs": True}
    normal = {"family": "normal", "mean": 9, "sd": 2}
    open_ended = {"family": "quantiles", "levels": [0.05, 0.5, 0.95], "values": [1, 20, 90]}
    nodes = [
        {"id": "a", "marginal": normal, "ask": ask, "low": 0},
        {"id": "b", "marginal": normal, "ask": ask, "low": 0},
        {"id": "c", "marginal": normal},
    ]
    nodes[1]["parents"] = [{"id": "a", "rank_correlation": 0.5}]
    seeds = [{"id": f"s{place}", "realisation": 2 + place, "low": 0} for place in range(3)]
    model = owner.model({"nodes": nodes, "seeds": seeds})
    experts = [owner.invite(model, name) for name in ("Ann Smith", "Bo Jones")]
    for place, expert in enumerate(experts):
        for node in ("s0", "s1", "s2", "a", "b"):
            expert.quantiles(node, 1, 3 + place, 6)
        expert.arc("b", "a", 0.3 + place / 5)
    ok(api.post(f"{model}/rounds", json={}))
    ok(owner.edit("PUT", model, "/consensus/a", marginal=normal, rationale="Agreed."))
    ok(api.put(f"{model}/room", json={"question": experts[0].question("a")["id"]}))
    reviewer = owner.colleague(model, "reviewer")
    ok(api.post(f"{model}/versions", json={"name": "First", "source": "model"}))
    ok(api.post(f"{model}/versions/1/review"))
    ok(owner.edit("PATCH", model, "/nodes/c", marginal=open_ended))
    ok(api.post(f"{model}/comments", json={"text": "Why?"}))
    draws = 9 + np.random.default_rng(1).normal(size=(60, 3)).cumsum(axis=1)
    rows = [f"{a:.3f},{b:.3f},{c:.3f},{'red' if a > 9 else 'blue'}" for a, b, c in draws]
    ok(api.post(f"{model}/data", files={"file": ("t.csv", "\n".join(["a,b,c,hue", *rows]))}))
    key = ok(api.get(model))["nodes"][1]["key"]
    views = [f"explore?source=model&a.is=9&view={view}" for view in ("scenarios", "batch")]
    # The crawl takes one page of a kind, and other models below have a list of experts too.
    pages = ["comments", "briefing/dossier", "experts"]
    starts = [
        "/",
        *(f"{model}/{path}" for path in [*pages, "draw", f"draw?node={key}", *views]),
    ]

    apart = owner.model({"nodes": [{"id": "a"}, {"id": "c"}]})
    starts.append(f"{apart}/draw?node=several")

    river = owner.model(RIVER)
    answered(owner, river, "Cy Young", 0.5, 0.4, 0.1)
    starts.append(f"{river}/extremes")

    deciding = stall(at_most=0.5)
    deciding["nodes"][0]["group"] = "Survey"
    starts.append(f"{owner.model(deciding)}/decide?group=Survey")

    starts.append(f"{owner.model({'nodes': [{'id': 'a'}]})}/experts")

    parents = [{"id": "a"}, {"id": "b"}]
    asked = owner.model(
        {"nodes": [{"id": "a", "low": 0}, {"id": "b"}, {"id": "c", "parents": parents}]}
    )
    expert = owner.invite(asked)
    ok(api.put(f"{asked}/consent", json={"text": "Terms"}))
    read = {"fingerprint": ok(expert.api.get("/elicitation/consent"))["fingerprint"]}
    ok(expert.api.put("/elicitation/consent", json={**read, "agrees": True, "may_be_named": True}))
    ok(api.post(f"{model}/practice", json={"label": "Height", "truth": 2}))
    screens = [f"{expert.base}{screen}" for screen in ("", "/start", "/order/c", "/end")]
    in_interview = crawl(None, expert.pages, screens)

    invited = ok(api.post("/account/invitations", json={"email": "invited@example.org"}))
    joining = site.client().post(
        "/join/open",
        data={"token": invited["link"].partition("#")[2]},
        headers={"Origin": site.url},
    )
    join_form = BeautifulSoup(ok(joining).text, "html.parser").select_one("form")["data-from"]
    found = {
        **crawl(reviewer, reviewer.pages, [f"{model}/review"]),
        **crawl(owner, owner.pages, starts),
        **crawl(None, site.client(), ["/sign-in", "/join"]),
        **in_interview,
        **proposal_form(owner),
        join_form: Place(invited["link"].removeprefix(site.url), None),
    }
    return found, expert


if __name__ == "__main__":
    templates.loader = FunctionLoader(marked)
    main()
