"""Loading a belief net from a network file or a study's archive, and saving one."""

import json
import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from beliefvine.belief_net import BeliefNet
from beliefvine.errors import InvalidInputError
from beliefvine.io.native.network_file import write_network
from beliefvine.io.native.opening import OpenedStudy, open_study
from beliefvine.messages import NodeId, Series
from beliefvine.protocol.source import Source
from beliefvine.results.arguments import as_whole_number
from beliefvine.study.resolve import resolve
from beliefvine.study.sources import default_source

_LONGEST_DESCRIPTION = 10_000
_SOURCE_NAMES = {Source.TEAM: "team", Source.POOL: "pool"}


class NotApprovedWarning(UserWarning):
    """What was loaded could be mistaken for an approved version, and is none."""


def load(
    path: str | PathLike[str],
    *,
    source: str | None = None,
    version: int | str | None = None,
    fingerprint: str | None = None,
) -> BeliefNet:
    """The belief net in a network file, or in the archive of a study.

    A version gives the same numbers here as on the server. The net's `origin` says what was loaded,
    and so does every result's caption.

    Parameters
    ----------
    source
        Whose numbers: `"team"`, `"pool"`, `"round 1"`, or an expert's code or name. By default it
        is the source that the version names. Without one it is the pool once experts have
        answered, unless only the team's numbers are complete.
    version
        A version's number or name, or `"approved"` for the latest approved one. By default it is
        the version with the `fingerprint`, or else the study as it stood when it was exported.
    fingerprint
        The one in a signed report. It proves that the model, the answers, the weights and the
        version's source are those of that report. Who approved them is only what the archive
        states. One that Beliefvine 0.1.0 printed, which lacks the prefix `2-`, proves less.

    Raises
    ------
    FingerprintError
        If no version has the fingerprint, or not the one asked for.
    IncompleteError
        If the source lacks a number.

    Warns
    -----
    NotApprovedWarning
        If a fingerprint is given for numbers that are not approved, or if no version is asked for
        although the archive has an approved one.
    UserWarning
        If a fingerprint of 0.1.0 is given for a version with experts' answers.
    """
    for name, text in {"source": source, "fingerprint": fingerprint}.items():
        if not isinstance(text, str | None):
            raise InvalidInputError("The {field} must be text.", field=name)
    if not isinstance(version, str | None):
        version = as_whole_number(version, "version", 1, 2**31)
    file = as_path(path)
    opened = open_study(file.read_bytes(), source=source, version=version, fingerprint=fingerprint)
    net = net_of(opened, file.name)
    if opened.approved:
        advice = f"Version {opened.approved[-1]} is approved: to load it, pass version='approved'."
        warnings.warn(f"{net.origin} {advice}", NotApprovedWarning, stacklevel=2)
    elif (fingerprint is not None or version == "approved") and not net.is_approved:
        warnings.warn(net.origin, NotApprovedWarning, stacklevel=2)
    return net


def net_of(opened: OpenedStudy, file_name: str) -> BeliefNet:
    study, source, version = opened.study, opened.source, opened.version
    # An expert goes by their code, as results are passed on and no erasure reaches them.
    if source.expert:
        name = f"expert {study.interview(source).expert.code}"
    else:
        name = f"round {source.round}" if source.round else _SOURCE_NAMES[source]
    net = replace(resolve(study, source.within_study), source=source)
    if opened.is_network_file:
        return replace(net, origin=f"From {file_name}.")
    if version is None:
        state = ", as it stood when it was exported" if opened.approved else ""
        return replace(net, origin=f"From {file_name}{state}. Source: {name}.")
    if opened.state != "approved":
        standing = "not approved"
    elif opened.objections:
        standing = "approved, but changes were requested on a version that holds the same"
    elif source != (version.source or default_source(study)):
        standing = "approved, but for another source"
    else:
        standing = "approved"
    return replace(
        net,
        origin=f"From {file_name}, version {version.number}, which is {standing}. Source: {name}.",
        version=version.number,
        fingerprint=version.fingerprint,
        is_approved=standing == "approved",
    )


def save(net: BeliefNet, path: str | PathLike[str]) -> None:
    """Writes a network file, which `load` and the server read. An existing file is replaced.

    A SciPy distribution can be written only if it equals one of `beliefvine.marginals`.
    """
    if not isinstance(net, BeliefNet):
        raise InvalidInputError("Give the belief net first, and then the path.", field="net")
    for node, marginal in net.marginals.items():
        try:
            marginal.plain()
        except InvalidInputError as refusal:
            raise refusal.within("Node {node}: {reason}", node=NodeId(node)) from None
    _write_json(network_file(net), as_path(path))


def convert(source: str | PathLike[str], target: str | PathLike[str]) -> list[str]:
    """Writes another tool's network as a network file, and says what that could not carry.

    The source is GeNIe's `.xdsl`, Hugin's `.net`, Netica's `.dne` or a `.bif`. The new file has its
    nodes, states, layout and arcs, and the marginals that its tables imply. `load` reads it once
    each arc has been given a `rank_correlation`. An existing file is replaced.
    """
    from beliefvine.io.tools.influence.formats import READERS, read_diagram  # as it loads openpyxl
    from beliefvine.io.upload import Upload

    file, written = as_path(source), as_path(target)
    if not (imported := read_diagram(Upload([(file.name, file.read_bytes())], READERS))):
        raise InvalidInputError(
            "The name of the source must end in {endings}.",
            endings=Series(READERS, last=" or "),
            field="source",
        )
    _write_json(write_network(imported.model), written)
    return list(imported.notes)


def _write_json(document: object, path: Path) -> None:
    path.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding="utf-8")


def network_file(net: BeliefNet) -> dict[str, Any]:
    """The net as JSON data. Its description first says what the numbers rest on."""
    file = write_network(net.model, net.network)
    if basis := f"{net.origin} {net.source_basis}".strip():
        file["description"] = f"{basis}\n\n{file['description']}".strip()[:_LONGEST_DESCRIPTION]
    return file


def as_path(path: object) -> Path:
    if not isinstance(path, str | PathLike):
        raise InvalidInputError("Give the path of a file.", field="path")
    return Path(path).expanduser()
