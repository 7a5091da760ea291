"""The names that a model's experts have, or had."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from beliefvine.protocol.consent import may_be_named
from beliefvine_server.names import Name
from beliefvine_server.store.experts import all_expert_records
from beliefvine_server.store.records import ExpertRecord, ModelRecord


def names_of(session: Session, record: ModelRecord) -> Sequence[Name]:
    """Every expert's name, also those of removed experts and those from before a renaming."""
    return [
        Name.of(expert.code, name)
        for expert in all_expert_records(session, record)
        for name in (expert.name, *(expert.former_names or ()))
    ]


def unnamed(session: Session, record: ModelRecord) -> Sequence[ExpertRecord]:
    """The experts who may not be named, by their consent as it is today."""
    everyone = all_expert_records(session, record)
    return [each for each in everyone if not may_be_named(each.consents, record.consent_text)]
