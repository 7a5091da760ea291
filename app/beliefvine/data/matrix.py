"""The numbers of a model's arcs, from a correlation matrix."""

from collections.abc import Sequence

import numpy as np

from beliefvine.data.children import SLIGHT, chosen_children, fit_with, listed_arcs
from beliefvine.data.results import Fit, first_few
from beliefvine.fitting.matrices import MatrixKind, arcs_from_matrix
from beliefvine.io.tables.names import Names
from beliefvine.messages import Message, NodeId, Quoted
from beliefvine.model.model import Model
from beliefvine.numerals import show
from beliefvine.numerics.normal import Array


def fit_to_matrix(
    model: Model,
    names: Sequence[str] | None,
    matrix: Array,
    kind: MatrixKind,
    children: Sequence[str] | None,
    *,
    keep_asking: bool = False,
) -> Fit:
    """As `fit_arcs`, from a matrix. Without `names`, its rows follow the model's variables.

    Arcs keep their copulas, and get the numbers that give the matrix under those.
    """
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

    nodes, notes = chosen_children(model, children, obstacle)
    # The other nodes' arcs count when the graph is compared with the matrix.
    graph = {id: [p for p in model.by_id[id].parent_ids if p in ids] for id in ids}
    read = arcs_from_matrix(matrix, kind, ids, graph, model.copulas)
    if read.largest_difference > SLIGHT:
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
    return fit_with(model, listed_arcs(model, arcs, arcs), first_few(unknown) + notes, keep_asking)
