"""What depends on an open choice, worked out under each of its options.

Unlike a result's own `by_option`, this goes through a `Pace`, so that pages share their work.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from beliefvine import BeliefNet, ConditionResult
from beliefvine.messages import Message
from beliefvine.network.actions import open_choices
from beliefvine.network.choices import Choices, Combination, combinations
from beliefvine.network.evidence import Evidence, Intervention
from beliefvine.results.side_by_side import MOST_TOGETHER
from beliefvine_server.analysis.pace import Pace
from beliefvine_server.errors import attempt_each

Result = TypeVar("Result")


class Under(NamedTuple, Generic[Result]):
    """A result under one combination, or else the reason why there is none."""

    choices: Combination
    result: Result | None
    problem: Message | None = None


@dataclass(frozen=True)
class ByOption(Generic[Result]):
    """The first combinations of some open `choices`. No choices have one, which is empty."""

    choices: Choices
    shown: list[Under[Result]]

    @property
    def count(self) -> int:
        return math.prod(map(len, self.choices.values()))

    @property
    def more(self) -> int:
        return self.count - len(self.shown)

    @property
    def by_place(self) -> dict[int, Result]:
        """The results that there are."""
        return {at: each.result for at, each in enumerate(self.shown) if each.result is not None}

    @property
    def results(self) -> list[Result]:
        return list(self.by_place.values())


def choices_of(net: BeliefNet, evidence: Evidence, nodes: Iterable[str] = ()) -> Choices:
    """The open choices on which the evidence or these nodes depend, before or given the evidence.

    Interventions are left out, as they cut a node from a choice only for what is given.
    """
    kept = {id: seen for id, seen in evidence.items() if not isinstance(seen, Intervention)}
    return open_choices(net.network, kept, nodes)


def each_option(
    choices: Choices, work: Callable[[Combination], Result], most: int | None = MOST_TOGETHER
) -> ByOption[Result]:
    """One option's refusal, as of evidence that it makes impossible, leaves the others alone."""
    if not choices:
        return ByOption({}, [Under({}, work({}))])
    first = combinations(choices)[:most]
    tried = zip(first, attempt_each(work, first), strict=True)
    return ByOption(choices, [Under(each, own["result"], own["problem"]) for each, own in tried])


def conditioned(pace: Pace, net: BeliefNet, evidence: Evidence) -> ByOption[ConditionResult]:
    """By option only if the evidence itself depends on an open choice."""
    return each_option(choices_of(net, evidence), lambda o: pace.condition(net, {**evidence, **o}))


def by_option(
    pace: Pace,
    net: BeliefNet,
    evidence: Evidence,
    nodes: Iterable[str],
    work: Callable[[ConditionResult], Mapping[str, Result]],
    most: int | None = MOST_TOGETHER,
) -> dict[str, ByOption[Result]]:
    """Each node under the options of the choices on which it depends, and of no others."""
    groups = defaultdict[tuple[str, ...], list[str]](list)
    for id in nodes:
        groups[tuple(choices_of(net, evidence, [id]))].append(id)

    def of_group(ids: list[str]) -> dict[str, ByOption[Result]]:
        def under(option: Combination) -> dict[str, Under[Result]]:
            with pace.resolving(net, {**evidence, **option}, ids) as result:
                undefined = result.undefined if option else {}
                found = work(result.without(undefined))
            return {id: Under(option, found.get(id), undefined.get(id)) for id in ids}

        whole = each_option(choices_of(net, evidence, ids[:1]), under, most)
        rows = [own or dict.fromkeys(ids, Under(o, None, why)) for o, own, why in whole.shown]
        return {id: ByOption(whole.choices, [row[id] for row in rows]) for id in ids}

    return {id: found for ids in groups.values() for id, found in of_group(ids).items()}
