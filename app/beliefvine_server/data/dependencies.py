"""The form fields that say how an uploaded table is written."""

from typing import Annotated

from fastapi import Depends, Form

from beliefvine.io.tables.columns import Spelling
from beliefvine.numerals import DecimalMark
from beliefvine.values import Text

_MISSING = (
    "What stands for a missing value in a table of data, such as `-999; unknown; age: 99`. "
    "What looks like another code is refused, unless this is `none` or starts with `only`. "
    "`not NA` makes `NA` a state"
)


async def _spelling(
    decimal: Annotated[DecimalMark, Form(description="If the numbers do not show it")] = None,
    missing: Annotated[Text, Form(description=_MISSING)] = "",
) -> Spelling:
    return Spelling(decimal, missing)


GivenSpelling = Annotated[Spelling, Depends(_spelling)]
