"""From the bytes of a network file or an archive to one study in it, and a source of numbers."""

import unicodedata
import warnings
from dataclasses import dataclass, field
from functools import cache

from beliefvine.errors import InvalidInputError, NotFoundError
from beliefvine.io.native.archive import MANIFEST, archive_in, read_archive
from beliefvine.io.native.document import StudyDocument, Version
from beliefvine.io.native.errors import FingerprintError
from beliefvine.io.native.fingerprint import is_of_rule_1
from beliefvine.io.native.network_file import read_network
from beliefvine.io.native.review import Outline, State, Verdict, approval_state, objections
from beliefvine.io.text import is_zip, read_json, unzip
from beliefvine.messages import Quoted, Series
from beliefvine.model.admission import admitted
from beliefvine.model.limits import Limits
from beliefvine.model.model import Model
from beliefvine.protocol.replies import replies
from beliefvine.protocol.source import Source
from beliefvine.study.sources import default_source
from beliefvine.study.study import Study

_MOST_LISTED = 12


@dataclass(frozen=True)
class OpenedStudy:
    """A study from a file. With a `version`, it has been verified against its fingerprint."""

    study: Study = field(repr=False)  # for a closed round, the study as that round left it
    source: Source
    version: Version | None = None
    state: State | None = None
    objections: tuple[Verdict, ...] = ()  # that stand, also on versions that hold the same
    approved: tuple[int, ...] = ()  # without a `version` or a round: the approved versions
    is_network_file: bool = False  # which does not record whose numbers it holds


def open_study(
    content: bytes | StudyDocument,
    *,
    source: str | None = None,
    version: int | str | None = None,
    fingerprint: str | None = None,
) -> OpenedStudy:
    """The study in a network file or an archive. The options are those of `beliefvine.load`."""
    read = _read(content) if isinstance(content, bytes) else content
    if isinstance(read, Study):
        if fingerprint is not None:
            raise FingerprintError(
                "A network file has no fingerprint. Load the study's archive.", field="fingerprint"
            )
        if version is not None:
            raise NotFoundError(
                "A network file has no versions. Load the study's archive.", field="version"
            )
        chosen = Source.TEAM if source is None else find_source(read, source)
        return OpenedStudy(read, chosen, is_network_file=True)
    saved = _find_version(read, version, fingerprint)
    study = read.study(saved.snapshot if saved else read.current())
    chosen = _named_source(saved, study) if source is None else find_source(study, source)
    if chosen.round:
        if saved:
            raise InvalidInputError(
                "A closed round is a study of its own, which no version holds and no fingerprint "
                "covers. Ask for either the round or the version.",
                field="source",
            )
        return OpenedStudy(read.study(read.rounds[chosen.round - 1].snapshot), chosen)
    if saved is None:
        return OpenedStudy(study, chosen, approved=tuple(v.number for v in _approved(read)))
    has_answers = any(each.answers for each in saved.snapshot.experts)
    if fingerprint is not None and is_of_rule_1(saved.fingerprint) and has_answers:
        warnings.warn(
            "A fingerprint of Beliefvine 0.1.0 does not cover whose numbers its report shows, "
            "excluded experts, or how the questions were put, which decides whether an answer "
            "counts. Compare the source and the results with those in the report.",
            stacklevel=3,
        )
    return OpenedStudy(study, chosen, saved, _state(read, saved), _objections(read, saved))


def _read(content: bytes) -> StudyDocument | Study:
    if is_zip(content):
        if members := archive_in(unzip("This file", content)):
            return read_archive(members, Limits())
        raise InvalidInputError("This zip file is no archive: it lacks {name}.", name=MANIFEST)
    document = read_json(content)
    if isinstance(document, dict) and "archive" in document:  # taken out of its zip
        return read_archive({MANIFEST: content}, Limits())
    model = read_network(document, Limits())
    return Study(admitted(model, Model(model.details, ())))  # as an import does


def find_source(study: Study, text: str) -> Source:
    """The source that a person means by "team", "pool", "round 1", or an expert's code or name."""
    experts = [each.expert for each in study.interviews]
    known = {"team": Source.TEAM} | ({"pool": Source.POOL} if experts or study.consensus else {})
    known |= {f"round {number}": Source.of_round(number) for number in range(1, study.round)}
    known |= {each.code: each.source for each in experts}
    wanted = _folded(text)
    named = [each for each in experts if _folded(each.name) == wanted]
    for name, source in known.items():
        if wanted in (_folded(name), source):
            if source.expert and named and named[0].source != source:
                raise InvalidInputError(
                    "{name} is one expert's code and another's name. Write {by_code} for the "
                    "first, or {by_name} for the second.",
                    name=Quoted(text),
                    by_code=Quoted(source),
                    by_name=Quoted(named[0].source),
                    field="source",
                )
            return source
    if len(named) > 1:
        raise InvalidInputError(
            "Several experts are named {name}. Choose {codes}.",
            name=text,
            codes=Series((each.code for each in named), last=" or "),
            field="source",
        )
    if not named:
        raise NotFoundError(
            "There is no source {name}. This study has {known}.",
            name=Quoted(text),
            known=Series(map(Quoted, known), last=" and ", most=_MOST_LISTED),
            field="source",
        )
    return named[0].source


def _folded(text: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(text)).casefold().split())


def _named_source(version: Version | None, study: Study) -> Source:
    return (version.source if version else None) or default_source(study)


def _state(document: StudyDocument, version: Version) -> State:
    own = (each for each in document.verdicts if each.version == version.number)
    return approval_state(own, is_requested=version.review_requested_at is not None)


def _approved(document: StudyDocument) -> list[Version]:
    return [each for each in document.versions if _state(document, each) == "approved"]


def _find_version(
    document: StudyDocument, wanted: int | str | None, fingerprint: str | None
) -> Version | None:
    """Of several with one fingerprint, the latest approved one, or else the latest."""
    found = list(document.versions if wanted is None else _versions_called(document, wanted))
    if fingerprint is not None:
        found = [each for each in found if each.fingerprint == _folded(fingerprint)]
        if not found:
            raise FingerprintError(
                "No version in this archive has the fingerprint {given}."
                if wanted is None
                else "That version does not have the fingerprint {given}.",
                given=Quoted(fingerprint),
                field="fingerprint",
            )
        return max(found, key=lambda each: (_state(document, each) == "approved", each.number))
    if wanted is not None and len(found) > 1:
        raise InvalidInputError(
            "Several versions have this name. Choose {numbers}.",
            numbers=Series((each.number for each in found), last=" or "),
            field="version",
        )
    return None if wanted is None else found[0]


def _versions_called(document: StudyDocument, wanted: int | str) -> list[Version]:
    """A name comes before a number in quotes, but "approved" always means what reviewers did."""
    versions = document.versions
    if wanted == "approved":
        if approved := _approved(document):
            return approved[-1:]
        raise NotFoundError("No version in this archive is approved.", field="version")
    named = [v for v in versions if isinstance(wanted, str) and _folded(v.name) == _folded(wanted)]
    if found := named or [each for each in versions if str(each.number) == str(wanted)]:
        return found
    raise NotFoundError(
        "There is no version {name}. The latest is version {count}."
        if versions
        else "This archive has no versions.",
        name=Quoted(wanted),
        count=len(versions),
        field="version",
    )


def _objections(document: StudyDocument, version: Version) -> tuple[Verdict, ...]:
    if not any(each.verdict == "changes_requested" for each in document.verdicts):
        return ()
    own, outline = document.study(version.snapshot), Outline.of(version.snapshot)

    @cache
    def holds_the_same(number: int) -> bool:
        other = document.versions[number - 1]
        study = document.study(other.snapshot)
        return outline.is_like(
            Outline.of(other.snapshot),
            lambda expert: replies(own.interview(expert)) == replies(study.interview(expert)),
        ) and _named_source(version, own) == _named_source(other, study)

    return tuple(objections(each for each in document.verdicts if holds_the_same(each.version)))
