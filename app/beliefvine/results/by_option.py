"""What a result has under one option of the choices that it leaves open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from beliefvine.errors import InvalidInputError
from beliefvine.messages import Message
from beliefvine.network.choices import Combination, UndecidedError, undecided_refusal

R = TypeVar("R")


@dataclass(frozen=True)
class OptionResult(Generic[R]):
    """One option of each open choice that matters, and the `result` if those are taken."""

    choices: Combination
    label: str
    _under: Callable[[Combination], R] = field(repr=False)

    @property
    def result(self) -> R:
        """That of the targets which depend on the choices. It refuses if there is a `problem`."""
        return self._under(self.choices)

    @property
    def problem(self) -> Message | None:
        """Why this option has no result, as when the evidence is impossible under it."""
        try:
            self._under(self.choices)
        except InvalidInputError as refusal:
            return refusal.message
        return None


def not_among_items(node: str, choices: Sequence[str]) -> UndecidedError:
    """The refusal of a result that is asked for an undecided target."""
    return undecided_refusal(node, choices).within(
        "{reason} Or read it under each option, from the result's `by_option`."
    )
