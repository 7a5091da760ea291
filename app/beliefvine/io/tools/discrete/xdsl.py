"""GeNIe's network file."""

from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from beliefvine.io.tools.discrete import cells
from beliefvine.io.tools.discrete.export import Export
from beliefvine.io.tools.discrete.names import state_ids

_HALF_WIDTH, _HALF_HEIGHT = 80, 30


def write_xdsl(export: Export) -> Iterator[bytes]:
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<smile version="1.0" id="{export.id}" numsamples="10000">\n\t<nodes>\n'
    ).encode()
    for node in export.parents_first:
        lines = [f'<state id="{state}" />' for state in state_ids(export.network.cuts[node])]
        if node in export.network.choices:
            lines = [f'\t\t<decision id="{export.ids[node]}">', *lines]
            yield ("\n\t\t\t".join(lines) + "\n\t\t</decision>\n").encode()
            continue
        if parents := export.parent_ids(node):
            lines.append(f"<parents>{' '.join(parents)}</parents>")
        lines = [f'\t\t<cpt id="{export.ids[node]}">', *lines, "<probabilities>"]
        yield "\n\t\t\t".join(lines).encode()
        yield from cells.flat(export.network.tables[node], " ", " ")
        yield b"</probabilities>\n\t\t</cpt>\n"
    yield (
        "\t</nodes>\n\t<extensions>\n"
        f'\t\t<genie version="1.0" app="Beliefvine" name={quoteattr(export.name)}>\n'
    ).encode()
    for node in export.parents_first:
        x, y = export.centres[node]
        corners = f"{x - _HALF_WIDTH} {y - _HALF_HEIGHT} {x + _HALF_WIDTH} {y + _HALF_HEIGHT}"
        yield (
            f'\t\t\t<node id="{export.ids[node]}">\n'
            f"\t\t\t\t<name>{_text(export.captions[node].title)}</name>\n"
            '\t\t\t\t<interior color="e5f6f7" />\n'
            '\t\t\t\t<outline color="000080" />\n'
            '\t\t\t\t<font color="000000" name="Arial" size="8" />\n'
            f"\t\t\t\t<position>{corners}</position>\n"
            f"\t\t\t\t<comment>{_text(export.note(node))}</comment>\n"
            "\t\t\t</node>\n"
        ).encode()
    yield b"\t\t</genie>\n\t</extensions>\n</smile>\n"


def _text(text: str) -> str:
    return escape(text, {"\r": "&#13;"})
