"""A dossier: what experts read about a study or about one of its quantities, in Markdown."""

from typing import Annotated

from pydantic import AfterValidator, Field

from beliefvine.values import Printable

LONGEST_DOSSIER = 30_000

Dossier = Annotated[
    Annotated[Printable, Field(max_length=LONGEST_DOSSIER)] | None,
    AfterValidator(lambda text: text if text and text.strip() else None),
    Field(description="Background for experts, in Markdown. An edit leaves their answers valid"),
]
