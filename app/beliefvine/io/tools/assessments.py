"""What the classical model's tools hold: items, experts and their quantiles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.io.contents import Content
from beliefvine.messages import Message, Quoted
from beliefvine.model.limits import MOST_SEEDS, Limits, check_experts
from beliefvine.model.model import Details, Model
from beliefvine.model.names import id_for
from beliefvine.model.quantities import Node, NodeFields, Seed, SeedFields
from beliefvine.protocol.entries import Entry, accept_entries, blaming
from beliefvine.protocol.events import Expert
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.questions import Reply
from beliefvine.study.pooling import PoolSettings
from beliefvine.study.study import Study

Place = str | Message  # where a file has something, such as "Line 3 of a.dtt"

MISSING = (-999.5, -999.6)  # EXCALIBUR's marks for no value, also found in tables made from it
# What all of these tools' formats carry.
ASSESSED = frozenset(
    {
        Content.UNITS,
        Content.DEFINITIONS,
        Content.SCALES,
        Content.LEVELS,
        Content.SEEDS,
        Content.REALISATIONS,
        Content.EXPERTS,
        Content.QUANTILE_ANSWERS,
    }
)


@dataclass
class Respondent:
    """An expert in a file, with their answers and any manual weight."""

    name: str
    entries: list[Entry] = field(default_factory=list)
    weight: float | None = None


@dataclass(frozen=True)
class Imported:
    """What a file holds. The answers are not yet checked against the model's questions."""

    model: Model
    experts: Sequence[Respondent] = ()
    notes: Sequence[str] = ()  # for History

    def study(self) -> Study:
        """The study under equal weights. Experts get the codes E1, E2 and so on."""
        interviews, manual = [], {}
        for number, each in enumerate(self.experts, start=1):
            expert = Expert(UUID(int=number), each.name, f"E{number}")
            answers = accept_entries(Interview(self.model, expert), each.entries)
            interviews.append(Interview(self.model, expert.followed_by(answers)))
            if each.weight is not None:
                manual[expert.id] = each.weight
        with blaming("The experts' weights"):
            settings = PoolSettings.parse({"manual": manual})
        return Study(self.model, tuple(interviews), settings=settings)


class StudyBuilder:
    """Collects a file's items, experts and answers.

    An item with a realisation becomes a seed, and any other a node. Each `key` is whatever the
    file identifies an item or an expert by.
    """

    def __init__(
        self, name: str, levels: Sequence[float], place: Place, limits: Limits | None
    ) -> None:
        self._limits = limits or Limits()
        with blaming(place):
            self._details = Details.parse(
                {"name": name[:300] or "Imported study", "levels": levels}
            )
        self.items: dict[object, Node | Seed] = {}
        self.experts: dict[object, Respondent] = {}
        self._ids: set[str] = set()

    def add_item(
        self,
        key: object,
        place: Place,
        *,
        label: str,
        scale: str,
        realisation: float | None,
        **more: Any,
    ) -> None:
        if len(self.items) >= self._limits.max_nodes + MOST_SEEDS:
            raise TooLargeError(
                "A model may have {most:,} nodes and {seeds:,} seeds.",
                most=self._limits.max_nodes,
                seeds=MOST_SEEDS,
            )
        with blaming(place):
            if key in self.items:
                raise InvalidInputError("The item {item} is listed twice.", item=Quoted(label))
            if scale.lower() not in ("uni", "log"):
                raise InvalidInputError(
                    "The scale must be UNI or LOG, not {scale}.", scale=Quoted(scale[:20])
                )
            fields = {
                "id": id_for(label, self._ids, "item"),
                "label": label,
                "scale": "log" if scale.lower() == "log" else "linear",
                **more,
            }
            self.items[key] = item = (
                Node.new(NodeFields.parse(fields))
                if realisation is None
                else Seed.new(SeedFields.parse({**fields, "realisation": realisation}))
            )
        self._ids.add(item.id)

    def add_expert(self, key: object, name: str) -> Respondent:
        """The expert with this key, who is added if they are new."""
        respondent = self.experts.setdefault(key, Respondent(name))
        check_experts(len(self.experts), self._limits.max_experts)
        return respondent

    def add_answer(
        self, expert: object, name: str, item: object, place: Place, values: Sequence[float | None]
    ) -> None:
        """Adds the expert too. An assessment with any quantile missing counts as unanswered."""
        respondent = self.add_expert(expert, name)
        if item not in self.items:
            raise InvalidInputError(
                "{place}: there is no item {item}.", place=place, item=Quoted(item)
            )
        if None not in values:
            with blaming(place):
                reply = Reply.parse({"method": "quantiles", "values": values})
            respondent.entries.append(Entry(place, self.items[item].id, reply))

    def build(self) -> Imported:
        if not self.items:
            raise InvalidInputError("This study has no items.")
        return Imported(Model(self._details, self.items.values()), list(self.experts.values()))


def items_to_write(study: Study, code: Callable[[str], str]) -> list[Node | Seed]:
    """The study's items, with each of their texts passed through `code`, to take out names."""
    texts = "id", "label", "unit", "description"
    return [
        item.model_copy(update={name: code(getattr(item, name)) for name in texts})
        for item in study.pool.marginals.items
    ]


def usable_quantiles(study: Study) -> tuple[list[Expert], list[list[Sequence[float] | None]]]:
    """The panel's experts who gave any quantiles, and those by item and expert.

    The others are left out because ANDURYL fails on an expert without answers. Ties are parted,
    as the classical model cannot score a bin without width.
    """
    answers = study.pool.marginals.parted_quantiles
    kept = [place for place in range(len(study.panel)) if any(row[place] for row in answers)]
    quantiles = [[row[place] for place in kept] for row in answers]
    return [study.panel[place].expert for place in kept], quantiles


def distinct(names: Sequence[str], longest: int = 300) -> list[str]:
    """Names cut to a length, and numbered where they would then be the same."""
    taken: dict[str, str] = {}
    for name in names:
        stem = candidate = " ".join(name.split())[:longest].strip()
        number = 1
        while candidate.lower() in taken:
            number += 1
            candidate = f"{stem[: longest - len(str(number)) - 1]}~{number}"
        taken[candidate.lower()] = candidate
    return list(taken.values())
