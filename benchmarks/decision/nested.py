"""Nested Monte Carlo in NumPy: the peer for the values of information of single nodes."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from benchmarks.rare.efficiency import Runs

_CASES = 2**17, 2**19, 2**21  # for each node
_AT_ONCE = 2**12  # cases, which then stay in the processor's cache


class Nested(NamedTuple):
    """`costs` gives the options' costs, (options, cases), from jointly normal variables."""

    centre: Any
    covariance: Any
    costs: Callable[[Any], Any]

    def values(self, outer: int, inner: int, seed: int, *, is_tuned: bool) -> Any:
        """For each node, `inner` cases from the exact conditional at each of `outer` values.

        The textbook's method draws everything anew. The tuned one takes the outer values at evenly
        spaced quantiles, and moves one set of cases to each node's values in turn.
        """
        rng, size = np.random.default_rng(seed), len(self.centre)
        factor, sds = np.linalg.cholesky(self.covariance), np.sqrt(self.covariance.diagonal())
        levels = (np.arange(outer) + 0.5) / outer if is_tuned else rng.random((size, outer))
        known = self.centre[:, None] + sds[:, None] * special.ndtri(levels)
        slopes = self.covariance / sds**2
        run = min(inner, _AT_ONCE)
        sums = np.zeros((size, len(self.costs(self.centre[:, None])), outer))
        for start in range(0, outer * inner, _AT_ONCE):
            own = slice(start // inner, start // inner + _AT_ONCE // run)
            for node in range(size):
                if node == 0 or not is_tuned:
                    cases = self.centre[:, None] + factor @ rng.standard_normal((size, _AT_ONCE))
                moved = np.outer(slopes[:, node], known[node, own].repeat(run) - cases[node])
                moved += cases
                costs = self.costs(moved)
                sums[node, :, own] += costs.reshape(len(costs), -1, run).sum(axis=2)
        means = sums / inner
        return means.mean(axis=2).min(axis=1) - means.min(axis=1).mean(axis=1)

    def matching(self, exact: Any, error: float, *, is_tuned: bool) -> tuple[Runs, int, int]:
        """The first run that is as accurate, or else the largest, with its outer and inner sizes.

        Each number of cases is split in several ways, of which the best counts.
        """
        outers = (16, 64, 256) if is_tuned else (256, 1024, 4096)
        for cases in _CASES if is_tuned else _CASES[:1]:
            found = []
            for outer in outers:
                start = time.perf_counter()
                values = self.values(outer, cases // outer, outer, is_tuned=is_tuned)
                runs = Runs(time.perf_counter() - start, miss(values, exact))
                found.append((runs, outer, cases // outer))
            best = min(found, key=lambda each: each[0].error)
            if best[0].error <= error:
                break
            outers = best[1], 2 * best[1]
        return best


def miss(values: Any, exact: Any) -> float:
    """The root mean square over the nodes, as a share of the largest value."""
    return math.sqrt(np.mean(np.square(values - exact))) / max(exact)
