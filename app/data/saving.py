"""What all edits from data share."""

from collections.abc import Sequence

from app.judgement.model import Model, Node, check_model_size
from app.judgement.wording import listing, quoted
from app.store.models import Change
from app.web.access import Access
from app.web.edits import Edit

_MOST_NAMED = 4


def named(nodes: Sequence[Node]) -> str:
    return f"{len(nodes):,} nodes" if len(nodes) > _MOST_NAMED else listing([*map(quoted, nodes)])


def save(access: Access, change: Change, edit: Edit, model: Model, summary: str) -> None:
    """Refuses to overwrite a node that has changed since the edit's revision."""
    for node in change.model.nodes:
        if model.by_key[node.key] is not node:
            edit.require_current(access, quoted(node), node.key, node.revision)
    check_model_size(model, access.settings)
    change.save(model, summary)
