"""A node that adds up the rows of a table."""

from collections.abc import Iterator, Sequence

from beliefvine.formula.groups import as_argument
from beliefvine.messages import Message, Quoted, Series
from beliefvine.model import editing
from beliefvine.model.grouping import members_taken, regrouped
from beliefvine.model.model import Model
from beliefvine.model.names import id_for
from beliefvine.model.outcomes import Mean, Outcome, Percentile
from beliefvine.model.phrases import some_titles
from beliefvine.model.quantities import Node, NodeFields

_OUTCOME = Outcome(statistics=(Percentile(level=0.8), Percentile(level=0.5), Mean()))


def addends(model: Model, nodes: Sequence[Node]) -> list[Node]:
    """Those that are amounts, and not made of others. A parent in a unit of its own is none."""
    parents = {id for node in model.nodes for id in node.parent_ids}
    amounts = [node for node in nodes if not (node.states_or_options or model.inputs[node.id])]
    units = {node.unit for node in amounts if node.id not in parents}
    return [node for node in amounts if node.unit in units]


def with_total(model: Model, nodes: Sequence[Node]) -> tuple[Model, list[Message]]:
    """The model with an outcome that sums the `addends` among these nodes, and notes on it.

    It takes them by their groups, so that later lines join it. Those without a group get one.
    """
    lines = addends(model, nodes)
    if len(units := sorted({node.unit for node in lines} - {""})) > 1:
        listed = Series(map(Quoted, units), last=" and ", most=5)
        return model, [Message("There is no total, as the rows are in {units}.", units=listed)]
    if not lines:
        return model, [Message("There is no total, as no row is an amount.")]
    name = id_for("costs" if "cost" in model.details.name.lower() else "lines", model.taken_ids)
    model = regrouped(model, {node.id: name for node in lines if not node.group})
    ids, terms = {node.id for node in lines}, []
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
    return editing.add(model, Node.new(NodeFields.parse(fields))), list(_notes(nodes, lines))


def _notes(nodes: Sequence[Node], lines: Sequence[Node]) -> Iterator[Message]:
    ids, parents = {node.id for node in lines}, {id for node in nodes for id in node.parent_ids}
    if absent := [node.title for node in nodes if node.id not in ids]:
        yield Message("The total leaves out {rows}.", rows=some_titles(absent))
    if both := [node.title for node in lines if node.id in parents]:
        yield Message("The total includes these parents too: {rows}.", rows=some_titles(both))
    if not any(node.parents for node in lines):
        yield Message(
            "The total takes its rows as independent. If they tend to be high together, it is too "
            "narrow until you give them a common parent."
        )


def note_on_uncounted(model: Model, new: Sequence[Node]) -> Message | None:
    """Says so if a formula takes a group, and new amounts are in no formula."""
    used = {id for node in model.nodes for id in model.causes(node)}
    loose = [node.title for node in addends(model, new) if node.id not in used]
    if not (loose and (total := next((n for n in model.nodes if members_taken(model, n)), None))):
        return None
    return Message(
        "{total} does not include {rows}. To count a row, give it a group that its formula takes.",
        total=Quoted(total.title),
        rows=some_titles(loose),
    )
