"""What the strings of a stored study are, going by the name of their field or column.

A field that is not listed holds a term, so a new one is erased from unless it says otherwise.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter

from app.formats.snapshot import Snapshot
from app.judgement.answers import Answer
from app.runs.frozen import FrozenNetwork
from app.runs.schemas import Job

Role = Literal[
    "keyword",  # the program's own, such as the copula "frank"
    "prose",  # only ever read
    "term",  # compared with others, such as a label, a unit or a state
    "definition",  # a term that may be long
    "author",
    "id",
    "formula",
    "units",  # a scenario's `Meaning.terms`
    "column",  # of a data set, which finds its node by any likeness
    "level",  # a state in such a column
]

_FIELDS: dict[Role, str] = {
    "prose": "error given note rationale summary text weighting wording",
    "definition": "description",
    "author": "author resolved_by",
    "id": "id known node parent",
    "formula": "formula formulas",
    "units": "units",
    "column": "column",
    "level": "after before",
}
_ROLES = {field: role for role, fields in _FIELDS.items() for field in fields.split()}
_REFERENCE = re.compile(r"[a-z0-9:-]+")
# Objects whose keys are nodes' ids or keys, and not fields.
BY_NODE = frozenset(
    ("arcs", "captions", "cuts", "evidence", "formulas", "marginals", "states", "units")
)


def role_of(field: str, text: str) -> Role:
    is_reference = field in ("frame", "question", "source") and _REFERENCE.fullmatch(text)
    return "keyword" if is_reference or (field, text) in _keywords() else _ROLES.get(field, "term")


def walk(field: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The strings and objects within a JSON value, each with the field that holds it."""
    if isinstance(value, str | dict):
        yield field, value
    if isinstance(value, list):
        for each in value:
            if isinstance(each, str | dict | list):
                yield from walk(field, each)
    elif isinstance(value, dict):
        for key, each in value.items():
            if field in BY_NODE:
                yield "id", key
            if isinstance(each, str | dict | list):
                yield from walk(field if field in BY_NODE else key, each)


@cache
def _keywords() -> frozenset[tuple[str, str]]:
    """Each field that the stored types confine to fixed words, with each of those words."""
    schema = TypeAdapter(tuple[Snapshot, Answer, Job, FrozenNetwork]).json_schema()
    return frozenset(
        (field, word)
        for definition in schema["$defs"].values()
        for field, about in definition.get("properties", {}).items()
        for keyword, word in walk("", about)
        if keyword in ("const", "enum")
    )
