import html
import io
import re
import unicodedata
import zipfile

import numpy as np
import pytest

from tests.networks import UNIT
from tests.servers import ok
from tests.tables import as_csv, draw

ASKED = {"marginal": True, "arcs": True}
NAME, FORMER_NAME, OTHER = "Siobhán O'Quigley", "Siobhán Vantongeren", "Bartholomew Oyelaran"
STATES = ["as O’Quigley says", "worse", "as Siobhan says"]
NETWORK = {
    "name": "O’Quigley’s pump",
    "description": "Drawn with SIOBHÁN & <co>",
    "cases": "pumps of Quigley",
    "nodes": [
        {
            "id": "siobhan_oquigley_load",
            "label": "The load according to Siobhán O’Quigley",
            "unit": "Quigley hours",
            "description": "As Siobhán measures it",
            "low": 0,
            "marginal": UNIT,
            "ask": ASKED,
        },
        {
            "id": "Quigley",
            "marginal": {"family": "ordinal", "states": STATES, "probabilities": [0.2, 0.3, 0.5]},
            "parents": [{"id": "siobhan_oquigley_load", "rank_correlation": 0.5}],
            "ask": ASKED,
            "outcome": {"statistics": [{"kind": "chance", "above": STATES[0]}]},
        },
        {"id": "Siobhan", "description": "Per Siobhán", "low": 0, "marginal": UNIT, "ask": ASKED},
        {"id": "cost", "formula": "siobhan_oquigley_load + Siobhan*(Quigley == 'as Siobhan says')"},
        {"id": "slip", "formula": "occurs(0.5 * (Quigley == 'as Siobhan says'))"},
        {"id": "gone", "label": "Vantongeren's idea", "marginal": UNIT},
    ],
    "seeds": [
        {"id": "seed", "label": "Found by O'Quigley", "realisation": 2},
        {"id": "other", "realisation": 3},
    ],
}
_A, _B, _C = draw(0.5 + 0.5 * np.eye(3), 40).round(2).T
DATA = as_csv(
    **{
        "the load according to siobhán o’quigley": _A,
        "quigley": np.char.upper(np.array(STATES))[np.digitize(_B, [-0.5, 0.5])],
        "measured by": np.array(["Siobhán", "Quigley", "Zoe"])[np.digitize(_C, [-0.5, 0.5])],
    }
)


def traces(content, words=("siobh", "quigl", "vantongeren")):
    """Where a name is left, found by other means than the product's."""
    if isinstance(content, bytes):
        content = content.decode("latin-1")
    text = unicodedata.normalize("NFKD", html.unescape(str(content))).lower()
    return re.findall(rf".{{0,40}}(?:{'|'.join(words)}).{{0,20}}", text, re.DOTALL)


def unpacked(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as members:
        return b"".join(map(members.read, members.namelist()))


class NamedStudy:
    """A study in which an expert is named wherever somebody can type. Version 2 is approved."""

    def __init__(self, owner):
        self.owner, self.model = owner, owner.model(NETWORK)
        self.experts = [owner.invite(self.model, name) for name in (FORMER_NAME, OTHER)]
        self.path = f"/experts/{self.experts[0].id}"
        ok(owner.api.patch(self.model + self.path, json={"name": NAME}))
        self.edit("DELETE", "/nodes/gone")
        for place, expert in enumerate(self.experts):
            why = {"rationale": f"Like Dr. O’Quigley, née Vantongeren. – {(NAME, OTHER)[place]}"}
            for node in ("seed", "other", "siobhan_oquigley_load", "Siobhan"):
                expert.quantiles(node, 1, 2 + place, 5, **why)
            ok(expert.put("Quigley", method="probabilities", values=[0.1, 0.4, 0.5], **why))
            expert.arc("Quigley", "siobhan_oquigley_load", 0.3 + place / 5, **why)
        ok(owner.api.post(f"{self.model}/data", files={"file": ("siobhan_oquigley.csv", DATA)}))
        self.post("/scenarios", name="O’Quigley’s fear", evidence={"Quigley": STATES[0]})
        self.post("/rounds", reveals="rationales")
        self.post("/versions", name="Before Siobhán's change")
        # Both definitions come to the same once the name is out, yet one answer stays stale.
        self.edit("PATCH", "/nodes/Siobhan", description="Per O'Quigley")
        self.experts[1].quantiles("Siobhan", 1, 3, 6)
        self.post("/versions", name="With O'Quigley")
        self.post("/versions/2/review")
        self.post("/comments", text="Ask Quigley, Siobhán", node="Quigley")
        reviewer = owner.colleague(self.model, "reviewer")
        verdict = {"verdict": "approved", "note": "I trust siobhan.oquigley@example.org"}
        ok(reviewer.api.post(f"{self.model}/versions/2/verdicts", json=verdict))

    def get(self, path="", **query):
        return ok(self.owner.api.get(self.model + path, params=query))

    def post(self, path, **body):
        return ok(self.owner.api.post(self.model + path, json=body))

    def edit(self, method, path, /, **body):
        return ok(self.owner.edit(method, self.model, path, **body))

    def page(self, path, **query):
        return ok(self.owner.pages.get(self.model + path, params=query)).text


@pytest.fixture
def study(analyst):
    return NamedStudy(analyst)
