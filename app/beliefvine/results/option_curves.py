"""The objective's curves under the leading options, in the form that shows how they differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from beliefvine.charts.curves import Curves
from beliefvine.charts.exceedance import ExceedanceChart
from beliefvine.model.outcomes import Goal
from beliefvine.model.quantities import Node
from beliefvine.results.exceedance import Exceedance
from beliefvine.results.node import NodeResult
from beliefvine.results.side_by_side import curves_together, exceedance_together

_BULK_LEVELS = ((np.arange(200) + 0.5) / 200).clip(0.05, 0.95)
_SHARED_VALUES = 41
_HEAVY = 0.04  # of the 90% range: by how much the values outside it move the mean


@dataclass(frozen=True)
class OptionCurves:
    """Distribution functions or, where rare values weigh on a mean, exceedance curves."""

    bulk: Curves | None = None
    tails: Sequence[Exceedance] = ()

    @classmethod
    def of(
        cls, node: Node, goal: Goal, results: Sequence[NodeResult], means: Sequence[float]
    ) -> "OptionCurves":
        """If both tails are heavy, it shows that of the losses."""
        heavy = set(map(_heavy_tail, results, means)) - {None}
        if not heavy:
            return cls(bulk=curves_together(dict(enumerate(results)), node.scale))
        upper = goal == "min" if len(heavy) > 1 else True in heavy
        tails = [each.exceedance(upper=upper) for each in results]
        across = exceedance_together(dict(enumerate(tails))).across.grid(_SHARED_VALUES)
        # Each keeps its own axis and the values of its own steps, and now spans the whole chart.
        spanning = (
            replace(result.exceedance(np.union1d(own.values, across), upper=upper), _axis=own._axis)
            for result, own in zip(results, tails, strict=True)
        )
        return cls(tails=list(spanning))

    @property
    def chart(self) -> ExceedanceChart:
        """Without the marks of an outcome's thresholds, which would pass for constraints."""
        return replace(exceedance_together(dict(enumerate(self.tails))), marks=[])


def _heavy_tail(result: NodeResult, mean: float) -> bool | None:
    """Whether it is the upper tail that moves the mean off that of the bulk. None if neither."""
    bulk = result.quantile(_BULK_LEVELS)
    shift = mean - bulk.mean()
    is_heavy = abs(shift) > _HEAVY * (bulk[-1] - bulk[0]) + 1e-9 * abs(mean)
    return bool(shift > 0) if is_heavy else None
