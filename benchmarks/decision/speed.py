"""The time to compare options and to value information, in the library and over HTTP."""

import statistics
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.decision.accuracy import node_curves
from benchmarks.decision.nested import Nested, miss
from benchmarks.decision.problems import Problem, Rng, protection, size_of_loss
from benchmarks.harness import Row, net_of
from benchmarks.rare.problems.linear import Gaussian
from benchmarks.rare.problems.problem import Nodes, decimals
from tests.servers import Analyst, ok

_NODES, _OPTIONS = 50, 5
_RARITY, _PEER_RARITY = 1e-6, 1e-3
_REPEATS = 3


def _lognormals(rng: Rng, *, are_dependent: bool) -> Problem:
    if are_dependent:
        return Problem.of(Gaussian.random(rng, _NODES, "lognormal", 0.3))
    nodes, mus, sigmas = Nodes(), decimals(rng, -0.3, 0.3, _NODES), decimals(rng, 0.15, 0.6, _NODES)
    names = [nodes.random(f"x{n}", "lognormal", mu=mus[n], sigma=sigmas[n]) for n in range(_NODES)]
    return Problem.of(Gaussian(nodes, names, mus, np.diag(sigmas**2)))


def five_options(*, are_dependent: bool, rarity: float | None) -> tuple[Problem, Nested]:
    """Each option costs a weighted sum of all nodes. With a loss, the dearer ones make it rarer."""
    problem = _lognormals(rng := np.random.default_rng(1), are_dependent=are_dependent)
    normals, weights = problem.normals, decimals(rng, 0, 1, (_OPTIONS, _NODES))
    texts = [" + ".join(f"{w} * x{n}" for n, w in enumerate(row)) for row in weights]
    if rarity:
        load, damage, limits = protection(problem, rng, rarity, _OPTIONS)
        factor = size_of_loss(problem, damage, load, limits[0])
        texts = [
            f"{text} + {factor} * damage * (load > {np.exp(limit)})"
            for text, limit in zip(texts, limits, strict=True)
        ]

    def means(belief: Any) -> Any:
        found = weights @ [belief.exp(each) for each in np.eye(_NODES)]
        if rarity:
            found += factor * np.array([belief.exp_above(damage, load, x) for x in limits])
        return found

    def costs(logs: Any) -> Any:
        found = weights @ np.exp(logs) + fees[:, None]
        if rarity:
            found += factor * np.exp(damage @ logs) * (load @ logs > limits[:, None])
        return found

    names = [normals.nodes.formula(f"cost{n}", text) for n, text in enumerate(texts)]
    problem.options(names, means, 0.2 * rng.standard_normal(_OPTIONS))
    fees = problem.decision.means - problem.means(means)
    return problem, Nested(normals.mean, normals.covariance, costs)


def many_options() -> Problem:
    """Three choices, of 8, 5 and 5 options, each of which costs a sum of ten nodes."""
    problem, terms = _lognormals(rng := np.random.default_rng(1), are_dependent=True), []
    for choice, size in ("site", 8), ("design", 5), ("supplier", 5):
        names = [f"{choice}{n}" for n in range(size)]
        for name in names:
            nodes = rng.choice(problem.normals.names, 10, replace=False)
            problem.normals.nodes.weighted_sum(name, decimals(rng, 0.5, 1, 10), nodes)
        terms.append(problem.choice(choice, names))
    problem.normals.nodes.formula("cost", " + ".join(terms))
    return problem


def in_library(problem: Problem, groups: Any = None) -> tuple[float, dict[str, float]]:
    """The median time on new networks, of which nothing is cached, and the values."""
    times = []
    for net in [net_of(problem.document) for _ in range(_REPEATS)]:
        start = time.perf_counter()
        values = net.decide("cost", "min", groups=groups).evppi
        times.append(time.perf_counter() - start)
    return statistics.median(times), values


def over_http(analyst: Analyst, problem: Problem) -> float:
    """The median time of the first request to a new model."""
    times = []
    for model in [analyst.model(problem.document) for _ in range(_REPEATS)]:
        start = time.perf_counter()
        ok(analyst.api.post(f"{model}/decision", json={"objective": "cost", "goal": "min"}))
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _exact(problem: Problem) -> Any:
    curves = node_curves(problem)
    return np.array([curves[name].worth for name in problem.normals.names])


def _five_rows(analyst: Analyst, *, are_dependent: bool, has_loss: bool) -> Iterator[Row]:
    """The peer would meet no loss at all, so it gets a likelier one, and is scaled by the ratio."""
    problem = five_options(are_dependent=are_dependent, rarity=_RARITY if has_loss else None)[0]
    seconds, values = in_library(problem)
    error = miss(np.array([values[name] for name in problem.normals.names]), _exact(problem))
    work = (
        f"{_OPTIONS} options, {_NODES} {'' if are_dependent else 'in'}dependent nodes"
        f"{', a loss of 10⁻⁶' if has_loss else ''}, to {error:.2%}"
    )
    own, peer = five_options(are_dependent=are_dependent, rarity=_PEER_RARITY if has_loss else None)
    exact, ratio = _exact(own), _PEER_RARITY / _RARITY if has_loss else 1
    for label, is_tuned in ("Nested", False), ("Tuned", True):
        theirs, outer, inner = peer.matching(exact, error, is_tuned=is_tuned)
        name = f"{label}, scaled from {outer:,} × {inner:,}: {theirs}"
        needed = ratio * theirs.seconds_for(error)
        yield Row("· the same" if is_tuned else work, seconds, name, needed, "1 s, 100×")
    yield Row("· over HTTP", over_http(analyst, problem), target="1 s")


def rows(analyst: Analyst) -> Iterator[Row]:
    for has_loss in False, True:
        for are_dependent in False, True:
            yield from _five_rows(analyst, are_dependent=are_dependent, has_loss=has_loss)
    problem = five_options(are_dependent=True, rarity=None)[0]
    for size in 3, 25:
        seconds = in_library(problem, {"group": problem.normals.names[:size]})[0]
        yield Row(f"{_OPTIONS} options, {_NODES} dependent nodes and a group of {size}", seconds)
    problem = many_options()
    yield Row(f"200 combinations, {_NODES} dependent nodes", in_library(problem)[0])
    yield Row("· over HTTP", over_http(analyst, problem))
