"""What differs between two studies, in words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import Field

from beliefvine.model.evidence_wording import observation_in_words
from beliefvine.model.grouping import members_taken
from beliefvine.model.model import Model
from beliefvine.model.phrases import some_titles
from beliefvine.model.quantities import Node, Seed
from beliefvine.network.copulas import Copula
from beliefvine.network.evidence import Observation
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.replies import Said, replies
from beliefvine.protocol.source import Source
from beliefvine.study.consensus_wording import as_said
from beliefvine.study.field_changes import FieldChange, field_changes
from beliefvine.study.scenarios import SavedScenario
from beliefvine.study.study import Fill, Study
from beliefvine.study.weighting import WEIGHT_NAMES
from beliefvine.values import Value

Status = Literal["added", "removed", "changed"]
_SOURCES: dict[str, str] = {Source.TEAM: "the team's numbers", Source.POOL: "the pool of experts"}


class NodeChange(Value):
    key: str
    title: str
    status: Status
    fields: tuple[FieldChange, ...] = ()


class ArcChange(Value):
    node: str  # keys
    parent: str
    status: Status
    before: float | None = None
    after: float | None = None
    copula_before: Copula = "normal"
    copula_after: Copula = "normal"
    is_moved: bool = Field(default=False, description="It now comes after other parents")

    @property
    def fields(self) -> tuple[FieldChange, ...]:
        return field_changes(
            {"number": self.before, "copula": self.copula_before},
            {"number": self.after, "copula": self.copula_after},
        )


class AnswerChange(Value):
    code: str
    questions: tuple[str, ...]
    note: str = ""
    fields: tuple[FieldChange, ...] = Field(default=(), description="Each answer before and after")


class Difference(Value):
    details: tuple[FieldChange, ...]
    nodes: tuple[NodeChange, ...]
    seeds: tuple[NodeChange, ...]
    arcs: tuple[ArcChange, ...]
    answers: tuple[AnswerChange, ...]


def source_in_words(source: Source, codes: Mapping[str, str]) -> str:
    """A source as part of a sentence. `codes` has the experts' codes by their ids."""
    if expert := source.expert:
        return f"the numbers of {codes.get(str(expert), 'a removed expert')}"
    return _SOURCES.get(source, source)


def fill_changes(
    before: Mapping[Source, Fill], after: Mapping[Source, Fill], codes: Mapping[str, str]
) -> tuple[FieldChange, ...]:
    def described(fills: Mapping[Source, Fill]) -> dict[str, str]:
        return {
            f"filling of missing {part} in {source_in_words(source, codes)}": _SOURCES.get(by, by)
            for source, fill in fills.items()
            for part, by in dict(fill).items()
            if by
        }

    return field_changes(described(before), described(after))


def scenario_changes(
    before: Iterable[SavedScenario], after: Iterable[SavedScenario], models: Sequence[Model]
) -> tuple[FieldChange, ...]:
    """The scenarios that differ. An observed node is named by the first of `models` to have it."""

    def observed(key: str, seen: Observation, terms: str) -> str:
        """An observation in the unit or states that it was saved in, as they are now worded."""
        having = [model for model in models if key in model.by_key]
        nodes = [model.by_key[key] for model in having]
        fitting = next((node for node in nodes if node.meaning.terms == terms), None)
        unit, states = (fitting.unit, fitting.states) if fitting else ("", ())
        if isinstance(seen, str):  # an option, by its lasting name
            named = (name for n in nodes for name, own in n.lasting_options.items() if own == seen)
            seen = next(named, seen)
        title = nodes[0].title if nodes else "a deleted node"
        is_yes_no = {model.is_yes_no(key) for model in having} == {True}
        words = observation_in_words(seen, unit, states, is_yes_no=is_yes_no)
        return f"{title}{':' if is_yes_no else ''} {words}"

    def described(scenarios: Iterable[SavedScenario]) -> dict[str, object]:
        return {
            f"scenario “{each.name}”": [
                observed(key, seen, each.units[key]) for key, seen in each.evidence.items()
            ]
            or "no evidence"
            for each in scenarios
        }

    return field_changes(described(before), described(after))


def question_title(id: str, titles: Mapping[str, str]) -> str:
    """The title of a question, from the titles of nodes and seeds by key."""
    kind, *keys = id.split("-")
    names = [titles.get(key, "a deleted node") for key in keys]
    return f"order of the parents of {names[0]}" if kind == "order" else " → ".join(names[::-1])


def reply_changes(
    before: Mapping[str, Said], after: Mapping[str, Said], titles: Mapping[str, str]
) -> Iterator[tuple[str, FieldChange]]:
    """The answers and rationales that differ, each with its question's title."""
    for id in {**before, **after}:
        old, new = (side.get(id, Said("no answer")) for side in (before, after))
        title = question_title(id, titles)
        if old.answer != new.answer:
            yield title, FieldChange(field=title, before=old.answer, after=new.answer)
        if old.rationale != new.rationale:
            was, now = (side.rationale or "none" for side in (old, new))
            yield title, FieldChange(field=f"rationale for {title}", before=was, after=now)


def consensus_changes(
    before: Mapping[str, Said], after: Mapping[str, Said], titles: Mapping[str, str]
) -> Iterator[FieldChange]:
    """Each consensus and rationale that differs. Both sides go by the questions' ids."""
    for id in {**before, **after}:
        old, new = (side.get(id, Said("none", "none")) for side in (before, after))
        field = f"consensus on {question_title(id, titles)}"
        if old.answer != new.answer:
            yield FieldChange(field=field, before=old.answer, after=new.answer)
        if old.rationale != new.rationale:
            field = f"rationale of the {field}"
            yield FieldChange(field=field, before=old.rationale, after=new.rationale)


class _ArcState(NamedTuple):
    number: float | None = None
    copula: Copula = "normal"
    given: frozenset[str] = frozenset()  # the keys of the parents before it


def _arcs(model: Model) -> dict[tuple[str, str], _ArcState]:
    """By the keys of each arc's node and parent."""
    keys = {node.id: node.key for node in model.nodes}
    return {
        (node.key, keys[arc.id]): _ArcState(
            arc.rank_correlation,
            arc.copula,
            frozenset(keys[id] for id in node.parent_ids[:place]),
        )
        for node in model.nodes
        for place, arc in enumerate(node.parents)
    }


def _arc_change(node: str, parent: str, old: _ArcState | None, new: _ArcState | None) -> ArcChange:
    before, after = old or _ArcState(), new or _ArcState()
    return ArcChange(
        node=node,
        parent=parent,
        status=_status(old, new),
        before=before.number,
        after=after.number,
        copula_before=before.copula,
        copula_after=after.copula,
        is_moved=bool(old and new) and before.given != after.given,
    )


def _status(before: object, after: object) -> Status:
    return "added" if before is None else "removed" if after is None else "changed"


def _answer_change(
    old: Interview | None, new: Interview | None, titles: Mapping[str, str]
) -> AnswerChange | None:
    sides = [each for each in (old, new) if each]
    counted, counts = (
        bool(side and side.expert.standing and not side.expert.is_excluded) for side in (old, new)
    )
    if not (counted or counts):
        return None
    changes = list(reply_changes(replies(old) if old else {}, replies(new) if new else {}, titles))
    asked = [
        {"assigned": "all" if keys is None else sorted(keys)}
        for keys in (sides[0].expert.assigned, sides[-1].expert.assigned)
    ]
    change = AnswerChange(
        code=sides[0].expert.code,
        questions=tuple(dict.fromkeys(title for title, _ in changes)),
        note="" if counted == counts else "now counts" if counts else "no longer counts",
        fields=(*field_changes(*asked, titles=titles), *(each for _, each in changes)),
    )
    return change if change.fields or change.note else None


def _fields_of(quantity: Node | Seed | None) -> dict[str, Any]:
    """The fields that are not at their defaults. Arcs are compared on their own."""
    if quantity is None:
        return {}
    stated = quantity.model_dump(exclude={"parents", "id", "label", "ask"}, exclude_defaults=True)
    # In these, defaults are what tells one type from another.
    tagged = stated.keys() & {"marginal", "outcome"}
    return stated | {name: getattr(quantity, name).plain() for name in tagged}


def _member_changes(old: Model, new: Model, key: str) -> tuple[FieldChange, ...]:
    """The nodes that a formula takes through its groups on one side only."""
    if not (key in old.by_key and key in new.by_key):
        return ()
    before, after = ({n.key: n.title for n in members_taken(m, m.by_key[key])} for m in (old, new))
    if before.keys() == after.keys():
        return ()

    def described(own: Mapping[str, str], other: Mapping[str, str]) -> str:
        only = [title for key, title in own.items() if key not in other]
        return f"{len(own)}, with {some_titles(only)}" if only else str(len(own))

    was, now = described(before, after), described(after, before)
    return (FieldChange(field="nodes in its groups", before=was, after=now),)


def difference(old: Study, new: Study) -> Difference:
    """Nodes and seeds are matched by their permanent keys, and experts by their ids."""
    quantities = old.model.quantities | new.model.quantities
    interviews = [{each.expert.id: each for each in study.interviews} for study in (old, new)]
    everyone = interviews[0] | interviews[1]
    titles = {key: each.title for key, each in quantities.items()} | {
        str(id): each.expert.code for id, each in everyone.items()
    }

    def choices(study: Study) -> dict[str, Any]:
        return {
            **study.model.details.plain(),
            "weighting": f"{WEIGHT_NAMES[study.settings.weights]} for marginals and "
            f"{WEIGHT_NAMES[study.settings.dependence]} for arcs",
            **study.settings.model_dump(mode="json", exclude={"weights", "dependence"}),
        }

    def agreed(study: Study) -> dict[str, Said]:
        return {id: as_said(each.consensus, each) for id, each in study.plenary.standings.items()}

    details = (
        *field_changes(choices(old), choices(new), titles=titles),
        *fill_changes(old.fills, new.fills, titles),
        *consensus_changes(agreed(old), agreed(new), titles),
        *scenario_changes(old.scenarios, new.scenarios, [new.model, old.model]),
    )
    nodes: list[NodeChange] = []
    seeds: list[NodeChange] = []
    for key, either in quantities.items():
        before, after = (study.model.quantities.get(key) for study in (old, new))
        was, now = (
            (before.model_dump(exclude={"parents"}), after.model_dump(exclude={"parents"}))
            if before and after
            else (_fields_of(before), _fields_of(after))
        )
        fields = field_changes(was, now, are_yes_no=[s.model.is_yes_no(key) for s in (old, new)])
        fields += _member_changes(old.model, new.model, key)
        if fields or not (before and after):
            change = NodeChange(
                key=key, title=either.title, status=_status(before, after), fields=fields
            )
            (nodes if isinstance(either, Node) else seeds).append(change)
    answers = (
        _answer_change(interviews[0].get(id), interviews[1].get(id), titles) for id in everyone
    )
    olds, news = _arcs(old.model), _arcs(new.model)
    arcs = [
        _arc_change(*ends, olds.get(ends), news.get(ends))
        for ends in olds | news
        if olds.get(ends) != news.get(ends)
    ]
    return Difference(
        details=details,
        nodes=tuple(nodes),
        seeds=tuple(seeds),
        arcs=tuple(arcs),
        answers=tuple(filter(None, answers)),
    )
