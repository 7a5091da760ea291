"""Distributions that are known from a sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.engine.blocks import BlockSampler
from app.engine.normal import Array
from app.errors import InvalidInputError

_VALUES_KEPT = 2**24
_VALUES_AT_ONCE = 2**21


class Sample:
    """The first `size` rows of some nodes. Past a bound on memory, they are drawn in turns."""

    def __init__(self, sampler: BlockSampler, size: int, names: Sequence[str]) -> None:
        self._sampler, self.size, self._names = sampler, size, list(names)
        self._kept: dict[str, Array] = {}

    def __getitem__(self, name: str) -> Array:
        if name not in (kept := self._kept):
            ahead = self._names[self._names.index(name) :] if name in self._names else [name]
            room = max(1, _VALUES_KEPT // self.size)
            names = self._names if name in self._names[:room] else ahead
            kept = self._kept = dict(zip(names[:room], self.table(names[:room]), strict=False))
        return kept[name]

    def table(self, names: Sequence[str]) -> Array:
        """(names, size)."""
        network, block = self._sampler.network, self._sampler.block_rows
        places = [network.place(name) for name in names]
        step = block * max(1, _VALUES_AT_ONCE // (block * max(len(network.all_ids), 1)))
        table = np.empty((len(places), self.size))
        for start in range(0, self.size, step):
            stop = min(start + step, self.size)
            table[:, start:stop] = self._sampler.rows(start, stop)[places]
        return table


@dataclass(frozen=True)
class Sampling:
    """How good a sampled result is. `non_finite` of the `samples` are left out of it."""

    samples: int
    standard_error: float  # of the mean; 0 if no result is finite
    non_finite: int


def standardise(values: Array) -> tuple[Array, float, float]:
    """Standard values, their mean and their deviation, without overflow. A constant gives zeros."""
    if values.min() == values.max():
        return np.zeros(len(values)), float(values[0]), 0.0
    scale = 2.0 ** (np.frexp(np.abs(values).max())[1] - 1)
    scaled = values / scale
    mean, sd = scaled.mean(), scaled.std()
    return (scaled - mean) / sd, float(mean * scale), float(sd * scale)


class SampledLaw:
    """The law of one node's finite results."""

    def __init__(self, name: str, results: Array) -> None:
        self._name, self._samples = name, len(results)
        self._finite = results[np.isfinite(results)]

    @property
    def sampling(self) -> Sampling:
        count = len(self._finite)
        error = self.moments[1] / np.sqrt(count) if count else 0.0
        return Sampling(self._samples, float(error), self._samples - count)

    @cached_property
    def moments(self) -> tuple[float, float]:
        return standardise(self.values)[1:]

    @property
    def values(self) -> Array:
        if not len(self._finite):
            raise InvalidInputError(
                f"The formula of '{self._name}' has no finite result in {self._samples:,} samples. "
                "Look for a division by zero, an overflow, or the root or logarithm of a negative "
                "number.",
                node=self._name,
            )
        return self._finite

    def quantiles(self, levels: Sequence[float]) -> Array:
        places = np.ceil(np.multiply(levels, len(self.values))).astype(np.intp) - 1
        return self._sorted.take(places, mode="clip")

    def cdf(self, values: Array) -> Array:
        return np.searchsorted(self._sorted, values, side="right") / len(self.values)

    @cached_property
    def _sorted(self) -> Array:
        return np.sort(self.values)
