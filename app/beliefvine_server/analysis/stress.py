"""The stress test, as the API gives it."""

from typing import Annotated

from pydantic import BaseModel, Field

from beliefvine import BeliefNet
from beliefvine.messages import Message
from beliefvine.model.outcomes import MOST_STATISTICS, ChanceBeyond, Outcome, Statistic
from beliefvine.network.copulas import Copula
from beliefvine.network.evidence import Observation
from beliefvine.progress import tracked
from beliefvine.protocol.source import Source
from beliefvine.results.figures import Figure
from beliefvine.results.stress.best_options import Best, BestOptions
from beliefvine.results.stress.node import USUAL_ARCS, ArcStress, NodeStress
from beliefvine.results.stress.trials import Move, Trial
from beliefvine.results.summaries import if_any
from beliefvine.values import Line, Number, Value
from beliefvine_server.inquiries import Basis, basis_of

_MOST_TARGETS, _MOST_ARCS = 20, 50


class StressRequest(Value):
    targets: tuple[Line, ...] = Field(
        default=(),
        max_length=_MOST_TARGETS,
        description="Nodes for which to give their own statistics. Without any here, in "
        "`thresholds` or in `statistics`, the outcomes",
    )
    thresholds: dict[Line, Number] = Field(
        default={},
        max_length=_MOST_TARGETS,
        description="By node id, a value. The chance above it is given in place of its statistics",
    )
    statistics: dict[Line, Annotated[tuple[Statistic, ...], Field(max_length=MOST_STATISTICS)]] = (
        Field(default={}, max_length=_MOST_TARGETS, description="By node id, in place of its own")
    )
    evidence: dict[Line, Observation] = Field(default={})
    source: Source = Source.TEAM
    arcs: int = Field(
        default=USUAL_ARCS, ge=0, le=_MOST_ARCS, description="How many to try one at a time"
    )


class ArcEnds(BaseModel):
    parent: str
    node: str


class FamilyResult(BaseModel):
    figures: tuple[Figure, ...] = Field(description="Empty if there is no result")
    is_clear: list[bool] = Field(
        description="For each, whether it differs from that as modelled by more than the errors"
    )
    left: list[ArcEnds] = Field(
        description="Arcs that keep their own family, as the vine would be too wide otherwise"
    )
    problem: Message | None = Field(description="Why there is no result, or why arcs are `left`")

    @classmethod
    def of(cls, trial: Trial, modelled: Trial) -> "FamilyResult":
        moves = (Move.of(modelled, trial, place) for place in range(len(trial.figures)))
        return cls(
            figures=trial.figures,
            is_clear=[bool(each and each.is_clear) for each in moves],
            left=[ArcEnds(**arc._asdict()) for arc in trial.left],
            problem=trial.problem,
        )


class ArcResult(ArcEnds):
    rank_correlation: float
    copula: Copula = Field(description="Its own")
    under: dict[Copula, FamilyResult] = Field(
        description="The `leading` statistic, if this arc alone had each family"
    )

    @classmethod
    def of(cls, arc: ArcStress) -> "ArcResult":
        own = arc.under[arc.copula]
        return cls(
            parent=arc.parent,
            node=arc.node,
            rank_correlation=arc.rank_correlation,
            copula=arc.copula,
            under={copula: FamilyResult.of(each, own) for copula, each in arc.under.items()},
        )


class NodeTest(BaseModel):
    node: str
    choices: Annotated[
        dict[str, str], if_any("The option of each open choice on which the node depends")
    ] = {}
    verdict: Message
    remarks: list[Message]
    modelled: tuple[Figure, ...] = Field(description="Empty if there is a `problem`")
    problem: Message | None
    under: dict[Copula, FamilyResult] = Field(description="With each family for all arcs")
    leading: int = Field(description="The place in `modelled` of the statistic that moves most")
    bearing_arcs: int = Field(description="How many arcs can change the result")
    arcs: list[ArcResult] = Field(description="Those that were tried. The first matters most")
    too_wide: list[ArcEnds] = Field(description="Arcs that could not be tried")
    arcs_verdict: Message | None

    @classmethod
    def of(cls, test: NodeStress) -> "NodeTest":
        return cls(
            node=test.node,
            choices=dict(test.choices),
            verdict=test.verdict,
            remarks=test.remarks,
            modelled=test.modelled.figures,
            problem=test.modelled.problem,
            under={name: FamilyResult.of(each, test.modelled) for name, each in test.under.items()},
            leading=test.leading,
            bearing_arcs=len(test.part.arcs),
            arcs=[*map(ArcResult.of, test.arcs)],
            too_wide=[ArcEnds(**arc._asdict()) for arc in test.too_wide],
            arcs_verdict=test.arcs_verdict,
        )


class BestOptionsResult(BaseModel):
    verdict: Message
    modelled: Best
    under: dict[Copula, Best]

    @classmethod
    def of(cls, found: BestOptions) -> "BestOptionsResult":
        return cls(verdict=found.verdict, modelled=found.modelled, under=found.under)


class StressResult(Basis):
    tests: list[NodeTest] = Field(description="For each target, and each option that it has")
    best_options: BestOptionsResult | None = Field(
        description="If the objective is among the targets, and depends on an open choice"
    )


def stress_test(net: BeliefNet, request: StressRequest) -> StressResult:
    asked: dict[str, Outcome | None] = dict.fromkeys(request.targets)
    for id in dict.fromkeys([*request.thresholds, *request.statistics]):
        above = [ChanceBeyond(above=request.thresholds[id])] if id in request.thresholds else []
        asked[id] = Outcome.parse({"statistics": [*above, *request.statistics.get(id, ())]})
    found = net.stress_test(asked or None, request.evidence, arcs=request.arcs)
    return StressResult(
        tests=[*map(NodeTest.of, tracked(found.tests, is_uneven=True))],
        best_options=found.best_options and BestOptionsResult.of(found.best_options),
        **basis_of(net),
    )
