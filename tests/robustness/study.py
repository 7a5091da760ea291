"""A study with one of everything, so that generated calls get past 404."""

from functools import cache, partial

import numpy as np

from beliefvine.lazy import lazy
from tests.briefing.files import pdf
from tests.servers import ok
from tests.tables import as_csv, draw

ASKED = {"marginal": True, "arcs": True}
STATES = ["poor", "fair", "good"]
OPTIONS = ["wait", "mend"]
NETWORK = {
    "format": 1,
    "name": "Pump",
    "nodes": [
        {
            "id": "a",
            "unit": "h",
            "marginal": {"family": "normal", "mean": 1, "sd": 2},
            "ask": ASKED,
        },
        {
            "id": "b",
            "label": "Wear",
            "low": 0,
            "position": {"x": 1, "y": 2},
            "marginal": {"family": "quantiles", "levels": [0.1, 0.5, 0.9], "values": [1, 2, 4]},
            "parents": [{"id": "a", "rank_correlation": 0.5}],
            "ask": ASKED,
        },
        {
            "id": "c",
            "marginal": {"family": "ordinal", "states": STATES, "probabilities": [0.2, 0.3, 0.5]},
            "parents": [
                {"id": "a", "rank_correlation": 0.3},
                {"id": "b", "rank_correlation": -0.4},
            ],
            "ask": ASKED,
        },
        {
            "id": "d",
            "group": "Survey",
            "marginal": {"family": "empirical", "values": [0, 0, 1, 2.5, 3]},
        },
        {"id": "f", "formula": "a * b + (c == 'good') / 2"},
        {"id": "p", "options": OPTIONS},
        {
            "id": "g",
            "formula": "if(p == 'mend', 2, d)",
            "outcome": {"goal": "min", "constraints": [{"at_most": 5}]},
        },
    ],
    "seeds": [{"id": "s", "realisation": 2}, {"id": "t", "realisation": 3, "scale": "log"}],
}
NODES = [node["id"] for node in NETWORK["nodes"]]
_A, _B, _C, _D = draw(0.5 + 0.5 * np.eye(4), 40).round(2).T
DATA = as_csv(
    a=_A,
    b=np.where(_A > 1, "", np.exp(_B).round(2).astype(str)),
    c=np.array(STATES)[np.digitize(_C, [-0.5, 0.5])],
    d=np.maximum(_D, 0),
)
EVIDENCE = b"case,a,Wear,c\nfirst,1.5,1 to 2,good\nsecond,,above 2,\n"
MATRIX = ",a,b,c\na,1,0.5,0.2\nb,0.5,1,0.1\nc,0.2,0.1,1\n"


@cache
def exports(site):
    """The study in each format, by a name with the ending that imports expect."""
    owner = site.analyst()
    model = owner.model(NETWORK)

    def post(path, **body):
        return ok(owner.api.post(f"{model}/{path}", json=body))

    for shift in range(3):
        expert = owner.invite(model, f"Expert {shift}")
        for name in "stab":
            expert.quantiles(name, 1 + shift / 4, 2.5, 4 + shift, rationale="From the log")
        ok(expert.put("c", method="probabilities", values=[0.1, 0.4, 0.5]))
        expert.arc("b", "a", 0.7, "exceedance")
        expert.arc("c", "a", 0.2)
        expert.arc("c", "b", shift / 10)
    ok(owner.api.delete(f"{model}/experts/{expert.id}"))
    post("rounds")
    post("nodes", id="gone")
    ok(owner.edit("DELETE", model, "/nodes/gone"))
    ok(owner.edit("PATCH", model, "/pool", weights="global"))
    ok(owner.api.post(f"{model}/data", files={"file": ("cases.csv", DATA)}))
    post("scenarios", name="Worn", evidence={"b": {"low": 2}})
    post("scenarios", name="Mended", evidence={"p": "mend", "b": {"set": 2}})
    post("comments", text="Why?", node="a")
    post("versions", name="First")
    post("versions/1/review")
    ok(owner.edit("PATCH", model, "/nodes/a", label="Load"))
    endings = {"archive": "zip", "excalibur": "zip", "xlsx": "xlsx"}
    return {
        f"{format}.{endings.get(format, 'json')}": ok(
            owner.api.get(f"{model}/export", params={"format": format}), raw=True
        ).content
        for format in (*endings, "network", "anduryl", "matlatzinca")
    }


class Study:
    """A copy of its own, whose owner is an admin. `ids` has what each path parameter may be."""

    def __init__(self, site, route=""):
        self.owner = owner = site.analyst(is_admin=True)
        self.model = model = owner.upload({"study.zip": exports(site)["archive.zip"]})

        def listed(path, field):
            return [each[field] for each in ok(owner.api.get(f"{model}/{path}"))]

        experts = listed("experts", "id")
        link = ok(owner.api.post(f"{model}/experts/{experts[0]}/link"))
        self.expert = owner.expert({"id": experts[0], **link})
        self.sources = ["model", "model", "pool", "round:1", self.expert.source]
        id = model.removeprefix("/models/")
        self.ids = {
            "model_id": [id] * 7 + [f"{id}@1"],
            "node": NODES,
            "parent": "ab",
            "seed": "st",
            "number": [1],
            "example": ["sluice"],
            "expert_id": listed("deleted", "id") if "/deleted/" in route else experts[:1],
        }
        lookups = {
            "key": lambda: listed("deleted", "id"),
            "dataset": lambda: listed("data", "number"),
            "revision": lambda: listed("changes", "revision"),
            "scenario": lambda: listed("scenarios", "number"),
            "thread": lambda: listed("comments", "id"),
            "question_id": lambda: [each["id"] for each in self.expert.questions()],
            "member_id": lambda: [owner.colleague(model, "editor").id],
            "user_id": lambda: [site.analyst().id],
            "credential_id": lambda: [
                ok(owner.api.post("/account/tokens", json={"name": "Spare"}))["id"]
            ],
            "attachment_id": self._attachments,
            "job_id": lambda: [
                self._job(kind="sample", size=9),
                self._job(kind="tables", states=2),
            ],
        }
        self.ids |= {name: find() for name, find in lookups.items() if f"{{{name}}}" in route}
        if "/room" in route:
            ok(owner.api.put(f"{model}/room", json={"question": self.question}))
        if "/consensus" in route:
            agree = partial(owner.edit, "PUT", model, rationale="Nobody objected.")
            ok(agree("/consensus/a", marginal=NETWORK["nodes"][0]["marginal"]))
            ok(agree("/consensus/b/parents/a", method="conditional", value=0.4))
        if "/deleted-models/" in route:
            ok(owner.api.delete(model))
        is_signing = route.endswith(("/verdicts", "/review/{number}"))
        self.member = owner.colleague(model, "reviewer") if is_signing else owner

    @lazy
    def question(self):
        """The one that is up in the room."""
        return self.expert.question("a")["id"]

    def _attachments(self):
        """One that the dossier refers to, and one that nothing does."""
        used, spare = (
            ok(self.owner.api.post(f"{self.model}/attachments", files={"file": (name, pdf(name))}))
            for name in ("used.pdf", "spare.pdf")
        )
        ok(self.owner.edit("PATCH", self.model, dossier=used["markdown"]))
        return [used["id"], spare["id"]]

    def _job(self, **request):
        started = ok(self.owner.api.post(f"{self.model}/jobs", json=request))
        return self.owner.finish(started["id"])["id"]

    def revision(self):
        return self.owner.api.get(self.model).json().get("revision", 0)

    def end_jobs(self):
        """So that a large one does not hold up other tests."""
        jobs = self.owner.api.get(f"{self.model}/jobs")
        for job in jobs.json() if jobs.is_success else ():
            self.owner.api.post(f"/jobs/{job['id']}/cancel")
