"""Stores a signed study that rests on each rule of format 1 which has since been corrected.

It was run once, as `python -m tests.store.make_signed`, with the code of 632d74d. It writes a
backup, an archive and what that release told of them to `signed/`.
"""

import gzip
import json
import tempfile
from contextlib import closing
from pathlib import Path

from tests.servers import Site, ok

SIGNED = Path(__file__).parent / "signed"
DIKE = {
    "name": "Dike",
    "nodes": [
        {"id": "surge", "unit": "m"},
        {"id": "rain", "unit": "mm", "scale": "log"},
        {"id": "cost", "unit": "k€", "parents": [{"id": "surge"}, {"id": "rain"}]},
        {"id": "delay", "low": 0, "marginal": {"family": "normal", "mean": 2, "sd": 2}},
        {
            "id": "width",
            "low": 0,
            "marginal": {"family": "quantiles", "levels": [0.05, 0.5, 0.95], "values": [2, 20, 40]},
        },
        {
            "id": "claims",
            "marginal": {"family": "empirical", "values": [0, 100, 1000], "counts": [98, 1, 1]},
        },
        {
            "id": "depth",
            "marginal": {
                "family": "ordinal",
                "states": ["10", "20", "50"],
                "probabilities": [0.3, 0.4, 0.3],
            },
        },
        {"id": "dredging", "formula": "100 * depth"},
        {"id": "capped", "formula": "min(width, 1,500)"},
    ],
    "seeds": [{"id": f"seed{number}", "realisation": 3 + 2 * number} for number in range(4)],
}
QUERY = {"source": "pool", "evidence": {"surge": 3}}


def fill(site):
    site.serve()
    owner = site.analyst()
    model = owner.model(DIKE)
    for place, name in enumerate(("Zebedee", "Quirijn")):
        expert = owner.invite(model, name)
        for node in ("seed0", "seed1", "seed2", "seed3", "surge", "rain", "cost"):
            expert.quantiles(node, 1 + place, 4 + 3 * place, 10 + 30 * place)
        expert.arc("cost", "surge", 0.6, "exceedance")
        expert.arc("cost", "rain", 0.7, "exceedance")
    expert.arc("cost", "surge", 0.8, "exceedance")  # which turns their answer about the rain
    ok(owner.edit("PATCH", model, "/pool", weights="global"))
    ok(owner.api.post(f"{model}/scenarios", json={"name": "Deep", "evidence": {"depth": "50"}}))
    ok(owner.api.post(f"{model}/rounds", json={}))
    version = owner.version(model)
    ok(owner.api.post(f"{model}/versions/1/review"))
    reviewer = owner.colleague(model, "reviewer")
    ok(reviewer.api.post(f"{model}/versions/1/verdicts", json={"verdict": "approved"}))
    told = {
        "network": ok(owner.api.get(f"{version}/network?source=pool"))["nodes"],
        "nodes": ok(owner.api.post(f"{version}/condition", json=QUERY))["nodes"],
        "decision_maker": ok(owner.api.get(f"{version}/scores"))["decision_maker"],
        "report": ok(owner.api.get(f"{version}/report")).text.rpartition("fingerprint")[2][:80],
    }
    return {"token": owner.token, "model": model, **told}, owner.archive(model)


def main():
    with tempfile.TemporaryDirectory() as temporary, closing(Site(Path(temporary))) as site:
        facts, archive = fill(site)
        backup = Path(temporary, "backup")
        site.run("backup", backup).check_returncode()
        SIGNED.mkdir(exist_ok=True)
        (SIGNED / "backup.sqlite3.gz").write_bytes(gzip.compress(backup.read_bytes(), mtime=0))
    (SIGNED / "archive.zip").write_bytes(archive)
    (SIGNED / "facts.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main()
