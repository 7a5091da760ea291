"""Hugin's network file."""

import re
from collections.abc import Iterator

from beliefvine.io.tools.discrete import cells
from beliefvine.io.tools.discrete.export import Export, disguise, quote
from beliefvine.io.tools.discrete.names import state_words

_KEYWORDS = re.compile(r"node\s|potential\s*\(|(states|data)\s*=|/(?=[/*])")


def write_net(export: Export) -> Iterator[bytes]:
    yield (
        f'net\n{{\n    name = "{export.id}";\n    node_size = (160 60);\n'
        f"    HR_Desc = {_string(export.name)};\n}}\n"
    ).encode()
    heights = [y for _, y in export.centres.values()]
    mirror = min(heights, default=0) + max(heights, default=0)  # Hugin's y points upwards
    for node in export.parents_first:
        x, y = export.centres[node]
        states = " ".join(f'"{word}"' for word in state_words(export.network.cuts[node]))
        kind = "decision" if node in export.network.choices else "node"
        yield (
            f"\n{kind} {export.ids[node]}\n{{\n"
            f"    label = {_string(export.captions[node].title)};\n"
            f"    position = ({x} {mirror - y});\n"
            f"    states = ({states});\n"
            f"    HR_Desc = {_string(export.note(node))};\n}}\n"
        ).encode()
    for node in export.parents_first:
        if node in export.network.choices:
            yield f"\npotential ({export.ids[node]})\n{{\n}}\n".encode()
            continue
        parents = export.parent_ids(node)
        family = " ".join([export.ids[node], "|", *parents]) if parents else export.ids[node]
        # pgmpy takes "node " for a declaration even at the end of an id.
        family = family.replace("node ", "node\n    ")
        yield f"\npotential ({family})\n{{\n    data = ".encode()
        yield from cells.nested(export.network.tables[node], " ", "\n        ", "()")
        yield b";\n}\n"


def _string(text: str) -> str:
    return quote(disguise(_KEYWORDS, text))
