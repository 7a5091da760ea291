"""The copula of one arc: a family, with the parent reflected if the arc is negative."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from beliefvine.errors import InvalidInputError
from beliefvine.inference.pair_copula.families.clayton import Clayton
from beliefvine.inference.pair_copula.families.family import Family
from beliefvine.inference.pair_copula.families.frank import Frank
from beliefvine.inference.pair_copula.families.gumbel import Gumbel
from beliefvine.inference.pair_copula.families.normal import Normal
from beliefvine.inference.pair_copula.families.uniforms import Uniforms
from beliefvine.network.copulas import Copula
from beliefvine.numerics.noise import Noise
from beliefvine.numerics.normal import Array, spearman_from_pearson

STRONGEST_ARC = 0.999  # of a family other than the normal one
WEAKEST_ARC = 1e-12  # below this, an arc is independence

_FAMILIES: dict[Copula, Callable[[float], Family]] = {
    "normal": Normal.with_rank_correlation,
    "frank": Frank.with_rank_correlation,
    "gumbel": Gumbel.with_rank_correlation,
    "clayton": Clayton.with_rank_correlation,
}


@dataclass(frozen=True)
class PairCopula:
    """The copula of a child and a parent.

    Its methods take and give normal scores, and broadcast. They are accurate out to ±37, where a
    family other than the normal one cuts scores off. A *level* is a conditional probability, as a
    normal score too.
    """

    family: Copula
    rank_correlation: float
    _positive: Family

    @property
    def parameter(self) -> float:
        """The normal ρ, or θ, of the family before any reflection."""
        return self._positive.parameter

    @property
    def kendalls_tau(self) -> float:
        return float(np.copysign(self._positive.kendalls_tau, self.rank_correlation))

    @property
    def tail_dependence(self) -> tuple[float, float]:
        """The coefficients of the child's low and high extremes, with whichever of the parent's."""
        return self._positive.tail_dependence

    def h(self, child: ArrayLike, parent: ArrayLike) -> Array:
        """The child's level given the parent."""
        return _on_scores(self.child_level, child, parent)

    def h_inverse(self, level: ArrayLike, parent: ArrayLike) -> Array:
        """The child's quantile given the parent."""
        return _on_scores(self.child_quantile, level, parent)

    def parent_h(self, child: ArrayLike, parent: ArrayLike) -> Array:
        """The parent's level given the child."""
        return _on_scores(self.parent_level, parent, child)

    def parent_h_inverse(self, child: ArrayLike, level: ArrayLike) -> Array:
        """The parent's quantile given the child."""
        return _on_scores(self.parent_quantile, level, child)

    def log_density(self, child: ArrayLike, parent: ArrayLike) -> Array:
        """The log of the copula's density: that of the scores, less theirs if independent."""
        return self.log_density_at(Uniforms.of_scores(child), Uniforms.of_scores(parent))

    def joint_tail(
        self, child: ArrayLike, parent: ArrayLike, *, upper: bool, parent_upper: bool
    ) -> Array:
        """The chance that both are beyond these scores, each above if `upper` and else below."""
        u, v = Uniforms.of_scores(child), self._aligned(Uniforms.of_scores(parent))
        if upper == (parent_upper != (self.rank_correlation < 0)):
            return self._positive.both_above(u, v) if upper else self._positive.both_below(u, v)
        return self._positive.above_and_below(*((u, v) if upper else (v, u)))

    # The same on `Uniforms`, for chains of arcs. What is given comes second.

    def child_level(self, child: Uniforms, parent: Uniforms) -> Uniforms:
        return self._positive.h(child, self._aligned(parent))

    def child_quantile(self, level: Uniforms, parent: Uniforms) -> Uniforms:
        return self._positive.h_inverse(level, self._aligned(parent))

    def draw_child(self, parent: Uniforms, noise: Noise) -> Uniforms:
        return self._positive.draw(self._aligned(parent), noise)

    def parent_level(self, parent: Uniforms, child: Uniforms) -> Uniforms:
        return self._aligned(self._positive.h(self._aligned(parent), child))

    def parent_quantile(self, level: Uniforms, child: Uniforms) -> Uniforms:
        return self._aligned(self._positive.h_inverse(self._aligned(level), child))

    def log_density_at(self, child: Uniforms, parent: Uniforms) -> Array:
        return self._positive.log_density(child, self._aligned(parent))

    def _aligned(self, parent: Uniforms) -> Uniforms:
        return parent.reflected() if self.rank_correlation < 0 else parent


@lru_cache(maxsize=4096)
def pair_copula(family: Copula, rank_correlation: float) -> PairCopula:
    """The copula of this family with this rank correlation.

    Zero is independence in every family, and is given as the normal copula.
    """
    size = abs(rank_correlation)
    if size <= WEAKEST_ARC:
        return PairCopula("normal", 0.0, Normal(0.0, 1.0))
    if size > STRONGEST_ARC and family != "normal":
        raise InvalidInputError(
            "{family}'s copula takes rank correlations up to ±{strongest}.",
            family=family.title(),
            strongest=STRONGEST_ARC,
        )
    return PairCopula(family, rank_correlation, _FAMILIES[family](size))


def normal_copula(rho: float, sd: float) -> PairCopula:
    """The normal copula with the positive correlation `rho`, which leaves this much deviation."""
    return PairCopula("normal", float(spearman_from_pearson(rho)), Normal(rho, sd))


def _on_scores(
    function: Callable[[Uniforms, Uniforms], Uniforms], first: ArrayLike, given: ArrayLike
) -> Array:
    """A function that rises from 0 to 1 in its first argument, on scores. Infinite ones stay so."""
    scores = function(Uniforms.of_scores(first), Uniforms.of_scores(given)).scores
    return np.where(np.isinf(first), first, scores)
