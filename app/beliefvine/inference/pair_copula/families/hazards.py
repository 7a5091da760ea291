"""Normal scores of hazards `-ln u`, to 13 decimals, about twice as fast as by `ndtri`.

Most are read off cubic pieces in the hazard's square root, which takes no branch and no logarithm.
"""

from functools import cache

import numpy as np
from scipy.special import ndtri_exp

from beliefvine.numerics.normal import Array

_PER_UNIT = 4096
_FIRST, _LAST = 300, 3 * _PER_UNIT  # the pieces, which leave out 0.5% of all uniforms


def scores_of(hazards: Array) -> Array:
    flat = hazards.reshape(-1)
    offset = np.sqrt(flat)
    offset *= _PER_UNIT
    with np.errstate(invalid="ignore"):
        piece = offset.astype(np.intp)
    offset -= piece
    highest, *others = _pieces().take(piece, axis=0, mode="clip").T
    scores = highest.copy()
    for coefficient in others:
        scores *= offset
        scores += coefficient
    missed = np.flatnonzero(np.isnan(scores))
    scores[missed] = ndtri_exp(-flat[missed])
    return scores.reshape(hazards.shape)


@cache
def _pieces() -> Array:
    """Each one's coefficients, highest power first. They are NaN beyond either end."""
    within = np.linspace(0, 1, 4)
    scores = ndtri_exp(-(((np.arange(_FIRST, _LAST)[:, None] + within) / _PER_UNIT) ** 2))
    pieces = np.full((_LAST + 1, 4), np.nan)
    pieces[_FIRST:_LAST] = (scores - scores[:, :1]) @ np.linalg.inv(np.vander(within)).T
    pieces[_FIRST:_LAST, -1] = scores[:, 0]
    return pieces
