"""Fault trees, on components with two states and on events that continuous factors drive."""

from collections.abc import Callable, Sequence
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from benchmarks.rare.problems.linear import Gaussian
from benchmarks.rare.problems.problem import Mean, Nodes, Problem, decimals, size_between
from benchmarks.rare.problems.quadrature import (
    above_given,
    at_least,
    normal_rule,
    normal_rule_2d,
    solved,
)


class Gate(NamedTuple):
    """It fails if `needed` of its inputs do. An input is a gate, or a basic event's number."""

    needed: int
    inputs: Sequence["Gate | int"]

    def chance(self, basic: Any) -> Any:
        """Exact if no event is used twice, or if each of the basic chances is 0 or 1."""
        below = (x.chance(basic) if isinstance(x, Gate) else basic[x] for x in self.inputs)
        return at_least(self.needed, below)

    def write(self, nodes: Nodes, id: str, events: Sequence[str], style: str) -> str:
        terms = [
            x.write(nodes, f"{id}_{place}", events, style) if isinstance(x, Gate) else events[x]
            for place, x in enumerate(self.inputs)
        ]
        if self.needed == len(terms):
            return nodes.joined(
                id, {"logic": "and", "products": "*", "extremes": "min"}[style], terms
            )
        if self.needed > 1:
            return nodes.formula(id, f"{' + '.join(terms)} >= {self.needed}")
        if style == "products":
            return nodes.formula(id, f"1 - {' * '.join(f'(1 - {x})' for x in terms)}")
        return nodes.joined(id, "or" if style == "logic" else "max", terms)


def _random_gate(rng: np.random.Generator, events: Any, is_and: bool) -> Gate:
    """A tree whose levels alternate, and which uses each event once."""
    parts = np.array_split(events, min(len(events), rng.integers(2, 4 if is_and else 7)))
    inputs = [_random_gate(rng, x, not is_and) if len(x) > 1 else int(x[0]) for x in parts]
    return Gate((2 if rng.random() < 0.3 else len(inputs)) if is_and else 1, inputs)


def _style(rng: np.random.Generator) -> str:
    return ("logic", "logic", "products", "extremes")[rng.integers(4)]


def _on_components(
    rng: np.random.Generator,
    rarity: float,
    top: Gate,
    size: int,
    *,
    common_cause: bool,
    chance_of: Callable[[Any], Any] | None = None,
) -> Problem:
    nodes, offsets = Nodes(), rng.uniform(-0.4, 0.4, size)
    ranks = decimals(rng, 0.1, 0.6, size) * common_cause
    scores, weights = normal_rule(0.15) if common_cause else (np.zeros(1), np.ones(1))

    def chance(index: float) -> float:
        given = above_given(index + offsets[:, None], ranks[:, None], scores)
        return weights @ (chance_of or top.chance)(given)

    index, exact = solved(chance, rarity, -2, 9)
    if common_cause:
        nodes.standard("upkeep")
    events = [
        nodes.component(f"e{i}", p, {"upkeep": ranks[i]} if common_cause else None)
        for i, p in enumerate(special.ndtr(-index - offsets))
    ]
    if (style := _style(rng)) == "logic":
        events = [f'({each} == "fails")' for each in events]
    return Problem(nodes, Mean(top.write(nodes, "top", events, style)), exact)


def tree(
    rng: np.random.Generator, rarity: float, size: int | None = None, *, common_cause: bool = False
) -> Problem:
    size = size or size_between(rng, 4, 150)
    top = _random_gate(rng, np.arange(size), is_and=rng.random() < 0.4)
    return _on_components(rng, rarity, top, size, common_cause=common_cause)


def tree_common_cause(rng: np.random.Generator, rarity: float) -> Problem:
    return tree(rng, rarity, common_cause=True)


def tree_of_barriers(rng: np.random.Generator, rarity: float) -> Problem:
    """An AND of ORs, which has up to a million minimal cut sets."""
    numbers = count()
    widths = rng.integers(3, 17, rng.integers(2, 6))
    barriers = [Gate(1, [next(numbers) for _ in range(width)]) for width in widths]
    top = Gate(len(barriers), barriers)
    return _on_components(rng, rarity, top, widths.sum(), common_cause=rng.random() < 0.5)


def tree_of_cut_sets(rng: np.random.Generator, rarity: float) -> Problem:
    """Cut sets that share events, so that every combination of states is enumerated."""
    size, least = rng.integers(6, 13), rng.integers(2, 4)
    orders = rng.integers(least, least + 2, size_between(rng, 3, 30))
    top = Gate(1, [Gate(n, rng.choice(size, n, replace=False).tolist()) for n in orders])
    states = np.array(list(product([0.0, 1.0], repeat=size)))
    failing = states[top.chance(states.T) == 1]

    def enumerated(basic: Any) -> Any:
        basic = np.clip(basic, 1e-300, 1 - 1e-16)
        return np.exp(failing @ np.log(basic) + (1 - failing) @ np.log1p(-basic)).sum(axis=0)

    has_cause = rng.random() < 0.5
    return _on_components(rng, rarity, top, size, common_cause=has_cause, chance_of=enumerated)


def occurs_once(rng: np.random.Generator, rarity: float) -> Problem:
    """One event, whose log odds are a sum of dependent factors."""
    normals = Gaussian.random(rng, size_between(rng, 2, 60))
    mean, sd = normals.moments(normals.add_sum(rng))
    slope = float(f"{rng.uniform(0.5, 6) / sd:.3g}")
    scores, weights = normal_rule()
    shift, exact = solved(
        lambda x: weights @ special.expit(slope * sd * scores - x), rarity, -9, 99
    )
    normals.nodes.formula("p", f"logistic({slope} * (total - {mean}) - {shift})")
    return Problem(normals.nodes, Mean(normals.nodes.formula("event", "occurs(p)")), exact)


def occurs_in_tree(rng: np.random.Generator, rarity: float) -> Problem:
    """Two human factors drive the chance of every basic event."""
    nodes, size = Nodes(), size_between(rng, 3, 30)
    top = _random_gate(rng, np.arange(size), is_and=rng.random() < 0.5)
    a, b, offsets = (decimals(rng, low, 1.2, size) for low in (0, -0.3, -1.2))
    fatigue, workload, weights = normal_rule_2d(0.25)
    odds = np.outer(a, fatigue) + np.outer(b, workload) + offsets[:, None]
    shift, exact = solved(lambda x: weights @ top.chance(special.expit(odds - x)), rarity, -9, 50)
    nodes.standard("fatigue")
    nodes.random("workload", "lognormal", mu=0, sigma=1)
    events = []
    for i in range(size):
        text = f"logistic({a[i]} * fatigue + {b[i]} * ln(workload) + {offsets[i]} - {shift})"
        events.append(nodes.formula(f"e{i}", f"occurs({nodes.formula(f'p{i}', text)})"))
    return Problem(nodes, Mean(top.write(nodes, "top", events, _style(rng))), exact)
