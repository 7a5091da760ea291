"""An edit says what it is based on, so that nobody overwrites what they have not seen."""

from typing import Annotated, Any

from pydantic import Field

from app.errors import ConflictError
from app.values import Value

_BASED_ON = "The revision that you last read. If what you edit has changed since, the answer is 409"


class Edit(Value):
    revision: Annotated[int, Field(description=_BASED_ON)]

    def changes(self) -> dict[str, Any]:
        """The fields that were sent, as the others stay as they are."""
        return {
            name: getattr(self, name)
            for name in self.model_fields_set - {"revision", "wording_only"}
        }

    def require_current(self, what: str, last_changed: int) -> None:
        if last_changed > self.revision:
            raise ConflictError(
                f"{what} was changed elsewhere since you loaded it, so your edit was not saved.",
                revision=last_changed,
            )
