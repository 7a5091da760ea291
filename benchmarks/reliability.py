"""The speed of rare chances, and the accuracy that means and chances reach in a given time."""

import math
import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Row, net_of, timed
from benchmarks.rare import challenge
from benchmarks.rare.efficiency import Runs, repeated, reseeded
from benchmarks.rare.problems import linear, means, sums, trees
from benchmarks.rare.problems.problem import Beyond, Mean, Nodes, Problem
from benchmarks.rare.trial import Trial, attempt
from benchmarks.serving import served
from tests.servers import Analyst, ok

_PLAIN_DRAWS = 65_536
_KINDS = {
    "sum of {} dependent normal nodes": linear.dependent_sum,
    "sum of {} gamma nodes": sums.gamma_sum,
    "fault tree of {} events": trees.tree,
}


def over_http(analyst: Analyst, problem: Problem) -> Trial:
    """The first request to a new model, for a chance above a threshold or a mean."""
    model, node = analyst.model(problem.document), problem.question.node
    is_threshold = isinstance(problem.question, Beyond)
    thresholds = {node: problem.question.threshold} if is_threshold else {}
    start = time.perf_counter()
    response = analyst.api.post(
        f"{model}/condition", json={"targets": [node], "thresholds": thresholds}
    )
    seconds, found = time.perf_counter() - start, ok(response)
    value = found["chance_above"][node] if is_threshold else found["nodes"][node]["mean"]
    return Trial(problem, math.nan if value is None else value, math.nan, seconds)


def chance_rows(analyst: Analyst, size: int, count: int, target: str) -> Iterator[Row]:
    for kind, family in _KINDS.items():
        problems = [family(np.random.default_rng(seed), 1e-7, size) for seed in range(count)]
        runs = Runs.of([attempt(each) for each in problems])
        work = f"A chance of 10⁻⁷ in a {kind.format(size)}, to {runs.error:.2%}"
        yield Row(work, runs.seconds, target=target)
        runs = Runs.of([over_http(analyst, each) for each in problems])
        yield Row(f"· over HTTP, to {runs.error:.2%}", runs.seconds, target=target)


def smooth_problems() -> Iterator[tuple[str, Problem]]:
    for size in (3, 10, 50):
        product = means.long_tailed_product(np.random.default_rng(size), 0.15, size)
        yield f"a product of {size} dependent lognormal nodes", product
    nodes = Nodes()
    for name in "xyz":
        nodes.random(name, "uniform", low=-math.pi, high=math.pi)
    nodes.formula("f", "sin(x) + 7 * sin(y) ^ 2 + 0.1 * z ^ 4 * sin(x)")
    yield "Ishigami's function", Problem(nodes, Mean("f"), 3.5)
    nodes = Nodes()
    terms = [nodes.random(f"x{i}", "gamma", shape=2, scale=1) for i in range(20)]
    nodes.formula("f", f"sqrt({' + '.join(terms)})")
    exact = math.gamma(40.5) / math.gamma(40)
    yield "the root of a sum of 20 gamma nodes", Problem(nodes, Mean("f"), exact)


def mean_row(label: str, problem: Problem) -> Row:
    """Plain sampling needs 100 times as long to be 10 times as accurate."""
    net = net_of(problem.document)
    draw = partial(net.sample, _PLAIN_DRAWS, seed=1)
    error = np.std(draw()[problem.question.node]) / math.sqrt(_PLAIN_DRAWS) / problem.exact
    plain, ours = Runs(timed(draw, 5), error), repeated(partial(reseeded, problem), 1, 16)
    needed = plain.seconds_for(ours.error)
    work = (
        f"Mean of {label}, to {100 * ours.error:.2g}%: "
        f"{math.sqrt(needed / ours.seconds):,.0f} times as accurate in the same time"
    )
    return Row(work, ours.seconds, f"Plain sampling, scaled from {plain}", needed, "100×")


def run() -> Iterator[Row]:
    with served() as analyst:
        yield from chance_rows(analyst, 20, 7, "2% in 0.3 s")
        yield from chance_rows(analyst, 200, 3, "2% in 3 s")
    for label, problem in smooth_problems():
        yield mean_row(label, problem)
    yield from challenge.run()
