"""How experts are asked about a node: its nature, its event, and the team's own wording."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from beliefvine.values import Text, Value

Nature = Literal["true_value", "varying"]
OwnWording = Annotated[Text, AfterValidator(lambda text: " ".join(text.split()) or None)] | None

NATURE_NAMES: dict[Nature | None, str] = {
    None: "not said",
    "varying": "varies over cases",
    "true_value": "one true value",
}
NATURE = (
    "`true_value` if it has one value, which is unknown, or `varying` if it differs from case to "
    "case. If the team has not said, it is asked as varying"
)
EVENT = (
    "Of two states, the one whose chance experts are asked. By default it is the “yes” of a node "
    "with the states yes and no"
)
EXTREMES = "True if experts are also asked whether the extremes of the two nodes come together"
WORDING = "The team's own question about it, in place of the standard one"

# In the languages of the interview.
_YES_FOR_NO = {"no": ("yes", "sí", "si"), "false": ("true",), "non": ("oui",)} | dict.fromkeys(
    ["nee", "nein"], ("ja",)
)


class ArcWording(Value):
    """The team's own question about an arc, and whether it asks about joint extremes too."""

    wording: OwnWording = None
    meaning: str | None = Field(
        default=None,
        description="A mark that is renewed with each new meaning. An answer stores a copy, and is "
        "stale while that differs",
    )
    extremes: Literal[True] | None = Field(default=None, description=EXTREMES)


def yes_among(states: Sequence[str]) -> str | None:
    """The state that says yes, if there are two and the other says no."""
    if len(states) != 2:
        return None
    pairs = zip(states, reversed(states), strict=True)
    return next((yes for yes, no in pairs if yes.lower() in _YES_FOR_NO.get(no.lower(), ())), None)
