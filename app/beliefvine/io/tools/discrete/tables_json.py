"""The tables as the API gives them, under the nodes' own ids."""

import json
from collections.abc import Iterator

from beliefvine.io.tools.discrete import cells
from beliefvine.io.tools.discrete.export import Export
from beliefvine.io.tools.discrete.names import state_labels


def write_json(export: Export) -> Iterator[bytes]:
    network = export.network
    yield f'{{"name": {json.dumps(export.name)}, "nodes": {{'.encode()
    for place, node in enumerate(network.ids):
        caption, cuts = export.captions[node], network.cuts[node]
        yield f"{',' if place else ''}\n{json.dumps(node)}: ".encode()
        if cuts.is_choice:
            yield json.dumps({**caption.plain(), "options": cuts.names}).encode()
            continue
        fields = {
            **caption.plain(),
            "cuts": cuts.in_units,
            "states": state_labels(cuts, caption.unit),
            "parents": network.parents[node],
        }
        yield f'{json.dumps(fields).removesuffix("}")}, "table": '.encode()
        yield from cells.nested(network.tables[node], ",", ",", "[]")
        yield b"}"
    yield b"\n}}\n"
