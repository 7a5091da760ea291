"""The parts of the Decide tab, each of which follows the page by a request of its own.

A process keeps its recent work, which then comes with the page. Nothing depends on that.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from threading import Lock

from cachetools import LRUCache

from beliefvine.errors import InvalidInputError
from beliefvine.lazy import lazy
from beliefvine.results.decision_view import DecisionView
from beliefvine_server.access import Access
from beliefvine_server.decision.setting import Setting
from beliefvine_server.errors import Attempt

_OF_THE_VIEW = "recommendation", "table", "curves", "information"
_KEPT = 4


@dataclass(frozen=True)
class _Work:
    """A decision, and those of its parts that are done."""

    setting: Setting
    done: dict[str, Attempt[object]] = field(default_factory=dict)

    @lazy
    def view(self) -> DecisionView:
        return DecisionView(self.setting.net.decide(evidence=self.setting.evidence))

    def do(self, part: str) -> None:
        """Work that proves too slow is refused, and so can be tried again."""
        try:
            getattr(self.view, part)
            self.done[part] = {"result": self.view, "problem": None}
        except InvalidInputError as refusal:
            self.done[part] = {"result": None, "problem": refusal.message}


_recent: LRUCache[Hashable, _Work] = LRUCache(_KEPT)
_lock = Lock()


def _work_on(setting: Setting) -> _Work:
    """Each state of a study has networks of its own."""
    key = setting.net.network, tuple(setting.evidence.items())
    with _lock:
        return _recent.setdefault(key, _Work(setting))


def view_of(setting: Setting) -> DecisionView:
    return _work_on(setting).view


def parts_of(
    access: Access, setting: Setting, awaited: Collection[str]
) -> dict[str, Attempt[object] | None]:
    """By name, with None for those that are neither done nor `awaited`. All need the first."""
    work = _work_on(setting)
    for part in _OF_THE_VIEW:
        if awaited and part in (_OF_THE_VIEW[0], *awaited) and part not in work.done:
            work.do(part)
    return {part: work.done.get(part) for part in _OF_THE_VIEW}
