"""A pair-copula vine conditioned on evidence, by likelihood weighting of quasi-random points.

Nodes are drawn parents first. An observed node is held at its value, or drawn inside its interval,
and weights the point by its likelihood. If all its parents have values, that weight is the same for
every point. Where that holds for all the evidence, this is the *cumulative* approach of Hanea et
al. Otherwise it is their *density* approach, with a proposal fitted by the cross-entropy method.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, logsumexp, ndtr, ndtri, softmax

from beliefvine.errors import InvalidInputError
from beliefvine.inference.copula_posterior import ConditionalCopula
from beliefvine.inference.pair_copula.vine import (
    block_size,
    compiled_vine,
    points_within,
    sobol_blocks,
)
from beliefvine.inference.posterior import Approach
from beliefvine.lazy import lazy
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.network.observed import Confinement
from beliefvine.numerics.normal import Array, log_mass, truncated_quantile
from beliefvine.progress import Task, tracked

FEWEST_EFFECTIVE_SAMPLES = 400
_ENOUGH_EFFECTIVE_SAMPLES = 2**14
_LOGISTIC_SD = np.pi / np.sqrt(3)
_MOST_TRIALS = 12
LAST_LEVEL = 1 - 2.0**-53


class Tilt(NamedTuple):
    """An importance sampling proposal, which shifts and scales the logits of uniform levels."""

    shift: Array  # (ancestral, 1)
    scale: Array

    def apply(self, levels: Array) -> Array:
        """Change the levels in place, and return the points' log importance weights."""
        before = logit(levels.clip(1e-300, LAST_LEVEL))
        after = self.shift + self.scale * before
        np.minimum(expit(after), LAST_LEVEL, out=levels)
        return np.sum(np.log(self.scale) + _log_logistic(after) - _log_logistic(before), axis=0)


class ImportanceWeights(NamedTuple):
    """The importance weights of a set of points."""

    log_weights: Array

    @property
    def log_likelihood(self) -> float:
        return float(logsumexp(self.log_weights) - np.log(len(self.log_weights)))

    @property
    def weights(self) -> Array:
        return softmax(self.log_weights)

    @property
    def effective_samples(self) -> float:
        """Kish's effective sample size."""
        return float(1 / np.sum(self.weights**2))


class ConditionalVine(ConditionalCopula):
    """Turns independent uniform *levels* into weighted draws of the nodes, given the evidence.

    A draw is a *fraction*: the node's uniform, rescaled to its interval if it has one. Arrays of
    either have a row for each node of `order`, or only for those that lead it, `ancestral`. These
    are the observed nodes and their ancestors, on which the weights depend.
    """

    def __init__(
        self, network: Network, evidence: Evidence, confined: Confinement | None = None
    ) -> None:
        super().__init__(network, evidence, confined)
        self.vine = compiled_vine(network)
        observed = [*self.scores, *self.ends]
        structure = self.vine.structure
        ancestry = structure.ancestry(observed)
        self.ancestral = self.vine.in_order(ancestry)
        self.order = self.ancestral + self.vine.in_order(set(structure.order) - ancestry)
        comes_first = all(structure.parents[node] <= self.scores.keys() for node in observed)
        self.approach: Approach = "cumulative" if comes_first else "density"
        self.block_size = block_size(len(self.order))

    def draw(self, levels: Array) -> Array:
        """Turn levels into fractions, in place, and return the points' log weights."""
        return self._draw_with(levels, self._tilt)

    @property
    def log_likelihood(self) -> float:
        return self.importance.log_likelihood

    @property
    def weights(self) -> Array:
        return self.importance.weights

    def scores_at(self, node: int, fractions: Array) -> Array:
        """A node's normal scores, from its fractions."""
        scores = ndtri(fractions.clip(1e-300, LAST_LEVEL))
        return truncated_quantile(scores, *self.ends[node]) if node in self.ends else scores

    @lazy
    def importance(self) -> ImportanceWeights:
        """The weights of Sobol points, whose number doubles until enough of them are effective."""
        nodes, size = len(self.order), self.block_size
        most = points_within(2**23, nodes, 2**12, 2**19)
        count = min(points_within(2**19, nodes, 2**15, 2**16), most)
        if not self.ancestral:
            return ImportanceWeights(np.zeros(count))
        # All nodes have their dimension, so that `fractions` meets the same points again.
        blocks = sobol_blocks(nodes, size)
        logs: list[Array] = []
        task = Task(count)
        while True:
            for levels in islice(blocks, count // size - len(logs)):
                logs.append(self.draw(levels[: len(self.ancestral)]))
                task.advance(size)
            importance = ImportanceWeights(np.concatenate(logs))
            if importance.effective_samples >= _ENOUGH_EFFECTIVE_SAMPLES or count >= most:
                break
            task.total = count = 2 * count
        if importance.effective_samples < FEWEST_EFFECTIVE_SAMPLES:
            raise InvalidInputError(
                "Under Frank's copula, this evidence leaves {effective:.0f} effective samples of "
                "{count:,}, and an answer needs {fewest}. Drop some of the evidence, or use the "
                "normal copula.",
                effective=importance.effective_samples,
                count=count,
                fewest=FEWEST_EFFECTIVE_SAMPLES,
            )
        return importance

    @lazy
    def fractions(self) -> dict[int, Array]:
        """Every node's fraction at the points that `importance` weights."""
        size = self.block_size
        fractions = np.empty((len(self.order), len(self.importance.log_weights)))
        blocks = sobol_blocks(len(fractions), size)
        for start, levels in zip(tracked(range(0, fractions.shape[1], size)), blocks, strict=False):
            self.draw(levels)
            fractions[:, start : start + size] = levels
        return dict(zip(self.order, fractions, strict=True))

    def _draw_with(self, levels: Array, tilt: Tilt | None) -> Array:
        count = levels.shape[1]
        log_weights = tilt.apply(levels[: len(self.ancestral)]) if tilt else np.zeros(count)
        recursion = self.vine.recursion()
        for node, row in zip(self.order, levels, strict=False):
            if node in self.scores:
                log_weights += recursion.log_density(node, self.scores[node])
                recursion.assign(node, np.full(count, self.scores[node]))
                continue
            level = ndtri(row.clip(1e-300, LAST_LEVEL))
            if node not in self.ends:
                row[:] = ndtr(recursion.draw(node, level))
                continue
            start, end = self.ends[node]
            low, high = recursion.level(node, start), recursion.level(node, end)
            log_weights += log_mass(low, high)
            scores = recursion.draw(node, truncated_quantile(level, low, high)).clip(start, end)
            row[:] = np.exp(log_mass(start, scores) - log_mass(start, end))
        return log_weights

    @lazy
    def _tilt(self) -> Tilt | None:
        """The best proposal of some trial runs, each fitted to the last (cross-entropy method)."""
        if self.approach == "cumulative":
            return None
        size = points_within(2**20, len(self.ancestral), 2**10, 2**12)
        plain = next(sobol_blocks(len(self.ancestral), size))
        tilt, best, most = None, None, 0.0
        for _ in tracked(range(_MOST_TRIALS)):
            trial = ImportanceWeights(self._draw_with(plain.copy(), tilt))
            if trial.effective_samples > most:
                best, most = tilt, trial.effective_samples
            if most > size / 4:
                break
            odds = tilt.shift + tilt.scale * logit(plain) if tilt else logit(plain)
            tilt = _fit_tilt(odds, trial)
        return best


def _fit_tilt(odds: Array, trial: ImportanceWeights) -> Tilt:
    """The proposal that matches the weighted mean and spread of each node's log `odds`."""
    # A few points must not decide it, so temper the weights until enough of them count.
    while trial.effective_samples < 100:
        trial = ImportanceWeights(0.7 * trial.log_weights)
    weights = trial.weights
    mean = odds @ weights
    sd = np.sqrt((odds - mean[:, None]) ** 2 @ weights) / _LOGISTIC_SD
    # Leave alone what differs by chance only. Too narrow is dangerous, and too wide merely slow.
    chance = 3 / np.sqrt(trial.effective_samples)
    matters = np.hypot(mean / _LOGISTIC_SD, sd - 1) > chance
    shift, scale = np.where(matters, [mean, np.minimum(1.3 * sd, np.maximum(sd, 1))], [[0], [1]])
    return Tilt(shift[:, None], scale[:, None])


def _log_logistic(odds: Array) -> Array:
    """The log density of the standard logistic distribution."""
    size = np.abs(odds)
    return -size - 2 * np.log1p(np.exp(-size))
