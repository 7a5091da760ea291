"""Problems under Frank's copula, in which each node depends on one common node."""

from typing import Any

import numpy as np
from scipy import integrate, optimize, special

from benchmarks.rare.problems.problem import Beyond, Mean, Nodes, Problem, decimals, size_between
from benchmarks.rare.problems.quadrature import at_least, gumbel_at, normal_rule, solved


def _theta(rank: float) -> float:
    """The parameter that has this rank correlation, by Debye's integrals (Genest 1987)."""

    def spearman(theta: float) -> float:
        def debye(t: float) -> float:
            return t * (1 - 2 * t / theta) / np.expm1(t)

        return 1 - 12 * integrate.quad(debye, 0, theta)[0] / theta**2

    return np.sign(rank) * optimize.brentq(lambda theta: spearman(theta) - abs(rank), 0.01, 50)


def _below_given(v: Any, theta: Any, u: Any) -> Any:
    """`P(V <= v | U = u)`."""
    a, b = np.expm1(-theta * u), np.expm1(-theta * v)
    return (a + 1) * b / (np.expm1(-theta) + a * b)


def frank_series(rng: np.random.Generator, rarity: float) -> Problem:
    """Lognormal strengths that depend on the load that they bear."""
    nodes, size = Nodes(), size_between(rng, 1, 20)
    ranks = decimals(rng, 0.1, 0.7, size) * rng.choice([-1, 1], size)
    sigmas, scale = decimals(rng, 0.08, 0.2, size), decimals(rng, 0.1, 0.3)
    scores, weights = normal_rule()
    thetas, log_load = np.array([[_theta(x)] for x in ranks]), np.log(gumbel_at(scores, 3, scale))

    def chance(mu: float) -> float:
        needed = special.ndtr((log_load - mu) / sigmas[:, None])
        return weights @ at_least(1, _below_given(needed, thetas, special.ndtr(scores)))

    mu, exact = solved(chance, rarity, 0.5, 5)
    nodes.random("load", "gumbel", location=3, scale=scale)
    strengths = [
        nodes.random(f"r{i}", "lognormal", {"load": ranks[i]}, mu=mu, sigma=sigmas[i])
        for i in range(size)
    ]
    nodes.formula("event", f"{nodes.joined('weakest', 'min', strengths)} < load")
    return Problem(nodes, Mean("event"), exact, copula="frank")


def frank_k_of_n(rng: np.random.Generator, rarity: float) -> Problem:
    """Several lifetimes are short."""
    nodes, size = Nodes(), size_between(rng, 2, 15)
    needed, ranks = size_between(rng, 2, min(size, 5)), decimals(rng, 0.2, 0.8, size)
    scores, weights = normal_rule()
    thetas = np.array([[_theta(rank)] for rank in ranks])

    def chance(life: float) -> float:
        short = _below_given(-np.expm1(-1 / life), thetas, special.ndtr(scores))
        return weights @ at_least(needed, short)

    life, exact = solved(chance, rarity, 0.1, 1e9)
    nodes.standard("quality")
    lives = [
        nodes.random(f"t{i}", "exponential", {"quality": rank}, mean=life)
        for i, rank in enumerate(ranks)
    ]
    nodes.joined("failed", "+", [f"({each} < 1)" for each in lives])
    return Problem(nodes, Beyond("failed", needed - 0.5), exact, copula="frank")
