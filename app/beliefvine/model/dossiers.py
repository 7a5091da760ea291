"""A dossier: what experts read about a study or about one of its quantities, in Markdown."""

from typing import Annotated

from pydantic import AfterValidator, Field

from beliefvine.values import printable

LONGEST_DOSSIER = 30_000
STUDY = "study"  # stands for the study where a quantity has its key, which starts with a digit

Dossier = Annotated[
    Annotated[str, Field(max_length=LONGEST_DOSSIER), AfterValidator(printable)] | None,
    AfterValidator(lambda text: text if text and text.strip() else None),
    Field(description="Background for experts, in Markdown. An edit leaves their answers valid"),
]
