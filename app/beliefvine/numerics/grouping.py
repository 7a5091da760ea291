"""Ways to split the rows of arrays into parts that are each computed in one vectorised call."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from beliefvine.numerics.normal import Indices

# Arrays of about this many values stay in the processor's cache between passes.
VALUES_IN_CACHE = 2**15


def grouped(keys: ArrayLike) -> Iterator[tuple[int, Indices]]:
    """Each distinct integer among `keys`, in rising order, with the indices at which it occurs."""
    order = np.argsort(keys, kind="stable")
    if len(order):
        ordered = np.take(keys, order)
        starts = (np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist()
        for start, stop in pairwise([0, *starts, len(order)]):
            yield int(ordered[start]), order[start:stop]


def runs(flags: ArrayLike) -> list[tuple[int, int]]:
    """The start and the stop of each run of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def chunks(rows: int, width: int, values: int = VALUES_IN_CACHE) -> list[slice]:
    """Slices of a (rows, width) array, each of about so many `values` and at least one row."""
    step = max(1, values // max(width, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]
