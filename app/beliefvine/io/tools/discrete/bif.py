"""The Bayesian Interchange Format."""

import re
from collections.abc import Iterator
from itertools import product

from beliefvine.io.tools.discrete import cells
from beliefvine.io.tools.discrete.export import Export, disguise, quote
from beliefvine.io.tools.discrete.names import state_ids
from beliefvine.messages import Message

# pgmpy starts a block at these words, wherever they stand outside one.
_BLOCK = re.compile("variable|probability")
# It also starts a row at these, even within an id, if what follows could begin a number.
_ROW = re.compile(r"(table|default)(?=[\deE])")


def write_bif(export: Export) -> Iterator[bytes]:
    export.network.require_decided(Message("BIF has no decision nodes."))
    return _blocks(export)


def _blocks(export: Export) -> Iterator[bytes]:
    network = export.network
    name = _capitalise(_BLOCK, export.id)
    ids = {node: _capitalise(_ROW, legal) for node, legal in export.ids.items()}
    title = _string(disguise(_BLOCK, export.name))
    yield f"network {name} {{\n    property title = {title};\n}}\n".encode()
    states = {
        node: [_capitalise(_BLOCK, _capitalise(_ROW, state)) for state in state_ids(cuts)]
        for node, cuts in network.cuts.items()
    }
    for node in export.parents_first:
        x, y = export.centres[node]
        yield (
            f"variable {ids[node]} {{\n"
            f"    type discrete [ {len(states[node])} ] {{ {', '.join(states[node])} }};\n"
            f"    property title = {_string(export.captions[node].title)};\n"
            f"    property note = {_string(export.note(node))};\n"
            f"    property position = ({x}, {y});\n}}\n"
        ).encode()
    for node in export.parents_first:
        parents = network.parents[node]
        given = f" | {', '.join(ids[parent] for parent in parents)}" if parents else ""
        yield f"probability ( {ids[node]}{given} ) {{\n".encode()
        # Readers disagree on the order of a `table` with parents, so each row names its states.
        heads = (
            f"({', '.join(combination)})" if parents else "table"
            for combination in product(*(states[parent] for parent in parents))
        )
        for block in cells.rows(network.tables[node], ", "):
            lines = [f"    {head} {row};\n" for row, head in zip(block, heads, strict=False)]
            yield "".join(lines).encode()
        yield b"}\n"


def _capitalise(keywords: re.Pattern[str], name: str) -> str:
    return keywords.sub(lambda word: word[0].capitalize(), name)


def _string(text: str) -> str:
    """A string literal. A property ends at any semicolon, so that becomes a full-width one."""
    return quote(text.replace(";", "；"))
