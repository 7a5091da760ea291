"""What differs between a version and a later one, and what that does to the results."""

from functools import partial

from beliefvine.charts.curves import Curves
from beliefvine.errors import RefusalError
from beliefvine.messages import Message
from beliefvine.model.outcomes import Outcome
from beliefvine.protocol.source import Source
from beliefvine.results.curves import changed
from beliefvine.study.difference import difference
from beliefvine.study.outcome_changes import OutcomeChange, Side, outcome_change, outcome_keys
from beliefvine_server.access import Access
from beliefvine_server.errors import attempt_each
from beliefvine_server.review.schemas import Compared, Comparison, Effect


def compare(access: Access, comparison: Comparison, *, quickly: bool = False) -> Compared:
    """From an earlier version to the model, or the version, that `access` sees.

    Done `quickly`, it leaves rare numbers pending.
    """
    earlier, name = access.at(comparison.since), comparison.node
    found = Compared(**dict(difference(earlier.study, access.study)))
    if not (name or earlier.model.outcomes or access.model.outcomes):
        return found
    before, after = (_side(each, comparison.source) for each in (earlier, access))
    if name:
        node = access.model.by_id.get(name) or access.model.by_key.get(name)
        key = (node or earlier.model.node(name)).key
        old, new = (_effect(side.quick if quickly else side, key) for side in (before, after))
        found = found.replace(before=old, after=new)
    outcomes = _outcomes(before, after, quickly=quickly)
    return found.replace(outcomes=sorted(outcomes, key=lambda each: not each.has_moved))


def compared_curves(access: Access, since: int, source: Source, key: str) -> Curves:
    """A node's distribution, with that of the earlier version as the one from before."""
    nets = (each.source(source) for each in (access.at(since), access))
    old, new = (net.condition().quick[net.model.node(key).id] for net in nets)
    return changed(new.curves(), old, new)


def _side(access: Access, source: Source) -> Side:
    try:
        net = access.source(source)
        return Side(net.model, net.condition())
    except RefusalError as refusal:
        return Side(access.model, refusal.message)


def _outcomes(before: Side, after: Side, *, quickly: bool) -> list[OutcomeChange]:
    """One that takes too long keeps any quick numbers, and says why the others are absent."""
    keys = outcome_keys(before.model, after.model)
    quick = partial(outcome_change, before=before.quick, after=after.quick)
    found: dict[str, OutcomeChange] = {}
    for key, first in zip(keys, attempt_each(quick, keys), strict=True):
        title = (after.model.by_key.get(key) or before.model.by_key[key]).title
        found[key] = first["result"] or OutcomeChange(
            key=key, title=title, problem=first["problem"]
        )
    waiting = [] if quickly else [key for key in keys if found[key].is_pending]
    resolved = partial(outcome_change, before=before, after=after)
    for key, second in zip(waiting, attempt_each(resolved, waiting), strict=True):
        found[key] = second["result"] or found[key]
        found[key].problem = second["problem"]
    return list(found.values())


def _effect(side: Side, key: str) -> Effect:
    if isinstance(result := side.result_of(key), Message):
        return Effect(problem=result)
    node = side.model.by_key[key]
    try:
        headline = result[node.id].headline
        if node.states:
            return Effect(states=node.states, probabilities=headline.estimate.probabilities)
        is_yes_no = node.id in side.model.yes_no
        unasked = headline.figures if headline.kind == "range" else ()
        return Effect(
            unit=node.unit,
            quantiles=headline.estimate.quantiles,
            is_yes_no=is_yes_no,
            figures=result[node.id].figures(Outcome()) if is_yes_no else list(unasked),
        )
    except RefusalError as refusal:
        return Effect(problem=refusal.message)
