"""A workshop: fitting families, cross-validating weights, the roulette and the room."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from beliefvine import ExpertStudy, load_study
from beliefvine.fitting.quantile_fits import fit_quantiles
from benchmarks.harness import Row, timed
from benchmarks.panel import large_panel
from benchmarks.serving import served
from tests.servers import ok


def fit_rows() -> Iterator[Row]:
    seconds = timed(lambda: fit_quantiles([0.25, 0.5, 0.75], [12, 20, 34], low=0, high=100))
    yield Row("Fitting seven families to three quartiles", seconds)


def cross_validation_rows() -> Iterator[Row]:
    folder = Path(os.environ["BELIEFVINE_OUTSIDE_DATA"]) / "excalibur"
    with tempfile.TemporaryDirectory() as scratch:
        (large := Path(scratch) / "large.json").write_bytes(large_panel(50, 30, 0))
        for name, path, target in [
            ("`liander`", folder / "liander.dtt", "200 ms"),
            ("`Erie Carps`", folder / "Erie Carps.dtt", ""),
            ("50 experts on 30 seeds", large, ""),
        ]:
            study = load_study(path)

            def validate(study: ExpertStudy = study) -> object:
                return study.with_weights("global", cut_off="optimal").cross_validation

            yield Row(f"Cross-validating {name}, optimised", timed(validate, 3), target=target)
    with served() as analyst:
        files = [folder / f"liander.{ending}" for ending in ("dtt", "rls")]
        model = analyst.upload({file.name: file.read_bytes() for file in files})
        address = f"{model}/cross-validation?weights=global&optimise=true"
        seconds = timed(lambda: ok(analyst.api.get(address)))
        yield Row("· `liander` over the API", seconds, target="200 ms")


def run() -> Iterator[Row]:
    yield from fit_rows()
    yield from cross_validation_rows()
