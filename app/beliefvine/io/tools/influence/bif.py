"""The Bayesian Interchange Format."""

import re
from operator import contains

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.io.tools.influence.blocks import C_COMMENTS, Block, items, parse, plain_string
from beliefvine.io.tools.influence.diagram import Diagram, DiagramNode, centre, numbers
from beliefvine.messages import Quoted
from beliefvine.model.limits import Limits
from beliefvine.numerics.normal import Array

# JavaBayes writes this property as one string.
_POSITION = re.compile(r'property\s+"?position\s*=\s*\(([^()]*)\)')


def read_bif(text: str, limits: Limits) -> Diagram:
    file = parse(text, C_COMMENTS)
    tables = {each.words[1]: each for each in file.of_kind("probability") if each.words[1:]}
    nodes = [
        _node(each, tables.get(each.words[-1], Block(""))) for each in file.of_kind("variable")
    ]
    title = plain_string(next(file.of_kind("network"), Block(""))["property title"])
    diagram = Diagram(title, "", nodes, limits)
    for name, block in tables.items():
        node = diagram.node_of_table(name)
        if all(diagram.shape(node)):
            diagram.fill(node, _cells(diagram, node, block))
    return diagram


def _node(block: Block, table: Block) -> DiagramNode:
    name = block.words[-1]
    position = _POSITION.search(";".join(block.statements))
    return DiagramNode(
        name,
        title=plain_string(block["property title"]),
        comment=plain_string(block["property note"]),
        centre=centre(position[1], name) if position else None,
        parents=table.words[2:],
        states=items(" ".join(next(block.of_kind("type"), Block("")).statements)),
    )


def _cells(diagram: Diagram, node: DiagramNode, block: Block) -> Array:
    """From one `table`, in which the node's own state changes slowest, or from rows by name."""
    rows, states = diagram.shape(node)
    parents = [diagram.by_name[parent].states for parent in node.parents]
    places = [{state: place for place, state in enumerate(each)} for each in parents]
    table, is_named = np.full((rows, states), np.nan), np.zeros(rows, dtype=bool)

    def row_of(text: str) -> Array:
        if len(row := numbers(text, node.name)) != states:
            raise InvalidInputError(
                "A row of the table of {name} has {given:,} entries for {states:,} states.",
                name=Quoted(node.name),
                given=len(row),
                states=states,
            )
        return row

    def place_of(given: list[str]) -> int:
        if len(given) != len(places) or not all(map(contains, places, given)):
            raise InvalidInputError(
                "The table of {name} has a row for {given}, which are not its parents' states.",
                name=Quoted(node.name),
                given=Quoted(", ".join(given)),
            )
        row = 0
        for state, own, all_states in zip(given, places, parents, strict=True):
            row = row * len(all_states) + own[state]
        return row

    default = ""
    for statement in block.statements:
        if statement.startswith("table"):
            cells = numbers(statement.removeprefix("table"), node.name)
            return cells.reshape(states, rows).T if cells.size == states * rows else cells
        if statement.startswith("default"):
            default = statement.removeprefix("default")
        elif statement.startswith("("):
            head, _, row = statement.rpartition(")")
            place = place_of(items(head))
            table[place], is_named[place] = row_of(row), True
    if default:
        table[~is_named] = row_of(default)
    return table
