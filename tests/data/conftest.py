import pytest

from tests.servers import ok


class Workbench:
    """A model with one data set."""

    def __init__(self, analyst, content, nodes=(), name="cases.csv", **form):
        self.analyst, self.api = analyst, analyst.api
        self.model = analyst.model({"nodes": list(nodes)})
        upload = self.api.post(f"{self.model}/data", files={"file": (name, content)}, data=form)
        self.preview = ok(upload, 201)
        self.data = f"/data/{self.preview['number']}"
        self.path = self.model + self.data

    def post(self, step, method="POST", **body):
        return self.analyst.edit(method, self.model, f"{self.data}/{step}", **body)

    def fit(self, marginal="empirical", **more):
        ok(self.post("marginals", marginal=marginal))
        return ok(self.post("arcs", **more))

    def nodes(self):
        return {node["id"]: node for node in ok(self.api.get(self.model))["nodes"]}

    def ranks(self, node):
        return [arc.get("rank_correlation") for arc in self.nodes()[node]["parents"]]

    def given(self, target, **evidence):
        reply = self.api.post(f"{self.model}/condition", json={"evidence": evidence})
        return ok(reply)["nodes"][target]


@pytest.fixture
def bench(analyst):
    return lambda *arguments, **options: Workbench(analyst, *arguments, **options)
