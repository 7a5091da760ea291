"""Netica's `.dne`."""

import re
from bisect import bisect_right

from beliefvine.errors import InvalidInputError
from beliefvine.io.text import read_text
from beliefvine.io.tools.influence.blocks import C_COMMENTS, Block, items, parse
from beliefvine.io.tools.influence.diagram import (
    Diagram,
    DiagramNode,
    Kind,
    centre,
    interval_names,
    numbers,
)
from beliefvine.model.limits import Limits

_KINDS: dict[str, Kind] = {"NATURE": "chance", "DECISION": "decision", "UTILITY": "utility"}
_UNDEFINED = re.compile(r"\*|@\w+")
_ESCAPE = re.compile(r"((?:\\[0-9A-F]{2})+)|\\\n\s*|\\(.)")


def read_netica(text: str, limits: Limits) -> Diagram:
    if not (net := next(parse(text, C_COMMENTS).of_kind("bnet"), None)):
        raise InvalidInputError("It has no `bnet`, with which Netica's networks start.")
    blocks = list(net.of_kind("node"))
    nodes = list(map(_node, blocks))
    diagram = Diagram(_string(net["title"]), _string(net["comment"]), nodes, limits)
    for node, block in zip(nodes, blocks, strict=True):
        if node.kind == "chance" and block["probs"]:
            diagram.fill(node, numbers(_UNDEFINED.sub("nan", block["probs"]), node.name))
        elif node.kind == "chance" and block["functable"]:
            places = {state: place for place, state in enumerate(items(block["states"]))}
            places |= {f"#{place}": place for place in range(len(node.states))}
            outcomes = items(block["functable"])
            diagram.fill_deterministic(
                node, [places.get(each, _interval_of(each, node)) for each in outcomes]
            )
    return diagram


def _node(block: Block) -> DiagramNode:
    name, is_continuous = block.words[-1], block["discrete"] == "FALSE"
    levels = numbers(block["levels"], name).tolist()
    titles = [_unescaped(title) for title in items(block["statetitles"])]
    count = int(block["numstates"]) if re.fullmatch(r"[0-9]{1,3}", block["numstates"]) else 0
    states = (
        items(block["states"])
        or (interval_names(levels) if is_continuous else [f"{each:.12g}" for each in levels])
        or titles
        or [f"state {place}" for place in range(count)]
    )
    if len(titles) == len(states):
        states = [title or state for title, state in zip(titles, states, strict=True)]
    return DiagramNode(
        name,
        _KINDS.get(block["kind"] or "NATURE", "other"),
        title=_string(block["title"]),
        comment=_string(block["comment"]),
        unit=_string(block["units"]),
        centre=centre(next(block.of_kind("visual"), Block(""))["center"], name),
        parents=items(block["parents"]),
        states=states,
        edges=levels if is_continuous and len(levels) == len(states) + 1 else (),
        has_equation=bool(block["equation"]),
    )


def _interval_of(outcome: str, node: DiagramNode) -> int | None:
    """The state that holds a real value, among rising levels."""
    try:
        value = float(outcome)
    except ValueError:
        return None
    if not (node.edges and node.edges[0] <= value <= node.edges[-1]):
        return None
    if value in node.edges and node.edges.count(value) > 1:  # a state of one point
        return node.edges.index(value)
    return min(bisect_right(node.edges, value), len(node.states)) - 1


def _string(text: str) -> str:
    return _unescaped("".join(items(text)))


def _unescaped(string: str) -> str:
    """A backslash starts a byte in hexadecimal, a line's continuation or one character."""

    def meant(found: re.Match[str]) -> str:
        if found[1]:
            return read_text(bytes.fromhex(found[1].replace("\\", "")))
        return {"n": "\n", "t": "\t"}.get(found[2], found[2] or "")

    return _ESCAPE.sub(meant, string)
