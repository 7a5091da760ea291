"""Moving a study to counts as ties, states as the numbers that name them, and decimal formulas.

Snapshots lack the fields that these steps add, and so give what they gave.
"""

from collections import Counter
from collections.abc import Sequence

from app.engine.formula import parsed
from app.engine.state_values import values_named_by
from app.errors import RefusalError
from app.judgement.formulas import portable
from app.judgement.model import Node
from app.judgement.wording import listing
from app.store.records import Json
from app.store.upgrade.stored import StoredStudy

# A data column was condensed if it had more cases, into groups of at most this share.
_MOST_KEPT, _GROUP_SHARE = 2000, 0.001


def read_counts_as_ties(study: StoredStudy) -> str | None:
    changed = []
    for node in study.quantities.values():
        marginal = node.get("marginal") or {}
        if marginal.get("counts") and marginal.get("condensed") is None:
            listed = Counter(marginal["values"])
            pairs = zip(marginal["values"], marginal["counts"], strict=True)
            largest = max((count for value, count in pairs if listed[value] == 1), default=1)
            cases = sum(marginal["counts"])
            is_condensed = cases > _MOST_KEPT and largest <= _GROUP_SHARE * cases
            marginal["condensed"] = is_condensed
            changed += [node] if largest > 1 and not is_condensed else []
    return f"The counts of {_named(changed)} now stand for equal values." if changed else None


def value_states_by_name(study: StoredStudy) -> str | None:
    """Formulas are rewritten to give what they gave, also where a comma was in doubt."""
    nodes = [each for each in study.quantities.values() if "parents" in each]
    formulas = [each for each in nodes if each.get("formula") is not None]
    ordinals = _ordinals(nodes, formulas)
    rewritten, valued = [], []
    for each in formulas:
        if (text := _portable(each["formula"], ordinals)) not in (None, each["formula"]):
            each["formula"] = text
            rewritten.append(each)
    used = {id for each in formulas for id in parsed(each["formula"]).names}
    for node in nodes:
        values = values_named_by(node["states"], node["unit"])
        is_safe = node["id"] in ordinals or node["id"] not in used
        is_new = not node.get("state_values") and values != tuple(range(len(node["states"])))
        if values and is_new and is_safe:
            node["state_values"] = list(values)
            valued.append(node)
    sentences = [
        valued and f"The states of {_named(valued)} now count as the numbers that name them.",
        rewritten
        and f"The formulas of {_named(rewritten)} now spell out how they were being read. Check "
        "that this is what was meant.",
    ]
    return " ".join(each for each in sentences if each) or None


def compute_in_decimals(study: StoredStudy) -> str | None:
    quantities = study.quantities.values()
    binary = [q for q in quantities if q.get("formula") is not None and not q.get("arithmetic")]
    for each in binary:
        each["arithmetic"] = "decimal"
    return "Rounding no longer decides a comparison in or of a formula." if binary else None


def _ordinals(nodes: Sequence[Json], formulas: Sequence[Json]) -> dict[str, Node]:
    """By id, those that formulas can be rewritten for. A deleted node may share another's id."""
    ids = Counter(node["id"] for node in nodes)
    ordinals = {
        node["id"]: Node.model_construct(
            id=node["id"],
            unit=node["unit"],
            states=tuple(node["states"]),
            state_values=tuple(node.get("state_values") or ()) or None,
        )
        for node in nodes
        if node["states"] and ids[node["id"]] == 1
    }
    stuck = [each["formula"] for each in formulas if _portable(each["formula"], ordinals) is None]
    kept = {id for text in stuck for id in parsed(text).names}
    return {id: node for id, node in ordinals.items() if id not in kept}


def _portable(formula: str, ordinals: dict[str, Node]) -> str | None:
    try:
        return portable(formula, ordinals)
    except RefusalError:  # it would be too long
        return None


def _named(nodes: Sequence[Json]) -> str:
    return listing([f"“{node['label'].strip() or node['id']}”" for node in nodes])
