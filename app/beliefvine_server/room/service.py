"""The facilitator's side of the room: asking, revealing, closing, and the experts' cards."""

from collections.abc import Sequence
from uuid import UUID

from beliefvine.errors import AmbiguityError, ConflictError, InvalidInputError
from beliefvine.messages import Message
from beliefvine_server.access import Access
from beliefvine_server.elicitation.experts import find_expert, new_invitation
from beliefvine_server.elicitation.schemas import Invitation
from beliefvine_server.room.scene import Scene, agenda
from beliefvine_server.room.unveiling import answers_at
from beliefvine_server.store import credentials
from beliefvine_server.store.rooms import update_room
from beliefvine_server.store.studies import lock_experts

FEWEST_UNNAMED = 3  # of two answers, each expert knows the other's


def scene_of(access: Access) -> Scene:
    access.require_current()
    return Scene.of(access.session, access.record)


def put_up(access: Access, *, question: str | None) -> None:
    """Opens the room, on a question or on none. To put up the same one again changes nothing."""
    with access.changing() as change:
        if question is not None and question not in agenda(access.model):
            raise InvalidInputError("Experts are not asked this question.", field="question")
        room = scene_of(access).room
        if not (room and room.is_open):
            change.log("Opened the room")
        elif room.question == question:
            return
        update_room(
            access.session, access.record, is_open=True, question=question, revealed_in=None
        )


def close(access: Access) -> None:
    with access.changing() as change:
        if scene_of(access).is_open:
            update_room(
                access.session, access.record, is_open=False, question=None, revealed_in=None
            )
            change.log("Closed the room")


def reveal(access: Access, *, question: str, even_if_few: bool = False) -> None:
    """Reveals the answers as they stand. The caller names the question, in case it has changed."""
    with access.changing() as change:
        lock_experts(change)  # so that each answer comes before the reveal, or is marked as after
        scene = scene_of(access)
        room, topic = scene.room, scene.topic
        if not (room and topic and topic.id == question):
            raise ConflictError(
                "The room is no longer on that question, so nothing was revealed.", changed=True
            )
        if topic.kind == "seed":
            raise ConflictError(
                "Answers to seeds are never revealed, as an expert could then copy the others."
            )
        study = access.study
        lengths = {str(each.expert.id): len(each.expert.log) for each in study.panel}
        count = len(answers_at(study, topic, lengths).usable)
        _require_enough(count, even_if_few)
        update_room(
            access.session,
            access.record,
            revealed_in=access.record.round,
            revealed_count=count,
            log_lengths=lengths,
            ever_revealed=sorted({*room.ever_revealed, question}),
        )
        title = f"{topic.parent.title} → {topic.node.title}" if topic.parent else topic.node.title
        change.log(f"Revealed {count} answer{'s' * (count > 1)} about “{title}” in the room")


def _require_enough(count: int, even_if_few: bool) -> None:
    if not count:
        raise ConflictError("Nobody has a usable answer to this yet.")
    if count < FEWEST_UNNAMED and not even_if_few:
        raise AmbiguityError(
            "With fewer than {fewest} answers, experts can tell whose they are.",
            {Message("Reveal them anyway"): {"even_if_few": True}},
            fewest=FEWEST_UNNAMED,
        )


def issue_cards(access: Access, *, expert_ids: Sequence[UUID], address: str) -> list[Invitation]:
    """A card is a second link. It replaces the expert's earlier card, and ends with their link."""
    if not expert_ids:
        raise InvalidInputError("Choose at least one expert.")
    with access.changing() as change:
        experts = [find_expert(access, id) for id in dict.fromkeys(expert_ids)]
        cards = []
        for expert in experts:
            if expert.token_digest is None:
                raise ConflictError(
                    "{code} has no link, and so can have no card. Issue a new link first.",
                    code=expert.code,
                )
            cards.append(card := new_invitation(expert, address))
            expert.card_digest = credentials.digest(card.token)
        change.log(f"Issued a card for {', '.join(expert.code for expert in experts)}")
        return cards
