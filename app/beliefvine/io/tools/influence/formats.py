"""The formats of diagrams, by their files' endings."""

import re
from collections.abc import Callable

from beliefvine.errors import RefusalError
from beliefvine.io.text import read_text
from beliefvine.io.tools.assessments import Imported
from beliefvine.io.tools.influence.bif import read_bif
from beliefvine.io.tools.influence.conversion import convert_diagram
from beliefvine.io.tools.influence.diagram import Diagram
from beliefvine.io.tools.influence.genie import read_genie
from beliefvine.io.tools.influence.hugin import read_hugin
from beliefvine.io.tools.influence.netica import read_netica
from beliefvine.io.upload import Upload, ending_of
from beliefvine.model.limits import Limits

READERS: dict[str, Callable[[str, Limits], Diagram]] = {
    ".xdsl": read_genie,
    ".net": read_hugin,
    ".bif": read_bif,
    ".dne": read_netica,
    ".dnet": read_netica,
}


def read_diagram(upload: Upload) -> Imported | None:
    """None unless the upload is one file of these formats."""
    if len(upload.files) != 1 or not (read := READERS.get(ending_of(upload.files[0]))):
        return None
    name, content = upload.files[0]
    try:
        text = re.sub(r"\r\n?", "\n", read_text(content))
        return convert_diagram(read(text, upload.limits), upload.name)
    except RefusalError as refusal:
        raise refusal.within("{file}: {reason}", file=name) from None
