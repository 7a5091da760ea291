"""One node under several options, on one axis. Each curve has the role `option-` and its place."""

from collections.abc import Mapping, Sequence

from scipy.special import ndtr

from beliefvine.charts.axis import BULK, Axis, axis_for_bulk
from beliefvine.charts.curves import CARD_BINS, LARGE_BINS, Curves
from beliefvine.charts.exceedance import ExceedanceChart, MirroredAxis
from beliefvine.marginals import Scale
from beliefvine.results.curves import Comparable, axis_from_zero
from beliefvine.results.exceedance import Exceedance, limits_of

MOST_TOGETHER = 5  # options, as many as charts have colours for


def curves_together(options: Mapping[int, Comparable], scale: Scale) -> Curves:
    bulks = [each.quantile(ndtr(BULK)).tolist() for each in options.values()]
    axes = [axis_for_bulk(bulk, scale) for bulk in bulks if bulk[0] < bulk[-1]]
    steps = [bulk[0] for bulk in bulks if bulk[0] == bulk[-1]]
    ends = [*steps, *(end for axis in axes for end in (axis.low, axis.high))]
    is_log = min(ends) > 0 and any(axis.is_log for axis in axes)
    axis = Axis(min(ends), max(ends), is_log)
    if steps:  # which need room beside them
        axis = Axis.around(ends, "log" if is_log else "linear") if any(ends) else axis_from_zero()
    values = axis.grid(LARGE_BINS + 1)
    cdfs = {f"option-{place}": each.cdf(values) for place, each in options.items()}
    return Curves(axis, values, next(iter(cdfs.values())), options=cdfs, coarse=2 * CARD_BINS)


def exceedance_together(
    options: Mapping[int, Exceedance], thresholds: Sequence[float] = ()
) -> ExceedanceChart:
    first, axes = next(iter(options.values())), [each._axis for each in options.values()]
    ends = [float(end) for axis in axes for end in axis.grid(2)]
    if max(ends) <= 0 and any(isinstance(axis, MirroredAxis) for axis in axes):
        across: Axis = MirroredAxis(-max(filter(None, ends)), -min(ends), is_log=True)
    elif min(ends) >= 0 and any(axis.is_log for axis in axes):
        across = Axis(min(filter(None, ends)), max(ends), is_log=True)
    else:
        across = Axis(min(ends), max(ends))
    tails = {f"option-{place}": each._drawn for place, each in options.items()}
    return ExceedanceChart.of(across, tails, limits_of(first.node, upper=first.upper), thresholds)
