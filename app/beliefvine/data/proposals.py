"""The copulas that a table of data calls for, arc by arc, and taking them into a model."""

from collections.abc import Callable, Sequence

import numpy as np

from beliefvine.data.evidence_words import evidence_in_words
from beliefvine.data.matching import Matching
from beliefvine.data.results import ArcEvidence, CopulaEvidence, CopulaPolicy
from beliefvine.errors import InvalidInputError, TooLargeError, TooWideError
from beliefvine.fitting.mixed_arcs import network_of_scores
from beliefvine.fitting.node_vine import complete_rows, select_copulas
from beliefvine.fitting.selection import Selection
from beliefvine.inference.pair_copula.vine import compiled_vine, planned_cells
from beliefvine.messages import Message, NodeId
from beliefvine.model import editing
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.network.network import Arcs, Network
from beliefvine.numerics.normal import Array
from beliefvine.progress import tracked

# A policy for all arcs, or the pairs of a parent and a child whose proposals are to be taken.
Taking = CopulaPolicy | Sequence[tuple[str, str]]

# A node's arcs take a pair copula for each two of it and its parents. Each is fitted to fewer rows
# in a model that has more of them.
_MOST_PAIRS, _ROWS_IN_ALL, _FEWEST_ROWS, _MOST_ROWS = 1500, 600_000, 1000, 20_000
_COST_OF_TIES, _MOST_TESTED = 6, 5  # the latter in arcs of one node
_UNKNOWN_ARC = 0.3  # stands in for a number that is yet to come, as the arc will not be zero


def weigh_copulas(
    matching: Matching, nodes: Sequence[Node], only: str | None = None
) -> CopulaEvidence:
    """The evidence on each arc into these nodes, or on those from `only` one parent.

    The nodes have data, as do their parents.
    """
    model = matching.model
    if _pairs(nodes) > _MOST_PAIRS:
        raise TooLargeError("These are too many arcs to compare copulas for. Choose fewer nodes.")
    rows = _ROWS_IN_ALL // max(_pairs(model.variables), 1)
    arcs = [
        arc for node in tracked(nodes, is_uneven=True) for arc in _weighed(matching, node, rows)
    ]
    found = CopulaEvidence(arcs=[arc for arc in arcs if only in (None, arc.parent)])
    _mark_too_wide(model, found, planned_cells)
    return found


def nodes_to_weigh(model: Model, nodes: Sequence[Node], taking: Taking) -> Sequence[Node]:
    """Of the `nodes` that are fitted, those whose copulas are asked about."""
    if isinstance(taking, str):
        return [] if taking == "keep" else nodes
    named = {model.node(child).id for _, child in taking}
    return [node for node in nodes if node.id in named]


def taken(model: Model, evidence: CopulaEvidence, taking: Taking) -> list[ArcEvidence]:
    """The proposals that are asked for. Named ones must all be there, and fit together."""
    if isinstance(taking, str):
        if taking == "take":  # an integral can still prove too sharp, which its plan does not show
            _mark_too_wide(model, evidence, compiled_vine)
        return [arc for arc in evidence.proposals if taking == "take" and not arc.obstacle]
    proposals, chosen = {(arc.parent, arc.child): arc for arc in evidence.proposals}, []
    for link in dict.fromkeys((model.node(p).id, model.node(c).id) for p, c in taking):
        if link not in proposals:
            raise InvalidInputError(
                "Among the arcs that are fitted, the data proposes no other copula for one from "
                "{parent} to {child}.",
                parent=NodeId(link[0]),
                child=NodeId(link[1]),
                field="copulas",
            )
        chosen.append(proposals[link])
    if any(arc.proposed != "normal" for arc in chosen):
        compiled_vine(_sketch(model, _numbers(model, evidence), chosen))
    return chosen


def with_proposals(model: Model, proposals: Sequence[ArcEvidence]) -> Model:
    nodes = {arc.child: model.by_id[arc.child] for arc in proposals}
    for arc in proposals:
        nodes[arc.child] = editing.with_copulas(nodes[arc.child], {arc.parent: arc.family})
    return model.having(*nodes.values()) if nodes else model


def _pairs(nodes: Sequence[Node]) -> int:
    counts = (min(len(node.parents), _MOST_TESTED) for node in nodes)
    return sum(count * (count + 1) // 2 for count in counts)


def _rows(data: Array, affordable: int) -> Array | None:
    def some(count: int) -> Array | None:
        return complete_rows(data, min(max(count, _FEWEST_ROWS), _MOST_ROWS))

    if (rows := some(affordable)) is None:
        return None
    is_tied = any(2 * len(np.unique(column)) < len(rows) for column in rows.T)
    return some(affordable // _COST_OF_TIES) if is_tied else rows


def _weighed(matching: Matching, node: Node, most_rows: int) -> list[ArcEvidence]:
    model, family = matching.model, [*node.parent_ids[:_MOST_TESTED], node.id]
    why = next(filter(None, map(matching.on_biased, family)), None)
    rows = None if why else _rows(matching.values(family), most_rows)
    if rows is None:
        why = why or Message(
            "Too few rows have values that vary for {node} and all its parents.",
            node=NodeId(node.id),
        )
        return [_untested(node, place, why) for place in range(len(node.parents))]
    parents = {id: model.by_id[id].parent_ids for id in family} | {node.id: family[:-1]}
    found = select_copulas(rows, node.id, parents, model.copulas.get(node.id, {}))
    arcs = [_evidence(model, node, at, each) for at, each in enumerate(found.values())]
    if all(len(set(column.tolist())) == 2 for column in (rows[:, 0], rows[:, -1])):
        why = Message("Both have two values, which every copula fits alike.")
        arcs[0] = _untested(node, 0, why)
    why = Message("Only the first {count} arcs into a node are tested.", count=_MOST_TESTED)
    return arcs + [_untested(node, place, why) for place in range(len(arcs), len(node.parents))]


def _untested(node: Node, place: int, why: Message) -> ArcEvidence:
    arc = node.parents[place]
    return ArcEvidence(
        parent=arc.id, child=node.id, copula=arc.copula, verdict="untested", in_words=why
    )


def _evidence(model: Model, node: Node, place: int, found: Selection) -> ArcEvidence:
    arc = node.parents[place]
    return ArcEvidence(
        parent=arc.id,
        child=node.id,
        copula=arc.copula,
        verdict="proposed" if found.is_clear else "unclear" if found.shape else "consistent",
        proposed=found.likeliest if found.is_clear else None,
        shape=found.shape,
        rank_correlation=found.rank_correlation,
        log_likelihood_ratio=found.log_likelihood_ratio if found.likeliest else None,
        rows=found.rows,
        in_words=evidence_in_words(found, node, model.by_id[arc.id], place),
    )


def _numbers(model: Model, evidence: CopulaEvidence) -> Arcs:
    """The numbers that the model's arcs are likely to have after the fit."""
    arcs = {
        node.id: {
            arc.id: _UNKNOWN_ARC if arc.rank_correlation is None else arc.rank_correlation
            for arc in node.parents
        }
        for node in model.variables
    }
    for arc in evidence.arcs:
        if arc.rank_correlation is not None:
            arcs[arc.child][arc.parent] = arc.rank_correlation
    return arcs


def _sketch(model: Model, numbers: Arcs, proposals: Sequence[ArcEvidence]) -> Network:
    copulas = {node: dict(own) for node, own in model.copulas.items()}
    for arc in proposals:
        copulas.setdefault(arc.child, {})[arc.parent] = arc.family
    return network_of_scores(numbers, copulas)


def _mark_too_wide(
    model: Model, evidence: CopulaEvidence, check: Callable[[Network], object]
) -> None:
    """Gives an obstacle to each proposal that cannot be taken beside those with more evidence."""
    numbers, proposals = _numbers(model, evidence), evidence.proposals
    narrowing = [arc for arc in proposals if arc.proposed == "normal"]

    def admitted(kept: list[ArcEvidence], tried: list[ArcEvidence]) -> list[ArcEvidence]:
        try:
            check(_sketch(model, numbers, [*narrowing, *kept, *tried]))
        except TooWideError as refusal:
            if half := len(tried) // 2:
                return admitted(admitted(kept, tried[:half]), tried[half:])
            tried[0].obstacle = Message(
                "With the proposals that have more evidence, it would make the model too wide to "
                "compute. {why}"
                if kept
                else "It would make the model too wide to compute. {why}",
                why=refusal.message,
            )
            return kept
        return [*kept, *tried]

    if left := [arc for arc in proposals if arc.proposed != "normal" and not arc.obstacle]:
        admitted([], sorted(left, key=lambda arc: -(arc.log_likelihood_ratio or 0)))
