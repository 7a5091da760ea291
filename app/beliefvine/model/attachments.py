"""Attachments: the pictures and PDFs that dossiers show.

An attachment's id is a digest of its content, and a dossier refers to it by that id. So whatever
covers the text of a dossier, as a version's fingerprint does, covers its files too.
"""

import hashlib
from collections.abc import Collection
from typing import NamedTuple

from beliefvine.errors import InvalidInputError, TooLargeError

MOST_ATTACHMENTS = 100
MOST_BYTES_EACH = 10_000_000
MOST_BYTES_IN_ALL = 25_000_000  # half of what a server takes by default, as an archive holds them


class _Type(NamedTuple):
    media_type: str
    opening: bytes
    closing: bytes  # which a file that was cut short is likely to lack


_TYPES = {
    "png": _Type("image/png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"IEND\xaeB`\x82"),
    "jpg": _Type("image/jpeg", b"\xff\xd8\xff", b"\xff\xd9"),
    "pdf": _Type("application/pdf", b"%PDF-", b"%%EOF"),
}
ATTACHMENT_ID = rf"[0-9a-f]{{32}}\.(?:{'|'.join(_TYPES)})"


def attachment_id(content: bytes) -> str:
    """Refuses a file that is too large or, going by its content, of no type that is taken."""
    if len(content) > MOST_BYTES_EACH:
        raise TooLargeError(
            "An attachment may have {most:g} MB. Make this one smaller, or link to it.",
            most=MOST_BYTES_EACH / 1e6,
        )
    ending = next((e for e, kind in _TYPES.items() if content.startswith(kind.opening)), None)
    if ending is None:
        raise InvalidInputError(
            "This is no PNG, JPEG or PDF, whatever its name says. Save it as one of those."
        )
    if _TYPES[ending].closing not in content:
        raise InvalidInputError("This file is cut short. Save it again.")
    return f"{hashlib.sha256(content).hexdigest()[:32]}.{ending}"


def ending_of(id: str) -> str:
    return id.rpartition(".")[2]


def media_type(id: str) -> str:
    return _TYPES[ending_of(id)].media_type


def is_picture(id: str) -> bool:
    return media_type(id).startswith("image/")


def check_attachments(sizes: Collection[int]) -> None:
    """Refuses more attachments than a model may have, given the bytes of each."""
    if len(sizes) > MOST_ATTACHMENTS:
        raise TooLargeError("A model may have {most} attachments.", most=MOST_ATTACHMENTS)
    if sum(sizes) > MOST_BYTES_IN_ALL:
        raise TooLargeError(
            "A model's attachments may have {most:g} MB in all.", most=MOST_BYTES_IN_ALL / 1e6
        )
