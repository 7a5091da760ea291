"""The copula vine with Frank's copula (Hanea, Kurowicka, Cooke and van Leeuwen).

Here a node is its *rank* `u = F(x)`, which is uniform. All densities of ranks are smooth, bounded
and positive up to the ends of the unit interval, and the numerical methods rely on that.
"""

from app.engine.frank.conditioning import FrankPosterior
from app.engine.frank.correlations import frank_rank_correlations
from app.engine.frank.sampling import FrankSampler

__all__ = ["FrankPosterior", "FrankSampler", "frank_rank_correlations"]
