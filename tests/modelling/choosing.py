"""A small model with two choices, and the calls that the tests of its edits make."""

from tests.servers import ok

UNIFORM = {"family": "uniform", "low": 0, "high": 2}
PLANS = ["keep", "raise", "rebuild"]
COST = 'if(plan == "raise", 20, 5) + 10 * height + peat'
NODES = [
    {"id": "plan", "label": "Plan", "options": PLANS},
    {"id": "height", "unit": "m", "options": ["4.5", "5"]},
    {"id": "peat", "unit": "m", "marginal": UNIFORM, "group": "Survey"},
    {"id": "cost", "unit": "M€", "formula": COST, "outcome": {"goal": "min"}},
    {"id": "flood", "formula": "peat > 1.9", "outcome": {"constraints": [{"at_most": 0.1}]}},
]


class Choosing:
    def __init__(self, analyst, *more):
        self.analyst, self.api = analyst, analyst.api
        self.path = analyst.model({"nodes": [*NODES, *more]})

    @property
    def revision(self):
        return ok(self.api.get(self.path))["revision"]

    def node(self, id):
        return next(each for each in ok(self.api.get(self.path))["nodes"] if each["id"] == id)

    def add(self, **node):
        return self.api.post(f"{self.path}/nodes", json=node)

    def edit(self, node, **fields):
        return self.analyst.edit("PATCH", self.path, f"/nodes/{node}", **fields)

    def type(self, node, **fields):
        url = f"{self.path}/draw/nodes/{node}?revision={self.revision}"
        return self.analyst.pages.post(url, data=fields, headers={"Accept": "application/json"})

    def delete(self, node):
        """The node's key."""
        key = self.node(node)["key"]
        ok(self.analyst.edit("DELETE", self.path, f"/nodes/{node}"))
        return key

    def reinstate(self, key):
        return self.api.post(f"{self.path}/deleted/nodes/{key}/restore")

    def undo(self, edited):
        return self.api.post(f"{self.path}/changes/{edited['revision']}/undo")

    def last_change(self):
        entry = ok(self.api.get(f"{self.path}/changes"))[0]
        return entry["summary"], [tuple(each.values()) for each in entry["fields"]]

    def mean(self, target, **evidence):
        body = {"evidence": evidence, "targets": [target]}
        return ok(self.api.post(f"{self.path}/condition", json=body))["nodes"][target]["mean"]

    def save_scenario(self, **evidence):
        ok(self.api.post(f"{self.path}/scenarios", json={"name": "Saved", "evidence": evidence}))

    def scenario(self):
        """Its evidence, or why it does not apply."""
        (saved,) = ok(self.api.get(f"{self.path}/scenarios"))
        return saved["problem"] or saved["evidence"]
