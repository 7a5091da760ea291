"""A question about a network with its exact answer, and the writing of that network."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

_TERMS_IN_A_FORMULA = 40  # which keeps it under 2,000 characters


class Beyond(NamedTuple):
    """The chance that a node is above a threshold, or else at or below it."""

    node: str
    threshold: float
    upper: bool = True


class Mean(NamedTuple):
    """A node's mean, which for a yes/no formula is its chance."""

    node: str


class Quantile(NamedTuple):
    node: str
    level: float


class Nodes(list[dict[str, Any]]):
    """The nodes of a network file. Each method adds one, and returns its id."""

    def random(
        self, id: str, family: str, parents: Mapping[str, float] | None = None, **fields: Any
    ) -> str:
        arcs = [{"id": each, "rank_correlation": rank} for each, rank in (parents or {}).items()]
        self.append({"id": id, "marginal": {"family": family, **fields}, "parents": arcs})
        return id

    def standard(self, id: str, parents: Mapping[str, float] | None = None) -> str:
        return self.random(id, "normal", parents, mean=0, sd=1)

    def standards(self, prefix: str, count: int) -> list[str]:
        return [self.standard(f"{prefix}{place}") for place in range(count)]

    def component(self, id: str, chance: float, parents: Mapping[str, float] | None = None) -> str:
        probabilities = [1 - float(chance), float(chance)]
        return self.random(
            id, "ordinal", parents, states=["works", "fails"], probabilities=probabilities
        )

    def formula(self, id: str, text: str) -> str:
        self.append({"id": id, "formula": text})
        return id

    def joined(self, id: str, operator: str, terms: Iterable[str]) -> str:
        """The terms under an associative operator or function, in as many formulas as it takes."""
        terms = list(terms)
        if len(terms) > _TERMS_IN_A_FORMULA:
            terms = [
                self.joined(f"{id}_{start}", operator, terms[start : start + _TERMS_IN_A_FORMULA])
                for start in range(0, len(terms), _TERMS_IN_A_FORMULA)
            ]
        if operator in ("min", "max") and len(terms) > 1:
            return self.formula(id, f"{operator}({', '.join(terms)})")
        return self.formula(id, f" {operator} ".join(terms))

    def weighted_sum(self, id: str, weights: Iterable[float], names: Iterable[str]) -> str:
        return self.joined(id, "+", (f"{w} * {x}" for w, x in zip(weights, names, strict=True)))


@dataclass(frozen=True)
class Problem:
    nodes: Nodes
    question: Beyond | Mean | Quantile
    exact: float
    evidence: dict[str, Any] = field(default_factory=dict)  # as the API takes it
    copula: str = "normal"
    accuracy: float = 1e-6  # of `exact`, relative
    name: str = "Problem"  # "family/seed/index", once it is generated

    @property
    def document(self) -> dict[str, Any]:
        return {"format": 1, "name": self.name, "nodes": list(self.nodes)}

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    @property
    def inputs(self) -> int:
        return sum("marginal" in node for node in self.nodes)


def size_between(rng: np.random.Generator, least: int, most: int) -> int:
    """A log-uniform whole number."""
    return int(np.exp(rng.uniform(np.log(least), np.log(most + 1))))


def decimals(rng: np.random.Generator, low: float, high: float, size: int | None = None) -> Any:
    """Uniform numbers with two decimals, as people write them."""
    return np.round(rng.uniform(low, high, size), 2)
