"""Cross-validation of performance weights against equal weights.

The seeds are split in many ways into a training set of about 80% and a test set. The experts are
weighted on the first, and both decision makers are scored on the second. See A. R. Colson and
R. M. Cooke (2017), "Cross validation for the classical model of structured expert judgment",
*Reliability Engineering and System Safety*, doi:10.1016/j.ress.2017.02.003.
"""

from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from beliefvine.numerics.normal import Array
from beliefvine.scoring.classical import Scoring, WeightingRule
from beliefvine.scoring.robustness import in_batches
from beliefvine.scoring.scores import Mask

MOST_SPLITS = 2000

_TEST_SHARE = 0.2


class HeldOutScores(NamedTuple):
    """A decision maker's scores on the test set of each split. NaN where it cannot be scored."""

    calibration: Array
    information: Array


def held_out_count(seeds: int) -> int:
    """The size of a test set."""
    return max(1, round(_TEST_SHARE * seeds))


def splits(seeds: int) -> Mask:
    """The test sets (splits, seeds): all of them or, of too many, always the same random ones."""
    size = held_out_count(seeds)
    if comb(seeds, size) <= MOST_SPLITS:
        held_out = np.array(list(combinations(range(seeds), size)))
    else:
        held_out = np.random.default_rng(0).random((MOST_SPLITS, seeds)).argsort(axis=1)[:, :size]
    tests = np.zeros((len(held_out), seeds), dtype=bool)
    np.put_along_axis(tests, held_out, True, axis=1)
    return tests


def cross_validate(
    scoring: Scoring, rule: WeightingRule, tests: Mask
) -> tuple[HeldOutScores, HeldOutScores]:
    """The scores under `rule` and under equal weights.

    A test seed that nobody with a weight answered counts for neither, so both face the same ones.
    """
    weighted, equal = [], []
    for batch in in_batches(scoring, rule, tests):
        weights = scoring.trained_weights(rule, ~batch)
        counted = batch & weights.any(axis=2)
        weighted.append(scoring.scores_of_pools(weights, counted))
        evenly = scoring.trained_weights(WeightingRule(), ~batch)
        equal.append(scoring.scores_of_pools(evenly, counted))
    return HeldOutScores(*np.hstack(weighted)), HeldOutScores(*np.hstack(equal))
