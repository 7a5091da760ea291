"""Systems of many failure modes: in series, in parallel, and hidden."""

from typing import Any

import numpy as np
from scipy import linalg, special, stats

from benchmarks.rare.problems.problem import Beyond, Mean, Nodes, Problem, decimals, size_between
from benchmarks.rare.problems.quadrature import (
    above_given,
    at_least,
    gumbel_at,
    interval_rule,
    normal_rule,
    normal_rule_2d,
    pearson,
    reliability_index,
    solved,
)


def _any_below_zero(rng: np.random.Generator, nodes: Nodes, margins: list[str], exact: float):
    if rng.random() < 0.5:
        return Problem(nodes, Beyond(nodes.joined("margin", "min", margins), 0, False), exact)
    return Problem(nodes, Mean(nodes.joined("event", "or", [f"{x} < 0" for x in margins])), exact)


def _indices(rng: np.random.Generator, rarity: float, modes: int) -> Any:
    """Reliability indices of independent modes that share the chance evenly, or far from it."""
    shares = 10 ** -rng.uniform(0, rng.choice([0.3, 2, 5]), modes)
    return np.round(-special.ndtri(rarity * shares / shares.sum()), 3)


def _unit_sum(nodes: Nodes, id: str, size: int) -> str:
    """A standard normal formula of inputs of its own."""
    return nodes.formula(id, f"({' + '.join(nodes.standards(f'{id}_', size))}) / sqrt({size})")


def load_and_strength(rng: np.random.Generator, rarity: float) -> Problem:
    """A Gumbel load on a Weibull strength that depends on it."""
    nodes, rank = Nodes(), decimals(rng, -0.6, 0.4)
    scale, shape = decimals(rng, 0.1, 0.6), decimals(rng, 4, 25)
    scores, weights = normal_rule()
    load = np.maximum(gumbel_at(scores, 3, scale), 1e-9)

    def chance(strength: float) -> float:
        needed = special.ndtri(-np.expm1(-((load / strength) ** shape)))
        return weights @ above_given(-needed, rank, -scores)

    strength, exact = solved(chance, rarity, 1, 1e5)
    nodes.random("load", "gumbel", location=3, scale=scale)
    nodes.random("strength", "weibull", {"load": rank}, shape=shape, scale=strength)
    nodes.formula("event", "load > strength")
    return Problem(nodes, Mean("event"), exact)


def series_common_load(rng: np.random.Generator, rarity: float) -> Problem:
    """A dike: sections on one soil, under one water level."""
    nodes, size = Nodes(), size_between(rng, 2, 50)
    scale, rank = decimals(rng, 0.08, 0.2), decimals(rng, 0, 0.7)
    offsets, sigmas = decimals(rng, 0, 0.15, size), decimals(rng, 0.12, 0.2, size)
    soil, water, weights = normal_rule_2d(0.2)
    log_load = np.log(gumbel_at(water, 3, scale))

    def chance(mu: float) -> float:
        needed = (log_load - mu - offsets[:, None]) / sigmas[:, None]
        return weights @ at_least(1, above_given(-needed, rank, -soil))

    mu, exact = solved(chance, rarity, 1, 4)
    nodes.standard("soil")
    nodes.random("load", "gumbel", location=3, scale=scale)
    sections = [
        nodes.random(f"r{i}", "lognormal", {"soil": rank}, mu=mu + offsets[i], sigma=sigmas[i])
        for i in range(size)
    ]
    return _any_below_zero(rng, nodes, [f"{each} - load" for each in sections], exact)


def series_uneven(rng: np.random.Generator, rarity: float) -> Problem:
    """Independent modes whose margins have other units and shapes, so that the least misleads."""
    nodes, margins = Nodes(), []
    indices = _indices(rng, rarity, size_between(rng, 2, 50))
    shapes = "{b} - {x}", "exp({b}) - exp({x})", "({b}) ^ 3 - {x} ^ 3", "tanh(({b} - {x}) / 2)"
    for place, index in enumerate(indices):
        x = _unit_sum(nodes, f"s{place}", rng.integers(1, 5))
        margin = shapes[rng.integers(len(shapes))].format(b=index, x=x)
        margins.append(nodes.formula(f"g{place}", f"1e{rng.integers(-3, 5)} * ({margin})"))
    return _any_below_zero(rng, nodes, margins, at_least(1, special.ndtr(-indices)))


def series_dense(rng: np.random.Generator, rarity: float) -> Problem:
    """Orthogonal modes, each of which uses every input."""
    nodes, size = Nodes(), 2 ** int(rng.integers(3, 8))
    inputs, margins = nodes.standards("x", size), []
    indices = _indices(rng, rarity, size_between(rng, 2, min(size, 50)))
    signs = rng.permutation(linalg.hadamard(size)) * rng.choice([-1, 1], size)
    for place, (index, row) in enumerate(zip(indices, signs, strict=False)):
        terms = [x if sign > 0 else f"-{x}" for x, sign in zip(inputs, row, strict=True)]
        total = nodes.joined(f"s{place}", "+", terms)
        margins.append(nodes.formula(f"g{place}", f"{index} - {total} / sqrt({size})"))
    return _any_below_zero(rng, nodes, margins, at_least(1, special.ndtr(-indices)))


def series_chain(rng: np.random.Generator, rarity: float) -> Problem:
    """Sections that each depend on the one before. The chance is that of a first passage."""
    nodes, size, rank = Nodes(), size_between(rng, 3, 50), decimals(rng, 0.3, 0.95)
    limits, rho = _indices(rng, rarity, size), pearson(rank)
    exact = special.ndtr(-limits[0])
    scores, masses = interval_rule(-np.inf, limits[0])
    for limit in limits[1:]:
        exact += masses @ above_given(limit, rank, scores)
        later, weights = interval_rule(-np.inf, limit)
        step = stats.norm.pdf(later[:, None], rho * scores, np.sqrt(1 - rho**2))
        scores, masses = later, weights / stats.norm.pdf(later) * (step @ masses)
    for place in range(size):
        nodes.standard(f"x{place}", {f"x{place - 1}": rank} if place else None)
    return _any_below_zero(rng, nodes, [f"{b} - x{i}" for i, b in enumerate(limits)], exact)


def _redundant(rng: np.random.Generator, rarity: float, size: int, needed: int):
    """Members with a common cause, as nodes, each one's failure, and the chance of `needed`."""
    nodes, offsets = Nodes(), decimals(rng, -0.3, 0.3, size)
    ranks = decimals(rng, 0.1, 0.7, size) * (rng.random() < 0.7)
    scores, weights = normal_rule()

    def chance(limit: float) -> float:
        given = above_given(limit + offsets[:, None], ranks[:, None], scores)
        return weights @ at_least(needed, given)

    limit, exact = solved(chance, rarity, -5, 9)
    nodes.standard("cause")
    members = [nodes.standard(f"x{i}", {"cause": rank}) for i, rank in enumerate(ranks)]
    return nodes, [f"{x} > {limit + b:.9f}" for x, b in zip(members, offsets, strict=True)], exact


def parallel(rng: np.random.Generator, rarity: float) -> Problem:
    size = size_between(rng, 2, 30)
    nodes, failures, exact = _redundant(rng, rarity, size, size)
    return Problem(nodes, Mean(nodes.joined("event", "and", failures)), exact)


def k_of_n(rng: np.random.Generator, rarity: float) -> Problem:
    size = size_between(rng, 3, 50)
    needed = size_between(rng, 2, min(size - 1, 10))
    nodes, failures, exact = _redundant(rng, rarity, size, needed)
    nodes.joined("failed", "+", [f"({each})" for each in failures])
    return Problem(nodes, Beyond("failed", needed - 0.5), exact)


def hidden_mode(rng: np.random.Generator, rarity: float) -> Problem:
    """The likelier mode shows no slope until it is close, while the other one leads away."""
    nodes = Nodes()
    x, y = (_unit_sum(nodes, name, size_between(rng, 1, 20)) for name in "xy")
    plain, hidden = (round(reliability_index(rarity * s), 3) for s in (10 ** -rng.uniform(0, 2), 1))
    near = round(hidden - decimals(rng, 0.05, 0.6), 3)
    forms = (
        f"if({y} < {near}, 9, 30 * ({hidden} - {y}))",
        f"min(9, 100 * ({hidden} - {y}))",
        f"if({y} > {hidden}, -1, 9 + abs({y}))",
        f"8.5 - 9 * floor(max({y}, 0) / {hidden})",
        f"9 - 18 * logistic(40 * ({y} - {hidden}))",
    )
    margins = [f"{plain} - {x}", nodes.formula("hidden", forms[rng.integers(len(forms))])]
    return _any_below_zero(rng, nodes, margins, at_least(1, special.ndtr([-plain, -hidden])))


def switched(rng: np.random.Generator, rarity: float) -> Problem:
    """A barrier that rarely stays open, and then leaves a much lower defence."""
    nodes, stuck = Nodes(), float(f"{rarity ** rng.uniform(0.3, 0.8):.2g}")
    load = _unit_sum(nodes, "load", size_between(rng, 1, 40))
    share = rng.uniform(0.2, 0.8)
    low = round(reliability_index(share * rarity / stuck), 3)
    high = round(reliability_index((1 - share) * rarity), 3)
    barrier = nodes.component("barrier", stuck)
    nodes.formula("margin", f'if({barrier} == "fails", {low}, {high}) - {load}')
    exact = stuck * special.ndtr(-low) + (1 - stuck) * special.ndtr(-high)
    return Problem(nodes, Beyond("margin", 0, upper=False), exact)
