"""The axis of a range plot."""

from collections.abc import Iterable, Sequence

from beliefvine.charts.axis import Axis
from beliefvine.model.quantities import Quantity


def range_axis(quantity: Quantity | None, rows: Iterable[Sequence[float | None] | None]) -> Axis:
    """An axis that holds rows of a quantity's quantiles or, without one, rank correlations."""
    values = [value for row in rows for value in row or () if value is not None]
    return Axis.around(values, quantity.scale) if quantity and values else Axis(-1, 1)
