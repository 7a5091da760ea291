"""Taking one expert's name out of a study's texts without changing what the study says.

Much rests on whether two texts are equal: an answer is stale while its definition differs from
the node's, and a version is current while its snapshot equals the model. So one text gets the same
replacement everywhere, and two that differed still differ: the second is numbered.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any

from beliefvine.errors import ConflictError
from beliefvine.formula import LONGEST_FORMULA
from beliefvine.formula.tokens import Token, tokenise
from beliefvine.io.tables.data_table import DataTable
from beliefvine.io.tables.dialect import folded
from beliefvine.io.tables.names import Names
from beliefvine.model.dossiers import LONGEST_DOSSIER
from beliefvine.model.meaning import Meaning
from beliefvine.model.model import Model
from beliefvine_server.names import Mention, NameMatcher
from beliefvine_server.review.erasure.fields import Role, field_of, is_mapping, role_of, walk

_LONGEST_ID, _LONGEST_TERM, _LONGEST_DEFINITION = 64, 300, 10_000


class Redaction:
    """It has to `read` all values before the first is `redacted`, to know which texts are taken."""

    def __init__(
        self, matcher: NameMatcher, code: str, model: Model, members: Collection[str]
    ) -> None:
        self._matcher, self._code, self._members = matcher, code, members
        self._nodes = Names(model.nodes)
        self._levels = {folded(state): state for node in model.nodes for state in node.states}
        self._roles: dict[str, set[Role]] = defaultdict(set)  # of every text that was read
        self._meanings: dict[str, Meaning] = {}  # by their terms
        self._given: dict[Role, dict[str, str]] = defaultdict(dict)
        self._taken: dict[Role, set[str]] = defaultdict(set)  # the values of `_given`
        self.mentions = cache(lambda text: [m for m in matcher.find(text) if code in m.codes])
        self._coded = cache(lambda text: self._replaced(text, lambda mention: mention.coded))

    def read(self, field: str, value: Any) -> list[str]:
        """The texts within a value that name the expert."""
        texts = list(self._texts(field, value))
        for role, text in texts:
            self._roles[text].add(role)
        return [text for role, text in texts if self._is_named(role, text)]

    def redacted(self, field: str, value: Any) -> Any:
        match value:
            case str():
                return self._text(role_of(field, value), value)
            case list():
                return [self.redacted(field, each) for each in value]
            case dict():
                return {
                    self._text(self._key_role(field, key), key): self.redacted(
                        field_of(key, field), each
                    )
                    for key, each in value.items()
                }
            case DataTable():
                columns = tuple(
                    replace(
                        each,
                        name=self._text("column", each.name),
                        unit=self._text("term", each.unit),
                        states=tuple(self._text("level", state) for state in each.states),
                    )
                    for each in value.columns
                )
                return DataTable(columns, tuple(self._text("prose", each) for each in value.notes))
        return value

    def _texts(self, field: str, value: Any) -> Iterator[tuple[Role, str]]:
        if isinstance(value, DataTable):
            yield from (("column", column.name) for column in value.columns)
            yield from (("term", column.unit) for column in value.columns)
            yield from (("level", state) for column in value.columns for state in column.states)
            yield from (("prose", note) for note in value.notes)
        for inner, each in walk(field, value):
            if isinstance(each, dict):
                if is_mapping(inner):
                    yield from ((self._key_role(inner, key), key) for key in each)
                elif inner == "meaning" and "unit" in each:
                    meaning = Meaning.model_validate(each)
                    self._meanings[meaning.terms] = meaning
            elif (role := role_of(inner, each)) == "formula":
                yield from ((role, text) for _, role, text in _references(each))
            else:
                yield role, each

    def _key_role(self, field: str, key: str) -> Role:
        is_text = is_mapping(field) and (" " in key or "id" in self._roles.get(key, ()))
        return "term" if is_text else "keyword"

    def _is_named(self, role: Role, text: str) -> bool:
        """A member's signature stays, as it is what keeps them from approving their own work."""
        is_kept = role == "keyword" or (role == "author" and text in self._members)
        return not is_kept and bool(self.mentions(text))

    def _text(self, role: Role, text: str) -> str:
        if role == "formula":
            return self._formula(text)
        if role == "units" and (meaning := self._meanings.get(text)):
            return Meaning.model_validate(self.redacted("meaning", meaning.plain())).terms
        if not self._is_named(role, text):
            return text
        match role:
            case "prose":
                return self._coded(text)
            case "column":
                return self._distinct("column", text, self._heading(text), _LONGEST_DEFINITION)
            case "level":
                return self._text("term", self._levels.setdefault(folded(text), text))
        return self._term(text)

    def _replaced(self, text: str, by: Callable[[Mention], str]) -> str:
        return self._matcher.replace(text, lambda m: by(m) if self._code in m.codes else None)

    def _heading(self, column: str) -> str:
        """A column takes its node's new name, so that it still finds that node."""
        match self._nodes.suiting(column):
            case [node]:
                return self._text("term", node.id if column == node.id else node.title)
        return self._term(column)

    def _term(self, old: str) -> str:
        """A text that is an id anywhere gets an id everywhere, whatever field refers to it."""
        roles, brief = self._roles[old], self._replaced(old, lambda each: each.code or "expert")
        if "id" in roles:
            return self._distinct("term", old, brief, _LONGEST_ID, "_{}")
        is_long = len(old) > _LONGEST_TERM or roles <= {"definition", "prose"}
        most, coded = _LONGEST_DEFINITION if is_long else _LONGEST_TERM, self._coded(old)
        if "dossier" in roles and (len(old) > most or roles <= {"dossier", "prose"}):
            most = LONGEST_DOSSIER
        return self._distinct("term", old, coded if len(coded) <= most else brief, most)

    def _distinct(self, role: Role, old: str, new: str, most: int, number: str = " ({})") -> str:
        """The replacement of a term, or of a column's name, that no other has."""
        given, taken = self._given[role], self._taken[role]
        if old not in given:
            endings = (number.format(place) if place > 1 else "" for place in count(1))
            tries = (new[: most - len(ending)].rstrip() + ending for ending in endings)
            given[old] = next(t for t in tries if t not in taken and not self._is_in_use(role, t))
            taken.add(given[old])
        return given[old]

    def _is_in_use(self, role: Role, text: str) -> bool:
        roles = self._roles.get(text, set()) - {"prose", "keyword"}
        return bool(roles) if role == "term" else role in roles

    def _formula(self, formula: str) -> str:
        was_typed = len(formula) <= LONGEST_FORMULA  # a job's has its groups spelt out
        for token, role, old in reversed(list(_references(formula))):
            written = token.text.replace(old, self._text(role, old), 1)
            formula = formula[: token.start] + written + formula[token.end :]
        if was_typed and len(formula) > LONGEST_FORMULA:
            raise ConflictError(
                "With the code in place of the name, a formula would pass {most:,} characters. "
                "Nothing was erased.",
                most=LONGEST_FORMULA,
            )
        return formula


def _references(formula: str) -> Iterator[tuple[Token, Role, str]]:
    """The nodes, groups and states that a formula names."""
    for token in tokenise(formula):
        if token.kind == "node":
            yield token, "id", token.text
        elif token.kind == "state":
            yield token, "term", token.text[1:-1].strip()
