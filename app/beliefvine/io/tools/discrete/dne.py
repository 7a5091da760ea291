"""Netica's network file, with named states or else continuous nodes whose levels are the cuts."""

from collections.abc import Iterator

from beliefvine.discrete.cuts import Cuts
from beliefvine.io.tools.discrete import cells
from beliefvine.io.tools.discrete.export import Export
from beliefvine.io.tools.discrete.names import state_ids
from beliefvine.numerals import exact

_ESCAPES = {byte: f"\\{byte:02X}" for byte in range(256) if not 32 <= byte < 127} | {
    ord("\n"): "\\n",
    ord('"'): '\\"',
    ord("\\"): "\\\\",
}


def write_dne(export: Export) -> Iterator[bytes]:
    yield (
        "// ~->[DNET-1]->~\n\n"
        f"bnet {export.id} {{\n"
        "autoupdate = TRUE;\n"
        f"title = {_string(export.name)};\n\n"
        "visual V1 {\n\tdefdispform = BELIEFBARS;\n\tnodelabeling = TITLE;\n\t};\n"
    ).encode()
    for node in export.parents_first:
        caption, (x, y) = export.captions[node], export.centres[node]
        cuts = export.network.cuts[node]
        yield (
            f"\nnode {export.ids[node]} {{\n"
            f"\tkind = {'DECISION' if cuts.is_choice else 'NATURE'};\n{_states(cuts)}"
            f"\tparents = ({', '.join(export.parent_ids(node))});\n"
        ).encode()
        if not cuts.is_choice:
            yield b"\tprobs =\n\t\t("
            yield from cells.flat(export.network.tables[node], ", ", ",\n\t\t ")
            yield b");\n"
        yield (
            f"\ttitle = {_string(caption.title)};\n"
            f"\tcomment = {_string(export.note(node))};\n"
            f"\tvisual V1 {{\n\t\tcenter = ({x}, {y});\n\t\t}};\n"
            "\t};\n"
        ).encode()
    yield b"};\n"


def _states(cuts: Cuts) -> str:
    if cuts.names:
        values = ", ".join(map(exact, cuts.state_values or ()))
        return (
            f"\tdiscrete = TRUE;\n\tchance = {'DETERMIN' if cuts.is_choice else 'CHANCE'};\n"
            f"\tstates = ({', '.join(state_ids(cuts))});\n"
            f"\tstatetitles = ({', '.join(map(_string, cuts.names))});\n"
        ) + f"\tlevels = ({values});\n" * bool(values)
    levels = ", ".join(map(exact, cuts.edges)).replace("inf", "INFINITY")
    return f"\tdiscrete = FALSE;\n\tchance = CHANCE;\n\tlevels = ({levels});\n"


def _string(text: str) -> str:
    """A string literal in ASCII, in which other characters are the escaped bytes of their UTF-8."""
    return f'"{text.encode().decode("latin-1").translate(_ESCAPES)}"'
