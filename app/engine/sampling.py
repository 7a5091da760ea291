"""Independent draws from a network, also given evidence.

A sample is a sequence of blocks, each with its own random stream. So one random seed gives the same
rows whatever the threads, the workers or the sample's size, and any block can be drawn again.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.linalg import solve_triangular

from app.engine.evidence import Evidence
from app.engine.given import Given
from app.engine.graph import topological_order
from app.engine.network import Network
from app.engine.normal import Array, rho_from_rank
from app.engine.vine import loadings
from app.errors import InvalidInputError

_VALUES_IN_CACHE = 2**15


class Sampler:
    def __init__(self, network: Network, evidence: Evidence, seed: int) -> None:
        self._network, self._seed = network, seed
        self._given = given = Given(network, evidence)
        self._acceptance = given.box.acceptance(given.cubature[2]) if given.box else 1.0
        self.block_rows = int(np.clip(2**20 // len(network.ids), 2**10, 2**13))

        # Each node with parents: its score is `slopes @ scores[parents] + left * noise`.
        self._regressions: list[tuple[int, list[tuple[int, float]], float]] = []
        for name in topological_order({name: list(arcs) for name, arcs in network.arcs.items()}):
            if arcs := network.arcs[name]:
                weights, left = loadings(rho_from_rank(list(arcs.values())).tolist())
                cholesky = network.vine.parent_basis(name, list(arcs)).cholesky
                slopes = solve_triangular(cholesky, weights, lower=True, trans="T")
                terms = list(zip(map(network.index, arcs), slopes, strict=True))
                self._regressions.append((network.index(name), terms, left))

    def rows(self, start: int, stop: int, *, threads: int | None = None) -> Array:
        """Rows `start` to `stop` of the endless sample, one node a row: (nodes, stop - start)."""
        sample = np.empty((len(self._network.ids), stop - start))
        size, _ = self.block_rows, self._network.tables  # tabulated before the threads start

        def fill(block: int) -> None:
            first, last = max(start, block * size), min(stop, (block + 1) * size)
            scores = self._scores(block)[:, first - block * size : last - block * size]
            self._write_values(scores, sample[:, first - start : last - start])

        blocks = range(start // size, -(-stop // size))
        with ThreadPoolExecutor(threads or min(os.cpu_count() or 1, 4)) as pool:
            list((pool.map if len(blocks) > 1 else map)(fill, blocks))
        return sample

    def _scores(self, block: int) -> Array:
        stream = np.random.SeedSequence(self._seed, spawn_key=[block])
        rng = np.random.Generator(np.random.SFC64(stream))
        scores = rng.standard_normal((len(self._network.ids), self.block_rows))
        for node, terms, left in self._regressions:
            row = scores[node]
            row *= left
            for parent, slope in terms:
                row += slope * scores[parent]

        given = self._given
        if given.observed:
            # Matheron's rule: swap the draw's own coordinates for those that the evidence demands.
            change, known = -given.coordinates(scores), len(given.values)
            change[:known] += given.fixed[:, None]
            if given.box:
                change[known:] += given.box.draw(self.block_rows, self._acceptance, rng)
            scores += given.loadings @ change
        return scores

    def _write_values(self, scores: Array, out: Array) -> None:
        nodes = np.arange(len(scores))
        step = max(1, _VALUES_IN_CACHE // scores.shape[1])
        for first in range(0, len(nodes), step):
            some = slice(first, first + step)
            out[some] = self._network.tables.values(nodes[some], scores[some])
        for node, value in self._given.values.items():
            out[node] = value
        for node, interval in self._given.intervals.items():
            out[node] = out[node].clip(*interval.ends)
        if not (finite := np.isfinite(out).all(axis=1)).all():
            raise InvalidInputError(
                f"Given this evidence, '{self._network.ids[finite.argmin()]}' takes values too "
                "large to compute with."
            )
