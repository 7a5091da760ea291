"""An edit says what it is based on, so that nobody overwrites what they have not seen."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from beliefvine.errors import ConflictError
from beliefvine.io.native.fingerprint import digest
from beliefvine.messages import Message, Series
from beliefvine.study.field_changes import field_changes, field_name, in_words
from beliefvine.values import Value
from beliefvine_server.access import Access
from beliefvine_server.store.history import changes_of, titles_in, touched

_BASED_ON = (
    "The model's `revision`, from reading the model or from your last edit. If what you edit has "
    "changed since, the call answers 409"
)


def stamp_of(value: Value | str | None) -> str:
    """What a form sends back to say what it replaces, where that has no revision of its own."""
    return digest(value)[:16]


def require_unreplaced(what: str, current: Value | str | None, replaces: str | None) -> None:
    """Refuses a form that gives the `stamp_of` something else than is there now."""
    if replaces and replaces != stamp_of(current):
        raise ConflictError(
            "{what} was changed elsewhere since you loaded it, so your edit was not saved.",
            what=what,
            changed=True,
        )


class Edit(Value):
    revision: Annotated[int, Field(description=_BASED_ON)]

    def changes(self) -> dict[str, Any]:
        """The fields that were sent, as the others stay as they are."""
        return {
            name: getattr(self, name)
            for name in self.model_fields_set - {"revision", "wording_only"}
        }

    def require_current(self, access: Access, what: str, key: str, last_changed: int) -> None:
        """Refuses an edit of what others have changed since, and shows both sides."""
        if self.revision > access.record.revision:  # another model's, or from before a restore
            raise ConflictError(
                "This model has no revision {given}, so your edit was not saved.",
                given=self.revision,
                revision=last_changed,
            )
        if last_changed <= self.revision:
            return
        theirs: dict[str, Any] = {}
        authors = []
        for change in changes_of(
            access.session, access.record, after=max(self.revision, 0), until=last_changed
        ):
            fields = {
                name: value
                for name, value in touched(change, key).items()
                if name not in ("position", "meaning")
            }
            theirs = fields | theirs
            authors += [change.author] if fields else []
        titles = titles_in(access.session, access.record)
        yours = self.model_dump(mode="json", include=set(self.changes()))
        is_yes_no = access.model.is_yes_no(key)
        differences = field_changes(theirs, yours, titles=titles, are_yes_no=[is_yes_no] * 2)
        contested = {each.field: each.excerpts for each in differences}

        def described(name: str, value: Any, side: int) -> str:
            pair = contested.get(field_name(name)) if name in theirs and name in yours else None
            words = pair[side] if pair else in_words(value, titles, is_yes_no=is_yes_no)
            return f"{field_name(name)} “{words:.400}”"

        def side(place: int, fields: Mapping[str, Any]) -> str:
            return "; ".join(described(name, value, place) for name, value in fields.items())

        sentences = [
            Message(
                "{what} was changed by {author} since you loaded it, so your edit was not saved.",
                what=what,
                author=authors[0],
            )
            if authors
            else Message(
                "{what} was changed elsewhere since you loaded it, so your edit was not saved.",
                what=what,
            )
        ]
        if theirs:
            sentences.append(Message("Theirs: {fields}.", fields=side(0, theirs)))
        if yours:
            sentences.append(Message("Yours: {fields}.", fields=side(1, yours)))
        raise ConflictError(
            Series(sentences, " "), revision=last_changed, theirs=theirs, yours=yours
        )
