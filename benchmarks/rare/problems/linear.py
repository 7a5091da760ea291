"""Problems that are linear in dependent normal scores, with every kind of evidence."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from benchmarks.rare.problems.problem import Beyond, Mean, Nodes, Problem, decimals, size_between
from benchmarks.rare.problems.quadrature import (
    interval_rule,
    pearson,
    reliability_index,
    solved,
)


@dataclass
class Gaussian:
    """Nodes that are jointly normal, or whose logarithms are."""

    nodes: Nodes
    names: list[str]
    mean: Any
    covariance: Any

    @classmethod
    def random(
        cls, rng: np.random.Generator, size: int, family: str = "normal", spread: float = 1
    ) -> Self:
        is_normal = family == "normal"
        centres = decimals(rng, 5, 20, size) if is_normal else decimals(rng, -0.3, 0.3, size)
        sds = np.round(spread * rng.uniform(0.5, 2, size), 4)
        nodes, factor = Nodes(), np.zeros((size, size))
        for node in range(size):
            parents = rng.choice(node, min(node, rng.integers(4)), replace=False)
            ranks = decimals(rng, -0.5, 0.7, len(parents))
            # Gram-Schmidt: each partial correlation weighs what is new in that parent.
            basis, triangle = np.linalg.qr(factor[parents].T)
            left = 1.0
            for new, rho in zip(
                (basis * np.sign(triangle.diagonal())).T, pearson(ranks), strict=True
            ):
                factor[node] += left * rho * new
                left *= np.sqrt(1 - rho**2)
            factor[node, node] = left
            keys = ("mean", "sd") if is_normal else ("mu", "sigma")
            fields = dict(zip(keys, (centres[node], sds[node]), strict=True))
            arcs = {f"x{parent}": rank for parent, rank in zip(parents, ranks, strict=True)}
            nodes.random(f"x{node}", family, arcs, **fields)
        factor *= sds[:, None]
        return cls(nodes, [node["id"] for node in nodes], centres, factor @ factor.T)

    def add_sum(self, rng: np.random.Generator, id: str = "total") -> Any:
        """The weights of a new formula."""
        size = len(self.names)
        weights = decimals(rng, 0.2, 2, size) * rng.choice([-1, 1, 1, 1], size)
        self.nodes.weighted_sum(id, weights, self.names)
        return weights

    def add_product(self, rng: np.random.Generator) -> Any:
        """The powers in a new formula, `product`, of lognormal nodes."""
        powers = rng.choice([1, 1, 1, 2, -1], len(self.names))
        terms = [x if n == 1 else f"{x} ^ ({n})" for x, n in zip(self.names, powers, strict=True)]
        self.nodes.joined("product", "*", terms)
        return powers

    def only(self, place: int) -> Any:
        """The weights that pick one node."""
        return np.eye(len(self.names))[place]

    def moments(self, weights: Any) -> tuple[float, float]:
        return float(weights @ self.mean), float(np.sqrt(weights @ self.covariance @ weights))

    def correlation(self, first: Any, second: Any) -> float:
        return first @ self.covariance @ second / (self.moments(first)[1] * self.moments(second)[1])

    def value_at(self, weights: Any, score: float) -> float:
        mean, sd = self.moments(weights)
        return round(float(mean + sd * score), 4)

    def score_of(self, weights: Any, value: float) -> float:
        mean, sd = self.moments(weights)
        return (value - mean) / sd

    def observe(self, weights: Any, value: float, error: float = 0) -> None:
        """Kalman's update."""
        shared = self.covariance @ weights
        gain = shared / (weights @ shared + error**2)
        self.mean = self.mean + gain * (value - weights @ self.mean)
        self.covariance = self.covariance - np.outer(gain, shared)

    def total_beyond(self, weights: Any, rarity: float, evidence: dict[str, Any]) -> Problem:
        threshold = self.value_at(weights, reliability_index(rarity))
        exact = special.ndtr(-self.score_of(weights, threshold))
        return Problem(self.nodes, Beyond("total", threshold), exact, evidence)

    def total_beyond_given(
        self, weights: Any, rarity: float, seen: Any, ends: Any, evidence: dict[str, Any]
    ) -> Problem:
        """The same, given that the sum with the weights `seen` lies between `ends`."""
        scores, masses = interval_rule(*(self.score_of(seen, end) for end in ends))
        rho = self.correlation(weights, seen)

        def chance(score: float) -> float:
            above = special.ndtr((rho * scores - score) / np.sqrt(1 - rho**2))
            return masses @ above / masses.sum()

        threshold = self.value_at(weights, solved(chance, rarity, -15, 20)[0])
        exact = chance(self.score_of(weights, threshold))
        return Problem(self.nodes, Beyond("total", threshold), exact, evidence)


def lognormal_factors(
    rng: np.random.Generator, spread: float, size: int | None = None
) -> tuple[Gaussian, Any]:
    """Factors and their powers, in a product whose logarithm has an sd of about `spread`."""
    size = size or size_between(rng, 2, 100)
    factors = Gaussian.random(rng, size, "lognormal", spread / np.sqrt(3 * size))
    return factors, factors.add_product(rng)


def dependent_sum(rng: np.random.Generator, rarity: float, size: int | None = None) -> Problem:
    normals = Gaussian.random(rng, size or size_between(rng, 2, 200))
    return normals.total_beyond(normals.add_sum(rng), rarity, {})


def sum_given_values(rng: np.random.Generator, rarity: float) -> Problem:
    normals = Gaussian.random(rng, size := size_between(rng, 5, 200))
    weights, evidence = normals.add_sum(rng), {}
    for place in rng.choice(size, rng.integers(1, 4), replace=False):
        evidence[f"x{place}"] = value = normals.value_at(normals.only(place), rng.uniform(-3, 3))
        normals.observe(normals.only(place), value)
    return normals.total_beyond(weights, rarity, evidence)


def sum_given_interval(rng: np.random.Generator, rarity: float) -> Problem:
    normals = Gaussian.random(rng, size := size_between(rng, 4, 100))
    weights, place = normals.add_sum(rng), rng.integers(size)
    seen, start = normals.only(place), rng.uniform(-2, 4)
    ends = {"low": normals.value_at(seen, start)}
    if rng.random() < 0.5:
        ends["high"] = normals.value_at(seen, start + rng.uniform(0.1, 2))
    between = ends["low"], ends.get("high", np.inf)
    return normals.total_beyond_given(weights, rarity, seen, between, {f"x{place}": ends})


def sum_given_measurements(rng: np.random.Generator, rarity: float) -> Problem:
    """Readings of some nodes and of another sum, from vague to sharp."""
    normals = Gaussian.random(rng, size := size_between(rng, 5, 100))
    weights, evidence = normals.add_sum(rng), {}
    read = {f"x{i}": normals.only(i) for i in rng.choice(size, rng.integers(4), replace=False)}
    if not read or rng.random() < 0.7:
        read["gauge"] = normals.add_sum(rng, "gauge")
    # A sharp reading is as hard for plain sampling as a rare event, so it goes with the rarity.
    sharpest = max(rarity**0.25, 0.01)
    for name, seen in read.items():
        error = float(f"{normals.moments(seen)[1] * sharpest ** rng.random():.2g}")
        value = normals.value_at(seen, rng.uniform(-0.5, 0.5) * reliability_index(rarity))
        evidence[name] = {"value": value, "sd": error}
        normals.observe(seen, value, error)
    return normals.total_beyond(weights, rarity, evidence)


def sum_given_rare_event(rng: np.random.Generator, rarity: float) -> Problem:
    normals = Gaussian.random(rng, size_between(rng, 4, 100))
    weights, seen = normals.add_sum(rng), normals.add_sum(rng, "stress")
    limit = normals.value_at(seen, reliability_index(rarity))
    normals.nodes.formula("accident", f"stress > {limit}")
    evidence = {"accident": 1} if rng.random() < 0.5 else {"stress": {"low": limit}}
    further = rarity ** rng.uniform(0.2, 1)
    return normals.total_beyond_given(weights, further, seen, (limit, np.inf), evidence)


def narrow_interval(rng: np.random.Generator, rarity: float) -> Problem:
    """Resonance: a sum falls in a band that is both thin and far out."""
    normals = Gaussian.random(rng, size_between(rng, 2, 50))
    weights = normals.add_sum(rng)
    centre = normals.value_at(weights, reliability_index(rarity ** rng.uniform(0.35, 0.8)))
    score, sd = normals.score_of(weights, centre), normals.moments(weights)[1]
    half = float(f"{sd * rarity * np.sqrt(np.pi / 2) * np.exp(score**2 / 2):.3g}")
    forms = (
        f"abs(total - {centre}) < {half}",
        f"total > {centre} - {half} and total < {centre} + {half}",
    )
    normals.nodes.formula("event", forms[rng.integers(2)])
    exact = interval_rule(score - half / sd, score + half / sd)[1].sum()
    return Problem(normals.nodes, Mean("event"), exact)


def lognormal_product(rng: np.random.Generator, rarity: float) -> Problem:
    factors, powers = lognormal_factors(rng, rng.uniform(0.3, 3))
    upper = bool(rng.random() < 0.7)
    sign = 1 if upper else -1
    threshold = float(f"{np.exp(factors.value_at(powers, sign * reliability_index(rarity))):.5g}")
    exact = special.ndtr(-sign * factors.score_of(powers, np.log(threshold)))
    return Problem(factors.nodes, Beyond("product", threshold, upper), exact)


def diagnosis(rng: np.random.Generator, rarity: float) -> Problem:
    """The mean of one factor, given that the product is far out."""
    factors, powers = lognormal_factors(rng, rng.uniform(0.5, 2))
    limit = float(f"{np.exp(factors.value_at(powers, reliability_index(rarity))):.5g}")
    factors.nodes.formula("event", f"product > {limit}")
    score, place = factors.score_of(powers, np.log(limit)), rng.integers(len(powers))
    mu, sigma = factors.moments(factors.only(place))
    tilt = sigma * factors.correlation(powers, factors.only(place))
    exact = np.exp(mu + sigma**2 / 2) * special.ndtr(tilt - score) / special.ndtr(-score)
    return Problem(factors.nodes, Mean(f"x{place}"), exact, {"event": 1})
