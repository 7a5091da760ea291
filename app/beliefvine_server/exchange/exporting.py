"""A model as the library's formats take it, with what the server keeps beside it."""

from collections.abc import Callable

from sqlalchemy import exists, select

from beliefvine.io.formats import FORMATS, LINKS, MEMBERS, RUNS, Export
from beliefvine.io.native.document import StudyDocument
from beliefvine.protocol.source import Source
from beliefvine_server.access import Access
from beliefvine_server.exchange.archive import load_document
from beliefvine_server.exchange.schemas import ExportFormat
from beliefvine_server.store import records
from beliefvine_server.store.names import unnamed

_WAY_IN = "consent and practice"
# Each with the column that ties it to a model.
_BESIDE_THE_STUDY = {
    "versions": records.VersionRecord.model_id,
    "verdicts": records.VerdictRecord.model_id,
    "comments": records.CommentRecord.model_id,
    "data sets": records.DatasetRecord.model_id,
    "attachments": records.AttachmentRecord.model_id,
    "the history": records.ChangeRecord.model_id,
    MEMBERS: records.MemberRecord.model_id,
    RUNS: records.JobRecord.model_id,
}


def export_of(
    access: Access, source: Source = Source.TEAM, code: Callable[[str], str] = str
) -> Export:
    def document() -> StudyDocument:
        access.require_current()
        return load_document(access.session, access.record.id)

    study = access.study_for(source if source.round else Source.POOL)
    hidden = {each.id for each in unnamed(access.session, access.record)}
    return Export(study, source, _kept_beside(access), document, hidden, code)


def export_formats(access: Access) -> list[ExportFormat]:
    export = export_of(access)
    return [
        ExportFormat(format=id, name=f.name, omits=f.omits(export)) for id, f in FORMATS.items()
    ]


def _kept_beside(access: Access) -> set[str]:
    expert, id = records.ExpertRecord, access.record.id
    tests = {words: exists().where(model_id == id) for words, model_id in _BESIDE_THE_STUDY.items()}
    tests[LINKS] = exists().where(expert.model_id == id, expert.token_digest.is_not(None))
    has_either = expert.consents.is_not(None) | expert.trials.is_not(None)
    tests[_WAY_IN] = exists().where(expert.model_id == id, has_either)
    found = access.session.execute(select(*tests.values())).one()
    kept = {words for words, is_there in zip(tests, found, strict=True) if is_there}
    return kept | {_WAY_IN} if access.record.consent_text or access.record.practice else kept
