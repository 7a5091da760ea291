"""Which slow work a request waits for, and the work that earlier requests have done.

Explore is first drawn with the numbers that come at once. Its script then sends *follow-ups*, each
of which waits for the rare values of a few nodes.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock

from cachetools import LRUCache

from beliefvine import BeliefNet, ConditionResult
from beliefvine.network.evidence import Evidence, Measurement

# A result holds up to 2 MB of samples a node. This keeps 16 small results, or 4 large ones.
_KEPT_NODES, _LIGHTEST, _HEAVIEST = 320, 20, 80
_KEPT_BY_A_REQUEST = 64  # results, which is enough for all scenarios


@dataclass(frozen=True)
class _Work:
    """A result, and by topic the nodes that it has resolved already."""

    result: ConditionResult
    resolved: dict[Hashable, frozenset[str]] = field(default_factory=lambda: defaultdict(frozenset))


_recent: LRUCache[Hashable, _Work] = LRUCache(
    _KEPT_NODES, lambda work: min(max(len(work.result), _LIGHTEST), _HEAVIEST)
)
_lock = Lock()


def may_wait(net: BeliefNet, evidence: Evidence) -> bool:
    """Whether any number can need the methods for rare events."""
    is_measured = any(isinstance(seen, Measurement) for seen in evidence.values())
    return is_measured or bool(net.model.formulas)


def _work_on(net: BeliefNet, evidence: Evidence) -> _Work:
    if not may_wait(net, evidence):
        return _Work(net.condition(evidence))
    key = net.network, tuple(evidence.items())
    with _lock:
        if work := _recent.get(key):
            return work
    work = _Work(net.condition(evidence))
    with _lock:
        return _recent.setdefault(key, work)


class Pace:
    """The nodes that one request waits for: none for a page, and a few for a follow-up.

    Without `awaited` it waits for whatever it names, as a download or the API does.
    """

    def __init__(self, awaited: Collection[str] | None = None) -> None:
        self.awaited = None if awaited is None else frozenset(awaited)
        self._used: LRUCache[Hashable, _Work] = LRUCache(_KEPT_BY_A_REQUEST)

    def awaits(self, node: str) -> bool:
        return self.awaited is None or node in self.awaited

    def condition(
        self, net: BeliefNet, evidence: Evidence, topic: Hashable = None
    ) -> ConditionResult:
        """All nodes given the evidence, with those resolved that are awaited or were before.

        Further slow work on a node, such as the chance above a threshold, has its own `topic`.
        """
        work = self._work_on(net, evidence)
        if self.awaited is None:
            return work.result
        return work.result.resolving(work.resolved[topic] | self.awaited)

    @contextmanager
    def resolving(
        self,
        net: BeliefNet,
        evidence: Evidence,
        targets: Collection[str],
        topic: Hashable = None,
    ) -> Iterator[ConditionResult]:
        """As `condition`, for some targets. What the block resolves then comes with any page."""
        whole = self.condition(net, evidence, topic)
        yield whole if len(targets) == len(whole) else whole.only(*targets)
        if self.awaited:
            self._work_on(net, evidence).resolved[topic] |= self.awaited & {*targets}

    def _work_on(self, net: BeliefNet, evidence: Evidence) -> _Work:
        """One request keeps its work, whether or not the process does."""
        key = net.network, tuple(evidence.items())
        if key not in self._used:
            self._used[key] = _work_on(net, evidence)
        return self._used[key]
