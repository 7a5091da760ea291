"""The pool: the opinion that results from weighting the experts."""

from collections.abc import Sequence
from typing import Annotated, Literal
from uuid import UUID

import numpy as np
from pydantic import Field

from beliefvine.errors import ConflictError, InvalidInputError
from beliefvine.lazy import lazy
from beliefvine.messages import NodeId
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Node
from beliefvine.numerics.normal import Array
from beliefvine.protocol.interview import Interview
from beliefvine.scoring.classical import Weighting, WeightingRule
from beliefvine.study.arc_pool import ArcPool, d_calibration_scores
from beliefvine.study.marginal_pool import Curve, MarginalPool
from beliefvine.values import Line, Number, Value

Manual = dict[UUID, Annotated[Number, Field(ge=0, le=1e9)]]


class PoolSettings(Value):
    """The team's choice of weights, for marginals and for arcs."""

    weights: Weighting = Field(default="equal", description="For marginals")
    curve: Curve = Field(
        default="decision_maker",
        description="What a pooled marginal is: the classical decision maker's distribution, or "
        "the mixture of the experts' smooth curves, which is SHELF's linear pool",
    )
    optimise: bool = Field(default=False, description="Choose the cut-off that scores best")
    cut_off: Annotated[Number, Field(ge=0, le=1)] = 0.0
    overshoot: Annotated[Number, Field(ge=1e-6, le=10)] = 0.1
    power: Annotated[Number, Field(ge=0.01, le=1)] = Field(
        default=1.0, description="The calibration power, which multiplies the number of seeds"
    )
    manual: Manual = Field(default={}, description="By expert id. Whoever is absent has zero")
    dependence: Literal["equal", "manual", "global", "d_calibration"] = Field(
        default="equal", description="The weights for arcs"
    )
    manual_dependence: Manual = Field(default={}, description="As `manual`, for arcs")
    known: tuple[Line, ...] = Field(
        default=(),
        description="For d-calibration: nodes whose arcs the team knows, and asks anyway",
    )

    @property
    def rests_on_seeds(self) -> bool:
        return self.weights in ("global", "item") or self.dependence == "global"


class Pool:
    """A panel's answers under one weighting. Arrays have an entry for each of `interviews`."""

    def __init__(
        self, model: Model, interviews: Sequence[Interview], settings: PoolSettings, round: int = 1
    ) -> None:
        self.model, self.interviews, self.settings, self.round = model, interviews, settings, round

    def reweighted(self, **changes: object) -> "Pool":
        """The same answers, with other values for some fields of the settings."""
        settings = PoolSettings.parse(self.settings.model_dump() | changes)
        if settings == self.settings:
            return self
        return Pool(self.model, self.interviews, settings, self.round)

    @property
    def equally_weighted(self) -> "Pool":
        return self.reweighted(weights="equal", dependence="equal")

    @lazy
    def marginals(self) -> MarginalPool:
        settings, manual = self.settings, self._by_expert(self.settings.manual)
        rule = WeightingRule(settings.weights, settings.optimise, settings.cut_off, manual)
        return MarginalPool(
            self.model, self.interviews, rule, settings.overshoot, settings.curve, settings.power
        )

    @lazy
    def arcs(self) -> ArcPool:
        return ArcPool(self.interviews, self._weights_for_arcs())

    @lazy
    def opinion(self) -> Opinion:
        """The pooled numbers, and the team's own where experts are not asked."""
        marginals = {
            node.id: self.marginals.marginal(node) if node.ask.marginal else node.marginal
            for node in self.model.variables
        }
        arcs = {node.id: self.arcs.rank_correlations(node) for node in with_asked_arcs(self.model)}
        return Opinion(
            {node: marginal for node, marginal in marginals.items() if marginal},
            {**Opinion.of_team(self.model).arcs, **arcs},
            self.model.copulas,
        )

    @lazy
    def known_nodes(self) -> list[Node]:
        """The nodes whose arcs serve for d-calibration."""
        return [node for node in knowable(self.model) if node.key in self.settings.known]

    @lazy
    def d_calibration(self) -> Array:
        return d_calibration_scores(self.model, self.interviews, self.known_nodes)

    def _weights_for_arcs(self) -> Array:
        match self.settings.dependence:
            case "equal":
                return np.ones(len(self.interviews))
            case "manual":
                return self._by_expert(self.settings.manual_dependence)
            case "global":
                scoring = self.marginals.scoring
                rule = WeightingRule("global", self.settings.optimise, self.settings.cut_off)
                return scoring.global_weights(scoring.decision_maker(rule).cut_off)
            case "d_calibration":
                if not self.known_nodes:
                    raise ConflictError(
                        "Weights by d-calibration need a node whose arcs the team knows and asks "
                        "about anyway. Choose one, or other weights for dependence."
                    )
                return np.nan_to_num(self.d_calibration)

    def _by_expert(self, manual: Manual) -> Array:
        return np.array([manual.get(each.expert.id, 0.0) for each in self.interviews])


def with_asked_arcs(model: Model) -> list[Node]:
    """The nodes that have arcs about which experts are asked."""
    return [node for node in model.nodes if node.ask.arcs and node.parents]


def knowable(model: Model) -> list[Node]:
    """The nodes that can serve for d-calibration: experts are asked arcs that the team knows."""
    asked = with_asked_arcs(model)
    return [node for node in asked if all(arc.rank_correlation is not None for arc in node.parents)]


def known_keys(model: Model, names: Sequence[str]) -> list[str]:
    """`PoolSettings.known` for nodes that a user names by id or key. Each must be `knowable`."""
    keys = {name: node.key for node in knowable(model) for name in (node.id, node.key)}
    if unknown := [name for name in names if name not in keys]:
        raise InvalidInputError(
            "The arcs of {id} cannot serve for d-calibration: the team must have their numbers, "
            "and ask experts about them too.",
            id=NodeId(unknown[0]),
            field="known",
        )
    return [keys[name] for name in names]
