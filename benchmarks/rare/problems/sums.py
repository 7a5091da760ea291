"""Sums of independent terms that are not normal: skewed, squared and long-tailed."""

import numpy as np
from scipy import interpolate, special, stats

from benchmarks.rare.problems.problem import Beyond, Mean, Nodes, Problem, decimals, size_between
from benchmarks.rare.problems.quadrature import normal_rule, solved


def _total_beyond(nodes: Nodes, total, rarity: float, *, upper: bool = True) -> Problem:
    """`total` is the node's distribution in SciPy."""
    threshold = float(f"{total.isf(rarity) if upper else total.ppf(rarity):.6g}")
    exact = total.sf(threshold) if upper else total.cdf(threshold)
    return Problem(nodes, Beyond("total", threshold, upper), exact)


def gamma_sum(
    rng: np.random.Generator, rarity: float, size: int | None = None, *, upper: bool = True
) -> Problem:
    nodes, scale = Nodes(), decimals(rng, 0.5, 5)
    shapes = decimals(rng, 0.5, 4, size or size_between(rng, 2, 100))
    terms = [nodes.random(f"x{i}", "gamma", shape=k, scale=scale) for i, k in enumerate(shapes)]
    nodes.joined("total", "+", terms)
    return _total_beyond(nodes, stats.gamma(shapes.sum(), scale=scale), rarity, upper=upper)


def gamma_sum_below(rng: np.random.Generator, rarity: float) -> Problem:
    return gamma_sum(rng, rarity, upper=False)


def chi_square(rng: np.random.Generator, rarity: float) -> Problem:
    """The outside of a sphere, which fails in every direction, or its inside."""
    nodes, size = Nodes(), size_between(rng, 2, 200)
    nodes.joined("total", "+", [f"{x} ^ 2" for x in nodes.standards("x", size)])
    return _total_beyond(nodes, stats.chi2(size), rarity, upper=bool(rng.random() < 0.65))


def paraboloid(rng: np.random.Generator, rarity: float) -> Problem:
    """One load against a strength that many small deviations raise or lower."""
    nodes, size = Nodes(), size_between(rng, 2, 100)
    nodes.joined("squares", "+", [f"{x} ^ 2" for x in nodes.standards("x", size)])
    curvature = decimals(rng, 0.03, 0.25) * rng.choice([-1, 1])
    nodes.formula("total", f"{nodes.standard('load')} + {curvature} * squares")
    scores, weights = normal_rule()
    squares = np.where(
        scores < 0,
        stats.chi2.ppf(special.ndtr(scores), size),
        stats.chi2.isf(special.ndtr(-scores), size),
    )
    threshold, exact = solved(
        lambda x: weights @ special.ndtr(curvature * squares - x), rarity, -100, 200
    )
    return Problem(nodes, Beyond("total", threshold), exact)


def island(rng: np.random.Generator, rarity: float) -> Problem:
    """A ball away from the origin, so that going further out leaves the event again."""
    nodes, size = Nodes(), size_between(rng, 2, 12)
    direction = rng.normal(size=size)
    distance = -special.ndtri(rarity) * rng.uniform(0.5, 1.1)
    centre = np.round(distance * direction / np.linalg.norm(direction), 2)
    terms = [f"({x} - {c}) ^ 2" for x, c in zip(nodes.standards("x", size), centre, strict=True)]
    nodes.joined("total", "+", terms)
    return _total_beyond(nodes, stats.ncx2(size, centre @ centre), rarity, upper=False)


def saddle(rng: np.random.Generator, rarity: float) -> Problem:
    """The product of two sums is large in size, which happens in four corners."""
    nodes, sizes = Nodes(), (size_between(rng, 1, 20), size_between(rng, 1, 20))
    for name, size in zip("ab", sizes, strict=True):
        nodes.joined(name, "+", nodes.standards(name, size))
    scores, weights = normal_rule(0.004)
    spread = np.sqrt(np.prod(sizes)) * np.maximum(abs(scores), 1e-9)
    limit, exact = solved(lambda x: 2 * weights @ special.ndtr(-x / spread), rarity, 0.01, 1000)
    nodes.formula("event", f"abs(a * b) > {limit}")
    return Problem(nodes, Mean("event"), exact)


def cauchy_sum(rng: np.random.Generator, rarity: float) -> Problem:
    """Each term is a failure mode of its own, and none has a mean."""
    nodes, scales = Nodes(), decimals(rng, 0.2, 3, size_between(rng, 2, 50))
    terms = [
        nodes.random(f"x{i}", "student_t", df=1, location=0, scale=scale)
        for i, scale in enumerate(scales)
    ]
    nodes.joined("total", "+", terms)
    return _total_beyond(nodes, stats.cauchy(scale=scales.sum()), rarity)


def lognormal_sum(rng: np.random.Generator, rarity: float) -> Problem:
    """Long-tailed costs. The log survival function of their sum is convolved term by term."""
    nodes, size = Nodes(), size_between(rng, 2, 40)
    mus, sigmas = (
        decimals(rng, -0.5, 0.5, size),
        decimals(rng, 0.9, 1.7) + decimals(rng, 0, 0.15, size),
    )
    terms = [nodes.random(f"x{i}", "lognormal", mu=mus[i], sigma=sigmas[i]) for i in range(size)]
    nodes.joined("total", "+", terms)

    # The new term takes the share logistic(s) of the total, which resolves both ends.
    step, logs = 0.15, np.arange(-14, 17, 0.06)
    s = np.arange(-32, 20, step)
    log_rest = special.log_expit(-s)
    new, old = logs[:, None] + special.log_expit(s), np.maximum(logs[:, None] + log_rest, logs[0])
    survival = interpolate.CubicSpline(logs, stats.norm.logsf(logs, mus[0], sigmas[0]))
    for mu, sigma in zip(mus[1:], sigmas[1:], strict=True):
        shared = np.exp(survival(old) + log_rest - ((new - mu) / sigma) ** 2 / 2).sum(axis=1)
        above = shared * step / (sigma * np.sqrt(2 * np.pi)) + stats.norm.sf(logs, mu, sigma)
        survival = interpolate.CubicSpline(logs, np.log(above))
    threshold, exact = solved(lambda x: np.exp(survival(np.log(x))), rarity, 0.1, np.exp(16))
    return Problem(nodes, Beyond("total", threshold), exact, accuracy=2e-5)
