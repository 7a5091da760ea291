"""A study seen through one source: a complete belief net, or a refusal that lists its gaps."""

from dataclasses import replace
from functools import cache
from itertools import compress

from beliefvine.belief_net import BeliefNet
from beliefvine.model.gaps import Filled, Gap, IncompleteError, gaps_of
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Node
from beliefvine.model.ranges import Statement, open_ends, unsaid_limits
from beliefvine.network.network import Network
from beliefvine.protocol.questions import question_id, statement
from beliefvine.protocol.scales import as_answered
from beliefvine.protocol.source import Source
from beliefvine.study.consensus_wording import basis_in_words
from beliefvine.study.study import Fill, Study
from beliefvine.values import DEFAULT_LEVELS


def resolve(study: Study, source: Source, fill: Fill | None = None) -> BeliefNet:
    """The net of a source's numbers, with gaps filled as `fill` says or else as the team chose."""
    source = Source(source)
    fill = fill or study.fills.get(source, Fill())
    if (source, fill) not in study.resolved:
        study.resolved[source, fill] = _resolve(study, source, fill)
    return study.resolved[source, fill]


def resolve_for_comparison(study: Study, expert: Source) -> BeliefNet:
    """An expert's net, with gaps filled as the team chose or else by the other experts' pool."""
    chosen = study.fills.get(expert, Fill())
    return resolve(
        study, expert, Fill(marginals=chosen.marginals or "pool", arcs=chosen.arcs or "pool")
    )


def _resolve(study: Study, source: Source, fill: Fill) -> BeliefNet:
    model = study.model
    if study.consensus and source == Source.POOL and fill != study.fills.get(source, Fill()):
        study = replace(study, fills={source: fill})  # which an agreed arc can rest on

    @cache
    def opinion_of(name: str) -> Opinion:
        if name == Source.POOL:
            return study.plenary_without(source).opinion
        if name == "independence":
            return Opinion({}, {n.id: dict.fromkeys(n.parent_ids, 0.0) for n in model.variables})
        return study.opinion(Source(name))

    own = opinion_of(source)
    interview = study.interview(source) if source.expert else None
    if interview and fill.arcs and fill.arcs != "independence" and gaps_of(own):
        # What the expert said must hold with the filled numbers in place, or else be a gap too.
        interview = interview.filled_from(opinion_of(fill.arcs))
        own = interview.opinion

    @cache
    def borrowed(filler: str, node: str) -> dict[str, float | None]:
        return opinion_of(filler).restatable(node, list(own.arcs[node]))

    marginals, arcs = dict(own.marginals), {node: dict(each) for node, each in own.arcs.items()}
    filled, missing = [], []
    for gap in gaps_of(own):
        filler = fill.arcs if gap.parent else fill.marginals
        if filler and not gap.parent and gap.node in opinion_of(filler).marginals:
            marginals[gap.node] = opinion_of(filler).marginals[gap.node]
        elif filler and gap.parent and borrowed(filler, gap.node)[gap.parent] is not None:
            arcs[gap.node][gap.parent] = borrowed(filler, gap.node)[gap.parent]
        else:
            missing.append(_explained(gap, study, source))
            continue
        filled.append(Filled(**dict(gap), filled_from=filler))
    if missing or not model.nodes:
        is_asked = source == Source.TEAM and any(n.ask.marginal or n.ask.arcs for n in model.nodes)
        raise IncompleteError(missing, are_asked=is_asked)

    def refill(gap: Gap) -> float:
        assert gap.parent
        if not fill.arcs or (number := opinion_of(fill.arcs).arcs[gap.node][gap.parent]) is None:
            raise IncompleteError([gap])
        filled.append(Filled(**dict(gap), filled_from=fill.arcs))
        return number

    whole = Opinion(marginals, arcs, model.copulas)
    in_order = Opinion({}, {n.id: whole.reordered(n.id, n.parent_ids) for n in model.variables})
    if interview:
        in_order = Opinion({}, as_answered(interview, in_order, refill))
    network = Network(
        {node: marginals[node] for node in in_order.arcs},
        in_order.with_zeros,
        model.spelt_out,
        model.state_values,
        model.binary_formulas,
        model.choices,
        copulas=model.copulas,
    )
    is_pooled = Source.POOL in (source, *(gap.filled_from for gap in filled))
    weighting = basis_in_words(study.plenary_without(source)) if is_pooled else None
    givers = {gap.node: Source(gap.filled_from) for gap in filled if gap.kind == "marginal"}
    open_ranges = [
        each
        for node in model.variables
        if not node.states and unsaid_limits(node)
        for each in open_ends(
            node, marginals[node.id], _statements(study, source, givers.get(node.id, source), node)
        )
    ]
    return BeliefNet(model, network, source, tuple(filled), weighting, tuple(open_ranges))


def _statements(study: Study, source: Source, giver: Source, node: Node) -> list[Statement] | None:
    """What the experts behind a marginal said of it, or None if the marginal is the team's."""
    if giver == Source.TEAM or not node.ask.marginal:
        return None
    if giver == Source.POOL and (agreed := study.plenary.agreed_on(node)) and agreed.marginal:
        stated = agreed.consensus.quantiles
        values = stated.values if stated else agreed.marginal.quantile(DEFAULT_LEVELS).tolist()
        return [Statement(values)]
    if giver == Source.POOL:
        pool = study.pool_without(source)
        speakers = list(compress(pool.interviews, pool.marginals.shares(node)))
    else:
        speakers = [study.interview(giver)]
    answers = (each.question(question_id(node)).answer for each in speakers)
    return [statement(answer) for answer in answers if answer]


def _explained(gap: Gap, study: Study, source: Source) -> Gap:
    """The pool's number can be missing although it was answered or agreed, which needs saying."""
    parent = study.model.by_id[gap.parent] if gap.parent else None
    id = question_id(study.model.by_id[gap.node], parent)
    if source == Source.POOL and (standing := study.plenary.standings.get(id)):
        return gap.replace(note=f"its consensus is {standing.state}")
    answered = (each.opinion.arcs[gap.node][gap.parent] for each in study.panel if gap.parent)
    if source != Source.POOL or all(each is None for each in answered):
        return gap
    return gap.replace(
        note="it was answered, but by nobody with a weight who also answered the arcs before it. "
        "Moving it up among the parents may let those answers count"
    )
