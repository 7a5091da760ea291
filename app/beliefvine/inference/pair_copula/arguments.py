"""The arguments of pair copulas, as expressions in the nodes' scores, and the steps that take them.

With parents `p1, …, pk` in conditioning order, the copula of arc `j` joins `F(node | p1, …, pj-1)`
to its *argument* `F(pj | p1, …, pj-1)`. Its h-function of those two is `F(node | p1, …, pj)`.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from beliefvine.inference.pair_copula.families.pair import PairCopula, normal_copula
from beliefvine.inference.pair_copula.families.uniforms import Uniforms
from beliefvine.network.copulas import Copula
from beliefvine.network.vine import loadings
from beliefvine.numerics.noise import Noise
from beliefvine.numerics.normal import Array, Indices, pearson_from_spearman


class Arc(NamedTuple):
    parent: int
    child: int
    family: Copula


class Argument(ABC):
    """A conditional distribution function, as a function of its `parts`."""

    @property
    @abstractmethod
    def parts(self) -> Sequence["Argument"]: ...

    @property
    @abstractmethod
    def arcs(self) -> Iterable[Arc]:
        """The arcs that it rests on, other than through its parts or a normal regression."""

    @property
    @abstractmethod
    def is_bounded(self) -> bool:
        """Whether it is smooth in its parts' uniforms right up to 0 and 1, as under Frank."""

    @abstractmethod
    def at(self, parts: Sequence[Uniforms]) -> Uniforms: ...


@dataclass(frozen=True)
class Linear(Argument):
    """A weighted sum of the nodes' scores."""

    nodes: tuple[int, ...]
    weights: tuple[float, ...] = (1.0,)

    @classmethod
    def of(cls, nodes: Iterable[int], weights: Array) -> Self:
        return cls(tuple(nodes), tuple(weights.tolist()))

    @property
    def parts(self) -> list["Linear"]:
        return [Linear((node,)) for node in self.nodes]

    @property
    def arcs(self) -> tuple[()]:
        return ()

    @property
    def is_bounded(self) -> bool:
        return self.weights == (1.0,)

    def at(self, parts: Sequence[Uniforms]) -> Uniforms:
        total = self.weights[0] * parts[0].scores
        for weight, part in zip(self.weights[1:], parts[1:], strict=True):
            total = total + weight * part.scores
        return Uniforms.of_scores(total)


@dataclass(frozen=True, eq=False)
class HFunction(Argument):
    """The level of one end of an arc given the other."""

    arc: Arc
    copula: PairCopula
    child: Argument
    parent: Argument
    is_of_child: bool

    @property
    def parts(self) -> tuple[Argument, Argument]:
        return self.child, self.parent

    @property
    def arcs(self) -> tuple[Arc]:
        return (self.arc,)

    @property
    def is_bounded(self) -> bool:
        return self.arc.family == "frank"

    def at(self, parts: Sequence[Uniforms]) -> Uniforms:
        child, parent = parts
        if self.is_of_child:
            return self.copula.child_level(child, parent)
        return self.copula.parent_level(parent, child)


class Regression(NamedTuple):
    """A score that is `coefficients @ scores[parents]`, plus `sd` times a standard normal one."""

    parents: Indices
    coefficients: Array
    sd: float


class Step(NamedTuple):
    """One arc of a node, or a `regression`: a run of normal arcs with linear arguments."""

    copula: PairCopula
    argument: Argument
    arc: Arc | None = None
    regression: Regression | None = None

    @classmethod
    def regressing(cls, parents: Sequence[int], slopes: Array, ranks: Sequence[float]) -> Self:
        """From the slopes on the parents' scores, and the arcs' conditional rank correlations."""
        weights, sd = loadings(pearson_from_spearman(ranks).tolist())
        rho, regression = math.hypot(*weights), Regression(np.array(parents), slopes, sd)
        return cls(normal_copula(rho, sd), Linear.of(parents, slopes / rho), None, regression)

    @property
    def is_linear(self) -> bool:
        return self.copula.family == "normal" and isinstance(self.argument, Linear)


def merged(steps: Iterable[Step]) -> list[Step]:
    """The steps of single arcs, with each run of linear ones as one regression."""
    found: list[Step] = []
    for is_linear, group in groupby(steps, lambda step: step.is_linear):
        run = list(group)
        found += [_regression(run)] if is_linear else run
    return found


def _regression(steps: Sequence[Step]) -> Step:
    ranks, slopes = [step.copula.rank_correlation for step in steps], defaultdict[int, float](float)
    for loading, step in zip(
        loadings(pearson_from_spearman(ranks).tolist())[0], steps, strict=True
    ):
        assert isinstance(step.argument, Linear)
        for node, weight in zip(step.argument.nodes, step.argument.weights, strict=True):
            slopes[node] += loading * weight
    return Step.regressing(list(slopes), np.array(list(slopes.values())), ranks)


def beneath(steps: Iterable[Step]) -> Iterator[Argument]:
    """The steps' arguments and all their parts, each once, down to the linear ones."""
    seen, waiting = set[Argument](), [step.argument for step in steps]
    while waiting:
        if (argument := waiting.pop()) not in seen:
            seen.add(argument)
            yield argument
            waiting += () if isinstance(argument, Linear) else argument.parts


class Evaluation(dict[Argument, Uniforms]):
    """Arguments at many points. Given some linear ones, it works out the others when asked."""

    def __init__(self) -> None:
        self._drawn: dict[Arc | None, Uniforms] = {}  # the child's level after each arc

    def __missing__(self, argument: Argument) -> Uniforms:
        if isinstance(argument, HFunction) and argument.is_of_child and argument.arc in self._drawn:
            return self._drawn[argument.arc]
        found = self[argument] = argument.at([self[part] for part in argument.parts])
        return found

    def level(self, steps: Sequence[Step], u: Uniforms) -> Uniforms:
        for step in steps:
            u = step.copula.child_level(u, self[step.argument])
        return u

    def quantile(self, steps: Sequence[Step], level: Uniforms) -> Uniforms:
        """The inverse h-functions, last arc first."""
        for copula, given in reversed([(step.copula, self[step.argument]) for step in steps]):
            level = copula.child_quantile(level, given)
        return level

    def sample(self, steps: Sequence[Step], noise: Noise) -> Uniforms:
        """As `quantile`, at random levels. It keeps those on the way, for later arguments."""
        if not steps:
            return Uniforms.of_scores(noise.normal())
        *earlier, (last, given) = [(step, self[step.argument]) for step in steps]
        level = last.copula.draw_child(given, noise)
        for step, given in reversed(earlier):
            self._drawn[step.arc] = level
            level = step.copula.child_quantile(level, given)
        return level

    def log_density(self, steps: Sequence[Step], u: Uniforms) -> Array:
        """The log of the product of the steps' copula densities."""
        total = np.zeros(np.shape(u.scores))
        for place, step in enumerate(steps):
            u = self.level(steps[place - 1 : place] if place else (), u)
            total = total + step.copula.log_density_at(u, self[step.argument])
        return total
