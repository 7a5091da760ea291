"""Hugin's `.net`."""

from beliefvine.errors import InvalidInputError
from beliefvine.io.tools.influence.blocks import Block, items, parse, plain_string, unescaped
from beliefvine.io.tools.influence.diagram import (
    Diagram,
    DiagramNode,
    Kind,
    centre,
    interval_names,
    numbers,
)
from beliefvine.model.limits import Limits

# By the word before the name, which may itself follow `discrete` or `continuous`.
_KINDS: dict[str, Kind] = {
    "node": "chance",
    "decision": "decision",
    "utility": "utility",
    "function": "other",
}


def read_hugin(text: str, limits: Limits) -> Diagram:
    file = parse(text, r"%[^\n]*")
    body = next(file.of_kind("class"), file)
    if len(list(file.of_kind("class"))) > 1 or any(body.of_kind("instance")):
        raise InvalidInputError(
            "It is made of classes. Save it from Hugin as one network without instances."
        )
    net = next(file.of_kind("net"), body)
    potentials = {each.words[1]: each for each in body.of_kind("potential") if each.words[1:]}
    nodes = [
        _node(block, potentials.get(block.words[-1], Block("")))
        for block in body.blocks
        if len(block.words) > 1 and block.words[-2] in _KINDS and block.words[0] != "potential"
    ]
    diagram = Diagram(plain_string(net["name"]), plain_string(net["HR_Desc"]), nodes, limits)
    for name, potential in potentials.items():
        node = diagram.node_of_table(name)
        if node.kind == "chance" and node.states and potential["data"]:
            diagram.fill(node, numbers(potential["data"], name), are_weights=True)
    return diagram


def _node(block: Block, potential: Block) -> DiagramNode:
    *_, kind, name = block.words
    values, edges = numbers(block["state_values"], name).tolist(), []
    states = list(map(unescaped, items(block["states"])))
    if block["subtype"] == "interval" and len(values) == len(states) + 1:
        edges, states = values, states if all(states) else interval_names(values)
    elif block["subtype"] == "number" and len(values) == len(states):
        states = [f"{value:.12g}" for value in values]
    point = centre(block["position"], name)
    return DiagramNode(
        name,
        _KINDS[kind],
        title=plain_string(block["label"]),
        comment=plain_string(block["HR_Desc"]),
        centre=point and (point[0], -point[1]),
        parents=potential.words[2:],
        states=states,
        edges=edges,
        has_equation=bool(potential["model_data"]) or block.words[0] == "continuous",
    )
