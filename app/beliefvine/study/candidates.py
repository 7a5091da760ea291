"""The distributions that a group can choose from, given the quantiles that it stated."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from beliefvine.errors import InvalidInputError
from beliefvine.fitting.quantile_fits import fit_quantiles, misfit
from beliefvine.marginals import Distribution, Quantiles, Truncated
from beliefvine.messages import Message
from beliefvine.model.framing import Frame
from beliefvine.study.consensus import Consensus, GroupQuantiles

_TITLES = {
    "normal": Message("Normal"),
    "lognormal": Message("Lognormal"),
    "gamma": Message("Gamma"),
    "beta": Message("Beta"),
    "weibull": Message("Weibull"),
    "gumbel": Message("Gumbel"),
    "student_t": Message("Student's t"),
    "quantiles": Message("A smooth curve through these values"),
}
_POOL = Message("The pool as it stands")


class Candidate(NamedTuple):
    """A distribution, with its own quantiles at the group's levels and where it misses those."""

    name: str  # a family, `curve` or `pool`
    title: Message
    marginal: Distribution
    fitted: tuple[float, ...]
    misfit: Message | None = None

    @property
    def is_truncated(self) -> bool:
        return isinstance(self.marginal, Truncated)


@lru_cache(maxsize=64)
def candidates(stated: GroupQuantiles, frame: Frame) -> tuple[Candidate, ...]:
    """The families that suit a node's range, the best fit first, and then the smooth curve."""
    (low, high, scale), levels, values = frame, stated.levels, stated.values
    curve = Quantiles.parse(dict(stated, low=low, high=high, scale=scale, smooth=True))
    fits = []
    with suppress(InvalidInputError):  # too many of the values are equal, or on a bound
        fits = fit_quantiles(levels, values, low or 0 if scale == "log" else low, high)
    return (
        *(Candidate(f.family, _TITLES[f.family], f.marginal, f.fitted, f.misfit) for f in fits),
        Candidate("curve", _TITLES["quantiles"], curve, values),
    )


def pool_candidate(
    pooled: Distribution, levels: tuple[float, ...], stated: GroupQuantiles | None
) -> Candidate:
    fitted = tuple(pooled.quantile(levels).tolist())
    missed = misfit(pooled, stated.levels, stated.values) if stated else None
    return Candidate("pool", _POOL, pooled, fitted, missed)


def title_of(consensus: Consensus) -> Message | None:
    """The title of the candidate that was chosen, if its marginal can have been one."""
    if consensus.is_pool:
        return Message("The pool as it stood")
    marginal = consensus.marginal
    base = marginal.base if isinstance(marginal, Truncated) else marginal
    return _TITLES.get(base.family) if base else None
