from beliefvine.model.observations import checked_evidence
from beliefvine.network.evidence import Evidence, Measurement
from beliefvine.network.network import Network
from beliefvine.progress import tracked
from beliefvine.protocol.questions import question_id
from beliefvine.protocol.source import Source
from beliefvine.results.resolution import known
from beliefvine.study.disagreement import rank_disagreements
from beliefvine_server.access import Access
from beliefvine_server.panel.schemas import Discussion

# Arcs times nodes, among the ancestors of the target and the evidence.
_LARGEST_AWAITED, _LARGEST_AWAITED_IF_SAMPLED = 250_000, 2_500


def what_to_discuss(access: Access, target: str, evidence: Evidence) -> list[Discussion]:
    pooled = access.source(Source.POOL).network
    evidence = checked_evidence(access.model, evidence)
    track = iter if _is_awaited(pooled, target, evidence) else tracked
    found = rank_disagreements(pooled, access.study.pool, target, evidence, track)
    nodes = access.model.by_id
    return [
        Discussion(
            **dict(each.question),
            question=question_id(nodes[each.question.node], nodes.get(each.question.parent or "")),
            swing=each.swing,
            lowest=each.lowest.tolist(),
            highest=each.highest.tolist(),
            means=each.means and (known(each.means[0]), known(each.means[1])),
            ruled_out=each.ruled_out,
        )
        for each in found
    ]


def _is_awaited(pooled: Network, target: str, evidence: Evidence) -> bool:
    """Whether the limit on waiting applies only to each trial, and not to the whole ranking.

    A ranking cannot run as a job, so one of moderate size is given however long it takes.
    """
    involved = pooled.ancestry([target, *evidence])
    size = sum(map(len, involved.arcs.values())) * len(involved.arcs)
    if involved.formulas or any(isinstance(seen, Measurement) for seen in evidence.values()):
        return size <= _LARGEST_AWAITED_IF_SAMPLED
    return size <= _LARGEST_AWAITED or not evidence  # without any, no arc is tried
