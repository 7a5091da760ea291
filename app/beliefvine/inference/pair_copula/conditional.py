"""A pair-copula vine conditioned on evidence, by adaptive importance sampling.

The evidence falls into independent parts, and each part's core gets a proposal of its own. If the
parents of all observed nodes have values, every point has the same weight, which is the
*cumulative* approach of Hanea et al. Otherwise it is their *density* approach.
"""

from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from beliefvine.errors import InvalidInputError
from beliefvine.inference.copula_posterior import ConditionalCopula
from beliefvine.inference.pair_copula.adaptation import Proposal, Trial, adapt
from beliefvine.inference.pair_copula.bearing import independent_parts
from beliefvine.inference.pair_copula.linear import LinearNetwork
from beliefvine.inference.pair_copula.vine import (
    block_size,
    compiled_vine,
    points_within,
    sobol_blocks,
)
from beliefvine.inference.pair_copula.walks import Part, Setting
from beliefvine.inference.pair_copula.weights import ImportanceWeights
from beliefvine.inference.posterior import Approach
from beliefvine.lazy import lazy
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.network.observed import Confinement
from beliefvine.numerics.grouping import chunks
from beliefvine.numerics.normal import Array
from beliefvine.numerics.truncated_normal import SOBOL_RANDOM_SEED, impossible_evidence
from beliefvine.progress import Task, tracked

FEWEST_EFFECTIVE_SAMPLES = 400
_ENOUGH_EFFECTIVE_SAMPLES = 2**14
# Below this, what the copulas cut off at their largest score can matter.
_SMALLEST_LOG_LIKELIHOOD = -650


class Points(NamedTuple):
    """Weighted scores (nodes, n) of all nodes that are not normal given the others."""

    nodes: list[int]
    scores: Array
    weights: Array
    effective_samples: float


class Event(NamedTuple):
    """The chance of an interval given the evidence, and weighted scores given both."""

    log_chance: float
    error: float  # relative
    trial: Trial
    scores: Array  # the node's own, at the points of that


class ConditionalVine(ConditionalCopula):
    """Refuses evidence that leaves too few effective samples, once its points are asked for."""

    def __init__(self, network: Network, evidence: Evidence) -> None:
        super().__init__(network, evidence)
        self.vine = compiled_vine(network)
        observed, parents = [*self.scores, *self.ends], self.vine.structure.parents
        comes_first = all(parents[node] <= self.scores.keys() for node in observed)
        self.approach: Approach = "cumulative" if comes_first else "density"

    @lazy
    def linear(self) -> LinearNetwork:
        return LinearNetwork(self.network.ids, self.vine.structure, self.scores)

    @lazy
    def proposals(self) -> list[Proposal]:
        """One for each part of the evidence that has anything to sample."""
        return [adapt(part) for part in tracked(self._parts(self.ends)) if part.core]

    @property
    def trials(self) -> list[Trial]:
        """The weighted points of each of the `proposals`."""
        return self._weighed[0]

    @property
    def log_likelihood(self) -> float:
        return sum(trial.importance.log_mean for trial in self.trials)

    @property
    def likelihood_error(self) -> float:
        """The relative standard error of the likelihood."""
        return float(np.linalg.norm([trial.importance.error for trial in self.trials]))

    @property
    def effective_samples(self) -> float:
        return self._joint[2]

    @lazy
    def points(self) -> Points:
        """The parts' points, with the other nonlinear nodes and their parents drawn after them."""
        (cores, weights, effective), levels = self._joint, self._weighed[1]
        nodes = [node for each in self.proposals for node in each.walk.part.core]
        known, nodes = len(nodes), nodes + self._later
        scores, linear = np.vstack([*cores, levels]), self.linear.sequential(nodes)
        regressions = self.vine.structure.regressions
        for some in tracked(chunks(len(weights), 1, block_size(len(nodes)))):
            recursion, own = self.vine.recursion(), scores[:, some]
            whitened = np.empty(own.shape)
            for node, score in self.scores.items():
                recursion.assign(node, np.full(own.shape[1], score))
            for row, node in enumerate(nodes if self._later else ()):
                mean, sd = linear.mean(row, whitened), linear.cholesky[row, row]
                if row < known:
                    recursion.assign(node, own[row])
                elif node in regressions:
                    own[row] = mean + sd * ndtri(own[row])
                    recursion.assign(node, own[row])
                else:
                    own[row] = recursion.draw(node, ndtri(own[row]))
                whitened[row] = (own[row] - mean) / sd
        return Points(nodes, scores, weights, effective)

    def event(
        self,
        node: int,
        score: float,
        *,
        upper: bool,
        start: Event | None = None,
        rough: bool = False,
    ) -> Event | None:
        """That a node's score is beyond this one, or None if that cannot serve as evidence.

        Only the part that holds the node is sampled again. `start` is an event that holds this one.
        """
        low, high = self.score_range(node)
        ends = {**self.ends, node: (score, high) if upper else (low, score)}
        (part,) = (each for each in self._parts(ends) if node in each.members)
        near = None
        if start:
            logs = np.where(
                (start.scores > score) == upper, start.trial.importance.log_weights, -np.inf
            )
            near = start.trial._replace(importance=ImportanceWeights(logs))
        enough = _ENOUGH_EFFECTIVE_SAMPLES // (8 if rough else 2)
        (trial,), _ = _weigh([adapt(part, near)], 0, enough)
        if _refusal(trial.importance):
            return None
        before = [t.importance for t in self.trials if t.proposal.walk.part.members <= part.members]
        log_chance = trial.importance.log_mean - sum(each.log_mean for each in before)
        error = np.linalg.norm([each.error for each in (trial.importance, *before)])
        return Event(min(log_chance, 0.0), float(error), trial, trial.scores[part.core.index(node)])

    def chance_beyond(self, node: int, score: float, *, upper: bool) -> tuple[float, float]:
        if (event := self.event(node, score, upper=upper)) is None:
            return np.nan, np.nan
        chance = float(np.exp(event.log_chance))
        return chance, chance * event.error

    def _parts(self, ends: Confinement) -> list[Part]:
        if not (members := independent_parts(self.vine.structure, self.scores, ends)):
            return []
        setting = Setting(self.network, self.vine, self.linear, self.scores, ends)
        return [Part(setting, each) for each in members]

    @lazy
    def _later(self) -> list[int]:
        structure = self.vine.structure
        nonlinear = set(structure.order).difference(structure.regressions)
        involved = nonlinear.union(*(structure.parents[node] for node in nonlinear))
        cores = (each.walk.part.core for each in self.proposals)
        return self.vine.in_order(involved.difference(self.scores, *cores))

    @lazy
    def _weighed(self) -> tuple[list[Trial], Array]:
        trials, levels = _weigh(self.proposals, len(self._later), _ENOUGH_EFFECTIVE_SAMPLES)
        for trial in trials:
            if refusal := _refusal(trial.importance):
                raise refusal
        return trials, levels

    @lazy
    def _joint(self) -> tuple[list[Array], Array, float]:
        """The parts' scores side by side, their weights, and the effective sample size.

        Where the product of the parts' weights would waste most points, each part is resampled.
        """
        trials, levels = self._weighed
        logs = sum((trial.importance.log_weights for trial in trials), np.zeros(levels.shape[1]))
        product = ImportanceWeights(logs)
        fewest = min((trial.importance.effective_samples for trial in trials), default=0.0)
        if product.effective_samples >= fewest / 3:
            return [trial.scores for trial in trials], product.weights, product.effective_samples
        rng = np.random.default_rng(SOBOL_RANDOM_SEED)
        scores = [trial.scores[:, trial.importance.resampled(rng)] for trial in trials]
        return scores, np.full(len(logs), 1 / len(logs)), 1 / (1 / fewest + 1 / len(logs))


def _weigh(proposals: Sequence[Proposal], spare: int, enough: int) -> tuple[list[Trial], Array]:
    """Sobol points, whose number doubles until each proposal has enough that are effective.

    They have `spare` further dimensions, which are returned as uniforms.
    """
    edges = np.cumsum([0, *(each.dimension for each in proposals)]).tolist()
    size = min(block_size(dimension := max(edges[-1] + spare, 1)), enough)
    most = points_within(2**22, dimension, 2**12, 2**18)
    count = min(points_within(enough * 2**4, dimension, enough, 4 * enough), most)
    blocks, task = sobol_blocks(dimension, size), Task(count)
    drawn: list[list[tuple[Array, Array]]] = [[] for _ in proposals]
    levels: list[Array] = []
    while True:
        for block in islice(blocks, count // size - len(levels)):
            for own, proposal, (first, last) in zip(drawn, proposals, pairwise(edges), strict=True):
                own.append(proposal.draw(block[first:last]))
            levels.append(block[edges[-1] : edges[-1] + spare].copy())
            task.advance(size)
        weights = [ImportanceWeights(np.concatenate([logs for _, logs in own])) for own in drawn]
        fewest = min((each.effective_samples for each in weights), default=count)
        # Each further dimension makes a point dearer, so fewer must do.
        if not 0 < fewest < enough / np.clip(dimension / 6, 1, enough / 2**10) or count >= most:
            break
        task.total = count = 2 * count
    scores = (np.hstack([part for part, _ in own]) for own in drawn)
    return list(map(Trial, proposals, scores, weights)), np.hstack(levels)


def _refusal(importance: ImportanceWeights) -> InvalidInputError | None:
    if importance.log_mean < _SMALLEST_LOG_LIKELIHOOD:
        return impossible_evidence()
    if importance.effective_samples >= FEWEST_EFFECTIVE_SAMPLES:
        return None
    return InvalidInputError(
        "With arcs that are not normal, this evidence leaves {effective:.0f} effective samples of "
        "{count:,}, and an answer needs {fewest}. Drop some of the evidence, or give more arcs "
        "the normal copula.",
        effective=importance.effective_samples,
        count=len(importance.weights),
        fewest=FEWEST_EFFECTIVE_SAMPLES,
    )
