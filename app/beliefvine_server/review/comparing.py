"""What differs between a version and a later one, and what that does to the results."""

from beliefvine import BeliefNet, NodeResult
from beliefvine.charts.curves import Curves
from beliefvine.errors import RefusalError
from beliefvine.messages import Message
from beliefvine.model.outcomes import Outcome
from beliefvine.network.choices import Combination
from beliefvine.protocol.source import Source
from beliefvine.results.curves import changed
from beliefvine.study.difference import difference
from beliefvine.study.outcome_changes import OutcomeChange, outcome_change, outcome_keys
from beliefvine.study.recommendation_change import (
    RecommendationChange,
    Recommended,
    recommendation_change,
)
from beliefvine.study.sides import OptionPair, Side, option_pairs
from beliefvine_server.access import Access
from beliefvine_server.errors import attempt, attempt_each
from beliefvine_server.review.schemas import Compared, Comparison, Effect, OptionEffect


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
        effects = _effects(key, *(side.quick if quickly else side for side in (before, after)))
        if effects[0].choices:
            found = found.replace(by_option=effects)
        else:
            found = found.replace(before=effects[0].before, after=effects[0].after)
    if any(side.model.choices and side.model.objective for side in (before, after)):
        change = None if quickly else _recommendation(before, after)
        found = found.replace(recommendation=change, awaits_recommendation=quickly)
    return found.replace(outcomes=_outcomes(before, after, quickly=quickly))


def compared_curves(access: Access, since: int, source: Source, key: str) -> Curves:
    """A node's distribution, with that of the earlier version as the one from before."""
    nets = (each.source(source) for each in (access.at(since), access))
    old, new = (_quick_result(net, net.model.node(key).id) for net in nets)
    return changed(new.curves(), old, new)


def _quick_result(net: BeliefNet, id: str) -> NodeResult:
    return net.condition(targets=id).quick[id]


def _side(access: Access, source: Source) -> Side:
    try:
        net = access.source(source)
        return Side(net.model, net)
    except RefusalError as refusal:
        return Side(access.model, refusal.message)


def _outcomes(before: Side, after: Side, *, quickly: bool) -> list[OutcomeChange]:
    """One that takes too long keeps any quick numbers, and says why the others are absent."""
    keys = outcome_keys(before.model, after.model)
    asked = [(key, option) for key in keys for option in option_pairs(key, before, after)]
    quick = attempt_each(lambda each: outcome_change(*each, before.quick, after.quick), asked)
    found = []
    for (key, option), first in zip(asked, quick, strict=True):
        title = (after.model.by_key.get(key) or before.model.by_key[key]).title
        named = OutcomeChange(key=key, title=title, choices=option.choices, option=option.label)
        found.append(first["result"] or named)
        found[-1].problem = first["problem"]
    waiting = [] if quickly else [place for place, each in enumerate(found) if each.is_pending]
    resolved = attempt_each(lambda place: outcome_change(*asked[place], before, after), waiting)
    for place, second in zip(waiting, resolved, strict=True):
        found[place] = second["result"] or found[place]
        found[place].problem = second["problem"]
    moved = {each.key for each in found if each.has_moved}
    return sorted(found, key=lambda each: each.key not in moved)


def _recommendation(before: Side, after: Side) -> RecommendationChange:
    found = attempt(lambda: recommendation_change(before, after))
    unknown = Recommended(problem=found["problem"])
    return found["result"] or RecommendationChange(before=unknown, after=unknown, has_changed=None)


def _effects(key: str, before: Side, after: Side) -> list[OptionEffect]:
    def both(option: OptionPair) -> tuple[Effect, Effect]:
        return _effect(before, key, option.before), _effect(after, key, option.after)

    options, found = option_pairs(key, before, after), []
    for option, each in zip(options, attempt_each(both, options), strict=True):
        old, new = each["result"] or (Effect(problem=each["problem"]),) * 2
        found.append(
            OptionEffect(choices=option.choices, option=option.label, before=old, after=new)
        )
    return found


def _effect(side: Side, key: str, option: Combination | None) -> Effect:
    if isinstance(result := side.result_of(key, option), Message):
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
