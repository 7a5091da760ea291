"""What a quantity means, by which answers and scenarios know whether they still apply."""

from pydantic import Field

from beliefvine.values import Value


def _is_absent(value: object) -> bool:
    return value is None


class Meaning(Value):
    """A quantity's label, unit, definition and states as of the last edit that changed its meaning.

    An answer stores a copy, and is stale while that differs. A mere rewording leaves it as it is.
    """

    unit: str
    description: str
    states: tuple[str, ...] = ()
    label: str | None = Field(default=None, exclude_if=_is_absent)
    cases: str | None = Field(default=None, exclude_if=_is_absent)
    options: tuple[str, ...] | None = Field(
        default=None,
        description="The lasting name of each of a choice's options, by which scenarios take it",
        exclude_if=_is_absent,
    )
    is_true_value: bool | None = Field(
        default=None, description="True of a node that has one true value", exclude_if=_is_absent
    )
    wording: str | None = Field(
        default=None, description="The team's own question", exclude_if=_is_absent
    )
    editions: dict[str, int] | None = Field(
        default=None,
        description="By field, how often it got a new meaning after it had been reworded. That "
        "tells a wording that returns from what it meant before",
        exclude_if=_is_absent,
    )

    def edition(self, field: str) -> int:
        return (self.editions or {}).get(field, 0)

    @property
    def terms(self) -> str:
        """The states or the unit in which its values are given, with their edition."""
        terms = "; ".join(self.states) or self.unit
        edition = self.edition("states" if self.states else "unit")
        return f"{terms} (edition {edition + 1})" if edition else terms
