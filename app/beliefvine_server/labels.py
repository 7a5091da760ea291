"""Messages name nodes by id, and people know them by their labels."""

from collections.abc import Mapping
from typing import Protocol
from unicodedata import bidirectional

from beliefvine.messages import Message, NodeNamer, Quoted, in_quotes
from beliefvine.model.model import Model


class Titled(Protocol):
    @property
    def title(self) -> str: ...


def labelled(message: object, model: Model | Mapping[str, Titled]) -> str:
    """The text of a message, or of anything's `message`, with its nodes named as on pages.

    In place of a model, a job has its captions: the labels as they were when it started.
    """
    message = getattr(message, "message", message)
    if not isinstance(message, Message):
        return str(message)
    if isinstance(model, Model):
        model = {each.id: each for each in model.quantities.values()}
    return message.text(_by_label(model))


def _by_label(quantities: Mapping[str, Titled]) -> NodeNamer:
    def name(id: str) -> str:
        if id not in quantities:
            return str(Message("{id}", id=Quoted(id)))
        title = quantities[id].title
        is_shared = title != id and sum(each.title == title for each in quantities.values()) > 1
        # Without the mark, a label that runs leftward swaps places with a label or number after it.
        is_leftward = any(bidirectional(letter) in ("R", "AL") for letter in title)
        return in_quotes(title) + "\N{LEFT-TO-RIGHT MARK}" * is_leftward + f" ({id})" * is_shared

    return name
