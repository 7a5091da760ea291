"""The dossiers with which answers were given, as the change log tells them."""

from bisect import bisect_right
from collections import defaultdict
from datetime import datetime

from sqlalchemy import Text, cast, select

from beliefvine.lazy import lazy
from beliefvine.model.dossiers import STUDY
from beliefvine.model.quantities import Node, Seed
from beliefvine.protocol.events import Answer
from beliefvine_server.access import Access
from beliefvine_server.briefing.dossiers import Subject
from beliefvine_server.store.records import ChangeRecord


class PastDossiers:
    """Those of the model, or of the version that is being read."""

    def __init__(self, access: Access) -> None:
        self._access = access

    @lazy
    def _replaced(self) -> dict[str, list[tuple[datetime, str | None]]]:
        """By subject and oldest first: when its dossier was edited, and what it said until then."""
        access = self._access
        edits = select(ChangeRecord).where(
            ChangeRecord.model_id == access.record.id,
            ChangeRecord.revision <= (access.version or access.record).revision,
            cast(ChangeRecord.delta, Text).contains('"dossier"'),
        )
        replaced = defaultdict(list)
        for change in access.session.scalars(edits.order_by(ChangeRecord.revision)):
            sides = {**change.delta.nodes, STUDY: change.delta.details or (None, None)}
            for key, (before, after) in sides.items():
                if before and (after is None or "dossier" in before):
                    replaced[key].append((change.at, before.get("dossier")))
        return replaced

    @lazy
    def _now(self) -> dict[str, Subject]:
        model = self._access.model
        return {key: Subject.of(model, key) for key in (STUDY, *model.quantities)}

    def changed_since(self, answer: Answer, quantity: Node | Seed) -> list[Subject]:
        """The study's dossier and the quantity's as they stood when an answer was saved.

        One that stands so still is left out.
        """
        if answer.at is None:
            return []
        found = []
        for key in (STUDY, quantity.key):
            edits, now = self._replaced.get(key, []), self._now[key]
            next_edit = bisect_right(edits, answer.at, key=lambda edit: edit[0])
            if next_edit < len(edits) and (then := edits[next_edit][1]) != now.dossier:
                found.append(now._replace(dossier=then))
        return found
