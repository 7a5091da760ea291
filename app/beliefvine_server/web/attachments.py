"""The response that carries an attachment, to the team or to an expert."""

from pathlib import PurePosixPath

from fastapi import Response

from beliefvine.model.attachments import ending_of, is_picture, media_type
from beliefvine_server.store.records import AttachmentRecord
from beliefvine_server.web.responses import attachment, downloads

FILE_RESPONSES = downloads("application/pdf", "image/jpeg", "image/png")


def file_response(file: AttachmentRecord) -> Response:
    """Nothing in it runs as a page of ours. A PDF is a download, which any phone can open."""
    headers = {"Content-Security-Policy": "default-src 'none'; sandbox; frame-ancestors 'none'"}
    if not is_picture(file.id):
        headers |= attachment(PurePosixPath(file.name).stem, ending_of(file.id))
    return Response(file.content, headers=headers, media_type=media_type(file.id))
