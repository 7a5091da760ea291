"""Whether performance weights beat equal ones on seeds that they were not fitted to."""

from dataclasses import replace
from math import comb
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, computed_field

from beliefvine.errors import ConflictError
from beliefvine.numerals import counted, show
from beliefvine.scoring.cross_validation import (
    HeldOutScores,
    cross_validate,
    held_out_count,
    splits,
)
from beliefvine.scoring.scores import Mask
from beliefvine.study.pooling import Pool
from beliefvine.study.scores import numeric_columns, require_experts
from beliefvine.study.weighting import marginal_weights_in_words
from beliefvine.tabular import Column, Tabular

FEWEST_SEEDS = 5

_ALIKE = 1.1  # the ratio of combined scores within which neither weighting is called better
_SAME_SCORE = 1e-9  # relative
_TINY = 1e-100  # as a pool can have no information at all


class MeanScores(BaseModel):
    """A decision maker's scores on the held-out seeds, as means over the splits."""

    calibration: float
    information: float
    combined_score: float = Field(description="The mean of calibration times information")


class CrossValidation(Tabular, BaseModel):
    """Performance weights against equal ones, on the seeds that each split held out."""

    weighting: str = Field(description="The performance weights that were tried, in words")
    seeds: int
    held_out: int = Field(description="The number of seeds that each split held out")
    splits: int = Field(description="That could be scored")
    unscored: int = Field(description="Splits in which the cut-off left no weight on those seeds")
    is_sampled: bool = Field(description="There are too many splits, so some were drawn at random")
    performance: MeanScores
    equal: MeanScores
    wins: int = Field(description="Splits in which performance weights had the higher score")
    losses: int = Field(description="Splits in which equal weights had")

    __str__ = Tabular.__repr__

    @computed_field(description="Of the combined scores. Above 1 favours performance weights")  # type: ignore[prop-decorator]
    @property
    def ratio(self) -> float:
        return (self.performance.combined_score + _TINY) / (self.equal.combined_score + _TINY)

    @computed_field(description="`neither` unless the ratio and the wins agree")  # type: ignore[prop-decorator]
    @property
    def better(self) -> Literal["performance", "equal", "neither"]:
        if self.ratio > _ALIKE and self.wins > self.losses:
            return "performance"
        return "equal" if self.ratio < 1 / _ALIKE and self.losses > self.wins else "neither"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        verdict = {
            "performance": "did better than",
            "equal": "did worse than",
            "neither": "did neither clearly better nor clearly worse than",
        }[self.better]
        return (
            f"On seeds that were held out, performance weights {verdict} equal weights: their "
            f"combined score was {show(self.ratio, 3)} times as high on average, and the higher "
            f"one in {self.wins:,} of {counted(self.splits, 'split')}."
        )

    @property
    def method(self) -> str:
        """How the seeds were split, in words."""
        words = (
            f"These are {self.weighting}. Each split found them from {self.seeds - self.held_out} "
            f"of the {self.seeds} seeds, and scored the result on the other {self.held_out}."
        )
        if self.is_sampled:
            words += " The splits are a random sample of all that are possible."
        if self.unscored:
            words += f" In {self.unscored:,} more, nobody with a weight had answered those."
        return words

    def to_dict(self) -> dict[str, Column]:
        rows = [self.performance, self.equal]
        scores = numeric_columns(rows, "calibration", "information", "combined_score")
        return {"weights": ["Performance", "Equal"], **scores}

    @property
    def caption(self) -> str:
        return f"{self.summary} {self.method}"


def can_cross_validate(pool: Pool) -> bool:
    scoring = pool.marginals.scoring
    scored = int(np.count_nonzero(~np.isnan(scoring.calibration)))
    return len(scoring.seeds) >= FEWEST_SEEDS and scored > 1


def cross_validation(pool: Pool) -> CrossValidation:
    """Of the pool's weights if they are by performance, and otherwise of global weights."""
    require_experts(pool)
    if not can_cross_validate(pool):
        raise ConflictError(
            "Cross-validation needs two experts who answered seeds, and {least} seeds that have a "
            "realisation and an answer.",
            least=FEWEST_SEEDS,
        )
    scoring, rule, settings = pool.marginals.scoring, pool.marginals.rule, pool.settings
    if not rule.by_performance:
        rule, settings = replace(rule, weighting="global"), settings.replace(weights="global")
    seeds, tests = len(scoring.seeds), splits(len(scoring.seeds))
    weighted, equal = cross_validate(scoring, rule, tests)
    ours, theirs = (each.calibration * each.information for each in (weighted, equal))
    if not (is_scored := ~np.isnan(ours)).any():
        raise ConflictError("No expert reaches the cut-off in any split. Lower it, or optimise it.")
    return CrossValidation(
        weighting=marginal_weights_in_words(settings),
        seeds=seeds,
        held_out=held_out_count(seeds),
        splits=is_scored.sum(),
        unscored=(~is_scored).sum(),
        is_sampled=len(tests) < comb(seeds, held_out_count(seeds)),
        performance=_means(weighted, is_scored),
        equal=_means(equal, is_scored),
        wins=np.count_nonzero(ours > theirs * (1 + _SAME_SCORE)),
        losses=np.count_nonzero(theirs > ours * (1 + _SAME_SCORE)),
    )


def _means(scores: HeldOutScores, is_scored: Mask) -> MeanScores:
    calibration, information = scores.calibration[is_scored], scores.information[is_scored]
    return MeanScores(
        calibration=calibration.mean(),
        information=information.mean(),
        combined_score=(calibration * information).mean(),
    )
