"""A pool's scores and weights as typed results, for the library, the API, pages and the report."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field

from beliefvine.errors import ConflictError
from beliefvine.numerals import counted, percent, show
from beliefvine.numerics.normal import Array
from beliefvine.scoring.classical import Combination, Weighting
from beliefvine.study.marginal_pool import Curve, MarginalPool
from beliefvine.study.panel_answers import PanelAnswers
from beliefvine.study.participation import LeftOut, OfExpert
from beliefvine.study.pooling import Pool, with_asked_arcs
from beliefvine.study.weighting import WEIGHT_NAMES
from beliefvine.tabular import Column, Table, Tabular

Score = Annotated[
    float | None, BeforeValidator(lambda x: None if x is None or math.isnan(x) else x)
]


class Scored(BaseModel):
    calibration: Score = Field(description="Statistical accuracy. Null without a seed to score")
    information: Score = Field(description="The mean over the seeds")

    @property
    def combined_score(self) -> float | None:
        """Calibration times information."""
        if self.calibration is None or self.information is None:
            return None
        return self.calibration * self.information


def score_columns(rows: Sequence[Scored]) -> dict[str, Column]:
    return numeric_columns(rows, "calibration", "information", "combined_score")


def numeric_columns(rows: Sequence[object], *names: str) -> dict[str, Column]:
    """Attributes of the rows as columns, with NaN where a row has none."""
    return {
        name.replace("_", " "): np.array([getattr(row, name, None) for row in rows], float)
        for name in names
    }


class ExpertScore(Scored, OfExpert):
    weight: float = Field(description="With item weights, the mean over the items")
    hits: list[int] = Field(description="The realisations in each bin between their quantiles")


class _ScoredCombination(Scored):
    information_on_all: Score = Field(description="The mean over all items")
    quantiles: dict[str, list[float] | None] = Field(description="By item. Null for a gap")


class PoolScores(_ScoredCombination):
    """The scores of the marginals that the source `pool` has, before any consensus."""

    curve: Curve

    @property
    def gaps(self) -> list[str]:
        """The items that nobody with a weight has answered."""
        return [id for id, values in self.quantiles.items() if values is None]


class DecisionMaker(_ScoredCombination):
    """Cooke's decision maker, whichever curve is in force. The cut-off is optimised for it."""

    cut_off: float


class Scores(Tabular, BaseModel):
    """The scores and weights of the experts, and the scores of their combination."""

    experts: list[ExpertScore] = Field(description="In the order added, without the excluded")
    pool: PoolScores
    decision_maker: DecisionMaker
    seeds: int = Field(description="With a realisation and an answer")
    fewest_seeds: int = Field(
        description="That any expert answered. It sets how sharp calibration is"
    )
    power: float = Field(description="The calibration power, which multiplies that number")
    weighting: Weighting = Field(exclude=True)

    __str__ = Tabular.__repr__

    @property
    def with_fewest_seeds(self) -> list[ExpertScore]:
        return [each for each in self.experts if sum(each.hits) == self.fewest_seeds]

    def to_dict(self) -> dict[str, Column]:
        """A row for each expert, then the decision maker, and the mixture if that is the pool."""
        combinations: dict[str, Scored] = {"Decision maker": self.decision_maker}
        if self.pool.curve == "mixture":
            combinations["Mixture"] = self.pool
        rows = [*self.experts, *combinations.values()]
        return {
            "expert": [*(each.name for each in self.experts), *combinations],
            "code": [getattr(row, "code", None) for row in rows],
            **score_columns(rows),
            **numeric_columns(rows, "weight"),
        }

    @property
    def caption(self) -> str:
        words = f"Scores on {counted(self.seeds, 'seed')}, with {WEIGHT_NAMES[self.weighting]}"
        if cut_off := self.decision_maker.cut_off:
            words += f" and the cut-off α = {show(cut_off, 4)}"
        if self.fewest_seeds < self.seeds:
            words += f". Calibration counts {self.fewest_seeds}, the fewest that anyone answered"
        if self.power != 1:
            words += f". The calibration power is {show(self.power)}"
        return f"{words}."


class DependenceWeight(OfExpert):
    d_calibration: Score
    weight: float


class PooledArc(BaseModel):
    node: str
    parent: str
    rank_correlation: float | None
    shares: dict[str, float] = Field(description="Who counts, by code")
    left_out: list[LeftOut]


class Dependence(Tabular, BaseModel):
    """The experts' weights for arcs, and the pooled arcs."""

    experts: list[DependenceWeight]
    arcs: list[PooledArc]
    distance_from_mean: float | None = Field(
        description="The largest difference between the pool's rank correlation matrix and the "
        "experts' mean"
    )

    __str__ = Tabular.__repr__

    def to_dict(self) -> dict[str, Column]:
        return {
            "expert": [each.name for each in self.experts],
            "code": [each.code for each in self.experts],
            **numeric_columns(self.experts, "d_calibration", "weight"),
        }


def require_experts(pool: Pool) -> None:
    if not pool.interviews:
        raise ConflictError("This model has no experts who count.")


def scores(pool: Pool) -> Scores:
    require_experts(pool)
    marginals = pool.marginals
    scoring, maker, weighting = marginals.scoring, marginals.decision_maker, pool.settings.weights
    has_answered = scoring.assessments.answered.any(axis=0)
    weights = maker.weights.sum(axis=0) if weighting == "item" else marginals.weights * has_answered
    columns = scoring.calibration, scoring.information, _normalised(weights), scoring.hits.tolist()
    return Scores(
        experts=[
            ExpertScore.of(each.expert, calibration=c, information=i, weight=weight, hits=hits)
            for each, c, i, weight, hits in zip(pool.interviews, *columns, strict=True)
        ],
        pool=PoolScores(**_fields(marginals, marginals.combination), curve=pool.settings.curve),
        decision_maker=DecisionMaker(**_fields(marginals, maker), cut_off=maker.cut_off),
        seeds=len(scoring.seeds),
        fewest_seeds=scoring.fewest_seeds,
        power=scoring.power,
        weighting=weighting,
    )


def _normalised(weights: Array) -> list[float]:
    return (weights / (weights.sum() or 1)).tolist()


def _fields(marginals: MarginalPool, combination: Combination) -> dict[str, Any]:
    quantiles = zip(marginals.items, marginals.in_units(combination.quantiles), strict=True)
    return {
        "calibration": combination.calibration,
        "information": combination.information,
        "information_on_all": combination.information_on_all,
        "quantiles": {item.id: None if np.isnan(q).any() else q.tolist() for item, q in quantiles},
    }


def pooled_quantiles(pool: Pool) -> Table:
    """A row for each item, with any realisation and the pool's quantiles in the item's unit."""
    require_experts(pool)
    items, levels = pool.marginals.items, pool.model.details.levels
    quantiles = pool.marginals.in_units(pool.marginals.combination.quantiles)
    whose = "mixture" if pool.settings.curve == "mixture" else "decision maker"
    columns = {
        "item": [item.id for item in items],
        "label": [item.title for item in items],
        "unit": [item.unit for item in items],
        **numeric_columns(items, "realisation"),
        **{f"{percent(level)}%": each for level, each in zip(levels, quantiles.T, strict=True)},
    }
    return Table(columns, f"The {whose}'s quantiles, with {WEIGHT_NAMES[pool.settings.weights]}.")


def weights_by_item(pool: Pool) -> Table:
    """A row for each item, with the weight of each expert under their code."""
    require_experts(pool)
    weights = zip(pool.interviews, pool.marginals.decision_maker.weights.T, strict=True)
    columns = {each.expert.code: column for each, column in weights}
    return Table({"item": [item.id for item in pool.marginals.items], **columns})


def dependence(pool: Pool) -> Dependence:
    require_experts(pool)
    model, experts = pool.model, [each.expert for each in pool.interviews]
    has_arcs = [
        any(q.rank_correlation is not None for q in each.arc_questions) for each in pool.interviews
    ]
    weights, asked = _normalised(pool.arcs.weights * has_arcs), with_asked_arcs(model)
    return Dependence(
        experts=[
            DependenceWeight.of(expert, d_calibration=score, weight=weight)
            for expert, score, weight in zip(experts, pool.d_calibration, weights, strict=True)
        ],
        arcs=[
            PooledArc(
                node=node.id,
                parent=parent,
                rank_correlation=pool.opinion.arcs[node.id][parent],
                shares={e.code: share for e, share in zip(experts, shares, strict=True) if share},
                left_out=PanelAnswers(pool, node, model.by_id[parent]).omissions,
            )
            for node in model.parents_first
            if node.ask.arcs
            for parent, shares in zip(node.parent_ids, pool.arcs.shares(node).tolist(), strict=True)
        ],
        distance_from_mean=pool.arcs.distance_from_mean(asked, pool.opinion) if asked else None,
    )
