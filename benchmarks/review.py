"""Versions, the report and the archive of a large study, over HTTP."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.harness import Row, random_file, timed
from benchmarks.service import served
from tests.servers import ok

NODES, EXPERTS = 200, 20
COLUMNS = ["Expert", "Question", "Given", "Method", "Value", "5%", "50%", "95%", "Rationale"]


def answer_sheet(file: dict[str, Any], marginals: list[Any]) -> bytes:
    """Every expert answers every question, and gives a rationale for each marginal."""
    rng, out = np.random.default_rng(EXPERTS), io.StringIO()
    sheet = csv.writer(out)
    sheet.writerow(COLUMNS)
    quantiles = [marginal.ppf([0.05, 0.5, 0.95]) for marginal in marginals]
    for name in (f"Expert {number}" for number in range(EXPERTS)):
        for node, values in zip(file["nodes"], quantiles, strict=True):
            said = (values * rng.uniform(0.8, 1.2)).round(4)
            sheet.writerow([name, node["id"], "", "quantiles", "", *said, "From experience."])
            parents = [arc["id"] for arc in node["parents"]]
            for place, parent in enumerate(parents):
                arc, given = f"{parent} -> {node['id']}", ", ".join(parents[:place])
                sheet.writerow([name, arc, given, "conditional", round(rng.uniform(-0.5, 0.5), 2)])
    return out.getvalue().encode()


def run() -> Iterator[Row]:
    file, marginals = random_file(NODES, seed=NODES)
    for node in file["nodes"]:
        node["ask"] = {"marginal": True, "arcs": True}
    with served() as analyst:
        api, model = analyst.api, analyst.model(file)
        sheet = {"file": ("answers.csv", answer_sheet(file, marginals))}
        answers = ok(api.post(f"{model}/answers", files=sheet))["answers"]
        evidence = {"n0": {"low": marginals[0].median()}}
        ok(api.post(f"{model}/scenarios", json={"name": "High", "evidence": evidence}))
        versions: list[str] = []
        yield Row(
            f"Saving a version of {NODES} nodes, {EXPERTS} experts and {answers:,} answers",
            timed(lambda: versions.append(analyst.version(model)), 3, warm=False),
            target="1 s",
        )
        yield Row(
            "· its report, the first time",
            timed(lambda: ok(api.get(f"{versions.pop()}/report")), 3, warm=False),
            target="5 s",
        )
        difference = timed(lambda: ok(analyst.pages.get(f"{model}/difference?since=1")), 3)
        yield Row("· the page of changes since", difference)
        yield Row("· writing the archive", timed(lambda: analyst.archive(model), 3, warm=False))
        archive = {"study.zip": analyst.archive(model)}
        yield Row("· importing it", timed(lambda: analyst.upload(archive), 1, warm=False))
