"""The entry points for conditioning and sampling, which choose a method for each node."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from beliefvine.inference.gaussian.posterior import GaussianPosterior
from beliefvine.inference.gaussian.sampling import GaussianSampler
from beliefvine.inference.monte_carlo.posterior import MonteCarloPosterior
from beliefvine.inference.monte_carlo.rejection import RejectionPosterior, RejectionSampler
from beliefvine.inference.monte_carlo.streams import BlockSampler, CopulaSampler
from beliefvine.inference.pair_copula.correlations import frank_rank_correlations
from beliefvine.inference.pair_copula.posterior import PairCopulaPosterior
from beliefvine.inference.pair_copula.sampling import PairCopulaSampler
from beliefvine.inference.posterior import Chance, Posterior, Sampling, Tail
from beliefvine.inference.state_values import StateValuePosterior
from beliefvine.lazy import lazy
from beliefvine.messages import Message
from beliefvine.network.evidence import Evidence
from beliefvine.network.network import Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked

SAMPLES = 2**16
RANDOM_SEED = 1986  # fixed, so that one query always gives one answer


class CopulaMethods(NamedTuple):
    """What a copula provides for the probabilistic nodes. All else is built on these three."""

    posterior: Callable[[Network, Evidence], Posterior]
    sampler: type[CopulaSampler]
    rank_correlations: Callable[[Network, Sequence[str] | None], Array]


Copula = Literal["normal", "frank"]
COPULAS: dict[Copula, CopulaMethods] = {
    "normal": CopulaMethods(GaussianPosterior, GaussianSampler, Network.rank_correlations),
    "frank": CopulaMethods(PairCopulaPosterior, PairCopulaSampler, frank_rank_correlations),
}


def infer(
    network: Network,
    evidence: Evidence,
    targets: Sequence[str] | None = None,
    copula: Copula = "normal",
) -> "Inference":
    """The distributions of `targets`, by default all nodes, given `evidence`.

    Probabilistic nodes are conditioned through the copula, and formulas are sampled when they are
    first asked for. Once a formula is observed, every node is sampled. Bad evidence is refused
    at once.
    """
    targets, methods = network.selected(targets), COPULAS[copula]
    special: dict[str, Posterior] = {}
    if _observes_formula(network, evidence):
        sample = RejectionSampler(network, evidence, RANDOM_SEED, methods.sampler)
        unrestricted = methods.posterior(network, sample.observed.evidence)
        usual: Posterior = RejectionPosterior(sample, SAMPLES, unrestricted)
    else:
        usual = methods.posterior(network, evidence)
        if formulas := list(network.formulas):
            draws = partial(_sampler_of, network, evidence, formulas, copula)
            special = dict.fromkeys(formulas, MonteCarloPosterior(draws, formulas, SAMPLES))
    if network.state_values:
        special |= dict.fromkeys(network.state_values, StateValuePosterior(network, usual))
    return Inference(network, evidence, copula, targets, usual, special)


def sampler(
    network: Network, evidence: Evidence, random_seed: int, copula: Copula = "normal"
) -> BlockSampler:
    """A source of independent draws of all nodes, given the evidence."""
    kind = COPULAS[copula].sampler
    if _observes_formula(network, evidence):
        return RejectionSampler(network, evidence, random_seed, kind)
    return kind(network, evidence, random_seed)


def sample_of(
    network: Network, evidence: Evidence, names: Sequence[str], copula: Copula, size: int = SAMPLES
) -> Array:
    """A sample of some nodes, with the fixed random seed: (nodes, size)."""
    return _sampler_of(network, evidence, names, copula).rows_of(names, 0, size)


def _sampler_of(
    network: Network, evidence: Evidence, names: Iterable[str], copula: Copula
) -> BlockSampler:
    """A sampler of only what these nodes and the observed ones depend on."""
    needed = COPULAS[copula].sampler.subnetwork(network, [*names, *evidence])
    return sampler(needed, evidence, RANDOM_SEED, copula)


def _observes_formula(network: Network, evidence: Evidence) -> bool:
    return not network.formulas.keys().isdisjoint(evidence)


@dataclass(frozen=True)
class Summary:
    """Statistics with a row for each target. A moment is NaN where a tail is too heavy for it."""

    mean: Array
    sd: Array
    quantiles: Array  # (targets, levels)


class Inference:
    """The distributions of `targets` given `evidence`, each from the `Posterior` that suits it.

    Arrays have a row for each target. A method that takes a name answers for any node.
    """

    def __init__(
        self,
        network: Network,
        evidence: Evidence,
        copula: Copula,
        targets: tuple[str, ...],
        usual: Posterior,
        special: Mapping[str, Posterior],
    ) -> None:
        self.network, self.evidence, self.copula, self.targets = network, evidence, copula, targets
        self._usual, self._special = usual, special
        self.evidence_probability = usual.evidence_probability
        self.evidence_probability_error = usual.evidence_probability_error
        self.approach, self.effective_samples = usual.approach, usual.effective_samples

    def resolving(self, names: Container[str]) -> "Inference":
        """The same, but only these nodes get the methods for rare events, which take longer.

        Of other nodes, a number that needs those methods is NaN. All work is shared.
        """
        return self

    @property
    def pending(self) -> list[str]:
        """The targets with moments or states' probabilities that `resolving` has left out."""
        return [name for name in self.targets if self._of(name).is_pending(name)]

    def only(self, *targets: str) -> "Inference":
        """The same for other targets. It shares all work on the evidence with this one."""
        network, targets = self.network, self.network.selected(targets)
        return Inference(network, self.evidence, self.copula, targets, self._usual, self._special)

    def without(self, names: Container[str]) -> "Inference":
        return self.only(*(name for name in self.targets if name not in names))

    def summary(self, levels: Sequence[float]) -> Summary:
        quantiles, moments = self.quantiles(levels), self.moments()
        return Summary(moments[0], moments[1], quantiles)

    def moments(self) -> Array:
        """The means and standard deviations: (2, targets)."""
        moments = np.empty((2, len(self.targets)))
        for posterior, names, rows in self._groups:
            moments[:, rows] = posterior.moments(names)
        return moments

    def quantiles(self, levels: Sequence[float]) -> Array:
        """The quantiles at these probabilities: (targets, levels)."""
        quantiles = np.empty((len(self.targets), len(levels)))
        for posterior, names, rows in self._groups:
            quantiles[rows] = posterior.quantiles(names, levels)
        return quantiles

    def cdf(self, values: Array) -> Array:
        """`P(X <= x)` for each `x` in `values`, which has a row for each target."""
        below = np.empty(values.shape)
        for posterior, names, rows in self._groups:
            below[rows] = posterior.cdf(names, values[rows])
        return below

    def probabilities(self, name: str) -> Array:
        """The probabilities of an ordinal node's states."""
        self.network.ordinal(name)
        if name in self._probabilities:
            return self._probabilities[name]
        return self._usual.probabilities([name])[0]

    def chance(self, name: str, threshold: float, *, upper: bool = True) -> Chance:
        """`P(X > threshold)`, or else `P(X <= threshold)`, with a small relative error."""
        return self._of(name).chance(name, threshold, upper=upper)

    def tail(self, name: str, values: Array, *, upper: bool = True) -> Tail:
        """As `chance` for many values at once, down to chances of 10⁻¹², and less precisely."""
        return self._of(name).tail(name, values, upper=upper)

    def quantile_errors(self, name: str, levels: Sequence[float]) -> Array | None:
        """The standard errors of a node's quantiles, if they come from a sample."""
        return self._of(name).quantile_errors(name, levels)

    def probability_errors(self, name: str) -> Array | None:
        """The standard errors of the probabilities of its states, if they come from a sample."""
        return self._of(name).probability_errors(name)

    def why_absent(self, name: str, levels: Sequence[float] = ()) -> Message | None:
        """Why any of its moments, states' probabilities or quantiles at `levels` is NaN."""
        return self._of(name).why_absent(name, levels)

    def chance_above(self, name: str, threshold: float) -> float:
        return self.chance(name, threshold).value

    def chances_above(self, thresholds: Mapping[str, float]) -> dict[str, float]:
        return {name: self.chance_above(name, x) for name, x in tracked(thresholds.items())}

    def sampling(self, name: str) -> Sampling | None:
        """The sampling error, if the node's distribution is that of a sample."""
        return self._of(name).sampling(name)

    def _of(self, name: str) -> Posterior:
        self.network.place(name)
        return self._special.get(name, self._usual)

    @property
    def faults(self) -> dict[str, Message]:
        """The targets that are formulas without any finite result, each with the reason."""
        formulas = filter(self.network.formulas.__contains__, self.targets)
        faults = {name: self._special.get(name, self._usual).fault(name) for name in formulas}
        return {name: fault for name, fault in faults.items() if fault}

    @lazy
    def _groups(self) -> Sequence[tuple[Posterior, Sequence[str], list[int] | slice]]:
        """Each posterior that is needed, with its targets and their rows."""
        if self.targets and not self._special:
            return [(self._usual, self.targets, slice(None))]
        rows = defaultdict(list)
        for row, name in enumerate(self.targets):
            rows[self._special.get(name, self._usual)].append(row)
        return [(each, [self.targets[row] for row in own], own) for each, own in rows.items()]

    @lazy
    def _probabilities(self) -> dict[str, Array]:
        """The state probabilities of all ordinal targets, which are quicker to find together."""
        names = [name for name in self.targets if name in self.network.states]
        return dict(zip(names, self._usual.probabilities(names), strict=True))
