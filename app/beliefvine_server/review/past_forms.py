"""Which formulas were yes/no at earlier revisions, found by winding the change log back."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from beliefvine.errors import InvalidInputError
from beliefvine.formula.groups import spelt_out
from beliefvine.formula.yes_no import yes_no_formulas
from beliefvine.io.native.log import Patch
from beliefvine_server.access import Access
from beliefvine_server.store.history import changes_of

_FORM = {"id", "formula", "group", "states", "options", "state_values"}  # all that decides it


def yes_no_at(access: Access, revisions: Collection[int]) -> dict[int, set[str]]:
    """The keys of the yes/no formulas at each revision. There are none if the log cannot tell."""
    found: dict[int, set[str]] = {}
    known: set[str] | None = None
    for revision, forms, is_new in _forms(access, min(revisions)) if revisions else ():
        known = None if is_new else known
        if revision in revisions:
            if known is None:
                known = set()
                with suppress(InvalidInputError, TypeError, ValueError):  # an imported log's faults
                    known = _yes_no(forms)
            found[revision] = known
    return found


def _forms(access: Access, first: int) -> Iterator[tuple[int, Mapping[str, Patch], bool]]:
    """Each revision back to `first`, its nodes by key, and whether they differ from the next's."""
    forms = {node.key: node.model_dump(include=_FORM) for node in access.at(None).model.nodes}
    yield access.record.revision, forms, True
    for change in changes_of(access.session, access.record, after=first):
        is_new = False
        for key, (before, after) in change.delta.nodes.items():
            if before is None:
                forms.pop(key, None)
                is_new = True
            elif fields := _FORM & {*before, *(after or ())}:
                forms[key] = {**forms.get(key, {}), **{name: before.get(name) for name in fields}}
                is_new = True
        yield change.revision - 1, forms, is_new


def _yes_no(forms: Mapping[str, Patch]) -> set[str]:
    by_id = {each.get("id", key): each for key, each in forms.items()}
    groups = dict[str, list[str]]()
    for id, each in by_id.items():
        groups.setdefault(each.get("group") or "", []).append(id)
    ids = yes_no_formulas(
        {
            id: spelt_out(each["formula"], groups)
            for id, each in by_id.items()
            if each.get("formula")
        },
        {id: each.get("states") or each.get("options") or () for id, each in by_id.items()},
        {id: each["state_values"] for id, each in by_id.items() if each.get("state_values")},
    )
    return {key for key, each in forms.items() if each.get("id") in ids}
