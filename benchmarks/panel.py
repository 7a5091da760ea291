"""The classical model beside ANDURYL, and a large panel through the pages and the API."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from beliefvine.io.tools.excalibur import read_excalibur
from beliefvine.scoring import robustness
from beliefvine.scoring.classical import Scoring, WeightingRule
from benchmarks.harness import Row, timed
from benchmarks.serving import served
from tests.servers import ok


def anduryl_times(files: list[Path]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        install = ["uv", "pip", "install", "--no-config", "--quiet", "--python", folder]
        subprocess.run(["uv", "venv", "--quiet", "--python", "3.11", folder], check=True)
        subprocess.run([*install, "--no-deps", "anduryl==1.2.2"], check=True)
        subprocess.run([*install, "numpy==1.26.4", "pydantic"], check=True)
        command = [
            "uv",
            "run",
            "--no-project",
            "--python",
            folder,
            str(Path(__file__).with_name("anduryl_peer.py")),
        ]
        return json.loads(subprocess.check_output([*command, *files]).splitlines()[-1])


def classical_rows(name: str, targets: tuple[str, str]) -> Iterator[Row]:
    files = [
        Path(os.environ["BELIEFVINE_OUTSIDE_DATA"]) / f"excalibur/{name}.{e}"
        for e in ("dtt", "rls")
    ]
    study = read_excalibur(*((file.name, file.read_bytes()) for file in files)).study()
    assessments = study.pool.marginals.scoring.assessments

    def scoring() -> Scoring:
        return Scoring(replace(assessments))  # a copy, which has worked nothing out yet

    rule, (optimised, robust) = WeightingRule("global", optimise=True), anduryl_times(files)
    ours = timed(lambda: scoring().decision_maker(rule), 99)
    yield Row(f"Optimised decision maker, `{name}`", ours, "ANDURYL 1.2.2", optimised, targets[0])
    ours = timed(lambda: robustness.without_seeds(scoring(), rule, 3))
    yield Row("· robustness to up to three seeds", ours, "ANDURYL 1.2.2", robust, targets[1])


def large_panel(experts: int, seeds: int, targets: int) -> bytes:
    rng = np.random.default_rng(experts)
    items = {
        f"q{i}": {
            "scale": "uni",
            "quantiles": [0.05, 0.5, 0.95],
            "realization": rng.normal() if i < seeds else None,
        }
        for i in range(seeds + targets)
    }
    answers = {
        f"e{e}": {
            item: (rng.normal() + rng.uniform(0.5, 3, 3) * [-1, 0, 1]).tolist() for item in items
        }
        for e in range(experts)
    }
    return json.dumps(
        {
            "version": "1.2.1",
            "experts": {name: {} for name in answers},
            "items": items,
            "assessments": answers,
        }
    ).encode()


def service_rows(experts: int, seeds: int, targets: int, target: str) -> Iterator[Row]:
    with served() as analyst:
        file, models = large_panel(experts, seeds, targets), []
        work = f"Importing {experts} experts and {seeds + targets} items"
        yield Row(
            work, timed(lambda: models.append(analyst.upload({"a.json": file})), 1, warm=False)
        )
        model = models[0]

        def page(path: str) -> None:
            ok(analyst.pages.get(f"{model}/{path}"))

        yield Row("· scores page, first visit", timed(lambda: page("weights"), 1, warm=False))
        ok(analyst.edit("PATCH", model, "/pool", weights="item", optimise=True))
        expert = analyst.expert(
            ok(
                analyst.api.post(
                    f"{model}/experts/{ok(analyst.api.get(f'{model}/experts'))[0]['id']}/link"
                )
            )
        )
        times = []
        for step in range(5):
            expert.quantiles("q0", -1 - step, 0, 1)
            times.append(timed(lambda: page("weights"), 1, warm=False))
        yield Row(
            "· scores page after a new answer, optimised", float(np.median(times)), target=target
        )
        ok(analyst.edit("PATCH", model, "/pool", weights="equal"))
        for name, path in [
            ("range plots", "answers"),
            ("Explore of the pool", "explore?source=pool&q30.from=1"),
        ]:
            yield Row(f"· {name}, first visit", timed(lambda path=path: page(path), 1, warm=False))
            yield Row(f"· {name}, again", timed(lambda path=path: page(path), 3))


def run() -> Iterator[Row]:
    yield from classical_rows("liander", ("3×", "10×"))
    yield from classical_rows("Erie Carps", ("2×", "2×"))
    yield from service_rows(50, 30, 70, "300 ms")
    yield from service_rows(8, 20, 20, "")
