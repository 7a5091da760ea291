"""Round edges that divide an expert's plausible range, for chips and for chances."""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import count

from beliefvine.errors import InvalidInputError
from beliefvine.marginals import bounds_on_scale
from beliefvine.model.quantities import Node, Seed
from beliefvine.numerals import show
from beliefvine.protocol.methods.four_point import reversed_limits

_STEPS = ("1", "2", "2.5", "5")
_LADDERS = ("1", "1.5", "2", "3", "5", "7"), ("1", "2", "5"), ("1", "3")  # within a power of ten
_LARGEST, _FINEST = 1e150, 1e-9  # the latter as a share of the limits' size


def round_edges(quantity: Node | Seed, low: float, high: float, most: int) -> list[float]:
    """The finest round edges that cover the limits in at most `most` bins, which is 4 or more.

    Of the quantity they use the bounds and the scale alone, so they tell nothing of its value.
    """
    least, greatest = bounds_on_scale(*quantity.frame)
    is_log = quantity.scale == "log"
    if is_log and low <= 0:
        raise InvalidInputError("This must be above 0.", field="low")
    for field, limit in ("low", low), ("high", high):
        if limit < (bound := max(least, -_LARGEST)):
            raise InvalidInputError("It cannot be below {low}.", low=show(bound, 12), field=field)
        if limit > (bound := min(greatest, _LARGEST)):
            raise InvalidInputError("It cannot be above {high}.", high=show(bound, 12), field=field)
    if high - low <= _FINEST * max(abs(low), abs(high), 1 / _LARGEST):
        raise reversed_limits("high")
    divisions = _geometric if is_log and high >= 10 * low else _even
    edges = next(
        each for each in divisions(Decimal(repr(low)), Decimal(repr(high))) if len(each) <= most + 1
    )
    # On a log scale, even steps may round down to zero.
    first = max(float(edges[0]), least) or (low if is_log else 0.0)
    return [first, *map(float, edges[1:-1]), min(float(edges[-1]), greatest)]


def _even(low: Decimal, high: Decimal) -> Iterator[list[Decimal]]:
    """Ever coarser divisions into equal steps."""
    for power in count((high - low).adjusted() - 2):
        for step in (Decimal(each).scaleb(power) for each in _STEPS):
            places = range(math.floor(low / step), math.ceil(high / step) + 1)
            yield [place * step for place in places]


def _geometric(low: Decimal, high: Decimal) -> Iterator[list[Decimal]]:
    """Ever coarser divisions into roughly equal ratios."""
    first, last = low.adjusted(), high.adjusted() + 1

    def covering(rungs: list[Decimal]) -> list[Decimal]:
        start = max(rung for rung in rungs if rung <= low)
        end = min(rung for rung in rungs if rung >= high)
        return [rung for rung in rungs if start <= rung <= end]

    for ladder in _LADDERS:
        powers = range(first, last + 1)
        yield covering([Decimal(rung).scaleb(power) for power in powers for rung in ladder])
    for stride in count(1):
        yield covering([Decimal(1).scaleb(power) for power in range(first, last + stride, stride)])
