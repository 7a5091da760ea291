"""Reproducible random streams, and the base classes of all samplers.

A sample is an endless sequence of blocks, each with its own random stream. So one random seed gives
the same rows whatever the threads, the workers or the sample's size, and any block can be redrawn.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.messages import NodeId
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.network.observed import ObservedNodes
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array
from beliefvine.progress import Task

T = TypeVar("T")
Completion = Callable[[Array, np.random.Generator], Array]

_VALUES_AT_ONCE = 2**21
_FEWEST_PARTS = 4  # so that every thread has work


def stream(random_seed: int, *key: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(random_seed, spawn_key=key)))


def side_by_side(work: Callable[[int], T], parts: range, threads: int | None = None) -> Iterator[T]:
    """The results of each part in turn, which several threads compute."""
    context = copy_context()
    with ThreadPoolExecutor(threads or min(os.cpu_count() or 1, 4)) as workers:
        # Each part runs in the caller's context, so that its observer can stop a long one.
        each = workers.map if len(parts) > 1 and threads != 1 else map
        yield from each(lambda part: context.copy().run(work, part), parts)


def overflow(node: str) -> InvalidInputError:
    return InvalidInputError(
        "Given this evidence, {target} takes values too large to compute with.", target=NodeId(node)
    )


class BlockSampler(ABC):
    """Independent draws of a network's nodes, given evidence. Each draw is a *row* of a sample."""

    observed: ObservedNodes  # the evidence on probabilistic nodes
    block_rows: int
    blocks_at_once = 1  # the most that `draw_blocks` takes

    def __init__(self, network: Network, random_seed: int) -> None:
        self.network, self._random_seed = network, random_seed

    @property
    def width(self) -> int:
        """The number of values in one draw."""
        return len(self.network.all_ids)

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Array:
        """One block of normal scores: (the network's `score_rows`, block_rows)."""

    def draw_blocks(self, streams: Sequence[np.random.Generator]) -> Array:
        """What `draw` gives for each of these streams, side by side."""
        return self.draw(*streams)

    def rows(
        self, start: int, stop: int, *, threads: int | None = None, task: Task | None = None
    ) -> Array:
        """Rows `start` to `stop` of the sample: (all nodes, stop - start).

        Only a formula's results can be NaN or infinite. The rows count towards `task`, if they are
        part of a longer computation.
        """
        sample = np.empty((self.width, stop - start))
        size, _ = self.block_rows, self.network.splines  # fitted before the threads start
        end = -(-stop // size) if stop > start else 0
        step = int(np.clip((end - start // size) // _FEWEST_PARTS, 1, self.blocks_at_once))

        def fill(block: int) -> int:
            first, last = max(start, block * size), min(stop, (block + step) * size)
            blocks = range(block, min(block + step, end))
            scores = self.draw_blocks([stream(self._random_seed, each) for each in blocks])
            self.write_values(
                scores[:, first - block * size : last - block * size],
                sample[:, first - start : last - start],
            )
            return last - first

        task = task or Task(stop - start)
        for count in side_by_side(fill, range(start // size, end, step), threads):
            task.advance(count)
        return sample

    def rows_of(
        self, names: Sequence[str], start: int, stop: int, task: Task | None = None
    ) -> Array:
        """As `rows`, for some nodes. The others are held for only a few blocks at a time."""
        places, block = [self.network.place(name) for name in names], self.block_rows
        step = block * max(1, _VALUES_AT_ONCE // (block * max(self.width, 1)))
        sample, task = np.empty((len(places), stop - start)), task or Task(stop - start)
        for first in range(start, stop, step):
            last = min(first + step, stop)
            sample[:, first - start : last - start] = self.rows(first, last, task=task)[places]
        return sample

    def write_values(self, scores: Array, out: Array) -> None:
        """Turn normal scores into values, and write those and the formulas' results to `out`."""
        network, nodes = self.network, np.arange(len(self.network.ids))
        values = out[: len(nodes)]
        for some in chunks(*values.shape):
            values[some] = network.splines.values(nodes[some], scores[: len(nodes)][some])
        for node, (low, high) in self.observed.ranges.items():
            values[node] = values[node].clip(low, high)
        if not (finite := np.isfinite(values).all(axis=1)).all():
            raise overflow(network.ids[finite.argmin()])
        network.fill_formulas(out, scores)


class CopulaSampler(BlockSampler):
    """A sampler under one copula, given evidence on probabilistic nodes."""

    @abstractmethod
    def __init__(self, network: Network, evidence: Evidence, random_seed: int) -> None:
        """Refuses bad evidence, and sets `observed` and `block_rows`."""
        super().__init__(network, random_seed)

    @staticmethod
    @abstractmethod
    def subnetwork(network: Network, nodes: Iterable[str]) -> Network:
        """As little of a network as must be drawn for a sample of these nodes."""

    @abstractmethod
    def _draw_nodes(self, rng: np.random.Generator) -> Array:
        """One block of the probabilistic nodes' normal scores: (nodes, block_rows)."""

    @abstractmethod
    def transform(self, points: Array) -> tuple[Array, Array]:
        """The nodes' normal scores given the evidence, from independent standard normals.

        The map is smooth, and each node has a row of its own in both. It also returns the points'
        log weights, which are 0 where it meets the evidence exactly. The weights average 1.
        """

    @abstractmethod
    def _node_completion(self, drawn: list[int]) -> Completion:
        """As `completion`, for the probabilistic nodes alone."""

    def draw(self, rng: np.random.Generator) -> Array:
        return self._with_trials(self._draw_nodes(rng), rng)

    def completion(self, part: Network) -> Completion:
        """A function that draws all normal scores, given those of a `subnetwork`.

        That must hold all the evidence, and this sampler none.
        """
        if part is (network := self.network):
            return lambda known, _: known
        of_nodes = self._node_completion([network.index(name) for name in part.ids])
        trials, own = (
            [row for name in part.trial_rows for row in each.trial_rows[name]]
            for each in (network, part)
        )

        def complete(known: Array, rng: np.random.Generator) -> Array:
            scores = self._with_trials(of_nodes(known[: len(part.ids)], rng), rng)
            scores[trials] = known[own]
            return scores

        return complete

    def _with_trials(self, scores: Array, rng: np.random.Generator) -> Array:
        if not (trials := self.network.score_rows - len(scores)):
            return scores
        return np.vstack([scores, rng.standard_normal((trials, scores.shape[1]))])
