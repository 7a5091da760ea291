"""A marginal stated as quantiles at the study's levels, as in Cooke's classical model."""

from collections.abc import Mapping, Sequence
from typing import Any

from beliefvine.chances import level_percent
from beliefvine.messages import Message
from beliefvine.numerals import chance, show, with_unit
from beliefvine.protocol.events import Answer, Judgement
from beliefvine.protocol.methods.continuous import Points, Prompt, PromptedMethod


class StatedQuantiles(PromptedMethod):
    title = Message("Quantiles")
    needs = ("values",)

    def points(self, said: Judgement, levels: Sequence[float]) -> Points:
        return Points(levels, said.values or ())

    def prompts(self, levels: Sequence[float]) -> Sequence[Prompt]:
        """The extremes come first, as starting from the middle makes people's ranges too narrow."""
        inward = sorted(range(len(levels)), key=lambda i: min(i, len(levels) - 1 - i))
        return [Prompt(f"value{i}", level_name(levels[i]), level_hint(levels[i])) for i in inward]

    def from_prompts(self, typed: Mapping[str, float]) -> dict[str, Any]:
        return {"values": [typed[f"value{i}"] for i in range(len(typed))]}

    def to_prompts(self, answer: Answer, levels: Sequence[float]) -> Mapping[str, float]:
        said = dict(zip(answer.shown.levels, answer.values or (), strict=False))
        return {f"value{i}": said[level] for i, level in enumerate(levels) if level in said}

    def numbers_in_words(self, answer: Answer, unit: str) -> str:
        return with_unit(" · ".join(show(value, 12) for value in answer.values or ()), unit)


def level_name(level: float) -> Message:
    if level == 0.5:
        return Message("Median")
    if level < 0.5:
        return Message("Low ({percent}%)", percent=level_percent(level))
    return Message("High ({percent}%)", percent=level_percent(level))


def level_hint(level: float) -> Message:
    """What the quantile at this level is, for someone who knows no statistics."""
    if level == 0.5:
        return Message("It is as likely to be lower as higher.")
    if level < 0.5:
        return Message("You see {chance} that it is lower.", chance=chance(level))
    return Message("You see {chance} that it is higher.", chance=chance(1 - level))
