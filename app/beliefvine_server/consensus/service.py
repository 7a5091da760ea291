"""Recording, confirming and withdrawing a consensus."""

from collections.abc import Callable
from dataclasses import dataclass

from beliefvine.errors import NotFoundError
from beliefvine.languages import speaking
from beliefvine.model.model import Model
from beliefvine.model.quantities import Node
from beliefvine.protocol.questions import question_id
from beliefvine.study.agreeing import confirmed
from beliefvine.study.consensus import Consensus
from beliefvine.study.consensus_wording import lost_in_words
from beliefvine.study.plenary import Plenary, Standing
from beliefvine_server.access import Access
from beliefvine_server.edits import Edit
from beliefvine_server.store.records import now

Making = Callable[[Plenary, Node, Node | None], Consensus | None]


@dataclass(frozen=True)
class Subject:
    """A node's marginal or, with a `parent`, one of its arcs. Both go by id or key."""

    node: str
    parent: str | None = None

    def within(self, model: Model) -> tuple[Node, Node | None]:
        return model.node(self.node), model.node(self.parent) if self.parent else None


def find_standing(plenary: Plenary, node: Node, parent: Node | None) -> Standing:
    if standing := plenary.standings.get(question_id(node, parent)):
        return standing
    raise NotFoundError("There is no consensus on this.")


def record(access: Access, subject: Subject, edit: Edit, make: Making) -> str | None:
    """Stores what `make` gives, and says which other consensus no longer counts as a result."""
    return _replace(access, subject, edit, make, "Recorded")


def confirm(access: Access, subject: Subject, edit: Edit) -> str | None:
    def again(plenary: Plenary, node: Node, parent: Node | None) -> Consensus:
        return confirmed(plenary, find_standing(plenary, node, parent))

    return _replace(access, subject, edit, again, "Confirmed")


def withdraw(access: Access, subject: Subject, edit: Edit) -> str | None:
    """History keeps what it was."""

    def nothing(plenary: Plenary, node: Node, parent: Node | None) -> None:
        find_standing(plenary, node, parent)

    return _replace(access, subject, edit, nothing, "Withdrew")


def _replace(access: Access, subject: Subject, edit: Edit, make: Making, verb: str) -> str | None:
    def work() -> tuple[Plenary, str, str, Consensus | None]:
        plenary = access.study.plenary
        node, parent = subject.within(plenary.model)
        id, ends = question_id(node, parent), [each for each in (parent, node) if each]
        title = "“" + " → ".join(each.title for each in ends) + "”"
        for each in ends:
            edit.require_current(access, f"“{each.title}”", each.key, each.revision)
        if old := plenary.standings.get(id):
            edit.require_current(access, f"The consensus on {title}", id, old.consensus.revision)
        with speaking(plenary.model.details.language):  # in which the question is stored
            return plenary, id, title, make(plenary, node, parent)

    with access.changing_after(work, reads_experts=True) as (change, (before, id, title, new)):
        signature = {"author": access.user.email, "at": now(), "round": access.record.round}
        others = [each for each in before.recorded.values() if each.question != id]
        change.put_consensus([*others, new.replace(**signature)] if new else others)
        change.log(f"{verb} the consensus on {title}")
    return lost_in_words(before, access.study.plenary)
