"""Schemathesis over the OpenAPI document: no call fails, hangs or departs from its schema."""

import copy
import json
import random
from contextlib import suppress
from functools import cache
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from tests.briefing.files import pdf
from tests.robustness.junk import DEPTH, TYPED, UNSTORABLE, slots, spoil_bytes, spoil_json
from tests.robustness.study import DATA, EVIDENCE, MATRIX, NODES, OPTIONS, STATES, Study, exports
from tests.servers import ok

pytestmark = pytest.mark.slow

PARTS = 6
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
NAMING_NODES = {"target", "targets", "node", "nodes", "parent", "child", "first", "second"}
NAMING_NODES |= {"column", "columns", "order", "observed", "assigned", "objective"}
BY_NODE = {"evidence", "rows", "thresholds", "positions", "states"}
UPLOADS = {
    "data": ("t.csv", DATA),
    "table": ("t.csv", EVIDENCE),
    "file": ("t.csv", b"Label,Low,Middle,High\nWear,1,2,5\nRust,0,1,3\n"),
    "attachments": ("t.pdf", pdf()),
}


@cache
def operations(site):
    document = ok(site.client().get("/openapi.json"))
    return [each.ok() for each in schemathesis.openapi.from_dict(document).get_all_operations()]


def cases(operation, mode, count, number):
    """Drawn first and sent later: Hypothesis cannot replay calls that change the server."""
    drawn = []

    @seed(number)
    @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(mode))
    def draw(case):
        drawn.append(case)

    with suppress(Unsatisfiable):  # where every value is valid, there is no negative case
        draw()
    return drawn


def grounded(value, study, rng, name=None):
    """With most of its made-up names replaced by those of the study."""
    if isinstance(value, list):
        return [grounded(each, study, rng, name) for each in value]
    if isinstance(value, dict) and name in BY_NODE:
        return {rng.choice(NODES): grounded(each, study, rng, "seen") for each in value.values()}
    if isinstance(value, dict):
        kept = (key for key in value if key != "version" or rng.random() < 0.1)
        return {key: grounded(value[key], study, rng, key) for key in kept}
    known = {
        "revision": name == "revision" and [study.revision()],
        "question": name == "question" and [study.question],
        "experts": study.ids["expert_id"],
        "source": study.sources,
        "since": [1],
        "seen": [0.5, 1, 2, STATES[0], OPTIONS[0], {"set": 1}],
        "text": [MATRIX],
        "email": ["someone@example.org"],
        "name": ["A name"],
        "id": ["new", *NODES],
    }.get(name, NODES if name in NAMING_NODES else None)
    return rng.choice(known) if known and rng.random() < 0.9 else value


def upload(site, path, rng):
    own = UPLOADS.get(path.rpartition("/")[2])
    sheet = "xlsx.xlsx", exports(site)["xlsx.xlsx"]
    name, content = own or (rng.choice([*exports(site).items()]) if "imports" in path else sheet)
    return name, spoil_bytes(content, rng) if rng.random() < 0.5 else content


def call_for(site, study, case, rng, chance):
    """The parts of a call, of which one is spoilt with this chance."""
    ids = {
        name: rng.choice(study.ids[name]) if rng.random() < 0.9 else value
        for name, value in case.path_parameters.items()
    }
    call = {"path": ids, "query": grounded(dict(case.query), study, rng)}
    if case.media_type == "multipart/form-data":
        fields = case.body if isinstance(case.body, dict) else {}
        call["form"] = {k: v for k, v in fields.items() if isinstance(v, str) and "file" not in k}
        call["file"] = upload(site, case.path, rng)
    elif case.media_type:
        call["body"] = grounded(case.body, study, rng)
    if rng.random() < chance:
        part = rng.choice([name for name in ("path", "query", "form") if call.get(name)] or [""])
        if "body" in call and rng.random() < 0.8:
            call["body"] = spoil_json(call["body"], rng)
        elif part:
            junk = [
                each for each in TYPED if part != "path" or each.strip("/")
            ]  # or the route changes
            call[part][rng.choice(list(call[part]))] = rng.choice(junk)
    return call


def unstorable_variants(operation, call):
    """Of a call that succeeded: with each field in turn as a database cannot hold it."""
    query = {each.name: None for each in operation.query} | call["query"]
    call, seen = copy.deepcopy(call | {"query": query}), set()
    for part in ("path", "query", "form", "body"):
        for parent, key in list(slots(call.get(part))):
            old, name = parent[key], (part, key if isinstance(key, str) else 0)
            if name not in seen and not isinstance(old, dict | list | bool):
                seen.add(name)
                for parent[key] in UNSTORABLE + ["\ud800"] * (part == "body"):
                    if part != "body" or isinstance(old, str) == isinstance(parent[key], str):
                        yield call
                parent[key] = old


def send(site, study, operation, call):
    ids = {
        name: quote(str(value), safe="").replace(".", "%2E") for name, value in call["path"].items()
    }
    sent = {"params": {name: value for name, value in call["query"].items() if value is not None}}
    if "file" in call:
        sent["data"] = call["form"]
        sent["files"] = {"files" if "imports" in operation.path else "file": call["file"]}
    elif "body" in call:
        body = call["body"]
        sent["content"] = body if isinstance(body, bytes) else json.dumps(body)
        sent["headers"] = {"Content-Type": "application/json"}
    caller = study.expert if operation.path.startswith("/api/v1/elicitation") else study.member
    return caller.api.request(operation.method, site.url + operation.path.format(**ids), **sent)


def exercise(site, operation):
    """Each case with a response to it."""
    rng = random.Random(f"{operation.label} {site.database.is_sqlite} {DEPTH}")
    study, count, fullest = Study(site, operation.path), DEPTH * (8 if operation.body else 3), {}
    valid = cases(operation, GenerationMode.POSITIVE, count, rng.getrandbits(32))
    invalid = cases(operation, GenerationMode.NEGATIVE, count // 3, rng.getrandbits(32))
    # The valid ones come again, unspoilt, for as long as none has succeeded.
    for place, case in enumerate(valid + invalid + 2 * valid):
        is_retry = place >= len(valid + invalid)
        if is_retry and fullest:
            break
        call = call_for(site, study, case, rng, 0 if is_retry else 0.4)
        yield case, (response := send(site, study, operation, call))
        if response.is_success:
            fullest = max(fullest, call, key=lambda each: len(list(slots(each))))
    for call in unstorable_variants(operation, fullest) if fullest else ():
        if isinstance(body := call.get("body"), dict) and body.get("revision") in range(10**6):
            body["revision"] = study.revision()
        yield case, send(site, study, operation, call)
    study.end_jobs()


@pytest.mark.parametrize("part", range(PARTS))
def test_no_generated_call_fails_or_departs_from_the_document(site, part):
    faults, succeeded, mine = {}, set(), operations(site)[part::PARTS]
    for operation in mine:
        for case, response in exercise(site, operation):
            succeeded |= {operation.label} if response.is_success else set()
            sent = f"{response.url!s:.300} {response.request.read()!r:.600}"
            try:
                case.validate_response(response, CHECKS)
            except FailureGroup as group:
                faults[operation.label] = f"{sent}: {group.exceptions[0]!s:.400}"
    assert not faults, "\n\n".join(f"{label}\n{fault}" for label, fault in faults.items())
    assert len(succeeded) > 0.7 * len(mine), "too few calls got past the first checks"
