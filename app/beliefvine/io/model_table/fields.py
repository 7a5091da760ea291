"""The fields of a node or seed that the cells of a row stand for."""

import re
from collections.abc import Mapping
from typing import Any

from beliefvine.errors import InvalidInputError
from beliefvine.io.model_table.columns import MARGINAL, Cells, Column, number_text, read_quantity
from beliefvine.io.model_table.marginal_cells import UNSTATED, Points, marginal_fields
from beliefvine.messages import Quoted
from beliefvine.model.quantities import Arc, Node, Quantity, Seed
from beliefvine.network.copulas import COPULAS
from beliefvine.numerals import read_number

_WORDS: dict[Column, str] = {
    "id": "id",
    "label": "label",
    "unit": "unit",
    "definition": "description",
}
_NUMBERS: dict[Column, str] = {
    "lower_bound": "low",
    "upper_bound": "high",
    "realisation": "realisation",
}
_COLUMNS: dict[str, Column] = {field: column for column, field in (_WORDS | _NUMBERS).items()}
_COLUMNS |= {"states": "parameters", "options": "parameters", "marginal": "family"}
_ARC = re.compile(r"(.+?)(?:\s*[=:(]\s*|\s+)([-−+]?[\d.,]+(?:e[-+]?\d+)?%?)\)?")
_COPULA = re.compile(rf"(?i)(.+?)[\s(]+({'|'.join(COPULAS)})(?:(?:['’]s)?\scopula)?\s*\)?")


def in_column(refusal: InvalidInputError) -> InvalidInputError:
    """A refusal about a field of a node or seed, as one about the column that holds it."""
    field = refusal.arguments.get("field")
    refusal.arguments["field"] = _COLUMNS.get(field or "", field)
    return refusal


def own_fields(old: Node | Seed | None, typed: Cells, points: Points | None) -> dict[str, Any]:
    """Those that name no other node: all but its parents, its group and a formula that is typed."""
    fields: dict[str, Any] = {name: typed[c] for c, name in _WORDS.items() if c in typed}
    unit = fields.get("unit", old.unit if old else "")
    for column, name in _NUMBERS.items():
        if (text := typed.get(column)) is not None:
            fields[name] = read_quantity(text, unit, column) if text else None
    if "scale" in typed:
        fields["scale"] = typed["scale"].casefold() or "linear"
    numbers: Cells = {column: typed[column] for column in MARGINAL if column in typed}
    if typed.get("formula") and any(numbers.values()):
        raise InvalidInputError(
            "A row has either a formula or a marginal. Clear one of them.", field="formula"
        )
    if not numbers or typed.get("formula") or (old is None and is_unstated(typed)):
        return fields
    bounds = {name: getattr(old, name) for name in ("low", "high", "scale") if old}
    bounds |= {name: fields[name] for name in ("low", "high", "scale") if name in fields}
    try:
        frame = Quantity.parse({"id": "any", **bounds}).frame
    except InvalidInputError as refusal:
        raise in_column(refusal) from None
    node = old if isinstance(old, Node) else None
    return fields | marginal_fields(node, numbers, unit, frame, points)


def is_unstated(cells: Cells) -> bool:
    """Whether they only name a marginal, whose numbers a table cannot hold."""
    filled = [cells[column] for column in MARGINAL if cells.get(column)]
    return len(filled) == 1 and cells.get("family") in UNSTATED


def linking_fields(node: Node, typed: Cells, ids: Mapping[str, str]) -> dict[str, Any]:
    """Its parents, group and formula, if typed. `ids` has the id for each id or label."""
    fields: dict[str, Any] = {}
    if "group" in typed:
        fields["group"] = typed["group"] or None
    if formula := typed.get("formula"):
        fields["formula"] = formula.removeprefix("=").strip()
    elif formula == "" and not any(map(typed.get, MARGINAL)):  # which have replaced it already
        fields["formula"] = None
    if "parents" in typed:
        fields["parents"] = arcs = _arcs(node, typed["parents"], ids)
        if not node.parents and any(arc.rank_correlation is None for arc in arcs):
            fields["ask"] = node.ask.replace(arcs=node.is_variable)
    return fields


def _arcs(node: Node, text: str, ids: Mapping[str, str]) -> tuple[Arc, ...]:
    """An arc that the node has keeps its copula, unless another is named."""
    own = {arc.id: arc for arc in node.parents}
    items = [text] if text in ids else text.split(";") if ";" in text else text.split(", ")
    arcs = []
    for whole in filter(None, map(str.strip, items)):
        named = None if whole in ids or len(whole) > 400 else _COPULA.fullmatch(whole)
        item = named[1] if named else whole
        found = None if item in ids or len(item) > 400 else _ARC.fullmatch(item)
        name = found[1] if found else item
        if name not in ids:
            raise InvalidInputError(
                "No one node has the id or label {name}. Write parents like load = 0.6; age = 0.3. "
                "A copula goes after the number: (normal), (Frank), (Gumbel) or (Clayton).",
                name=Quoted(name[:80]),
                field="parents",
            )
        value = read_number(found[2], field="parents") if found else None
        try:
            arc = Arc.parse({"id": ids[name], "rank_correlation": value})
        except InvalidInputError as refusal:
            reason = refusal.arguments["reason"] or refusal.message
            raise InvalidInputError(reason, field="parents") from None
        was = own.get(arc.id, arc)
        if number_text(was.rank_correlation) == number_text(value):
            arc = was  # which keeps all its digits
        arcs.append(arc.replace(copula=named[2].lower() if named else was.copula))
    return tuple(arcs)
