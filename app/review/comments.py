"""Threads of comments on the model, a node or an arc."""

from sqlalchemy import select

from app.errors import InvalidInputError, NotFoundError
from app.judgement.wording import quoted
from app.review.schemas import Comment, NewComment, Thread
from app.store.records import CommentRecord
from app.web.access import Access


def threads(access: Access) -> list[Thread]:
    found: dict[int, Thread] = {}
    for each in access.session.scalars(
        select(CommentRecord).filter_by(model_id=access.record.id).order_by("number")
    ):
        if each.thread not in found:
            found[each.thread] = Thread(
                id=each.thread,
                node=each.node,
                parent=each.parent,
                about=_about(access, each.node, each.parent),
                resolved_by=each.resolved_by,
                comments=[],
            )
        found[each.thread].comments.append(Comment.model_validate(each))
    return list(found.values())


def add_comment(access: Access, new: NewComment) -> int:
    """Returns the thread's id. A reply opens a resolved thread again."""
    change = access.change()
    if new.thread is not None:
        first = _first(access, new.thread)
        first.resolved_by, node, parent = None, first.node, first.parent
    else:
        child, cause = (
            change.model.node(name) if name else None for name in (new.node, new.parent)
        )
        if cause and not (child and cause.id in child.parent_ids):
            raise InvalidInputError("There is no such arc.", field="parent")
        node, parent = child.key if child else None, cause.key if cause else None
    thread = change.revision if new.thread is None else new.thread
    access.session.add(
        CommentRecord(
            model_id=access.record.id,
            number=change.revision,
            thread=thread,
            node=node,
            parent=parent,
            author=access.user.email,
            text=new.text,
        )
    )
    change.log(f"Commented on {_about(access, node, parent)}")
    return thread


def resolve_thread(access: Access, thread: int, is_resolved: bool) -> None:
    change, first = access.change(), _first(access, thread)
    first.resolved_by = access.user.email if is_resolved else None
    change.log(
        f"{'Resolved' if is_resolved else 'Reopened'} a thread on "
        f"{_about(access, first.node, first.parent)}"
    )


def _first(access: Access, thread: int) -> CommentRecord:
    query = select(CommentRecord).filter_by(model_id=access.record.id, number=thread, thread=thread)
    if 0 < thread < 2**31 and (first := access.session.scalar(query)):
        return first
    raise NotFoundError("There is no such thread.")


def _about(access: Access, node: str | None, parent: str | None) -> str:
    def named(key: str) -> str:
        return quoted(found) if (found := access.model.by_key.get(key)) else "a deleted node"

    if node is None:
        return "the model"
    return f"the arc from {named(parent)} to {named(node)}" if parent else named(node)
