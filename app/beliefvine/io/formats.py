"""Every format that a study is read from or written in. A new one is an entry of `FORMATS`."""

import io
import json
import sys
import zipfile
from collections.abc import Callable, Collection, Sequence, Set
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal
from uuid import UUID

from beliefvine.errors import ConflictError, InvalidInputError
from beliefvine.io.contents import MODEL, PANEL, Content, contents, model_contents, omitted
from beliefvine.io.model_table.columns import heads_a_model
from beliefvine.io.native import archive, network_file
from beliefvine.io.native.document import StudyDocument
from beliefvine.io.tables import answer_sheet
from beliefvine.io.tables.spreadsheet import XLSX_MEDIA_TYPE, Row
from beliefvine.io.tools import anduryl, excalibur, matlatzinca
from beliefvine.io.tools.assessments import Imported, usable_quantiles
from beliefvine.io.tools.influence.formats import READERS, read_diagram
from beliefvine.io.upload import File, Upload, ending_of
from beliefvine.lazy import lazy
from beliefvine.messages import Message, Series
from beliefvine.model.gaps import gaps_of
from beliefvine.model.limits import Limits
from beliefvine.model.opinion import Opinion
from beliefvine.numerals import DecimalMark
from beliefvine.protocol.source import Source
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Study

# What a server keeps beside a study, and no format carries.
MEMBERS, RUNS, LINKS = "the team's members", "results of runs", "experts' links"

_EXPECTED = Message(
    "Choose one JSON file (a network file, ANDURYL's or Matlatzinca's), one table of data, one "
    "network as .xdsl, .net, .bif or .dne, a .dtt with its .rls, or ANDURYL's table of items with "
    "its table of assessments."
)


@dataclass(frozen=True)
class Export:
    """What there is to write."""

    study: Study
    source: Source
    beside: Set[str]  # in words, what is kept beside the study, such as "versions"
    document: Callable[[], StudyDocument]
    unnamed: Set[UUID] = frozenset()  # the experts who may not be named
    code: Callable[[str], str] = str  # takes their names out of a text that people typed

    @lazy
    def held(self) -> set[str]:
        return contents(self.study) | set(self.beside)

    @lazy
    def for_others(self) -> Study:
        """The study with codes for the names of the experts who may not be named."""
        interviews = [copy(each) for each in self.study.interviews]
        for each in interviews:
            if each.expert.id in self.unnamed:
                each.expert = replace(each.expert, name=each.expert.code)
        return replace(self.study, interviews=tuple(interviews)) if self.unnamed else self.study


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[Upload], Imported | StudyDocument | None]  # None if the files are not its own
    write: Callable[[Export], bytes]
    omits: Callable[[Export], list[str]]  # in words, what the study holds and the file will not
    ending: str  # of the file that it writes
    media_type: str = "application/json"
    reads: tuple[str, ...] = (".json",)  # the endings of its files
    headers: tuple[Sequence[str], ...] = ()  # the columns that tell its tables from data
    # Whose numbers a file holds, given the source that was asked for. None if it holds several.
    holds: Callable[[Source], Source | None] = lambda source: source if source.round else None


def _read_archive(upload: Upload) -> StudyDocument | None:
    members = archive.archive_in(upload.members)
    return archive.read_archive(members, upload.limits) if members else None


def _read_network(upload: Upload) -> Imported | None:
    if not upload.is_json:
        return None
    document = upload.json
    if isinstance(document, dict) and "nodes" not in document and document.get("format", 1) == 1:
        raise InvalidInputError(
            "This JSON has neither nodes nor assessments. {advice}", advice=_EXPECTED
        )
    model = network_file.read_network(document, upload.limits)
    return Imported(model, notes=network_file.notes_on_reading(document, model))


def _write_network(export: Export) -> bytes:
    document = network_file.write_network(export.study.model)
    return json.dumps(document, ensure_ascii=False, indent=1).encode()


def _refuse_sheet(upload: Upload) -> None:
    if upload.is_one_table and upload.table(answer_sheet.COLUMNS):
        raise InvalidInputError(
            "These are answers. Upload them in their model, under Experts, Files."
        )


def _write_sheet(export: Export) -> bytes:
    study, source = export.study, export.source
    interviews = [study.interview(source)] if source.expert else study.interviews
    return answer_sheet.write_answer_sheet(study.model, interviews)


def _sheet_omits(export: Export) -> list[str]:
    lost = {Content.EXCLUSIONS, Content.ASSIGNMENTS, Content.EARLIER_ANSWERS, Content.OWN_LIMITS}
    return [
        "the model itself (import the answers into one with the same ids)",
        *omitted(export.held, MODEL | model_contents(export.study) | (PANEL - lost)),
    ]


def _read_excalibur(upload: Upload) -> Imported | None:
    files = {ending_of(each): each for each in upload.files}
    if not {".dtt", ".rls"} & set(files):
        return None
    if len(upload.files) != 2 or set(files) != {".dtt", ".rls"}:
        raise InvalidInputError(
            "An EXCALIBUR study is one .dtt and one .rls. Choose both together."
        )
    return excalibur.read_excalibur(files[".dtt"], files[".rls"], upload.limits)


def _write_excalibur(export: Export) -> bytes:
    dtt, rls = excalibur.write_excalibur(_with_quantiles(export.for_others), export.code)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("study.dtt", dtt)
        packed.writestr("study.rls", rls)
        omits = "; ".join(_excalibur_omits(export))
        packed.writestr("omitted.txt", f"These files do not carry: {omits}.\r\n")
    return out.getvalue()


def _excalibur_omits(export: Export) -> list[str]:
    return _for_others(export, excalibur.CARRIED) + excalibur.shortened(export.for_others)


def _read_anduryl(upload: Upload) -> Imported | None:
    def table(columns: Sequence[str]) -> list[Row]:
        if rows := upload.table(columns):
            return rows
        raise InvalidInputError(
            "No file has the columns {columns}. {advice}",
            columns=Series(columns, " and "),
            advice=_EXPECTED,
        )

    if len(upload.files) == 2 or upload.is_one_table:
        items, assessments = table(anduryl.ITEM_COLUMNS), table(anduryl.ASSESSMENT_COLUMNS)
        return anduryl.read_anduryl_tables("Imported study", items, assessments, upload.limits)
    if isinstance(upload.json, dict) and "assessments" in upload.json:
        return anduryl.read_anduryl(upload.name, upload.json, upload.limits)
    return None


def _read_matlatzinca(upload: Upload) -> Imported | None:
    if not matlatzinca.is_matlatzinca(upload.json):
        return None
    return Imported(matlatzinca.read_matlatzinca(upload.name, upload.json, upload.limits))


def _write_matlatzinca(export: Export) -> bytes:
    study, source = export.study, export.source.within_study
    opinion = study.opinion(source)
    if any(gap.parent for gap in gaps_of(opinion)):  # which the team may have filled
        opinion = Opinion({}, resolve(study, source).network.arcs)
    return matlatzinca.write_matlatzinca(study.model, opinion, export.code)


def _matlatzinca_omits(export: Export) -> list[str]:
    normal = f"{Content.COPULAS}, so that every arc is normal there and the tails differ"
    omits = _without_panel(omitted(export.held, matlatzinca.CARRIED))
    return [normal if each == Content.COPULAS else each for each in omits]


def _with_quantiles(study: Study) -> Study:
    if not usable_quantiles(study)[0]:
        raise ConflictError("This format holds experts' quantiles, and the model has none to hold.")
    return study


def _without_panel(omits: list[str]) -> list[str]:
    """For a format without experts, one phrase stands for all that belongs to them."""
    whole = "experts and their answers"
    return list(dict.fromkeys(whole if each in PANEL | {LINKS} else each for each in omits))


def _for_others(export: Export, carried: Collection[str]) -> list[str]:
    hides = any(each.expert.id in export.unnamed for each in export.study.interviews)
    names = ["the names of experts who may not be named"] if hides else []
    has_ties = export.for_others.pool.marginals.scoring.assessments.tied.any()
    ties = "point masses, without which the scores can change, as their quantiles are parted"
    return _scored(omitted(export.held, carried)) + names + ([ties] if has_ties else [])


def _scored(omits: list[str]) -> list[str]:
    """Says which of the omissions the classical model's scores depend on."""
    words: dict[str, str] = {
        Content.BOUNDS: "bounds, without which the scores can change",
        Content.OVERSHOOT: "the overshoot, without which the scores change",
        Content.POWER: "the calibration power, without which the scores change",
    }
    return [words.get(each, each) for each in omits]


FORMATS = {
    "archive": Format(
        "Archive of the whole study",
        read=_read_archive,
        write=lambda export: archive.write_archive(export.document()),
        omits=lambda export: omitted(export.beside & {MEMBERS, RUNS, LINKS}, ()),
        ending="beliefvine.zip",
        media_type="application/zip",
        holds=lambda source: None,
    ),
    "network": Format(
        "Network file",
        read=_read_network,
        write=_write_network,
        omits=lambda export: _without_panel(omitted(export.held, model_contents(export.study))),
        ending="json",
        holds=lambda source: source if source.round else Source.TEAM,
    ),
    "xlsx": Format(
        "Everyone's answers, with names, as a sheet",
        read=_refuse_sheet,
        write=_write_sheet,
        omits=_sheet_omits,
        ending="xlsx",
        media_type=XLSX_MEDIA_TYPE,
        reads=(".csv",),
        headers=(answer_sheet.COLUMNS,),
        holds=lambda source: source if source.round or source.expert else None,
    ),
    "excalibur": Format(
        "EXCALIBUR",
        read=_read_excalibur,
        write=_write_excalibur,
        omits=_excalibur_omits,
        ending="zip",
        media_type="application/zip",
        reads=(".dtt", ".rls"),
    ),
    "anduryl": Format(
        "ANDURYL",
        read=_read_anduryl,
        write=lambda export: anduryl.write_anduryl(_with_quantiles(export.for_others), export.code),
        omits=lambda export: _for_others(export, anduryl.CARRIED),
        ending="anduryl.json",
        reads=(".json", ".csv"),
        headers=(anduryl.ITEM_COLUMNS, anduryl.ASSESSMENT_COLUMNS),
    ),
    "matlatzinca": Format(
        "Matlatzinca",
        read=_read_matlatzinca,
        write=_write_matlatzinca,
        omits=_matlatzinca_omits,
        ending="matlatzinca.json",
        holds=lambda source: source,
    ),
}


def table_holds(files: Sequence[File], max_bytes: int) -> Literal["data", "model"] | None:
    """Of one table that belongs to no format, whether its rows are cases to fit to, or nodes."""
    headers = [header for each in FORMATS.values() for header in each.headers]
    upload = Upload(files, (), max_bytes=max_bytes)
    if not upload.is_table_without(headers):
        return None
    return "model" if heads_a_model(upload.head) else "data"


def read_files(
    files: Sequence[File],
    limits: Limits | None = None,
    max_bytes: int = sys.maxsize,
    decimal: DecimalMark = None,
) -> Imported | StudyDocument:
    """Read files by the first format that recognises them. Any other JSON is a network file."""
    endings = {ending for each in FORMATS.values() for ending in each.reads}
    upload = Upload(files, {*endings, *READERS}, limits or Limits(), max_bytes, decimal)
    if diagram := read_diagram(upload):
        return diagram
    for each in sorted(FORMATS.values(), key=lambda each: each is FORMATS["network"]):
        if found := each.read(upload):
            return found
    raise InvalidInputError(_EXPECTED)
