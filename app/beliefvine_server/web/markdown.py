"""Markdown in pages, with addresses for the attachments that it refers to."""

from functools import cache
from typing import Protocol

from markupsafe import Markup
from sqlalchemy.orm import Session

from beliefvine.model.markdown import Locator, to_html
from beliefvine_server.store.attachments import attachment_records
from beliefvine_server.store.records import ModelRecord


class Reader(Protocol):
    """A member at a model, or an expert in an interview."""

    @property
    def session(self) -> Session: ...
    @property
    def record(self) -> ModelRecord: ...
    @property
    def path(self) -> str: ...


def locator(reader: Reader) -> Locator:
    """Asks the database only once a text refers to an attachment."""
    held = cache(lambda: {each.id for each in attachment_records(reader.session, reader.record)})
    return lambda id: f"{reader.path}/attachments/{id}" if id in held() else None


def markdown(
    text: str, locate: Locator = lambda _: None, top: int = 2, embed: Locator | None = None
) -> Markup:
    html = Markup(to_html(text, locate, top=top, embed=embed))
    return Markup('<div class="markdown" dir="auto">{}</div>').format(html)
