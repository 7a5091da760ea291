"""Requests and replies about a consensus."""

from pydantic import Field

from beliefvine.fitting.quantile_fits import misfit
from beliefvine.messages import Message
from beliefvine.study.agreeing import ArcProposal, MarginalProposal
from beliefvine.study.consensus import Consensus
from beliefvine.study.plenary import ConsensusState, Standing
from beliefvine_server.edits import Edit


class MarginalConsensusEdit(MarginalProposal, Edit):
    """Give a `marginal`, or else set `is_pool`."""


class ArcConsensusEdit(ArcProposal, Edit):
    """Give a `value`, or else set `is_pool`."""


class RecordedConsensus(Consensus):
    """A consensus as it was recorded, and whether it counts."""

    node: str
    parent: str | None
    state: ConsensusState = Field(
        description="Only one that is `agreed` counts. One that is `waiting` does again once the "
        "earlier arcs of its node have numbers"
    )
    cause: Message | None = Field(description="Why it does not count")
    implied: float | None = Field(
        description="Of an arc that counts: the conditional rank correlation that the pool has"
    )
    misfit: Message | None = Field(description="Where it fits the group's quantiles badly")
    notice: str | None = Field(default=None, description="What this edit did to another consensus")

    @classmethod
    def of(cls, standing: Standing, notice: str | None = None) -> "RecordedConsensus":
        consensus = standing.consensus
        marginal, stated = standing.marginal or consensus.marginal, consensus.quantiles
        return cls.model_construct(
            **dict(consensus.replace(marginal=marginal)),
            node=standing.node.id,
            parent=standing.parent.id if standing.parent else None,
            state=standing.state,
            cause=standing.cause,
            implied=standing.rank_correlation,
            misfit=misfit(marginal, stated.levels, stated.values) if marginal and stated else None,
            notice=notice,
        )
