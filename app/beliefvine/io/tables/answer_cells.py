"""Four points, chips or chances as the text of one cell: `0; 10; 20; 30 | 2; 5; 3`."""

import re
from typing import Any

from beliefvine.amounts import cell_reader, read_amount
from beliefvine.errors import InvalidInputError
from beliefvine.messages import Numeral
from beliefvine.numerals import exact
from beliefvine.protocol.events import Judgement
from beliefvine.protocol.methods import CONTINUOUS_METHODS
from beliefvine.protocol.methods.roulette import whole_chips

EXAMPLES = {
    "four_point": "10; 25; 60; 80%",
    "roulette": "0; 10; 20; 30 | 4; 11; 5",
    "probabilities": "10; 20; 40 | 10%; 45%; 90%",
}
_MOST_NUMBERS = 200


def write_numbers(said: Judgement) -> str:
    """The numbers in the order of the method's fields, with a bar between two lists."""
    fields = [getattr(said, name) for name in CONTINUOUS_METHODS[said.method].needs]
    lists = fields if isinstance(fields[0], tuple) else [fields]
    return " | ".join("; ".join(map(_unambiguous, numbers)) for numbers in lists)


def read_numbers(method: str, text: str, unit: str) -> dict[str, Any]:
    """The fields of a `Judgement`, as `write_numbers` or a person has written them."""
    lists = [[each.strip() for each in part.split(";") if each.strip()] for part in text.split("|")]

    def values(cells: list[str], unit: str = "") -> list[float]:
        return [read_amount(cell, unit, cell_reader(None)) for cell in cells[:_MOST_NUMBERS]]

    match method, lists:
        case "four_point", [[*range, confidence]] if len(range) == 3:
            numbers = [*values(range, unit), *values([confidence])]
            return dict(zip(CONTINUOUS_METHODS["four_point"].needs, numbers, strict=True))
        case "roulette", [edges, chips]:
            return {"edges": values(edges, unit), "chips": list(map(whole_chips, values(chips)))}
        case "probabilities", [given, chances]:
            return {"values": values(given, unit), "probabilities": values(chances)}
    raise InvalidInputError(
        "Write an answer by {method} like this: {example}. The sheet's Notes say more.",
        method=method,
        example=EXAMPLES[method],
    )


def _unambiguous(number: float) -> str:
    """With a fourth decimal where three could be taken for thousands."""
    return Numeral(re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", exact(number)))
