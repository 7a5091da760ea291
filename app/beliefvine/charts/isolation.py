"""Names in sentences, whichever way their script runs."""

import html
import re

from beliefvine.messages import Message

# Unicode's blocks for Hebrew, Arabic and the other scripts that run from right to left.
_LEFTWARD = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
# What may join their letters, once escaped. Hebrew spells units such as kg with a quote mark.
_JOINER = r"(?:[ /·.-]|&quot;|&#x27; ?)"
_QUOTED = "(?<=„)[^“]+(?=“)|(?<=«)[^»]+(?=»)|(?<=“)[^”]+(?=”)"
_NAME = re.compile(f"{_QUOTED}|{_LEFTWARD}+(?:{_JOINER}{_LEFTWARD}+)*")


def isolated(text: str | Message) -> str:
    """Keeps quoted names, and words that run leftward, in their places in a sentence."""
    from jinja2.filters import do_mark_safe  # which `import beliefvine` must not wait for

    return do_mark_safe(_NAME.sub(r"<bdi>\g<0></bdi>", html.escape(str(text))))
