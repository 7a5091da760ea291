import pytest

from tests.networks import UNIT
from tests.servers import ok

ASKED = {"marginal": True, "arcs": True}
PUMP = {
    "name": "Pump",
    "nodes": [
        {"id": "load", "label": "Load", "unit": "h", "marginal": UNIT, "ask": ASKED},
        {
            "id": "wear",
            "label": "Wear",
            "marginal": UNIT,
            "parents": [{"id": "load", "rank_correlation": 0.5}],
            "ask": ASKED,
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

    def network(self, at=""):
        return self.get(f"{at}/network", source="pool")["nodes"]

    def page(self, path, **query):
        return ok(self.owner.pages.get(self.model + path, params=query)).text


@pytest.fixture
def study(analyst):
    return Study(analyst)
