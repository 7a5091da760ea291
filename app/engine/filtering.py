"""Independent draws given evidence on formulas, by rejection.

Evidence on probabilistic nodes is drawn exactly as ever. Only the observed nodes and their
ancestors take part in the rejection, and the rest are drawn for the rows that pass.
"""

from collections.abc import Callable

import numpy as np

from app.engine.blocks import BlockSampler, CopulaSampler, stream
from app.engine.evidence import Evidence, Interval, Observation, not_a_state
from app.engine.network import Network
from app.engine.normal import Array
from app.engine.observed import Observed
from app.errors import InvalidInputError

# The most values that one accepted row may cost, and the limits of the rarity that this allows.
_MOST_WORK = 8000
_RAREST, _ALWAYS_ALLOWED = 1e-3, 0.2
_TRIAL_SEED = 2006
_TRIAL_HITS, _TRIAL_DRAWS = 2**14, 2**18
_ROUNDING = 1e-12


def split(network: Network, evidence: Evidence) -> tuple[Evidence, Evidence]:
    """That on probabilistic nodes, and that on formulas."""
    names = sorted(evidence, key=network.place)
    return (
        {name: evidence[name] for name in names if name not in network.formulas},
        {name: evidence[name] for name in names if name in network.formulas},
    )


class FilteringSampler(BlockSampler):
    """`acceptance` is the probability of the evidence on formulas given the rest, to about 1%.

    `work` is about how many values are drawn for each row that passes.
    """

    def __init__(
        self,
        network: Network,
        evidence: Evidence,
        seed: int,
        copula: Callable[[Network, Evidence, int], CopulaSampler],
    ) -> None:
        plain, on_formulas = split(network, evidence)
        core = network.ancestry(evidence)
        self._limits = {core.place(name): _limits(name, seen) for name, seen in on_formulas.items()}
        self._core, self._whole = copula(core, plain, seed), copula(network, {}, seed)
        self._drawn = [network.index(name) for name in core.ids]
        super().__init__(network, Observed(network, plain), seed, self._whole.block_rows)
        size = len(core.ids) + sum(formula.size for formula in core.formulas.values()) / 10
        self.acceptance = self._try_out(on_formulas, size)
        self.work = size / self.acceptance

    def draw(self, rng: np.random.Generator) -> Array:
        kept, missing = [], self.block_rows
        while missing > 0:
            kept.append(self._passing(rng))
            missing -= kept[-1].shape[1]
        scores = np.empty((len(self.network.ids), self.block_rows))
        scores[self._drawn] = np.hstack(kept)[:, : self.block_rows]
        self._whole.complete(scores, set(self._drawn), rng)
        return scores

    def _passing(self, rng: np.random.Generator) -> Array:
        scores = self._core.draw(rng)
        values = np.empty((len(self._core.network.all_ids), scores.shape[1]))
        self._core.write_values(scores, values)
        fits = [
            np.isfinite(values[place]) & (low <= values[place]) & (values[place] <= high)
            for place, (low, high) in self._limits.items()
        ]
        return scores[:, np.all(fits, axis=0)]

    def _try_out(self, on_formulas: Evidence, size: float) -> float:
        """With a seed of its own, so that the same evidence is always accepted or refused."""
        lowest = float(np.clip(size / _MOST_WORK, _RAREST, _ALWAYS_ALLOWED))
        rng, hits, draws = stream(_TRIAL_SEED, 0), 0, 0
        while hits < _TRIAL_HITS or draws < _TRIAL_DRAWS / max(1, size / 16):
            hits, draws = hits + self._passing(rng).shape[1], draws + self._core.block_rows
            if 400 < lowest * draws > hits:
                raise _too_rare(on_formulas, hits, draws, lowest)
        return hits / draws


def _limits(name: str, observation: Observation) -> tuple[float, float]:
    if isinstance(observation, str):
        raise not_a_state(name, observation)
    low, high = observation.ends if isinstance(observation, Interval) else [observation] * 2
    return low - _ROUNDING * abs(low), high + _ROUNDING * abs(high)


def _too_rare(evidence: Evidence, hits: int, draws: int, lowest: float) -> InvalidInputError:
    names = ", ".join(f"'{name}'" for name in evidence)
    advice = "Widen the interval, or give evidence on the nodes that the formula uses."
    if not all(isinstance(observation, Interval) for observation in evidence.values()):
        advice = "Unless a formula often takes that very value, give an interval instead."
    return InvalidInputError(
        f"The evidence on {names} is too rare to sample: {hits:,} of {draws:,} draws fit it, and "
        f"at least 1 in {1 / lowest:,.0f} must. {advice}",
        node=next(iter(evidence)),
    )
