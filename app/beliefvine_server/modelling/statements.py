"""The team's arcs into one node, stated by every method."""

from beliefvine.analysis.rank_correlations import attained_rank_correlation
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Node
from beliefvine.protocol.methods import ARC_METHODS, ArcTerms, stated_median
from beliefvine.protocol.team_arcs import arc_scales
from beliefvine_server.modelling.schemas import ArcStatement


def arc_statements(model: Model, node: Node) -> list[ArcStatement]:
    if not node.parents:
        return []
    parents = [model.by_id[parent] for parent in node.parent_ids]
    boundaries = {
        n.key: stated_median(n.marginal)
        for n in (node, *parents)
        if n.marginal and n.marginal.has_atoms
    }
    terms = [
        ArcTerms(node, parent, parents[:place], boundaries, model.details.cases)
        for place, parent in enumerate(parents)
    ]
    attained = _attained(model, node)
    return [
        ArcStatement(
            parent=arc.id,
            given=node.parent_ids[:place],
            copula=arc.copula,
            wording={name: str(ARC_METHODS[name].wording(terms[place])) for name in scale.methods},
            units={name: str(ARC_METHODS[name].unit(terms[place])) for name in scale.methods},
            answers={
                method: scale.answer(method, arc.rank_correlation)
                for method in scale.methods
                if arc.rank_correlation is not None
            },
            bounds={method: scale.bounds(method) for method in scale.methods},
            only_conditional=scale.why_only_conditional if scale.is_approximate else None,
            attained=None if arc.rank_correlation is None else attained.get(arc.id),
        )
        for place, (arc, scale) in enumerate(
            zip(node.parents, arc_scales(model, node), strict=True)
        )
    ]


def _attained(model: Model, node: Node) -> dict[str, float | None]:
    def has_ties(parent: str) -> bool:
        pair = node, model.by_id[parent]
        is_known = all(each.marginal or not each.states for each in pair)
        return is_known and any(each.marginal and each.marginal.has_atoms for each in pair)

    if not (tied := list(filter(has_ties, node.parent_ids))):
        return {}
    network = Opinion.of_team(model).ancestral(node.id).sketch
    return {parent: attained_rank_correlation(network, parent, node.id) for parent in tied}
