"""A study with some of everything, in any size, and every address at which it can be read."""

import csv
import io

import numpy as np

from tests.briefing.files import pdf
from tests.servers import ok
from tests.web.rules import RULES

_ASKED = {"marginal": True, "arcs": True}
_COLUMNS = ["Expert", "Question", "Given", "Method", "Value", "5%", "50%", "95%", "Rationale"]
_VIEWS = ["cards", "scenarios", "sensitivity", "matrix", "tails", "batch", "origins"]


def table(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def answer_sheet(file, experts, rng):
    """Every expert answers every question, and gives a rationale for each marginal."""
    rows = [_COLUMNS]
    for name in (f"Expert {number}" for number in range(experts)):
        for node in [*file.get("seeds", ()), *file["nodes"]]:
            said = (rng.uniform(4, 6) + rng.uniform(0.5, 3, 3) * [-1, 0, 1]).round(3)
            rows.append([name, node["id"], "", "quantiles", "", *said, "From experience."])
            parents = [arc["id"] for arc in node.get("parents", ())]
            for place, parent in enumerate(parents):
                arc, given = f"{parent} -> {node['id']}", ", ".join(parents[:place])
                rows.append([name, arc, given, "conditional", round(rng.uniform(-0.5, 0.5), 2)])
    return table(rows)


class GrownStudy:
    """`history` is the number of its edits, and a fifth as many of whatever else piles up."""

    def __init__(self, owner, *, nodes, experts, history, rows):
        rng, self.owner = np.random.default_rng(nodes), owner
        ids = [f"n{place}" for place in range(nodes)]
        file = {
            "nodes": [
                {
                    "id": id,
                    "marginal": {"family": "gamma", "shape": rng.uniform(2, 5), "scale": 1},
                    "parents": [
                        {"id": ids[parent], "rank_correlation": rng.uniform(-0.5, 0.5)}
                        for parent in rng.choice(place, min(place, 2), replace=False)
                    ],
                    "ask": _ASKED,
                    "unbounded": True,
                }
                for place, id in enumerate(ids)
            ],
            "seeds": [{"id": f"s{n}", "realisation": rng.uniform(3, 7)} for n in range(10)],
        }
        self.model = model = owner.model(file)

        def post(path, **content):
            return ok(owner.api.post(f"{model}/{path}", **content))

        post("answers", files={"file": ("answers.csv", answer_sheet(file, experts, rng))})
        data = table([ids[:50], *rng.gamma(3, size=(rows, len(ids[:50]))).round(5).tolist()])
        dataset = post("data", files={"file": ("data.csv", data)})["number"]
        attachment = post("attachments", files={"file": ("notes.pdf", pdf())})
        ok(owner.edit("PATCH", model, dossier=attachment["markdown"]))
        expert = ok(owner.api.get(f"{model}/experts"))[0]["id"]
        self.expert = owner.expert(post(f"experts/{expert}/link"))
        parent = file["nodes"][-1]["parents"][0]["id"]
        for path in (f"/consensus/{ids[-1]}", f"/consensus/{ids[-1]}/parents/{parent}"):
            ok(owner.edit("PUT", model, path, is_pool=True, rationale="Nobody objected."))
        for step in range(history):
            edit = {"label": f"Label {step}", "wording_only": True}
            ok(owner.edit("PATCH", model, f"/nodes/{ids[step % nodes]}", **edit))
            if step % 5 == 0:
                job = self._pile_up(post, step, ids[step % nodes])
        self._ids = {
            "model_id": model.removeprefix("/models/"),
            "expert_id": expert,
            "job_id": job,
            "dataset": dataset,
            "attachment_id": attachment["id"],
            "node": ids[-1],
            "parent": parent,
            "number": 1,
            "question_id": self.expert.questions()[-1]["id"],
        }

    def _pile_up(self, post, step, node):
        owner, model = self.owner, self.model
        post("comments", json={"text": "Why?", "node": node})
        self.expert.quantiles("n0", 1, 4 + step / 1000, 8)
        entering = f"{model}/experts/{self.expert.id}/elicitation/answers"
        reply = {"method": "quantiles", "values": [1, 4 + step / 1000, 9]}
        ok(owner.api.put(f"{entering}/{self.expert.question('n0')['id']}", json=reply))
        post("rounds", json={"reveals": "answers"})
        number = post("versions", json={"name": f"Step {step}"})["number"]
        post(f"versions/{number}/review")
        reviewer = owner.colleague(model, "reviewer")
        ok(reviewer.api.post(f"{model}/versions/{number}/verdicts", json={"verdict": "approved"}))
        if step < 50:
            post(
                "scenarios",
                json={"name": f"Step {step}", "evidence": {"n0": {"low": 2 + step / 50}}},
            )
        job = post("jobs", json={"kind": "sample", "size": 10})["id"]
        return owner.finish(job)["id"]

    def addresses(self):
        """For each route that reads something, by its name: who may call it, and its address."""
        queries = {
            "difference": ["since=1"],
            "provenance": ["target=n1&source=pool"],
            "copulas": ["first=n0&second=n1"],
            "export": ["format=archive", "format=xlsx"],
            "explore": ["", *(f"source=pool&n0.is=5&view={view}" for view in _VIEWS)],
            "network": ["source=pool"],
        }
        for route, rule in RULES:
            method, path = route.split()
            # The study has no discrete tables, no event and no choice.
            is_lacking = path.endswith(("/states", "/runs/{job_id}", "/importance.csv"))
            is_lacking |= "/decide/" in path
            if method != "GET" or rule in ("public", "admin") or is_lacking:
                continue
            caller = self.expert if rule == "expert" else self.owner
            client = caller.api if path.startswith("/api/v1") else caller.pages
            if path.endswith("/report"):
                path = path.replace("{model_id}", "{model_id}@1")
            for query in queries.get(path.rpartition("/")[2], [""]):
                name = f"{path.replace('/models/{model_id}', '~')}?{query}".rstrip("?")
                yield name, client, f"{path.removeprefix('/api/v1').format(**self._ids)}?{query}"
