"""The numbers of a model's arcs, and the copulas that are taken for them, from a table of data."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress

from beliefvine.data.children import (
    SLIGHT,
    chosen_children,
    distinct,
    fit_with,
    fittable_children,
    listed_arcs,
)
from beliefvine.data.matching import Matching
from beliefvine.data.proposals import Taking, nodes_to_weigh, taken, weigh_copulas, with_proposals
from beliefvine.data.results import CopulaEvidence, Fit, FittedArc, first_few, some_nodes
from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.fitting.arcs import conditional_rank_correlations
from beliefvine.fitting.correlations import Correlations, Ties
from beliefvine.fitting.mixed_arcs import arcs_from_rows, mixed_nodes
from beliefvine.messages import Message, NodeId
from beliefvine.model import editing
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.network.network import Arcs
from beliefvine.numerals import show
from beliefvine.progress import tracked

NO_TIES = Message("No column has heavy ties, so their treatment changes nothing.")


def fit_arcs(
    matching: Matching,
    children: Sequence[str] | None,
    ties: Ties,
    *,
    keep_asking: bool = False,
    copulas: Taking = "keep",
) -> Fit:
    """Fit the arcs into the `children`, or by default into all nodes for which the data allows it.

    Experts are no longer asked for these arcs, unless `keep_asking`. An arc keeps its family unless
    `copulas` takes the one that the data proposes.
    """
    nodes, notes = chosen_children(matching.model, children, matching.obstacle)
    return _with_copulas(matching, nodes, notes, ties, keep_asking, copulas)


def propose_copulas(matching: Matching, children: Sequence[str] | None = None) -> CopulaEvidence:
    """The evidence on the copulas of the arcs that `fit_arcs` would fit."""
    return weigh_copulas(matching, chosen_children(matching.model, children, matching.obstacle)[0])


def with_arcs(model: Model, links: Iterable[tuple[str, str]]) -> Model:
    """The model with an arc, as yet without a number, for each pair of a parent and a child."""
    for parent, child in links:
        model = editing.add_arc(model, model.node(child), model.node(parent))
    return model


def add_arcs(
    matching: Matching,
    links: Sequence[tuple[str, str]],
    ties: Ties,
    *,
    keep_asking: bool = False,
    copulas: Taking = "keep",
) -> Fit:
    """Add arcs from parents to children, and fit all arcs into those where the data allows it."""
    model = with_arcs(matching.model, links)
    matching = Matching(model, matching.table, ignore_gaps=matching.ignore_gaps)
    nodes, notes = fittable_children(
        distinct(model, (child for _, child in links)), matching.obstacle
    )
    if not nodes:
        return Fit(model, [], notes)
    return _with_copulas(matching, nodes, notes, ties, keep_asking, copulas)


def _with_copulas(
    matching: Matching,
    nodes: Sequence[Node],
    notes: list[Message],
    ties: Ties,
    keep_asking: bool,
    copulas: Taking,
) -> Fit:
    """The numbers come first, as they refuse the data that nothing can be fitted to."""
    fit = _fitted(matching, matching.model, nodes, notes, ties, keep_asking)
    try:
        evidence = weigh_copulas(matching, nodes_to_weigh(matching.model, nodes, copulas))
    except TooLargeError as refusal:
        if copulas != "propose":
            raise
        note = Message("The arcs' copulas were not tested. {why}", why=refusal.message)
        return replace(fit, notes=[*fit.notes, note])
    if proposals := taken(fit.model, evidence, copulas):
        model = with_proposals(matching.model, proposals)
        fit = _fitted(matching, model, nodes, notes, ties, keep_asking)
    for arc in proposals:
        arc.is_taken, arc.obstacle = True, None
    return replace(fit, notes=[*fit.notes, *evidence.notes], evidence=evidence)


def _fitted(
    matching: Matching,
    model: Model,
    nodes: Sequence[Node],
    notes: list[Message],
    ties: Ties,
    keep_asking: bool,
) -> Fit:
    """`model` is that of the matching, with the families under which to fit."""
    parents = {node.id: node.parent_ids for node in nodes}
    ids = list(dict.fromkeys(id for node in nodes for id in (*node.parent_ids, node.id)))

    graph = {node.id: node.parent_ids for node in model.variables}
    mixed = [id for id in mixed_nodes(graph, model.copulas) if id in parents]
    approximate: dict[str, Node] = {}

    def arcs_of(found: Correlations, treatment: Ties) -> Arcs:
        arcs = conditional_rank_correlations(found.matrix, ids, parents, found.rows)
        if mixed:
            data, biased = matching.values(ids), set(filter(matching.on_biased, ids))
            for id in tracked(mixed, is_uneven=True):
                arcs[id], is_from_rows = arcs_from_rows(
                    data, found, id, graph, model.copulas, treatment, biased
                )
                if not is_from_rows:
                    approximate[id] = model.by_id[id]
        return arcs

    latent = matching.correlations(ids, "latent")
    tied = [matching.model.by_id[id] for id in compress(ids, latent.is_tied)]
    average = matching.correlations(ids, "average") if tied else latent
    used = latent if ties == "latent" else average
    arcs = other = arcs_of(used, ties)
    if tied:
        with suppress(InvalidInputError):  # columns may be collinear under one treatment alone
            other = arcs_of(average, "average") if ties == "latent" else arcs_of(latent, "latent")
    listed = listed_arcs(model, arcs, other)
    notes = [*notes, _on_ties(tied, listed, ties)]
    if censored := [id for id in ids if matching.columns[id].censored is not None]:
        notes.append(
            Message(
                "Some values of {names} are limits, and count only as lying beyond them.",
                names=some_nodes([matching.model.by_id[id] for id in censored]),
            )
        )
    if imputed := matching.notes_on_imputation([matching.columns[id] for id in ids]):
        notes += first_few(imputed)
    elif (fewest := int(used.rows[used.rows > 0].min())) < matching.table.rows:
        notes.append(
            Message(
                "Cells are missing, so each pair uses the rows that have both: at least {count:,}.",
                count=fewest,
            )
        )
    if approximate:
        notes.append(
            Message(
                "Complete rows are too few for {names}, or no fair sample. So these arcs match the "
                "rank correlations that a normal copula would have, and are approximate.",
                names=some_nodes(list(approximate.values())),
            )
        )
    if used.repair > SLIGHT:
        notes.append(
            Message(
                "The pairs' correlations contradict each other, and were adjusted by up to "
                "{change}.",
                change=show(used.repair, 2),
            )
        )
    return fit_with(model, listed, notes, keep_asking)


def _on_ties(tied: Sequence[Node], arcs: Sequence[FittedArc], ties: Ties) -> Message:
    if not tied:
        return NO_TIES
    pairs = [(arc, other) for arc in arcs if (other := arc.with_other_ties) is not None]
    if not pairs:
        return Message("There are heavy ties in {names}.", names=some_nodes(tied))
    arc, other = max(pairs, key=lambda pair: abs(pair[0].rank_correlation - pair[1]))
    return Message(
        "There are heavy ties in {names}. Their treatment matters most for the arc from {parent} "
        "to {child}: it is {own}, and would be {other} with average ranks."
        if ties == "latent"
        else "There are heavy ties in {names}. Their treatment matters most for the arc from "
        "{parent} to {child}: it is {own}, and would be {other} with the latent correlation.",
        names=some_nodes(tied),
        parent=NodeId(arc.parent),
        child=NodeId(arc.child),
        own=show(arc.rank_correlation, spread=1),
        other=show(other, spread=1),
    )
