"""The families of pair copulas: normal, Frank, Gumbel and Clayton, for either sign."""

from beliefvine.inference.pair_copula.families.pair import STRONGEST_ARC, PairCopula, pair_copula
from beliefvine.inference.pair_copula.families.uniforms import Uniforms

__all__ = ["STRONGEST_ARC", "PairCopula", "Uniforms", "pair_copula"]
