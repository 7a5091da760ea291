from beliefvine import BeliefNet
from beliefvine.model.observations import checked_evidence
from beliefvine.network.actions import acted, open_choices
from beliefvine.network.choices import combinations
from beliefvine.network.evidence import Evidence, Measurement
from beliefvine.progress import tracked
from beliefvine.protocol.questions import question_id
from beliefvine.protocol.source import Source
from beliefvine.results.resolution import known
from beliefvine.study.disagreement import rank_disagreements
from beliefvine_server.access import Access
from beliefvine_server.panel.schemas import Discussion

# Arcs times nodes, among the ancestors of the target and the evidence.
_LARGEST_AWAITED, _LARGEST_AWAITED_IF_SAMPLED = 250_000, 2_500
_MOST_AWAITED_IF_RARE = 20  # of those ancestors, as each substitution then takes seconds


def what_to_discuss(access: Access, target: str, evidence: Evidence) -> list[Discussion]:
    """The ranking or, if the target depends on open choices, one for each option in turn."""
    pooled = access.source(Source.POOL)
    evidence = checked_evidence(access.model, evidence)
    options = combinations(open_choices(pooled.network, evidence, [target]))
    is_awaited = len(options) == 1 and _is_awaited(pooled, target, evidence)
    track = iter if is_awaited else tracked
    nodes, pool, plenary = access.model.by_id, access.study.pool, access.study.plenary
    return [
        Discussion(
            **dict(each.question),
            choices=option,
            question=question_id(nodes[each.question.node], nodes.get(each.question.parent or "")),
            is_agreed=bool(plenary.agreed_on(nodes[each.question.node], each.question.parent)),
            swing=each.swing,
            lowest=each.lowest.tolist(),
            highest=each.highest.tolist(),
            means=each.means and (known(each.means[0]), known(each.means[1])),
            ruled_out=each.ruled_out,
        )
        for option in tracked(options)
        for each in rank_disagreements(pooled.network, pool, target, {**evidence, **option}, track)
    ]


def _is_awaited(pooled: BeliefNet, target: str, evidence: Evidence) -> bool:
    """Whether the limit on waiting applies only to each substitution, and not to the ranking.

    A ranking cannot run as a job, so one of moderate size is given however long it takes.
    """
    network, observed = acted(pooled.network, evidence)
    involved = network.ancestry([target, *observed])
    size = sum(map(len, involved.arcs.values())) * len(involved.arcs)
    if involved.formulas or any(isinstance(seen, Measurement) for seen in observed.values()):
        is_small = len(involved.arcs) + len(involved.trial_rows) <= _MOST_AWAITED_IF_RARE
        return size <= _LARGEST_AWAITED_IF_SAMPLED and (
            is_small or not _is_rare(pooled, target, evidence)
        )
    return size <= _LARGEST_AWAITED or not evidence  # without any, no arc is tried


def _is_rare(pooled: BeliefNet, target: str, evidence: Evidence) -> bool:
    """Whether a substitution needs the methods for rare events."""
    result = pooled.condition(evidence, target).quick
    if result.approach == "importance":
        return True
    return bool(result.pending) and result[target].headline.usual_value is not None
