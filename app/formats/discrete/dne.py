"""Netica's network file, with continuous nodes whose levels are the cuts."""

from collections.abc import Iterator

from app.formats.discrete import cells
from app.formats.discrete.export import Export
from app.numerals import exact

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
        levels = ", ".join(map(exact, export.network.cuts[node].edges)).replace("inf", "INFINITY")
        yield (
            f"\nnode {export.ids[node]} {{\n"
            "\tkind = NATURE;\n\tdiscrete = FALSE;\n\tchance = CHANCE;\n"
            f"\tlevels = ({levels});\n"
            f"\tparents = ({', '.join(export.parent_ids(node))});\n"
            "\tprobs =\n\t\t("
        ).encode()
        yield from cells.flat(export.network.tables[node], ", ", ",\n\t\t ")
        yield (
            ");\n"
            f"\ttitle = {_string(caption.title)};\n"
            f"\tcomment = {_string(export.note(node))};\n"
            f"\tvisual V1 {{\n\t\tcenter = ({x}, {y});\n\t\t}};\n"
            "\t};\n"
        ).encode()
    yield b"};\n"


def _string(text: str) -> str:
    """The file is ASCII, so other characters are the escaped bytes of their UTF-8."""
    return f'"{text.encode().decode("latin-1").translate(_ESCAPES)}"'
