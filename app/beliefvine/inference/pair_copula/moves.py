"""The ways to draw one node from those drawn before it, and the orders in which to take them.

Each way is an increasing map from a standard normal *level* to the node's score.
"""

import math
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import solve_triangular

from beliefvine.inference.pair_copula.arguments import HFunction, Linear, Step, beneath
from beliefvine.inference.pair_copula.recursion import DVineRecursion
from beliefvine.inference.pair_copula.structure import VineStructure
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array, pearson_from_spearman


class Move(NamedTuple):
    """A node, and the nonlinear node whose arcs it is drawn by, if any.

    That is itself, if it is drawn from its parents. Otherwise it is a child, with the place of
    the step whose argument gives the node.
    """

    node: int
    child: int | None = None
    place: int = 0

    def width(self, structure: VineStructure) -> float:
        """About the standard deviation that those arcs leave to the node."""
        steps = [] if self.child is None else structure.steps[self.child]
        used = steps if self.child == self.node else steps[self.place : self.place + 1]
        rhos = pearson_from_spearman([step.copula.rank_correlation for step in used])
        width = math.sqrt(np.prod(1 - rhos**2))
        if used and self.child != self.node and isinstance(argument := used[0].argument, Linear):
            return width / abs(argument.weights[argument.nodes.index(self.node)])
        return width


class Kernel(Protocol):
    """A node's distribution at many points."""

    def score(self, level: Array) -> Array: ...

    def level(self, score: Array) -> Array: ...


class ByRegression(NamedTuple):
    mean: Array
    sd: float

    def score(self, level: Array) -> Array:
        return self.mean + self.sd * level

    def level(self, score: Array) -> Array:
        return (score - self.mean) / self.sd


class FromParents(NamedTuple):
    recursion: DVineRecursion
    node: int

    def score(self, level: Array) -> Array:
        return self.recursion.draw(self.node, level)

    def level(self, score: Array) -> Array:
        return self.recursion.level(self.node, score)


class Inversion:
    """How a parent's score follows from a step's argument, given the other nodes in that.

    It undoes h-functions, down to a weighted sum. An integral is taken for the sum that it would
    be under normal arcs.
    """

    def __init__(self, network: Network, step: Step, node: int) -> None:
        argument, self.functions = step.argument, list[HFunction]()
        while isinstance(argument, HFunction):
            self.functions.append(argument)
            argument = argument.child if argument.is_of_child else argument.parent
        if not isinstance(argument, Linear):
            nodes = [*sorted(_scope(Step(step.copula, argument)) - {node}), node]
            cholesky = network.vine.basis([network.ids[each] for each in nodes]).cholesky
            weights = solve_triangular(cholesky, np.eye(len(nodes))[-1], lower=True, trans="T")
            argument = Linear.of(nodes, weights)
        self.others = dict(zip(argument.nodes, argument.weights, strict=True))
        self.weight = self.others.pop(node)


class FromChild:
    """A step's argument given the child, by the inverse h-function the other way round."""

    def __init__(
        self,
        recursion: DVineRecursion,
        steps: Sequence[Step],
        inversion: Inversion,
        scores: Mapping[int, Array],
        child: int,
    ) -> None:
        level = scores[child]
        for step in steps[:-1]:
            level = step.copula.h(level, recursion.evaluate(step.argument))
        # Each copula with its known end, and whether the unknown end is its child.
        self._links = [(steps[-1].copula, level, False)] + [
            (f.copula, recursion.evaluate(f.parent if f.is_of_child else f.child), f.is_of_child)
            for f in inversion.functions
        ]
        self._rest = sum(weight * scores[node] for node, weight in inversion.others.items())
        self._weight, self._sign = inversion.weight, np.sign(inversion.weight)

    def score(self, level: Array) -> Array:
        own = self._sign * level
        for copula, known, is_child in self._links:
            own = copula.h_inverse(own, known) if is_child else copula.parent_h_inverse(known, own)
        return (own - self._rest) / self._weight

    def level(self, score: Array) -> Array:
        own = self._rest + self._weight * score
        for copula, known, is_child in reversed(self._links):
            own = copula.h(own, known) if is_child else copula.parent_h(known, own)
        return self._sign * own

    def log_density(self, score: Array) -> Array:
        """But for the normal density's constant."""
        own = self._rest + self._weight * score
        total = math.log(abs(self._weight)) - own**2 / 2
        for place, (copula, known, is_child) in reversed(list(enumerate(self._links))):
            total += copula.log_density(*((own, known) if is_child else (known, own)))
            if place:
                own = copula.h(own, known) if is_child else copula.parent_h(known, own)
        return total


def parents_first(nodes: Sequence[int], nonlinear: Collection[int]) -> list[Move]:
    return [Move(node, node if node in nonlinear else None) for node in nodes]


def outwards(
    structure: VineStructure,
    nodes: Sequence[int],
    nonlinear: Collection[int],
    fixed: Mapping[int, float],
    confined: Collection[int],
) -> list[Move]:
    """From the observed nodes to their ancestors, starting at the most extreme value."""
    moves, known = list[Move](), set(fixed)
    waiting = deque(sorted(known.intersection(nonlinear), key=lambda n: (-abs(fixed[n]), n)))

    def take(move: Move) -> None:
        if move.node not in known:
            moves.append(move)
            known.add(move.node)
            if move.node in nonlinear:
                waiting.append(move.node)

    def follow_arcs() -> None:
        while waiting:
            for place, step in enumerate(structure.steps[child := waiting.popleft()]):
                parent = _given_by(step, known)
                for other in sorted(_scope(step) - {parent}):
                    take(Move(other))
                take(Move(parent, child, place))

    follow_arcs()
    for node in sorted(nodes, key=confined.__contains__)[::-1]:
        take(Move(node, node if node in nonlinear and structure.parents[node] <= known else None))
        follow_arcs()
    return moves


def _given_by(step: Step, known: Collection[int]) -> int:
    """The node that a step's argument says most about."""
    if step.arc:
        return step.arc.parent
    assert isinstance(step.argument, Linear)
    terms = zip(step.argument.nodes, step.argument.weights, strict=True)
    return max(terms, key=lambda term: 0 if term[0] in known else abs(term[1]) - 1e-6)[0]


def _scope(step: Step) -> set[int]:
    return {node for each in beneath([step]) if isinstance(each, Linear) for node in each.nodes}
