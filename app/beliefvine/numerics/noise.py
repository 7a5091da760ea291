"""Random numbers for blocks of a sample that are drawn side by side."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from beliefvine.numerics.normal import Array


class Noise:
    """Each call gives `count` numbers: `rows` from each block's own random stream.

    So a block gets the same numbers whichever others are drawn with it.
    """

    def __init__(self, streams: Sequence[Generator], rows: int) -> None:
        self.streams, self._rows, self.count = streams, rows, len(streams) * rows

    def uniform(self) -> Array:
        return self._filled(Generator.random)

    def normal(self) -> Array:
        return self._filled(Generator.standard_normal)

    def exponential(self) -> Array:
        return self._filled(Generator.standard_exponential)

    def _filled(self, draw: Callable[..., object]) -> Array:
        found = np.empty((len(self.streams), self._rows))
        for rng, block in zip(self.streams, found, strict=True):
            draw(rng, out=block)
        return found.ravel()
