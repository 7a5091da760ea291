"""Whether cells are missing by chance, as fitting assumes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from app.engine.fitting.correlations import pairwise, rank_columns
from app.engine.normal import Array

_FALSE_ALARM = 0.01
# A correlation between a column's gaps and another's scores that is too weak to mention.
_SLIGHT = 0.1


@dataclass(frozen=True)
class UnevenGaps:
    pair: tuple[str, str]  # the column with the gaps, and the one that they depend on
    is_high: bool  # the gaps lie where the second is high


def uneven_gaps(data: Array, names: Sequence[str]) -> UnevenGaps | None:
    """The strongest dependence of one column's gaps on another's values, if it is not chance."""
    missing = np.isnan(data)
    gappy = np.flatnonzero(missing.any(axis=0))
    if not len(gappy):
        return None
    scores = [column.by_row(column.scores) for column in rank_columns(data, names)]
    found = pairwise([*scores, *(1.0 * missing.T[gappy])])
    links, rows = (each[len(names) :, : len(names)] for each in found)
    critical = -ndtri(_FALSE_ALARM / (2 * links.size))
    strength = np.where(np.abs(links) * np.sqrt(rows) > critical, np.abs(links), 0)
    first, second = np.unravel_index(strength.argmax(), strength.shape)
    if strength[first, second] < _SLIGHT:
        return None
    return UnevenGaps((names[gappy[first]], names[int(second)]), bool(links[first, second] > 0))
