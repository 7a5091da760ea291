"""Means that come from rare cases, and far quantiles."""

from dataclasses import replace

import numpy as np
from scipy import special, stats

from benchmarks.rare.problems.linear import Gaussian, lognormal_factors, lognormal_product
from benchmarks.rare.problems.problem import Mean, Nodes, Problem, Quantile, decimals, size_between
from benchmarks.rare.problems.quadrature import (
    gumbel_at,
    normal_rule,
    reliability_index,
    solved,
)
from benchmarks.rare.problems.sums import gamma_sum, gamma_sum_below, lognormal_sum
from benchmarks.rare.problems.systems import series_uneven
from benchmarks.rare.problems.trees import tree_common_cause


def _plus_ordinary_cost(rng: np.random.Generator, loss: Problem) -> Problem:
    """Adds a cost of every case, beside which a sample without the loss looks converged."""
    scale = float(f"{10 ** rng.uniform(-1, 0.5) * 100:.2g}")
    factor = float(f"{400 / loss.exact:.2g}")
    loss.nodes.random("running", "gamma", shape=4, scale=scale)
    loss.nodes.formula("cost", f"running + {factor} * {loss.question.node}")
    return replace(loss, question=Mean("cost"), exact=4 * scale + factor * loss.exact)


def rare_loss(rng: np.random.Generator, rarity: float) -> Problem:
    """The damage is one of the factors of the failure, or depends on them."""
    factors, powers = lognormal_factors(rng, rng.uniform(0.5, 2.5))
    limit = float(f"{np.exp(factors.value_at(powers, reliability_index(rarity))):.5g}")
    damage = factors.only(place := rng.integers(len(powers)))
    mu, sigma = factors.moments(damage)
    tilt = sigma * factors.correlation(powers, damage)
    exact = np.exp(mu + sigma**2 / 2) * special.ndtr(tilt - factors.score_of(powers, np.log(limit)))
    forms = f"1e6 * x{place} * (product > {limit})", f"if(product > {limit}, 1e6 * x{place}, 0)"
    factors.nodes.formula("loss", forms[rng.integers(2)])
    return Problem(factors.nodes, Mean("loss"), 1e6 * exact)


def cost_with_rare_loss(rng: np.random.Generator, rarity: float) -> Problem:
    """An ordinary cost, and the loss from a product, a hinge, a fault tree or a series system."""
    loss = (rare_loss, hinge, tree_common_cause, series_uneven)[rng.integers(4)](rng, rarity)
    if not isinstance(loss.question, Mean):
        loss = replace(loss, question=Mean(loss.nodes.formula("fails", "margin < 0")))
    return _plus_ordinary_cost(rng, loss)


def losses_of_all_sizes(rng: np.random.Generator, rarity: float) -> Problem:
    """A risk register: the rarer an item, the more it costs, so that each counts."""
    nodes, terms, exact = Nodes(), [], 0.0
    for i in range(size_between(rng, 2, 40)):
        chance = float(f"{rarity ** (rng.uniform(0.2, 1) if i else 1):.2g}")
        mu, sigma = round(rng.uniform(-1, 1) - np.log(chance), 2), decimals(rng, 0.2, 1)
        cost = nodes.random(f"c{i}", "lognormal", mu=mu, sigma=sigma)
        terms.append(f"{cost} * {nodes.component(f'e{i}', chance)}")
        exact += chance * np.exp(mu + sigma**2 / 2)
    return Problem(nodes, Mean(nodes.joined("loss", "+", terms)), exact)


def hinge(rng: np.random.Generator, rarity: float) -> Problem:
    normals = Gaussian.random(rng, size_between(rng, 2, 100))
    weights = normals.add_sum(rng, "load")
    strength = normals.value_at(weights, reliability_index(rarity))
    score, sd = normals.score_of(weights, strength), normals.moments(weights)[1]
    normals.nodes.formula("overflow", f"max(0, load - {strength})")
    exact = sd * (stats.norm.pdf(score) - score * special.ndtr(-score))
    return Problem(normals.nodes, Mean("overflow"), exact)


def fragility(rng: np.random.Generator, rarity: float) -> Problem:
    """The mean of a steep curve that gives the chance of failing under a load."""
    nodes, scale, width = Nodes(), decimals(rng, 0.1, 0.4), decimals(rng, 0.02, 0.2)
    scores, weights = normal_rule(0.005)
    log_load = np.log(gumbel_at(scores, 3, scale))
    name, curve = (("normcdf", special.ndtr), ("logistic", special.expit))[rng.integers(2)]
    median, exact = solved(
        lambda x: weights @ curve((log_load - np.log(x)) / width), rarity, 1, 1e5
    )
    nodes.random("load", "gumbel", location=3, scale=scale)
    nodes.formula("fragility", f"{name}(ln(load / {median}) / {width})")
    return Problem(nodes, Mean("fragility"), exact)


def long_tailed_product(
    rng: np.random.Generator, rarity: float, size: int | None = None
) -> Problem:
    """Half of a lognormal's mean comes from beyond the normal score σ."""
    factors, powers = lognormal_factors(rng, 0.6 * reliability_index(rarity), size)
    mu, sigma = factors.moments(powers)
    return Problem(factors.nodes, Mean("product"), np.exp(mu + sigma**2 / 2))


def far_quantile(rng: np.random.Generator, rarity: float) -> Problem:
    family = (lognormal_product, gamma_sum, gamma_sum_below, lognormal_sum)[rng.integers(4)]
    tail = family(rng, rarity)
    node, threshold, upper = tail.question
    question = Quantile(node, float(1 - tail.exact if upper else tail.exact))
    rounding = 1e-16 / tail.exact if upper else 0  # of a level close to 1
    return replace(tail, question=question, exact=threshold, accuracy=tail.accuracy + rounding)
