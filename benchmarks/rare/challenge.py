"""The published reliability challenge problems below 10⁻³, beside OpenTURNS."""

import json
import math
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from scipy import special, stats

from benchmarks.harness import Row
from benchmarks.rare import openturns_peer as peer
from benchmarks.rare.efficiency import Runs, repeated, reseeded
from benchmarks.rare.problems.problem import Mean, Nodes, Problem
from benchmarks.rare.trial import Trial

_ERROR = 0.01  # at which times are compared
_FINALISTS = 2


def _refined(margin: Callable[[Any], Any], size: int) -> float:
    """The chance to about 0.03%, for a few inputs. The file's own is good to 0.5%.

    It is importance sampling on Sobol points, half from a wide normal distribution, which reaches
    every failure mode, and half from one that is fitted to the failures among those.
    """
    target, wide = (stats.multivariate_normal(np.zeros(size), variance) for variance in (1, 6))
    normals = special.ndtri(stats.qmc.Sobol(size, bits=52, rng=1).random(2**21))

    def failures(proposal: Any) -> Any:
        points = proposal.mean + normals @ np.linalg.cholesky(proposal.cov).T
        return points[margin(points) < 0]

    first = failures(wide)
    weights = target.pdf(first) / wide.pdf(first)
    spread = np.cov(first.T, aweights=weights) + np.eye(size) / 2
    fitted = stats.multivariate_normal(np.average(first, 0, weights), spread)
    both = np.vstack([first, failures(fitted)])
    return (target.pdf(both) / (wide.pdf(both) + fitted.pdf(both))).sum() / len(normals)


def _problem(case: dict[str, Any], event: Any) -> Problem:
    nodes, exact = Nodes(case["network"]["nodes"]), case["probability"]
    if not case["method"].startswith("closed form"):
        exact = _refined(peer.standard_margin(event), sum("marginal" in node for node in nodes))
        np.testing.assert_allclose(exact, case["probability"], rtol=0.01)
    return Problem(nodes, Mean("event"), exact, name=case["name"])


def _best_of_peer(problem: Problem, event: Any) -> tuple[str, Runs]:
    """Every setting is screened, and the finalists are measured with fresh seeds.

    Short runs suit a biased method, and long ones a method with a fixed cost, so both are tried.
    """

    def run(method: str, size: int, random_seed: int) -> Trial:
        start = time.perf_counter()
        value = peer.estimate(method, event, size, random_seed)
        if math.isnan(value):  # a run that fails is not held against it
            return run(method, size, random_seed + 10**6)
        return Trial(problem, value, math.nan, time.perf_counter() - start)

    settings = {}
    for method in peer.METHODS:
        for size in (10_000, 100_000):
            start = time.perf_counter()
            if math.isnan(peer.estimate(method, event, size, 0)):
                break
            settings[f"{method}, {size:,} points"] = partial(run, method, size)
            if time.perf_counter() - start > 0.02:
                break

    def cost(runs: Runs) -> float:
        return runs.seconds_for(_ERROR)

    screened = sorted(settings, key=lambda name: cost(repeated(settings[name], 0.3, 3)))
    finals = {name: repeated(settings[name], 2, 16, 1000) for name in screened[:_FINALISTS]}
    return min(finals.items(), key=lambda final: cost(final[1]))


def run() -> Iterator[Row]:
    path = Path(os.environ["BELIEFVINE_OUTSIDE_DATA"]) / "reliability/challenge.json"
    rows = []
    for case in json.loads(path.read_text())["cases"]:
        if case["probability"] < 1e-3:
            problem = _problem(case, event := peer.event_of(case["network"]))
            ours = repeated(partial(reseeded, problem), 2, 16)
            method, theirs = _best_of_peer(problem, event)
            work = f"{problem.name}, {problem.exact:.4e}, scaled to 1% from {ours}"
            other = f"OpenTURNS' {method}: {theirs}"
            rows.append(Row(work, ours.seconds_for(_ERROR), other, theirs.seconds_for(_ERROR)))
            yield rows[-1]
    yield Row(
        f"Geometric mean of these {len(rows)}",
        geometric_mean(row.seconds for row in rows),
        "OpenTURNS' best on each",
        geometric_mean(row.peer_seconds for row in rows),
        "10×",
    )
