"""The posterior under pair copulas. Only nodes on which a nonlinear one bears are sampled."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.inference.copula_posterior import SMALLEST_LOG_PROBABILITY, TooManyIntervalsError
from beliefvine.inference.gaussian.posterior import GaussianPosterior
from beliefvine.inference.pair_copula.bearing import gaussian_nodes
from beliefvine.inference.pair_copula.conditional import ConditionalVine
from beliefvine.inference.pair_copula.sampled import SampledPosterior
from beliefvine.inference.posterior import Chance, Posterior, Tail
from beliefvine.messages import Message
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.numerics.truncated_normal import impossible_evidence

_NEGLIGIBLE_ERROR = 1e-3  # relative


class PairCopulaPosterior(Posterior):
    """Refuses evidence that leaves too few effective samples."""

    def __init__(self, network: Network, evidence: Evidence) -> None:
        self._network, given = network, ConditionalVine(network, evidence)
        self.approach = given.approach
        self._sampled = SampledPosterior(given)
        self._exact: dict[int, Posterior] = {}
        nodes, intervals = gaussian_nodes(given.vine.structure, given.scores, given.ends)
        needed = {network.ids[node] for node in [*given.scores, *intervals]}
        # What normal arcs make all but impossible need not be so under the network's own.
        with suppress(InvalidInputError, TooManyIntervalsError):
            if nodes:
                exact = GaussianPosterior(network, {name: evidence[name] for name in needed})
                self._exact = dict.fromkeys(nodes, exact)
                self.evidence_probability = exact.evidence_probability
        if len(self._exact) + len(given.scores) < len(network.ids):
            self.effective_samples = given.effective_samples
        if given.has_probability and not given.ends.keys() <= self._exact.keys():
            self._weigh_evidence(given)

    def moments(self, names: Sequence[str]) -> Array:
        return self._by_rows(names, 2, lambda own, some, _: own.moments(some).T).T

    def quantiles(self, names: Sequence[str], levels: Sequence[float]) -> Array:
        return self._by_rows(names, len(levels), lambda own, some, _: own.quantiles(some, levels))

    def cdf(self, names: Sequence[str], values: Array) -> Array:
        width = values.shape[1]
        return self._by_rows(names, width, lambda own, some, rows: own.cdf(some, values[rows]))

    def probabilities(self, names: Sequence[str]) -> list[Array]:
        found: dict[int, Array] = {}
        for own, rows in self._groups(names).items():
            found |= zip(rows, own.probabilities([names[row] for row in rows]), strict=True)
        return [found[row] for row in range(len(names))]

    def chance(self, name: str, threshold: float, *, upper: bool = True) -> Chance:
        return self._of(name).chance(name, threshold, upper=upper)

    def tail(self, name: str, values: Array, *, upper: bool = True) -> Tail:
        return self._of(name).tail(name, values, upper=upper)

    def why_absent(self, name: str, levels: Sequence[float] = ()) -> Message | None:
        return self._of(name).why_absent(name, levels)

    def _weigh_evidence(self, given: ConditionalVine) -> None:
        premises = ConditionalVine(given.network, given.premises)
        log_probability = given.log_likelihood - premises.log_likelihood
        if log_probability < SMALLEST_LOG_PROBABILITY:
            raise impossible_evidence()
        self.evidence_probability = min(float(np.exp(log_probability)), 1.0)
        error = float(np.hypot(given.likelihood_error, premises.likelihood_error))
        if error > _NEGLIGIBLE_ERROR:
            self.evidence_probability_error = self.evidence_probability * error

    def _of(self, name: str) -> Posterior:
        return self._exact.get(self._network.index(name), self._sampled)

    def _groups(self, names: Sequence[str]) -> dict[Posterior, list[int]]:
        groups: dict[Posterior, list[int]] = {}
        for row, name in enumerate(names):
            groups.setdefault(self._of(name), []).append(row)
        return groups

    def _by_rows(
        self,
        names: Sequence[str],
        width: int,
        answer: Callable[[Posterior, list[str], list[int]], Array],
    ) -> Array:
        """A row for each node, from its own posterior."""
        found = np.empty((len(names), width))
        for own, rows in self._groups(names).items():
            found[rows] = answer(own, [names[row] for row in rows], rows)
        return found
