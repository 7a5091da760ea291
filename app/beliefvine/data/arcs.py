"""The numbers of a model's arcs, from a table of data or from a correlation matrix."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from beliefvine.data.matching import Matching
from beliefvine.data.results import Fit, FittedArc, first_few, some_nodes
from beliefvine.errors import InvalidInputError
from beliefvine.fitting.arcs import conditional_rank_correlations
from beliefvine.fitting.correlations import Correlations, Ties
from beliefvine.fitting.matrices import MatrixKind, arcs_from_matrix
from beliefvine.io.tables.names import Names
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.model import editing
from beliefvine.model.model import Model
from beliefvine.model.quantities import Arc, Node
from beliefvine.network.network import Arcs
from beliefvine.numerals import show
from beliefvine.numerics.normal import Array

# Why a node has no data, by its id.
Obstacle = Callable[[str], Message | None]

# A difference in a correlation that is too small to mention.
_SLIGHT = 0.005
NO_TIES = Message("No column has heavy ties, so their treatment changes nothing.")


def obstacle_to_arcs(node: Node, obstacle: Obstacle) -> Message | None:
    """Why a node's arcs cannot be fitted. As each is given the earlier ones, all need data."""
    return next(filter(None, map(obstacle, [node.id, *node.parent_ids])), None)


def fit_arcs(
    matching: Matching, children: Sequence[str] | None, ties: Ties, *, keep_asking: bool = False
) -> Fit:
    """Fit the arcs into the `children`, or by default into all nodes for which the data allows it.

    Experts are no longer asked for these arcs, unless `keep_asking`.
    """
    nodes, notes = _chosen(matching.model, children, matching.obstacle)
    return _fitted(matching, nodes, notes, ties, keep_asking)


def with_arcs(model: Model, links: Iterable[tuple[str, str]]) -> Model:
    """The model with an arc, as yet without a number, for each pair of a parent and a child."""
    for parent, child in links:
        model = editing.add_arc(model, model.node(child), model.node(parent))
    return model


def add_arcs(
    matching: Matching, links: Sequence[tuple[str, str]], ties: Ties, *, keep_asking: bool = False
) -> Fit:
    """Add arcs from parents to children, and fit all arcs into those where the data allows it."""
    model = with_arcs(matching.model, links)
    matching = Matching(model, matching.table, ignore_gaps=matching.ignore_gaps)
    nodes, notes = _fittable(_distinct(model, (child for _, child in links)), matching.obstacle)
    return _fitted(matching, nodes, notes, ties, keep_asking) if nodes else Fit(model, [], notes)


def fit_to_matrix(
    model: Model,
    names: Sequence[str] | None,
    matrix: Array,
    kind: MatrixKind,
    children: Sequence[str] | None,
    *,
    keep_asking: bool = False,
) -> Fit:
    """As `fit_arcs`, from a matrix. Without `names`, its rows follow the model's variables."""
    ids, unknown = [node.id for node in model.variables], []
    if names:
        found = Names(model.nodes).match(names)
        rows = [at for at, name in enumerate(names) if name in found and found[name].is_variable]
        ids, matrix = [found[names[at]].id for at in rows], matrix[np.ix_(rows, rows)]
        unknown = [
            Message("The row {name} names no node.", name=Quoted(name))
            for name in names
            if name not in found
        ]

    def obstacle(id: str) -> Message | None:
        return None if id in ids else Message("{node} has no row in the matrix.", node=NodeId(id))

    nodes, notes = _chosen(model, children, obstacle)
    # The other nodes' arcs count when the graph is compared with the matrix.
    graph = {id: [p for p in model.by_id[id].parent_ids if p in ids] for id in ids}
    read = arcs_from_matrix(matrix, kind, ids, graph)
    if read.largest_difference > _SLIGHT:
        first, second = map(NodeId, read.pair)
        notes.append(
            Message(
                "The graph cannot hold all of the matrix. The rank correlation of {first} and "
                "{second} differs most, by {difference}. More arcs would help.",
                first=first,
                second=second,
                difference=show(read.largest_difference, 2),
            )
        )
    arcs = {node.id: read.arcs[node.id] for node in nodes}
    return _result(model, _listed(arcs, arcs), first_few(unknown) + notes, keep_asking)


def _distinct(model: Model, ids_or_keys: Iterable[str]) -> list[Node]:
    return list({node.id: node for node in map(model.node, ids_or_keys)}.values())


def _chosen(
    model: Model, children: Sequence[str] | None, obstacle: Obstacle
) -> tuple[list[Node], list[Message]]:
    """The nodes to fit, and notes on the others. A node that is asked for must be fittable."""
    if children is None:
        if not (nodes := [node for node in model.variables if node.parents]):
            raise InvalidInputError("The model has no arcs yet. Draw some first.")
    elif not (nodes := _distinct(model, children)):
        raise InvalidInputError("Choose at least one node.")
    if roots := [node for node in nodes if not node.parents]:
        raise InvalidInputError("{node} has no arcs to fit.", node=NodeId(roots[0].id))
    fittable, notes = _fittable(nodes, obstacle)
    if not fittable or (notes and children):
        raise InvalidInputError(Series(notes, " "))
    return fittable, notes


def _fittable(nodes: Sequence[Node], obstacle: Obstacle) -> tuple[list[Node], list[Message]]:
    reasons = [(node, obstacle_to_arcs(node, obstacle)) for node in nodes]
    notes = [
        Message("The arcs of {node} cannot be fitted. {reason}", node=NodeId(node.id), reason=why)
        for node, why in reasons
        if why
    ]
    return [node for node, why in reasons if not why], first_few(notes)


def _fitted(
    matching: Matching, nodes: Sequence[Node], notes: list[Message], ties: Ties, keep_asking: bool
) -> Fit:
    parents = {node.id: node.parent_ids for node in nodes}
    ids = list(dict.fromkeys(id for node in nodes for id in (*node.parent_ids, node.id)))

    def arcs_of(found: Correlations) -> Arcs:
        return conditional_rank_correlations(found.matrix, ids, parents, found.rows)

    latent = matching.correlations(ids, "latent")
    tied = [matching.model.by_id[id] for id in compress(ids, latent.is_tied)]
    average = matching.correlations(ids, "average") if tied else latent
    used, unused = (latent, average) if ties == "latent" else (average, latent)
    arcs = other = arcs_of(used)
    with suppress(InvalidInputError):  # columns may be collinear under one treatment alone
        other = arcs_of(unused)
    listed = _listed(arcs, other)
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
    if used.repair > _SLIGHT:
        notes.append(
            Message(
                "The pairs' correlations contradict each other, and were adjusted by up to "
                "{change}.",
                change=show(used.repair, 2),
            )
        )
    return _result(matching.model, listed, notes, keep_asking)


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


def _listed(arcs: Arcs, others: Arcs) -> list[FittedArc]:
    """`others` are the same arcs under the other treatment of ties."""
    return [
        FittedArc(
            parent=parent,
            child=child,
            rank_correlation=own,
            with_other_ties=None if np.isclose(other := others[child][parent], own) else other,
        )
        for child, given in arcs.items()
        for parent, own in given.items()
    ]


def _result(model: Model, arcs: list[FittedArc], notes: list[Message], keep_asking: bool) -> Fit:
    """The fit in which these arcs replace all those into their children."""
    parents: dict[str, list[Arc]] = {}
    for arc in arcs:
        fields = {"id": arc.parent, "rank_correlation": arc.rank_correlation}
        parents.setdefault(arc.child, []).append(Arc.parse(fields))
    nodes = [
        node.replace(
            parents=tuple(parents[node.id]),
            ask=node.ask if keep_asking else node.ask.replace(arcs=False),
        )
        for node in map(model.node, parents)
    ]
    return Fit(model.having(*nodes), nodes, notes, arcs=arcs)
