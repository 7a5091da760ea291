"""The library's provenance, with the edits that set the team's numbers from the change log."""

import re
from collections.abc import Collection

from beliefvine.model.model import Model
from beliefvine.protocol.source import Source
from beliefvine.study import provenance
from beliefvine.study.provenance import Credit, Origin
from beliefvine_server.access import Access
from beliefvine_server.store.history import changes_of
from beliefvine_server.store.records import Json

# The summary of a fit, up to its data set's title. It outlasts the data set.
_FIT = re.compile(
    r"(?:Created the model|Took the marginal|Fitted the arcs|Added \d)(?:“[^”]*”|[^“])*? "
    r"(?:from|to) (.+? \([\d,]+ rows?\))"
)


def origins(access: Access, source: Source) -> list[Origin]:
    """The origins of all numbers of a source."""
    study = access.study_for(source)
    return _credited(access, study.model, provenance.origins(study, access.source(source)))


def behind(
    access: Access,
    source: Source,
    target: str,
    observed: Collection[str],
    intervened: Collection[str] = (),
) -> list[Origin]:
    """The origins of the numbers that the target's distribution rests on, given evidence."""
    study = access.study_for(source)
    found = provenance.origins_behind(study, access.source(source), target, observed, intervened)
    return _credited(access, study.model, found)


def _credited(access: Access, model: Model, found: list[Origin]) -> list[Origin]:
    """Gives each of the team's numbers, and each arc's copula, the edit that last set it.

    An undo or a restore only brings a value back, so the search goes on from where it came.
    """
    # With whether its copula is meant, and the last revision that may have set it.
    waiting: dict[str, list[tuple[Origin, bool, int]]] = {}
    for origin in found:
        node = model.by_id[origin.node]
        if origin.origin == "team":
            waiting.setdefault(node.key, []).append((origin, False, node.revision))
        if origin.parent in model.copulas.get(node.id, ()):
            waiting.setdefault(node.key, []).append((origin, True, node.revision))
    until = max((model.by_key[key].revision for key in waiting), default=0)
    for change in changes_of(access.session, access.record, until=until):
        for key, (before, after) in change.delta.nodes.items():
            for origin, is_copula, latest in waiting.pop(key, ()):
                parent = model.by_id[origin.parent].key if origin.parent else ""
                sides = before or {}, after or {}
                if change.revision > latest or not _sets(origin, *sides, parent, is_copula):
                    waiting.setdefault(key, []).append((origin, is_copula, latest))
                    continue
                edit = change.summary
                dataset = fit[1] if (fit := _FIT.match(edit)) else None
                if is_copula:
                    credit = Credit(author=change.author, at=change.at, edit=edit, dataset=dataset)
                    origin.copula_set_by = credit
                else:
                    origin.author, origin.at = change.author, change.at
                    origin.edit, origin.dataset = edit, dataset
                if earlier := change.delta.returns_to:
                    waiting.setdefault(key, []).append((origin, is_copula, earlier))
        if not waiting:
            break
    return found


def _sets(origin: Origin, before: Json, after: Json, parent: str, is_copula: bool) -> bool:
    if origin.kind != "arc":
        return origin.kind in after
    field = "copula" if is_copula else "rank_correlation"
    was, now = (
        [arc.get(field) for arc in side.get("parents", ()) if arc["id"] == parent]
        for side in (before, after)
    )
    return bool(now) and was != now
