"""The two sides of a comparison of studies, and which of their options correspond."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from beliefvine.belief_net import BeliefNet
from beliefvine.errors import TooWideError
from beliefvine.messages import Message
from beliefvine.model.model import Model
from beliefvine.model.option_wording import option_label
from beliefvine.model.options import options_of
from beliefvine.network.choices import Combination, no_distribution
from beliefvine.results.condition import ConditionResult


@dataclass(frozen=True)
class Side:
    """One of two models, with its numbers or the reason why it has none."""

    model: Model
    net: BeliefNet | Message
    is_quick: bool = False  # whether rare numbers are left pending

    @property
    def quick(self) -> "Side":
        return replace(self, is_quick=True)

    def options(self, key: str) -> list[dict[str, str]]:
        """The combinations of the choices on which a node depends."""
        node = self.model.by_key.get(key)
        return options_of(self.model, self.model.inputs[node.id] if node else ())

    def result_of(self, key: str, option: Combination | None) -> ConditionResult | Message:
        """A node's result with one of its `options` taken, and without other evidence."""
        if (node := self.model.by_key.get(key)) is None:
            return Message("It has no such node.")
        if option is None:
            return Message("It has no such option.")
        if node.options:
            return no_distribution(node.id).message
        if isinstance(self.net, Message):
            return self.net
        try:
            result = self.net.condition(option, node.id)
        except TooWideError as refusal:
            return refusal.message
        return result.quick if self.is_quick else result


class OptionPair(NamedTuple):
    """An option of a node on both sides. A side that has nothing to match the other's has None."""

    before: Combination | None
    after: Combination | None
    choices: dict[str, str]  # of the side that says more, or else of the later
    label: str | None


def option_pairs(key: str, before: Side, after: Side) -> list[OptionPair]:
    """Each of a node's options on either side, or one empty pair if it depends on no choice."""
    old, new = before.options(key), after.options(key)
    sides: list[tuple[dict[str, str] | None, dict[str, str] | None]] = [
        *((restated_option(each, after.model, before.model, old[0]), each) for each in new),
        *((each, restated_option(each, before.model, after.model, new[0])) for each in old),
    ]
    matched = [(first, second) for first, second in sides if None not in (first, second)]
    paired_old, paired_new = [first for first, _ in matched], [second for _, second in matched]
    pairs: list[OptionPair] = []
    for first, second in sides:
        model, choices = (after.model, second or {})
        if first and len(first) > len(choices):
            model, choices = before.model, first
        pair = OptionPair(first, second, choices, option_label(model, choices) or None)
        is_covered = (first is None and second in paired_new) or (
            second is None and first in paired_old
        )
        if not is_covered and pair not in pairs:
            pairs.append(pair)
    return pairs


def restated_option(
    option: Combination, own: Model, other: Model, wanted: Combination
) -> dict[str, str] | None:
    """The same for the `wanted` choices of the other model, if it settles each of them."""
    said = {own.by_id[id].key: own.by_id[id].lasting_options[name] for id, name in option.items()}
    restated = {
        choice.id: name
        for choice in map(other.node, wanted)
        for name, lasting in choice.lasting_options.items()
        if said.get(choice.key) == lasting
    }
    return restated if len(restated) == len(wanted) else None
