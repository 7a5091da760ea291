"""A node that adds up the rows of a table."""

from collections.abc import Sequence

from beliefvine.errors import InvalidInputError
from beliefvine.formula.groups import as_argument
from beliefvine.messages import Quoted, Series
from beliefvine.model import editing
from beliefvine.model.grouping import regrouped
from beliefvine.model.model import Model
from beliefvine.model.names import id_for
from beliefvine.model.outcomes import Mean, Outcome, Percentile
from beliefvine.model.quantities import Node, NodeFields

_OUTCOME = Outcome(statistics=(Percentile(level=0.8), Percentile(level=0.5), Mean()))


def addends(model: Model, nodes: Sequence[Node]) -> list[Node]:
    """Those that are amounts, and neither a parent of another node nor made of others."""
    causes = {id for node in model.nodes for id in model.causes(node)}
    return [
        node
        for node in nodes
        if not (node.states_or_options or node.id in causes or model.inputs[node.id])
    ]


def with_total(model: Model, lines: Sequence[Node]) -> Model:
    """The model with an outcome that sums the lines by their groups, so that later lines join it.

    Those without a group get one.
    """
    if len(units := sorted({node.unit for node in lines} - {""})) > 1:
        raise InvalidInputError(
            "The rows cannot be added up, as they are in {units}.",
            units=Series(map(Quoted, units), last=" and ", most=5),
            field="total",
        )
    name = id_for("costs" if "cost" in model.details.name.lower() else "lines", model.taken_ids)
    model = regrouped(model, {node.id: name for node in lines if not node.group})
    ids, terms = dict.fromkeys(node.id for node in lines), []
    for group, members in model.groups.items():
        added = [id for id in members if id in ids]
        terms += [as_argument(group)] if added == members else added
    fields = {
        "id": id_for("total", model.taken_ids),
        "label": "Total",
        "unit": units[0] if units else "",
        "formula": f"sum({', '.join(terms)})",
        "outcome": _OUTCOME,
    }
    return editing.add(model, Node.new(NodeFields.parse(fields)))
