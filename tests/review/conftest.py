import pytest

from tests.networks import UNIT
from tests.servers import ok

ASKED = {"ask": {"marginal": True, "arcs": True}, "unbounded": True}
PUMP = {
    "name": "Pump",
    "nodes": [
        {"id": "load", "label": "Load", "unit": "h", "marginal": UNIT, **ASKED},
        {
            "id": "wear",
            "label": "Wear",
            "marginal": UNIT,
            "parents": [{"id": "load", "rank_correlation": 0.5}],
            **ASKED,
        },
    ],
    "seeds": [{"id": "seed", "realisation": 2}],
}


class Study:
    """Two nodes, and two experts who have answered everything."""

    def __init__(self, owner):
        self.owner, self.model = owner, owner.model(PUMP)
        self.experts = [owner.invite(self.model, name) for name in ("Zebedee", "Quirijn")]
        for place, expert in enumerate(self.experts):
            for node in ("seed", "load", "wear"):
                expert.quantiles(node, 1, 2 + place, 5, rationale=f"Reason {place} for {node}")
            expert.arc("wear", "load", 0.6 + place / 5)

    def get(self, path="", **query):
        return ok(self.owner.api.get(self.model + path, params=query))

    def post(self, path, **body):
        return self.owner.api.post(self.model + path, json=body)

    def edit(self, method, path, /, **body):
        return ok(self.owner.edit(method, self.model, path, **body))

    def version(self, name="A version"):
        """What to put after the model's path to read the new version."""
        return self.owner.version(self.model, name).removeprefix(self.model)

    def sign(self, reviewer, verdict, note="", number=1):
        body = {"verdict": verdict, "note": note}
        return reviewer.api.post(f"{self.model}/versions/{number}/verdicts", json=body)

    def submitted(self, **more):
        """The number of a new version, whose review is requested."""
        number = ok(self.post("/versions", name="For review", **more))["number"]
        ok(self.post(f"/versions/{number}/review"))
        return number

    def network(self, at=""):
        return self.get(f"{at}/network", source="pool")["nodes"]

    def page(self, path, **query):
        return ok(self.owner.pages.get(self.model + path, params=query)).text


@pytest.fixture
def study(analyst):
    return Study(analyst)
