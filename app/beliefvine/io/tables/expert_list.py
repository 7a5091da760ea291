"""The names in a pasted list of people: lines, mail recipients, or the rows of a spreadsheet."""

import re
from collections.abc import Sequence
from typing import Literal

from beliefvine.errors import AmbiguityError
from beliefvine.io.tables import dialect
from beliefvine.io.tables.spreadsheet import plain_name
from beliefvine.messages import Quoted

# What a line with several parts and no address holds.
PerLine = Literal["one", "several"] | None

_ADDRESS = re.compile(r"<?[^\s<>,;\"]{1,64}@[^\s<>,;\"]+>?")
_NAME = re.compile(
    r"(full|first|last|given|family|sur|experts?|participants?)?(names?|naam|nom|nombre)"
    r"|experts?|participants?|voornaam|achternaam|vorname|nachname|prénom|apellidos?"
)
_TITLE_LINES = 6
_MAIL = re.compile(r"e?-?mail.*")


def read_expert_list(pasted: str, per_line: PerLine = None) -> list[str]:
    """Raises `AmbiguityError` for a line that could be one person or several."""
    lines = [line for line in dialect.unfenced(pasted).splitlines() if line.strip()]
    for count, line in enumerate(lines[:_TITLE_LINES], start=1):
        if "@" in line:
            break
        separator = _separator(line)
        header = [plain_name(cell).strip('":') for cell in line.split(separator)]
        is_wide = len(header) > 1
        has_names = any(map(_NAME.fullmatch, header)) and (is_wide or count == 1)
        if has_names or (is_wide and any(map(_MAIL.fullmatch, header))):
            return _names_below(header, separator, lines[count:], per_line)
    return [name for line in lines for name in _names_on(line, per_line)]


def _names_below(
    header: Sequence[str], separator: str, lines: Sequence[str], per_line: PerLine
) -> list[str]:
    places = [place for place, heading in enumerate(header) if _NAME.fullmatch(heading)]
    names = []
    for line in lines:
        cells = _cells(line, separator)
        if len(cells) == len(header) > 1:
            name = " ".join(cells[place] for place in places or [0]).strip()
            names += [name] if name else _names_on(line, "one")
        else:
            names += _names_on(line, per_line)
    return names


def _separator(line: str) -> str:
    return next((each for each in dialect.SEPARATORS if each in line), "\t")


def _cells(line: str, separator: str) -> list[str]:
    found = dialect.records("the list", line, separator, strict=False)
    return [" ".join(cell.split()) for _, cells in found for cell in cells]


def _names_on(line: str, per_line: PerLine) -> list[str]:
    if addresses := list(_ADDRESS.finditer(line)):
        starts = [0, *(each.end() for each in addresses)]
        before = [
            line[start : each.start()] for start, each in zip(starts, addresses, strict=False)
        ]
        after = line[starts[-1] :]
        if len(addresses) == 1:
            return [_person(before[0]) or _person(after) or addresses[0][0].strip("<>")]
        names = [
            _person(own) or each[0].strip("<>") for own, each in zip(before, addresses, strict=True)
        ]
        return names + _names_on(after.lstrip(",; "), per_line)
    separator = _separator(line)
    parts = list(filter(None, _cells(line, separator)))
    if len(parts) < 2:
        return parts
    is_inverted = separator == "," and len(parts) == 2 and any(" " not in each for each in parts)
    if per_line == "one" or (not per_line and (separator == "\t" or is_inverted)):
        return [_person(line)]
    if per_line or separator == ";":
        return parts
    raise AmbiguityError(
        "Is {line} one expert, or {count}?",
        {"One expert a line": {"per_line": "one"}, "Several a line": {"per_line": "several"}},
        line=Quoted(line.strip()[:100]),
        count=len(parts),
        field="per_line",
    )


def _person(text: str) -> str:
    """The name among one person's details, which comes first and may fill two cells."""
    cells: Sequence[str] = [
        name for cell in re.split("[\t;|]", text) if (name := " ".join(cell.split()).strip('",() '))
    ]
    is_split = len(cells) > 1 and " " not in cells[0] + cells[1]
    return " ".join(cells[: 1 + is_split]).replace('"', "")
