"""A proposal that draws a cut set of a fault tree at random, however many it has.

From the top down, an OR gate picks one operand, and an AND gate takes all. Each half-space that is
reached moves one coordinate of its own past its limit. The density is a sum over all cut sets of
products, and so follows from the bottom up.
"""

import numpy as np
from scipy.special import ndtr

from beliefvine.inference.rare_events.fault_tree import ROUNDING, FaultTree
from beliefvine.inference.rare_events.proposals import Proposal, narrowest_sds
from beliefvine.numerics.normal import Array, Indices, truncated_quantile

_FLATTENING = 0.9  # the power of an operand's rough chance that is its share
_LIKELY, _HOPELESS = 0.3, 25.0  # the limits of half-spaces that are not worth a move
_WIDENING = 1.25  # of the narrowest safe sd, as a common cause blurs each limit


class TreeProposal(Proposal):
    """Coordinates that are no half-space's own, such as common causes, are centred at `mean`.

    It `is_faithful` if the half-spaces are independent limits and no AND gate meets one twice.
    Its weights are then bounded, and nearly equal.
    """

    def __init__(self, tree: FaultTree, mean: Array) -> None:
        normals, count = tree.normals, len(tree.distances)
        self._own = np.argmax(normals**2 / (1e-9 + np.square(normals).sum(axis=0)), axis=1)
        self._origin = mean.copy()
        self._origin[self._own] = 0
        slopes = normals[np.arange(count), self._own]
        limits = (tree.distances - normals @ self._origin) / np.maximum(np.abs(slopes), 1e-3)
        is_moved = (limits > _LIKELY) & (limits < _HOPELESS)
        # Just short of the limit, so that rounding leaves no part of the half-space out.
        self._signs, self._limits = np.sign(slopes), np.where(is_moved, limits - 10 * ROUNDING, 0)
        self._is_sharp = tree.is_exact & (np.abs(slopes) == 1)
        self._centres = self._limits + 1 / (self._limits + 1)
        self._sds = _WIDENING * narrowest_sds(self._centres)

        # An AND gate leaves out an operand that would move a coordinate twice.
        chances = ndtr(-limits).tolist()
        moved = [
            frozenset([own] * int(is_own)) for own, is_own in zip(self._own, is_moved, strict=True)
        ]
        self._gates: list[tuple[list[int], Array | None]] = []
        self.is_faithful = bool(self._is_sharp.all())
        for needs_all, operands in tree.gates:
            own, shares, used = np.take(chances, operands), None, frozenset[int]()
            if needs_all:
                kept = []
                for operand in operands:
                    if used.isdisjoint(moved[operand]):
                        kept.append(operand)
                        used |= moved[operand]
                self.is_faithful &= kept == operands
            else:
                kept, used = operands, used.union(*map(moved.__getitem__, operands))
                shares = (shares := own**_FLATTENING + 1e-300) / shares.sum()
            chances.append(own.prod() if needs_all else min(own.sum(), 1.0))
            moved.append(used)
            self._gates.append((kept, shares))
        self._top, self._count = tree.top, count
        in_use = {tree.top}.union(*(operands for operands, _ in self._gates))
        self._moved = np.array([n for n in np.flatnonzero(is_moved) if n in in_use], dtype=np.intp)

    def points(self, noise: Array, rng: np.random.Generator) -> Array:
        points = noise + self._origin[:, None]
        reached: dict[int, list[Indices]] = {self._top: [np.arange(noise.shape[1])]}
        for event in reversed(range(self._count, self._count + len(self._gates))):
            if event in reached:
                columns = np.concatenate(reached.pop(event))
                operands, shares = self._gates[event - self._count]
                runs = [columns] * len(operands)
                if shares is not None:
                    ends = rng.multinomial(len(columns), shares).cumsum()[:-1]
                    runs = np.split(rng.permutation(columns), ends)
                for operand, run in zip(operands, runs, strict=True):
                    reached.setdefault(operand, []).append(run)
        for event in filter(reached.__contains__, self._moved):
            cells = self._own[event], np.concatenate(reached[event])
            points[cells] = self._signs[event] * self._past_limit(event, noise[cells])
        return points

    def log_ratios(self, points: Array) -> Array:
        ratios = [np.ones(points.shape[1])] * self._count
        for event in self._moved:
            ratios[event] = self._ratios(event, self._signs[event] * points[self._own[event]])
        with np.errstate(over="ignore", under="ignore"):
            for operands, shares in self._gates:
                rows = np.array([ratios[each] for each in operands])
                whole = rows.prod(axis=0) if shares is None else shares @ rows
                ratios.append(np.minimum(whole, 1e300))
        shift = self._origin @ points - self._origin @ self._origin / 2
        return np.log(np.maximum(ratios[self._top], 1e-300)) + shift

    def _past_limit(self, event: int, noise: Array) -> Array:
        """Draws of a half-space's own coordinate, signed so that its limit is a lower one."""
        if self._is_sharp[event]:
            return truncated_quantile(noise, self._limits[event], np.inf)
        return self._centres[event] + self._sds[event] * noise

    def _ratios(self, event: int, values: Array) -> Array:
        """The density of those draws over the standard normal one."""
        if self._is_sharp[event]:
            return (values >= self._limits[event]) / ndtr(-self._limits[event])
        noise = (values - self._centres[event]) / self._sds[event]
        return np.exp(np.maximum((values**2 - noise**2) / 2, -150)) / self._sds[event]
