"""Coded pages: whatever they print has codes in place of experts' names."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from beliefvine_server.access import Access
from beliefvine_server.names import Mention, NameMatcher, terms_of
from beliefvine_server.store.names import names_of, unnamed
from beliefvine_server.web.printing import printing_through


def coder(access: Access, *, unless: object = False) -> Callable[[str], str]:
    """The function that codes a text.

    If names were asked for, it codes only the experts who may not be named.
    """
    hidden = unnamed(access.session, access.record)
    if (unless and not hidden) or not (names := names_of(access.session, access.record)):
        return str
    matcher, codes = NameMatcher(names, terms_of(access.model)), {each.code for each in hidden}
    # A name that stands alone is coded even where the matcher would take it for a word.
    alone = {each.name: f"Expert {each.code}" for each in hidden} if unless else {}

    def by(mention: Mention) -> str | None:
        return mention.coded if not unless or mention.codes & codes else None

    return cache(lambda text: alone.get(text) or matcher.replace(text, by))


@contextmanager
def coded(access: Access, *, unless: object = False) -> Iterator[Callable[[str], str]]:
    """Codes the templates that are rendered in the block.

    It gives the `coder`, for text that is cut or wrapped before it reaches a template.
    """
    with printing_through(code := coder(access, unless=unless)):
        yield code
