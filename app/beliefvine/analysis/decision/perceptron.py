"""Small neural networks that are trained side by side, on plain arrays."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from beliefvine.numerics.normal import Array

Singles = NDArray[np.float32]

_MOMENTUM, _MEMORY = 0.9, 0.99  # Adam's
_LARGE = 0.15  # a weight at which the penalty has halved


class Perceptrons:
    """Rectified linear networks of one shape, in which each layer sees all those before it.

    They work in an array of *units*, (networks, units, cases). The inputs come first there, and the
    first input is a constant. All outputs start at 0.
    """

    def __init__(
        self,
        count: int,
        spreads: Array,
        widths: Sequence[int],
        outputs: int,
        rng: np.random.Generator,
    ) -> None:
        """Each input's first weights have its `spreads`. The hidden layers have these `widths`."""
        self._starts = list(accumulate(widths, initial=len(spreads)))
        sizes = [*widths, outputs]
        # All layers share one matrix, of which each has some rows and the leading columns.
        self._state = np.zeros((4, count, sum(sizes), self._starts[-1]), np.float32)
        rows = pairwise(accumulate(sizes, initial=0))
        blocks = [np.s_[:, a:b, :seen] for (a, b), seen in zip(rows, self._starts, strict=True)]
        self._layers = [self._state[0][block] for block in blocks]
        self._gradients = [self._state[1][block] for block in blocks]
        spreads = np.concatenate([spreads, *(np.full(width, width**-0.5) for width in widths)])
        for layer in self._layers[:-1]:
            layer[:] = rng.standard_normal(layer.shape) * spreads[: layer.shape[2]]
        self.steps = 0

    def units(self, inputs: Singles) -> Singles:
        """All units' values, given (networks, inputs, cases). One set of inputs may serve all."""
        units = np.empty((self._state.shape[1], self._starts[-1], inputs.shape[2]), np.float32)
        units[:, : self._starts[0]] = inputs
        for layer, (start, stop) in zip(self._layers, pairwise(self._starts), strict=False):
            np.maximum(layer @ units[:, :start], 0, out=units[:, start:stop])
        return units

    def outputs(self, units: Singles) -> Singles:
        """(networks, outputs, cases)."""
        return self._layers[-1] @ units

    def descend(self, units: Singles, slopes: Singles, rate: float, penalty: float) -> None:
        """One step of Adam (Kingma and Ba 2015), given the loss's slope in each output.

        `penalty` is the lasso's, in units of each gradient's noise. It spares the constant, and
        fades for large weights, which it would bias.
        """
        first = self._starts[0]
        np.matmul(slopes, units.mT, out=self._gradients[-1])
        back = self._layers[-1][..., first:].mT @ slopes
        for place, (start, stop) in reversed(list(enumerate(pairwise(self._starts)))):
            slopes = back[:, start - first : stop - first] * (units[:, start:stop] > 0)
            np.matmul(slopes, units[:, :start].mT, out=self._gradients[place])
            back[:, : start - first] += self._layers[place][..., first:].mT @ slopes
        weights, gradient, mean, square = self._state
        self.steps += 1
        mean += (1 - _MOMENTUM) * (gradient - mean)
        square += max(1 - _MEMORY, 1 / self.steps) * (gradient**2 - square)
        weights -= rate * mean / np.sqrt(square + 1e-12)
        pull = rate * penalty / (1 + (weights / _LARGE) ** 2)
        pull[..., 0] = 0
        weights -= np.minimum(np.maximum(weights, -pull), pull)
