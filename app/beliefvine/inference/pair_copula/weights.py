"""Weighted quasi-random points, and what they estimate."""

import numpy as np

from beliefvine.inference.copula_posterior import BLOCKS, block_error
from beliefvine.lazy import lazy
from beliefvine.numerics.normal import Array, Indices


class ImportanceWeights:
    """The importance weights of a set of points, of which `BLOCKS` equal parts give the errors."""

    def __init__(self, log_weights: Array) -> None:
        self.log_weights = log_weights
        peak = float(log_weights.max())
        is_empty = peak == -np.inf
        scaled = np.ones(len(log_weights)) if is_empty else np.exp(log_weights - peak)
        self.log_mean = peak + float(np.log(scaled.mean()))
        self.weights: Array = scaled / scaled.sum()
        # Kish's effective sample size.
        self.effective_samples = 0.0 if is_empty else float(1 / (self.weights @ self.weights))

    @property
    def efficiency(self) -> float:
        return self.effective_samples / len(self.weights)

    @lazy
    def error(self) -> float:
        """The relative standard error of the mean weight."""
        return float(block_error(BLOCKS * self.weights.reshape(BLOCKS, -1).sum(axis=1)))

    def tempered(self, fewest: float) -> "ImportanceWeights":
        """The weights to a power below 1, if that is needed for so many of them to count."""
        found, fewest = self, min(fewest, np.isfinite(self.log_weights).sum() / 2)
        while found.effective_samples < fewest:
            found = ImportanceWeights(0.7 * found.log_weights)
        return found

    def resampled(self, rng: np.random.Generator) -> Indices:
        """As many points of equal weight, each from its own block, by systematic resampling."""
        picks, size = [], len(self.weights) // BLOCKS
        for block, sums in enumerate(self.weights.reshape(BLOCKS, size).cumsum(axis=1)):
            levels = (rng.permutation(size) + rng.random()) / size
            picks.append(block * size + sums.searchsorted(levels * sums[-1]).clip(max=size - 1))
        return np.concatenate(picks)


class WeightedScores:
    """A node's normal scores at weighted points."""

    def __init__(self, scores: Array, weights: Array) -> None:
        order = np.argsort(scores)
        self._scores, self._weights = scores[order], weights[order]
        self._blocks = order // (len(order) // BLOCKS)

    def quantiles(self, levels: Array) -> Array:
        return np.interp(levels, self._below, self._scores)

    def levels(self, scores: Array) -> Array:
        """The inverse of `quantiles`."""
        return np.interp(scores, self._scores, self._below)

    def upwards(self, start: float, last_share: float, count: int) -> tuple[Array, Array]:
        """Scores from the lowest possible one on, and the shares of the weight above them.

        Some are evenly spaced in log shares and some in scores, which finds a gap between modes.
        """
        scores = self.quantiles(1 - np.geomspace(1, last_share, count + 1)[1:])
        scores = np.union1d(scores, np.linspace(start, scores[-1], count))
        return scores, np.append(1, 1 - self.levels(scores[1:]))

    def block_tails(self, scores: Array, *, upper: bool = False) -> Array:
        """Each block's estimate of the weight below the scores, or above: (BLOCKS, scores)."""
        order, cells = np.argsort(scores), len(scores) + 1
        counts = np.diff(self._scores.searchsorted(scores[order], "right"), prepend=0)
        places = np.arange(cells).repeat(np.append(counts, len(self._scores) - counts.sum()))
        sums = np.bincount(self._blocks * cells + places, self._weights, BLOCKS * cells)
        sums = BLOCKS * sums.reshape(BLOCKS, cells)
        tails = sums[:, :0:-1].cumsum(axis=1)[:, ::-1] if upper else sums[:, :-1].cumsum(axis=1)
        return tails[:, np.argsort(order)]

    def gaps(self, scores: Array, chances: Array, *, upper: bool = False) -> Array:
        """How far each block's tails are from these chances, for the weight that it has."""
        return self.block_tails(scores, upper=upper) - chances * self._block_weights

    @lazy
    def _below(self) -> Array:
        return np.cumsum(self._weights) - self._weights / 2

    @lazy
    def _block_weights(self) -> Array:
        return BLOCKS * np.bincount(self._blocks, self._weights, BLOCKS).astype(float)[:, None]
