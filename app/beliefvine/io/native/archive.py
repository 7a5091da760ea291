"""The archive: a zip file with a study document as JSON, its data sets and its attachments."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from pydantic import ValidationError

from beliefvine.errors import InvalidInputError, RefusalError, TooLargeError
from beliefvine.io.native.consistency import check_consistency
from beliefvine.io.native.document import StudyDocument
from beliefvine.io.native.errors import DamagedArchiveError
from beliefvine.io.native.snapshot import FORMAT
from beliefvine.io.native.upgrade import format_1
from beliefvine.io.text import read_json
from beliefvine.model.attachments import check_attachments
from beliefvine.model.limits import Limits, check_experts, check_model_size, check_size

MANIFEST = "archive.json"
MOST_DATASETS = 20


def write_archive(document: StudyDocument) -> bytes:
    """It holds no date and numbers the experts, so one study gives the same bytes anywhere."""
    numbered = {each.id: UUID(int=number) for number, each in enumerate(document.experts, start=1)}
    members = {
        MANIFEST: document.with_expert_ids(numbered).model_dump_json(exclude_none=True).encode(),
        **{_data_file(each.number): each.content for each in document.datasets},
        **{_attachment_file(each.id): each.content for each in document.attachments},
    }
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def archive_in(members: Mapping[str, bytes]) -> dict[str, bytes] | None:
    """The files of an archive by their own names, also if its folder was packed again."""
    for name in members:
        if name.rpartition("/")[2] == MANIFEST:
            folder = name.removesuffix(MANIFEST)
            return {each.removeprefix(folder): content for each, content in members.items()}
    return None


def read_archive(members: Mapping[str, bytes], limits: Limits) -> StudyDocument:
    """The document in an archive of any format: upgraded, consistent, and its versions verified."""
    try:
        stored = read_json(members[MANIFEST])
    except InvalidInputError as error:
        raise _damaged(error) from None
    format = stored.get("archive") if isinstance(stored, dict) else None
    if isinstance(format, int) and format > FORMAT:
        raise InvalidInputError(
            "This archive has format {format}, and this version of Beliefvine reads formats up to "
            "{latest}.",
            format=format,
            latest=FORMAT,
        )
    if format not in (1, FORMAT):
        raise DamagedArchiveError("it states no format")
    if format == FORMAT and "answers" in stored:  # a part that only format 1 has
        raise InvalidInputError(
            "This archive was written by a build of Beliefvine that was never released, and only "
            "that build reads it."
        )
    try:
        _check_extent(stored, limits)
        if format == 1:
            stored = format_1.upgrade_archive(stored)
        for dataset in stored["datasets"]:
            dataset["content"] = members[_data_file(dataset["number"])]
        attachments = stored.get("attachments", ())
        for attachment in attachments:
            attachment["content"] = members[_attachment_file(attachment["id"])]
        check_attachments([len(each["content"]) for each in attachments])
        document = StudyDocument.model_validate(stored)
        check_consistency(document)
    except (TooLargeError, DamagedArchiveError):
        raise
    except (RefusalError, LookupError, TypeError, ValueError, AttributeError, RecursionError) as e:
        raise _damaged(e) from None
    check_model_size(document.current().model, limits)
    return document


def _data_file(number: int) -> str:
    return f"data/{number}.parquet"


def _attachment_file(id: str) -> str:
    return f"attachments/{id}"


def _check_extent(stored: Any, limits: Limits) -> None:
    """Refuses a study that is too large, before the work of validating it."""
    nodes = (each for each in stored["quantities"] if each["kind"] == "node")
    check_size([(None, 0) for each in nodes if not each.get("deleted_at")], limits)
    check_experts(sum(not each.get("deleted_at") for each in stored["experts"]), limits.max_experts)
    if len(stored["datasets"]) > MOST_DATASETS:
        raise TooLargeError("A model may have {most} data sets.", most=MOST_DATASETS)


def _damaged(error: Exception) -> DamagedArchiveError:
    if isinstance(error, KeyError):
        return DamagedArchiveError("it lacks {part!r:.80}", part=error.args[0])
    if not isinstance(error, ValidationError):
        return DamagedArchiveError("{cause}", cause=str(error)[:300].rstrip("."))
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return DamagedArchiveError("it has an unknown part, '{place:.200}'", place=place)
    return DamagedArchiveError("{place:.200}: {cause:.200}", place=place, cause=fault["msg"])
