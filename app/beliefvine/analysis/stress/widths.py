"""Which arcs can take a family, on a graph that is too dense for all of them to."""

import math
from collections import deque
from collections.abc import Sequence

from beliefvine.analysis.stress.bearing import Bearing, Families, Link
from beliefvine.errors import InvalidInputError, TooWideError
from beliefvine.inference.pair_copula.vine import planned_cells
from beliefvine.network.copulas import Copula
from beliefvine.network.network import Network

QUICK_CELLS = 2**21  # of integrals, beyond those that the model itself needs
_MOST_PLANS = 40


def _cells_of(network: Network) -> float:
    """Those of its vine's integrals, which are only planned. Infinite if it would be refused."""
    try:
        return planned_cells(network)
    except (InvalidInputError, TooWideError):
        return math.inf


def adds_few_cells(changed: Network, own: Network, most: int) -> bool:
    """Whether a vine needs no large integral, beyond those with its own families."""
    cells = _cells_of(changed)
    return cells <= most or cells < most + _cells_of(own)


def is_quick(part: Bearing, families: Families, most: int = QUICK_CELLS) -> bool:
    """Whether the vine with these families needs no large integral."""
    return adds_few_cells(part.changed(families), part.changed({}), most)


def able_to_take(part: Bearing, arcs: Sequence[Link], copula: Copula) -> dict[Link, Copula]:
    """Some of the arcs that can have the family together. The first ones have precedence.

    A run of arcs that is too wide is halved. The search is bounded, so it can miss later arcs.
    """
    taken, waiting = dict[Link, Copula](), deque([arcs])
    for _ in range(_MOST_PLANS):
        if not waiting:
            break
        run = waiting.popleft()
        if is_quick(part, wider := taken | dict.fromkeys(run, copula)):
            taken = wider
        elif half := len(run) // 2:
            waiting.extendleft([run[half:], run[:half]])
    return taken
