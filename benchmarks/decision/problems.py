"""Seeded decisions with exact answers. A family is a function of a random generator."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice, product
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from benchmarks.decision.exact import Belief, Decision
from benchmarks.rare.problems.linear import Gaussian
from benchmarks.rare.problems.problem import decimals, size_between
from benchmarks.rare.problems.quadrature import pearson, reliability_index

Rng = np.random.Generator


class Seen(NamedTuple):
    """What learning a node reveals: a sum, or only its bin between some cuts."""

    sum: Any
    cuts: Sequence[float] = ()
    is_log: bool = False  # whether the sum is the logarithm of the node


@dataclass
class Problem:
    """A network whose formula `cost` is to be minimised. All variables are added before any sum."""

    normals: Gaussian
    seen: dict[str, Seen]
    costs: Callable[[Belief], Sequence[Any]] = field(init=False)
    rare: list[tuple[Any, float]] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=dict)
    evidence: dict[str, Any] = field(default_factory=dict)  # as the API takes it
    interval: tuple[Any, float, float] | None = None
    name: str = "Problem"  # "family/seed/index", once it is generated

    @classmethod
    def of(cls, normals: Gaussian, latent: int = 0) -> Self:
        """With so many more standard normal variables, which no node reveals as yet."""
        is_log, size = normals.nodes[0]["marginal"]["family"] == "lognormal", len(normals.names)
        normals.mean = np.pad(normals.mean, (0, latent))
        normals.covariance = np.pad(normals.covariance, (0, latent))
        normals.covariance[size:, size:] = np.eye(latent)
        sums = zip(normals.names, np.eye(size + latent), strict=False)
        return cls(normals, {name: Seen(each, (), is_log) for name, each in sums})

    @property
    def document(self) -> dict[str, Any]:
        return {"format": 1, "name": self.name, "nodes": list(self.normals.nodes)}

    @property
    def decision(self) -> Decision:
        normals = self.normals
        return Decision(normals.mean, normals.covariance, self.costs, self.rare, self.interval)

    def sum(self, id: str, rng: Rng, terms: int, sd: float = 1) -> Any:
        """A formula of some nodes: a centred sum, or a product of powers of lognormal ones."""
        normals, a = self.normals, np.zeros(len(self.normals.mean))
        unknown = np.flatnonzero(normals.covariance.diagonal()[: len(normals.names)] > 1e-9)
        places = rng.choice(unknown, min(terms, len(unknown)), replace=False)
        a[places] = rng.uniform(0.3, 1, len(places)) * rng.choice([-1, 1, 1], len(places))
        a = np.round(a * sd / normals.moments(a)[1], 3)
        is_log = self.seen["x0"].is_log
        parts = [f"x{n} ^ ({a[n]})" if is_log else f"{a[n]} * x{n}" for n in places]
        normals.nodes.joined(id, "*" if is_log else "+", parts)
        self.seen[id] = Seen(a, (), is_log)
        return a

    def choice(self, id: str, texts: Sequence[Any]) -> str:
        """A formula that has one of these values for each option. It adds the choice if need be."""
        choice = {"id": id, "options": [f"o{n}" for n in range(len(texts))]}
        if choice not in self.normals.nodes:
            self.normals.nodes.append(choice)
        tests = "".join(f'if({id} == "o{n}", {text}, ' for n, text in enumerate(texts[:-1]))
        return f"{tests}{texts[-1]}{')' * (len(texts) - 1)}"

    def means(self, costs: Callable[[Belief], Any]) -> Any:
        return Decision(self.normals.mean, self.normals.covariance, costs, (), self.interval).means

    def options(self, texts: Sequence[str], costs: Callable[[Belief], Any], fees: Any) -> Self:
        """One choice. Constants are added, which make the options' mean costs 20 + `fees`."""
        added = np.round(20 + fees - self.means(costs), 6)
        self.costs = lambda belief: [x + y for x, y in zip(costs(belief), added, strict=True)]
        texts = [f"{text} + {fee}" for text, fee in zip(texts, added, strict=True)]
        self.normals.nodes.formula("cost", self.choice("plan", texts))
        return self


def _normals(rng: Rng, least: int, most: int, latent: int = 0) -> Problem:
    return Problem.of(Gaussian.random(rng, size_between(rng, least, most)), latent)


def _lognormals(rng: Rng, least: int, most: int, latent: int = 0) -> Problem:
    return Problem.of(
        Gaussian.random(rng, size_between(rng, least, most), "lognormal", 0.3), latent
    )


def _rarity(rng: Rng) -> float:
    return 10 ** -rng.uniform(4, 9)


def sums_of(problem: Problem, rng: Rng, options: int, terms: int, spread: float = 0.3) -> Problem:
    """Each option costs a sum of its own, or a product if the nodes are lognormal."""
    names, mean = [f"s{n}" for n in range(options)], Belief.mean
    if problem.seen["x0"].is_log:
        mean = Belief.exp
    sums = [problem.sum(name, rng, terms, rng.uniform(0.5, 1.2)) for name in names]
    fees = spread * rng.standard_normal(options)
    return problem.options(names, lambda belief: [mean(belief, a) for a in sums], fees)


def linear(rng: Rng) -> Problem:
    return sums_of(_normals(rng, 4, 30), rng, rng.integers(2, 6), rng.integers(2, 12))


def long_tailed(rng: Rng) -> Problem:
    return sums_of(_lognormals(rng, 4, 20), rng, rng.integers(2, 5), rng.integers(2, 6))


def near_tie(rng: Rng) -> Problem:
    """The last nodes are independent of the others, or nearly so."""
    return sums_of(_normals(rng, 8, 20), rng, rng.integers(2, 4), 2, 10 ** -rng.uniform(2, 6))


def curved(rng: Rng) -> Problem:
    """A product, a square, a wave, a maximum and a step."""
    problem = _normals(rng, 4, 10)
    a, b = (problem.sum(name, rng, rng.integers(1, 4)) for name in "ab")
    p, q = (problem.normals.value_at(each, 0) for each in (a, b))
    terms: list[tuple[str, Callable[[Belief], Any]]] = [
        (
            f"(a - {p}) * (b - {q})",
            lambda x: x.product(a, b) - q * x.mean(a) - p * x.mean(b) + p * q,
        ),
        (f"(a - {p}) ^ 2", lambda x: x.product(a, a) - 2 * p * x.mean(a) + p * p),
        ("2 * sin(2 * b)", lambda x: 2 * x.sin(2 * b)),
        (f"max(a - {p}, b - {q})", lambda x: x.mean(b) - q + x.excess(a - b, p - q)),
        (f"4 * (b > {q} + 1)", lambda x: 4 * x.above(b, q + 1)),
    ]
    texts, means = zip(*(terms[n] for n in rng.permutation(5)[: rng.integers(1, 4)]), strict=True)
    fees = 0.2 * rng.standard_normal(len(texts) + 1)
    return problem.options(["0", *texts], lambda x: [0, *(mean(x) for mean in means)], fees)


def states(rng: Rng) -> Problem:
    """A node with states, a child of another, has a cost for each state under each option."""
    problem = _normals(rng, 3, 8, latent=1)
    normals, size, rank = problem.normals, rng.integers(2, 6), decimals(rng, 0.3, 0.8)
    shared = pearson(rank) * normals.covariance[0, :-1] / np.sqrt(normals.covariance[0, 0])
    normals.covariance[-1, :-1] = normals.covariance[:-1, -1] = shared
    chances, names = rng.dirichlet(np.full(size, 3)), list("vwxyz"[:size])
    normals.nodes.random("soil", "ordinal", {"x0": rank}, states=names, probabilities=list(chances))
    soil, cuts = np.eye(len(normals.mean))[-1], special.ndtri(chances.cumsum()[:-1])
    problem.seen["soil"] = Seen(soil, cuts)
    a, table = problem.sum("a", rng, 3), decimals(rng, -2, 2, (3, size))
    texts = [
        " + ".join(
            [f"{n / 2} * a", *(f'{x} * (soil == "{s}")' for x, s in zip(row, names, strict=True))]
        )
        for n, row in enumerate(table)
    ]

    def costs(belief: Belief) -> Any:
        steps = np.diff(table) @ [belief.above(soil, cut) for cut in cuts]
        return table[:, :1] + steps + np.outer([0, 0.5, 1], belief.mean(a))

    return problem.options(texts, costs, 0.2 * rng.standard_normal(3))


def protection(problem: Problem, rng: Rng, rarity: float, size: int) -> tuple[Any, Any, Any]:
    """A load, a damage, and rising limits of the load, of which the first has this rarity."""
    load = problem.sum("load", rng, rng.integers(2, 6), 0.5)
    damage = problem.sum("damage", rng, rng.integers(1, 3), rng.uniform(0.2, 0.7))
    scores = reliability_index(rarity) + np.arange(size) * rng.uniform(0.2, 0.5)
    limits = np.array([problem.normals.value_at(load, each) for each in scores])
    problem.groups["causes"] = [f"x{n}" for n in np.flatnonzero(load)]
    return load, damage, limits


def size_of_loss(problem: Problem, damage: Any, load: Any, limit: float) -> float:
    """The factor that gives a loss a mean of 10."""
    return float(f"{10 / problem.means(lambda x: [x.exp_above(damage, load, limit)])[0]:.3g}")


def dike(problem: Problem, rng: Rng, rarity: float, *, has_trial: bool = False) -> Problem:
    """Dearer options make a loss rarer. With a trial, the last variable has a say in it."""
    load, damage, limits = protection(problem, rng, rarity, size := rng.integers(2, 6))
    fails = f"load > {problem.choice('plan', np.exp(limits))}"
    if has_trial:
        load = load + (width := decimals(rng, 0.05, 0.2)) * np.eye(len(load))[-1]
        fails = f"occurs(normcdf((ln(load) - {problem.choice('plan', limits)}) / {width}))"
    problem.normals.nodes.formula("fails", fails)
    problem.rare += [(load, limit) for limit in limits]
    factor = size_of_loss(problem, damage, load, limits[0])
    return problem.options(
        [f"{factor} * damage * fails"] * size,
        lambda belief: [factor * belief.exp_above(damage, load, limit) for limit in limits],
        2 * rng.standard_normal(size),
    )


def rare_loss(rng: Rng) -> Problem:
    return dike(_lognormals(rng, 3, 20), rng, _rarity(rng))


def occurs(rng: Rng) -> Problem:
    return dike(_lognormals(rng, 3, 12, 1), rng, 10 ** -rng.uniform(1, 9), has_trial=True)


def insurance(rng: Rng) -> Problem:
    """Options cover shares of one rare loss, and have ordinary costs. Its event can be learnt."""
    problem = _lognormals(rng, 4, 20)
    load, damage, (limit,) = protection(problem, rng, _rarity(rng), 1)
    problem.normals.nodes.formula("fails", f"load > {np.exp(limit)}")
    problem.seen["fails"] = Seen(load, [limit])
    problem.rare.append((load, limit))
    factors = size_of_loss(problem, damage, load, limit) * np.array([1, 0.5, 0])
    running = [problem.sum(f"s{n}", rng, 3, 0.6) for n in range(3)]
    return problem.options(
        [f"s{n} + {factor} * damage * fails" for n, factor in enumerate(factors)],
        lambda belief: [
            belief.exp(a) + factor * belief.exp_above(damage, load, limit)
            for a, factor in zip(running, factors, strict=True)
        ],
        rng.standard_normal(3),
    )


def several_choices(rng: Rng) -> Problem:
    """A height makes a loss rarer, a shelter makes it smaller, and a supplier has its own cost."""
    problem, heights = _lognormals(rng, 5, 15), rng.integers(2, 5)
    load, damage, limits = protection(problem, rng, 10 ** -rng.uniform(2, 8), heights)
    problem.rare += [(load, limit) for limit in limits]
    factors = size_of_loss(problem, damage, load, limits[0]) * np.array([1, 0.4])
    prices = [problem.sum(f"s{n}", rng, 2, 0.5) for n in range(rng.integers(2, 4))]
    fees = np.round(rng.uniform(3, 6) * np.arange(heights) ** 0.7, 2), [0, decimals(rng, 0.5, 3)]
    problem.normals.nodes.formula("fails", f"load > {problem.choice('height', np.exp(limits))}")
    problem.normals.nodes.formula(
        "cost",
        f"{problem.choice('height', fees[0])} + {problem.choice('shelter', fees[1])} + "
        f"{problem.choice('supplier', [f's{n}' for n in range(len(prices))])} + damage * "
        f"{problem.choice('shelter', factors)} * fails",
    )
    problem.costs = lambda x: [
        fees[0][h] + fees[1][s] + x.exp(price) + factors[s] * x.exp_above(damage, load, limits[h])
        for h, s, price in product(range(heights), range(2), prices)
    ]
    return problem


def given_evidence(rng: Rng) -> Problem:
    """A value, a measurement or an interval of a node, before a rare loss or ordinary costs."""
    is_rare = rng.random() < 0.5
    problem = _lognormals(rng, 4, 10) if is_rare else _normals(rng, 4, 10)
    normals, x0, natural = problem.normals, problem.seen["x0"].sum, np.exp if is_rare else float
    value = normals.value_at(x0, score := rng.uniform(-2.5, 2.5))
    kind = rng.integers(2 if is_rare else 3)
    if kind == 0:
        problem.interval = x0, value, (high := normals.value_at(x0, score + 1.5))
        problem.evidence["x0"] = {"low": natural(value), "high": natural(high)}
    elif kind == 1:
        problem.evidence["x0"] = natural(value)
        normals.observe(x0, value)
    else:
        problem.evidence["x0"] = {"value": value, "sd": (sd := decimals(rng, 0.1, 1))}
        normals.observe(x0, value, sd)
    return dike(problem, rng, _rarity(rng)) if is_rare else sums_of(problem, rng, 3, 4)


def given_formula(rng: Rng) -> Problem:
    """A measurement or an interval of a formula, which may be far in its tail."""
    problem = _normals(rng, 5, 12)
    gauge, normals = problem.sum("gauge", rng, 3), problem.normals
    value = normals.value_at(gauge, score := rng.uniform(0, 5))
    if rng.random() < 0.5:
        problem.interval = gauge, value, (high := normals.value_at(gauge, score + 1))
        problem.evidence["gauge"] = {"low": value, "high": high}
    else:
        problem.evidence["gauge"] = {"value": value, "sd": (sd := decimals(rng, 0.05, 1))}
        normals.observe(gauge, value, sd)
    return sums_of(problem, rng, 3, 4)


FAMILIES = {
    family.__name__: family
    for family in (
        linear,
        long_tailed,
        near_tie,
        curved,
        states,
        rare_loss,
        occurs,
        insurance,
        several_choices,
        given_evidence,
        given_formula,
    )
}


def problem_named(name: str) -> Problem:
    """The problem called "family/seed/index", with two groups of nodes at random."""
    family, seed, index = name.split("/")
    rng = np.random.default_rng([zlib.crc32(family.encode()), int(seed), int(index)])
    problem = FAMILIES[family](rng)
    nodes = [node for node, seen in problem.seen.items() if not len(seen.cuts)]
    for group, size in ("pair", 2), ("half", len(nodes) // 2 + 1):
        problem.groups[group] = rng.choice(nodes, size, replace=False).tolist()
    problem.name = name
    return problem


def problems(seed: int, total: int, families: Sequence[str] = tuple(FAMILIES)) -> Iterator[Problem]:
    """Problems of each family in turn."""
    names = (f"{family}/{seed}/{index}" for index in count() for family in families)
    return map(problem_named, islice(names, total))
