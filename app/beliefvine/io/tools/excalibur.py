"""EXCALIBUR's assessments (`.dtt`) and realisations (`.rls`), which have fixed columns.

After a header with the quantiles' levels, a `.dtt` has a line for each expert and item: the
expert's number (5 columns) and id (9), the item's number (6) and id (14), and then, parted by
spaces, the scale, the quantiles and any text. An `.rls` has a line for each item: its number (6)
and id (14), the realisation, the scale and any text. The two are joined by the items' ids.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.io.text import read_text
from beliefvine.io.tools.assessments import (
    ASSESSED,
    MISSING,
    Imported,
    Place,
    StudyBuilder,
    distinct,
    items_to_write,
    usable_quantiles,
)
from beliefvine.messages import Message, Quoted
from beliefvine.model.limits import Limits
from beliefvine.model.quantities import Node, Seed
from beliefvine.numerals import percent
from beliefvine.study.study import Study

CARRIED = ASSESSED
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
# An id, and how often it has come before: ids are cut to a width, so two may be the same.
_Key = tuple[str, int]


class _Realisation(NamedTuple):
    place: Place
    value: float | None
    text: str


def _lines(name: str, content: bytes) -> Iterator[tuple[Place, str]]:
    for number, line in enumerate(re.split(r"\r\n|\r|\n", read_text(content)), start=1):
        if line.strip(" \t\x1a\x00"):
            yield Message("Line {number} of {file}", number=number, file=name), line


def _number(place: Place, text: str) -> float | None:
    if not _NUMBER.fullmatch(text):
        raise InvalidInputError(
            "{place}: {text} is not a number.", place=place, text=Quoted(text[:30])
        )
    number = float(text.replace(",", "."))
    return None if number in MISSING else number


def _fields(place: Place, line: str, width: int, count: int) -> tuple[list[str], str]:
    """The `count` fields after the fixed columns, and the text that may follow them."""
    fields = line[width:].split(maxsplit=count)
    if not line[:5].strip().isdigit() or line[width : width + 1].strip() or len(fields) < count:
        raise InvalidInputError(
            "{place} is cut short, or its columns are out of place.", place=place
        )
    return fields[:count], " ".join(re.sub(r"[\x00-\x1f]", " ", "".join(fields[count:])).split())


def _read_realisations(name: str, content: bytes) -> dict[_Key, _Realisation]:
    realisations, seen = {}, Counter[str]()
    for place, line in _lines(name, content):
        (value, _), text = _fields(place, line, 20, 2)
        item = line[6:20].strip()
        seen[item] += 1
        realisations[item, seen[item]] = _Realisation(place, _number(place, value), text)
    if not realisations:
        raise InvalidInputError("{file} is empty.", file=name)
    return realisations


def read_excalibur(
    dtt: tuple[str, bytes], rls: tuple[str, bytes], limits: Limits | None = None
) -> Imported:
    """Reads a study from its two files, each as a name and its content."""
    realisations, lines = _read_realisations(*rls), _lines(*dtt)
    place, header = next(lines, (dtt[0], ""))
    found = re.search(r"NQ=\s*(\d+)\s*QU=(.*)", header, re.IGNORECASE)
    percents = [_number(place, text) or 0 for text in found[2].split()] if found else []
    if not found or len(percents) != int(found[1]):
        raise InvalidInputError(
            "{place} must state the quantiles, like 'NQ= 3 QU= 5 50 95'.", place=place
        )
    study = StudyBuilder(
        PurePath(dtt[0]).stem, [round(p / 100, 12) for p in percents], place, limits
    )

    seen: dict[tuple[int, str], Counter[str]] = {}
    last_places = {}
    for place, line in lines:
        (scale, *values), text = _fields(place, line, 34, 1 + len(percents))
        expert, item = (int(line[:5]), line[5:14].strip()), line[20:34].strip()
        own = seen.setdefault(expert, Counter())
        own[item] += 1
        key, last_places[expert] = (item, own[item]), place
        if key not in study.items:
            if len(seen) > 1:
                raise InvalidInputError(
                    "{place}: the first expert has no line for this {item}.",
                    place=place,
                    item=Quoted(item),
                )
            realisation = realisations.pop(key, _Realisation(place, None, ""))
            study.add_item(
                key,
                realisation.place,
                label=item,
                scale=scale,
                realisation=realisation.value,
                description=realisation.text or text,
            )
        if scale.lower() != {"linear": "uni", "log": "log"}[study.items[key].scale]:
            raise InvalidInputError(
                "{place}: {item} has another scale for the first expert.",
                place=place,
                item=Quoted(item),
            )
        widths = [len(value.upper().partition("E")[2]) for value in values]
        if widths[0] == 5 > widths[-1] and dtt[1].endswith(values[-1].encode()):
            raise InvalidInputError("{place} is cut short in its last number.", place=place)
        name = expert[1] or f"Expert {expert[0]}"
        study.add_answer(expert, name, key, place, [_number(place, value) for value in values])

    keys = [
        (item, n + 1) for item, count in next(iter(seen.values()), {}).items() for n in range(count)
    ]
    for expert, own in seen.items():
        if lacking := [item for item, count in keys if own[item] < count]:
            raise InvalidInputError(
                "{place}: the lines of {expert} end without {item}.",
                place=last_places[expert],
                expert=Quoted(expert[1]),
                item=Quoted(lacking[0]),
            )
    for (item, _), realisation in realisations.items():
        if realisation.value is not None:
            raise InvalidInputError(
                "{place}: {item} is not in {file}. Do the two files belong together?",
                place=realisation.place,
                item=Quoted(item),
                file=dtt[0],
            )
    return study.build()


def _written(value: float | None) -> str:
    """A number with EXCALIBUR's six digits, and more where those would round."""
    if value in MISSING:
        raise InvalidInputError("EXCALIBUR would read the value {value} as missing.", value=value)
    text = np.format_float_scientific(
        MISSING[0] if value is None else value, min_digits=5, exp_digits=4
    )
    return f"{text.upper():>14}"


def _latin(text: str) -> str:
    return " ".join(text.encode("cp1252", "replace").decode("cp1252").split())


def _text(item: Node | Seed, id: str) -> str:
    """What follows an item's numbers: its title unless that is its id, its unit and definition."""
    title, unit = item.title * (id != item.title), f"[{item.unit}]" * bool(item.unit)
    return _latin(f"{title} {unit} {item.description}")


def write_excalibur(study: Study, code: Callable[[str], str] = str) -> tuple[bytes, bytes]:
    """The contents of the `.dtt` and of the `.rls`."""
    items, levels = items_to_write(study, code), study.model.details.levels
    fits = [len(item.title) <= 14 and _latin(item.title) == item.title for item in items]
    ids = distinct(
        [item.title if fit else item.id for item, fit in zip(items, fits, strict=True)], 14
    )
    experts, answers = usable_quantiles(study)
    names = distinct([e.name if _latin(e.name) == e.name else e.code for e in experts], 8)
    scales = ["LOG" if item.scale == "log" else "UNI" for item in items]
    texts = list(map(_text, items, ids))
    percents = "".join(f" {percent(level):>3}" for level in levels)
    dtt = [f"* CLASS ASCII OUTPUT FILE. NQ={len(levels):4}   QU={percents}"]
    unanswered: Sequence[float | None] = [None] * len(levels)
    for e, name in enumerate(names):
        for i, id in enumerate(ids):
            values = " ".join(_written(value) for value in answers[i][e] or unanswered)
            text = texts[i] if e == 0 else ""
            dtt.append(f"{e + 1:5} {name:>8}{i + 1:5} {id:>14} {scales[i]} {values} {text}")
    realisations = [_written(getattr(item, "realisation", None)) for item in items]
    rls = [
        f"{i + 1:5} {id:>14} {realisations[i]} {scales[i]} {texts[i]}" for i, id in enumerate(ids)
    ]
    first, second = (
        "".join(line + "\r\n" for line in lines).encode("cp1252") for lines in (dtt, rls)
    )
    return first, second


def shortened(study: Study) -> list[str]:
    """What the fixed columns and the encoding take from this study's texts."""
    items, names = study.pool.marginals.items, [each.expert.name for each in study.panel]
    texts = [*names, *(f"{item.title} {item.unit} {item.description}" for item in items)]
    is_cut = any(len(name) > 8 for name in names) or any(len(item.title) > 14 for item in items)
    losses = {
        "names beyond 8 characters and ids beyond 14": is_cut,
        "letters outside Windows-1252": any(_latin(t) != " ".join(t.split()) for t in texts),
    }
    return [what for what, is_lost in losses.items() if is_lost]
