"""What every edit of a stored model goes through: the lock, the limits and the change log."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Concatenate, ParamSpec

from beliefvine.messages import Message
from beliefvine.model.grouping import notes_on_members
from beliefvine.model.limits import check_model_size
from beliefvine.model.model import Model
from beliefvine.model.phrases import noted
from beliefvine.model.quantities import Node, quoted
from beliefvine_server.access import Access
from beliefvine_server.data.cost import cost_of_edit
from beliefvine_server.edits import Edit
from beliefvine_server.modelling.schemas import Edited
from beliefvine_server.store.models import Change

_Arguments = ParamSpec("_Arguments")
Applied = tuple[Model, str, *tuple[Message, ...]]  # the edited model, a summary and any notices


def saved(
    apply: Callable[Concatenate[Access, _Arguments], Applied],
) -> Callable[Concatenate[Access, _Arguments], Edited]:
    """Applies an edit under the lock, saves it, and then says what it costs of experts' answers."""

    @wraps(apply)
    def edit(access: Access, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Edited:
        with access.changing() as change:
            old = change.model
            model, summary, *notices = apply(access, *args, **kwargs)
            notices += notes_on_members(old, model)
            edited = save(access, change, model, noted(summary, notices))
        return announced(edited, notices, access, old)

    return edit


def announced(edited: Edited, notices: Iterable[Message], access: Access, old: Model) -> Edited:
    """A saved edit of the model `old`, with its notices and what it costs of experts' answers."""
    notice = " ".join(filter(None, [*map(str, notices), cost_of_edit(access, old)]))
    return edited.model_copy(update={"notice": notice or None})


def save(access: Access, change: Change, model: Model, summary: str) -> Edited:
    if _size(model) > _size(change.model):  # one above a lowered limit can still be cut down
        check_model_size(model, access.settings.limits)
    return Edited(revision=change.revision, summary=summary, nodes=change.save(model, summary))


def _size(model: Model) -> int:
    return len(model.quantities) + sum(len(node.parents) for node in model.nodes)


def current_node(access: Access, reference: str, edit: Edit) -> tuple[Model, Node]:
    node = access.model.node(reference)
    edit.require_current(access, quoted(node), node.key, node.revision)
    return access.model, node
