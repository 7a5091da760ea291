"""The pages' own forms and links, sent with junk in a field or two, never fail."""

import random
import re
from functools import cache
from urllib.parse import parse_qsl, quote, urlsplit

import pytest
from bs4 import BeautifulSoup

from tests.robustness.junk import DEPTH, TYPED, UNSTORABLE, spoil_bytes
from tests.robustness.study import DATA, EVIDENCE, NODES, STATES, Study, exports
from tests.web.rules import RULES

pytestmark = pytest.mark.slow

PARTS = 3
ROUTES = [route for route, _ in RULES if " /api/" not in route and "openapi" not in route]
PLAUSIBLE = ["1", "2", "0.3", "50", "on", *NODES, *STATES]


def pattern(route):
    return re.compile(re.sub(r"\{\w+\}", "[^/]+", route))


def fields_of(form):
    """The values that each field offers."""
    fields = {}
    for field in form.select("[name]:not([type=file])"):
        values = [each.get("value", "") for each in field.select("option")]
        default = "on" if field.get("type") == "checkbox" else field.text.strip()
        fields.setdefault(field["name"], []).extend(values or [field.get("value", default)])
    return fields


@cache
def offered(site):
    """By route, the fields of each form and link that leads to it, from a walk over the pages."""
    study, found = Study(site, "{job_id}/room/consensus"), {route: [] for route in ROUTES}
    patterns = {route: pattern(route) for route in ROUTES}
    waiting = ["/", "/account", "/sign-in", f"{study.model}/explore?a.is=1&b.from=1&c.is=good"]
    waiting += [f"{study.model}/draw?node={node}" for node in NODES]
    waiting += [f"{study.model}/draw?node=c&parent=b", f"{study.model}/review"]
    visits, seen = {}, set()
    while waiting:
        here = waiting.pop(0)
        page = BeautifulSoup(study.owner.pages.get(here, follow_redirects=True).text, "html.parser")
        for element in page.select("form, a[href], [hx-get], [hx-post]"):
            targets = (element.get(name) for name in ("hx-post", "hx-get", "action", "href"))
            address = urlsplit(next(filter(None, targets), here))
            path = address.path or urlsplit(here).path
            method = "POST" if element.get("hx-post") or element.get("method") == "post" else "GET"
            route = next((r for r in ROUTES if patterns[r].fullmatch(f"{method} {path}")), None)
            if address.netloc or not route:
                continue
            query = dict(parse_qsl(address.query))
            fields = fields_of(element.find_parent("form") or element)
            found[route].append((query, fields))
            kind, link = (route, *query, query.get("view")), f"{path}?{address.query}"
            if (
                element.name == "a"
                and link not in seen
                and visits.get(kind, 0) < 1 + 7 * ("{question_id}" in route)
            ):
                visits[kind] = visits.get(kind, 0) + 1
                seen.add(link)
                waiting.append(link)
    return found


def forms_for(site, route):
    """An expert's own pages have the forms of those on which the team enters their answers."""
    found = offered(site)
    same = route.replace(
        " /interview/{expert_id}", " /models/{model_id}/experts/{expert_id}/interview"
    )
    related = [same, same.removesuffix("/preview"), re.sub(r"(/explore)/.*", r"\1", same)]
    forms = [form for each in dict.fromkeys(related) for form in found.get(each, ())]
    distinct = {
        (*query, *fields, str(fields.get("method"))): (query, fields) for query, fields in forms
    }
    anything = {name: [""] for name in ("token", "email", "password", "name", "role", "verdict")}
    return list(distinct.values()) or [({}, anything)]


def trials(site, route, rng):
    """Forms, with junk for some fields: at random, and for each what PostgreSQL cannot hold."""
    forms = forms_for(site, route)
    for _ in range(DEPTH * min(2 + 2 * max(len(q) + len(f) for q, f in forms), 10)):
        query, fields = form = rng.choice(forms)
        names = [*query, *fields]
        spoilt = rng.sample(names, min(len(names), rng.choice([0, 1, 1, 1, 2])))
        yield form, {name: rng.choice(TYPED) for name in spoilt}
    kinds = {
        re.sub(r".*\.|-.*|\d", "", n): (form, n) for form in forms for n in [*form[0], *form[1]]
    }
    for form, name in () if site.database.is_sqlite else kinds.values():
        yield from ((form, {name: junk}) for junk in UNSTORABLE[:2])


def send(site, study, route, form, junk, rng):
    (method, path), (query, fields) = route.split(), form
    ids = {name: rng.choice(values) for name, values in study.ids.items()}
    query = dict(query)
    values = {name: rng.choice(each) for name, each in fields.items()}
    for name, value in values.items():
        if not value and rng.random() < (0.1 if "." in name else 0.7):
            values[name] = rng.choice(PLAUSIBLE)
    known = {"source": study.sources, "node": NODES, "fingerprint": [""]}
    known["revision"] = [study.revision()] if "revision" in values else [0]
    for part in (query, values):
        part.update({name: rng.choice(known[name]) for name in part if name in known})
        part.update({name: junk[name] for name in part if name in junk})
    if rng.random() < 0.15 and (names := re.findall(r"\{(\w+)\}", path)):
        ids[names[-1]] = quote(rng.choice(TYPED), safe="")
    sent = {"params": query | values} if method == "GET" else {"params": query, "data": values}
    files = {"data": DATA, "batch": EVIDENCE, "imports": DATA, "files": exports(site)["xlsx.xlsx"]}
    if method == "POST" and (content := files.get(path.rpartition("/")[2])):
        content = spoil_bytes(content, rng) if rng.random() < 0.5 else content
        sent["files"] = {"files" if path == "/imports" else "file": ("t.csv", content)}
    caller = study.expert if path.startswith("/interview/") else study.member
    headers = rng.choice([{"HX-Request": "true"}, {"Accept": "text/html"}])
    return caller.pages.request(method, path.format(**ids), headers=headers, **sent), sent


@pytest.mark.parametrize("part", range(PARTS))
def test_no_form_fails_on_junk(site, part):
    faults, reached = {}, 0
    for route in ROUTES[part::PARTS]:
        rng, study = random.Random(f"{route} {site.database.is_sqlite} {DEPTH}"), Study(site, route)
        statuses = set()
        for form, junk in trials(site, route, rng):
            response, sent = send(site, study, route, form, junk, rng)
            statuses.add(response.status_code)
            if response.status_code >= 500:
                faults[route] = f"{response.url!s:.300} {sent.get('data')!r:.600}"
        reached += min(statuses) < 400
        study.end_jobs()
    assert not faults, "\n\n".join(f"{route}\n{fault}" for route, fault in faults.items())
    assert reached > 0.5 * len(ROUTES[part::PARTS]), "too few forms got past the first checks"
