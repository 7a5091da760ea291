"""A model with the rows of a table applied to it, all at once. A row that is absent stays."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from pydantic import Field

from beliefvine.errors import AmbiguityError, InvalidInputError, RefusalError, TooLargeError
from beliefvine.io.model_table.columns import COLUMNS, MARGINAL, Column, Kind, heading_of
from beliefvine.io.model_table.fields import in_column, is_unstated, linking_fields, own_fields
from beliefvine.io.model_table.marginal_cells import Points
from beliefvine.io.model_table.matching import Match, matched
from beliefvine.io.model_table.rows import TableRow, cells_of
from beliefvine.io.model_table.totals import addends, note_on_uncounted, with_total
from beliefvine.messages import Message, NodeId, Quoted, Series
from beliefvine.model import editing, formulas
from beliefvine.model.admission import within_range
from beliefvine.model.copula_notes import notes_on_states
from beliefvine.model.decision_edits import check_constraints
from beliefvine.model.grouping import with_groups_followed
from beliefvine.model.limits import Limits, check_size
from beliefvine.model.model import Model
from beliefvine.model.names import id_for
from beliefvine.model.outcome_edits import note_on_outcome
from beliefvine.model.phrases import some_titles
from beliefvine.model.quantities import Node, NodeFields, Seed, SeedFields
from beliefvine.model.redefining import Rewording
from beliefvine.model.rewriting import FormulaChoice
from beliefvine.network.copulas import COPULAS
from beliefvine.values import Value

# Each of these edits is followed through the whole model.
_MOST_RENAMED = 100
_WORDS = {"label", "unit", "description", "states", "options"}


class Readings(Value):
    """The answers to what a table leaves open. Whatever is needed and null is asked."""

    points: Points | None = Field(
        default=None, description="What three points are, in a row that names no family"
    )
    total: bool | None = Field(
        default=None, description="Whether to add a node that sums the rows, with its P80"
    )
    wording_only: bool | None = Field(
        default=None,
        description="New labels, units, definitions and names of states then leave experts' "
        "answers and the team's numbers as they are",
    )
    formulas: FormulaChoice | None = Field(
        default=None, description="As in an edit of a node, for new states or a new unit"
    )
    conflicts: Literal["model", "table"] | None = Field(
        default=None, description="Whose cell counts, where both were edited since the row's stamp"
    )


class Fault(NamedTuple):
    match: Match | None
    column: Column | None
    reason: Message

    @property
    def message(self) -> Message:
        if not (match := self.match):
            return self.reason
        row = Message("Row {number}", number=match.row.line or match.number + 1)
        title = Message("{title}", title=Quoted(match.title[:60]))
        column = Message("column {column}", column=heading_of(self.column or ""))
        place = Series([row, *[title] * bool(match.title), *[column] * bool(self.column)])
        return Message("{place}: {reason}", place=place, reason=self.reason)


class FaultyTableError(InvalidInputError):
    """Rows are at fault. The message has the first few of the `faults`."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        self.faults = sorted(faults, key=lambda each: each.match.number if each.match else -1)
        first, shown = self.faults[0], [each.message for each in self.faults[:5]]
        more = [Message("There are more faults.")] * (len(faults) > len(shown))
        super().__init__(
            Series([*shown, *more], " "), row=first.match and first.match.number, field=first.column
        )


class Applied(NamedTuple):
    model: Model
    rows: dict[str, int]  # the number of each quantity's row, by its key
    notes: list[Message]
    rewordings: list[Rewording]


def applied(
    model: Model,
    kind: Kind,
    rows: Sequence[TableRow],
    readings: Readings,
    limits: Limits | None = None,
    deleted: Container[str] = (),
) -> Applied:
    """Faults are raised together, and before any question. `deleted` has keys, as for `matched`."""
    limits = limits or Limits()
    matches = matched(model, kind, rows, limits, deleted)
    return _Application(model, kind, matches, readings, limits).result()


class _Application:
    """The steps, which build the model a few times however many rows there are."""

    def __init__(
        self, model: Model, kind: Kind, matches: list[Match], readings: Readings, limits: Limits
    ) -> None:
        self.old, self.kind, self.readings, self.limits = model, kind, readings, limits
        self.matches = [each for each in matches if each.old or each.typed]
        self.faults: list[Fault] = []
        self.questions: list[AmbiguityError] = []
        self.notes: list[Message] = []
        self.keys: dict[int, str] = {}  # of each row's quantity
        self.fields: dict[str, dict[str, Any]] = {}  # that were given to each, by its key

    def result(self) -> Applied:
        self._settle_conflicts()
        self._give_ids()
        model = self._with_own_fields()
        if self.kind == "nodes":
            model = self._with_links(model)
        self._raise()
        if self.kind == "nodes":
            model = self._with_total(model)
            self._note_losses(model)
        rewordings = [
            Rewording(old, model.quantities[key], fields.keys())
            for key, fields in self.fields.items()
            if fields.keys() & _WORDS and (old := self.old.quantities.get(key))
        ]
        rows = {key: number for number, key in self.keys.items()}
        return Applied(model, rows, self.notes, rewordings)

    @contextmanager
    def _about(self, match: Match, column: Column | None = None) -> Iterator[None]:
        """Keeps a refusal as a fault of the row, or as a question if `Readings` can answer it."""
        try:
            yield
        except RefusalError as refusal:
            fields = {n for each in refusal.arguments.get("choices", ()) for n in each["fields"]}
            if isinstance(refusal, AmbiguityError) and fields <= Readings.model_fields.keys():
                self.questions.append(refusal)
                return
            field = refusal.arguments.get("field")
            only = next(iter(match.typed)) if len(match.typed) == 1 else None
            # A `reason` is the whole sentence without its field, or else a part of the sentence.
            is_whole = "{reason}" not in refusal.message.template
            reason = (is_whole and refusal.arguments.get("reason")) or refusal.message
            place = field if field in COLUMNS[self.kind] else column or only
            self.faults.append(Fault(match, place, reason))

    def _raise(self) -> None:
        if self.faults:
            raise FaultyTableError(self.faults)
        if self.questions:
            raise self.questions[0]

    def _note(self, template: str, matches: Sequence[Match]) -> None:
        if matches:
            self.notes.append(Message(template, rows=some_titles([m.title for m in matches])))

    def _settle_conflicts(self) -> None:
        self._note(
            "Left out, as they were deleted after this table was made: {rows}. To add one anew, "
            "clear its stamp in the file.",
            [each for each in self.matches if each.was_deleted],
        )
        self.matches = [each for each in self.matches if not each.was_deleted]
        contested = [each for each in self.matches if each.contested]
        if contested and self.readings.conflicts is None:
            self.questions.append(_whose(contested))
        for match in contested if self.readings.conflicts != "table" else ():
            match.typed = {c: text for c, text in match.typed.items() if c not in match.contested}
        self._note(
            "Edits that are newer than this table are kept, in {rows}.",
            [each for each in self.matches if set(each.newer) - set(each.typed)],
        )

    def _give_ids(self) -> None:
        groups = {each.typed.get("group", "") for each in self.matches}
        in_use = self.old.taken_ids
        taken = {"pi", *in_use, *groups, *(m.typed.get("id", "") for m in self.matches)}
        seen = set[str]()
        for match in self.matches:
            if not match.old and "id" not in match.typed:
                if "label" not in match.typed:
                    self.faults.append(Fault(match, "label", Message("Give it a label or an id.")))
                match.typed["id"] = id_for(match.title.lower(), taken, self.kind.removesuffix("s"))
                taken.add(match.typed["id"])
            names = {match.typed.get("id", ""), match.old.key if match.old else ""} - {""}
            if names & seen:
                self.faults.append(Fault(match, "id", Message("An earlier row has this id too.")))
            elif match.typed.get("id") in in_use:
                self.faults.append(Fault(match, "id", Message("This id is in use already.")))
            seen |= names
        if self.faults:
            self._raise()

    def _with_own_fields(self) -> Model:
        made: list[Node | Seed] = []
        followed: list[tuple[Match, Node, dict[str, Any]]] = []
        used = {id for node in self.old.nodes for id in self.old.causes(node)}
        for match in self.matches:
            with self._about(match):
                fields = own_fields(match.old, match.typed, self.readings.points)
                with _by_column():
                    new = self._made(match, fields)
                self.keys[match.number], self.fields[new.key] = new.key, fields
                if isinstance(old := match.old, Node) and self._reaches_others(old, new, used):
                    followed.append((match, old, fields))
                elif new != match.old:
                    made.append(new)
        if len(followed) > _MOST_RENAMED and not self.faults:
            self._follow(
                self.old, *followed[0]
            )  # for its question, whose answer may spare the rest
            self._raise()
            raise TooLargeError(
                "A table may give a new id or new states to {most} nodes that others use at once.",
                most=_MOST_RENAMED,
            )
        self._note(
            "A table cannot hold the marginal of {rows}, which is left open.",
            [each for each in self.matches if not each.old and is_unstated(each.typed)],
        )
        self._raise()
        model = self.old
        for each in followed:
            model = self._follow(model, *each)
        self._raise()
        # Following may have changed the parents and formulas of those that were made before it.
        return self._built(model, [self._relinked(each, model) for each in made])

    def _made(self, match: Match, fields: dict[str, Any]) -> Node | Seed:
        if not (old := match.old):
            if self.kind == "seeds":
                return Seed.new(SeedFields.parse(fields))
            return within_range(Node.new(NodeFields.parse(fields)))
        if not fields:
            return old
        new = editing.revised(old, fields, wording_only=self._is_wording(fields))
        if "marginal" in fields and _has_same_marginal(old, new):
            del fields["marginal"]  # to write it anew would round its numbers
            return self._made(match, fields)
        return new

    def _is_wording(self, fields: dict[str, Any]) -> bool:
        return bool(self.readings.wording_only) or not fields.keys() & _WORDS

    def _reaches_others(self, old: Node, new: Any, used: Container[str]) -> bool:
        """Whether the edit can change other nodes, or has to ask about formulas."""
        is_settled = self.readings.wording_only or self.readings.formulas == "as_written"
        is_in_formula = old.id in used or old.formula is not None
        if is_in_formula and not is_settled and editing.is_new_unit(old, new.unit):
            return True
        names = ("id", "states_or_options", "state_values")
        return old.id in used and any(getattr(old, n) != getattr(new, n) for n in names)

    def _follow(self, model: Model, match: Match, old: Node, fields: dict[str, Any]) -> Model:
        with self._about(match), _by_column():
            return editing.update(
                model,
                model.by_key[old.key],
                fields,
                wording_only=self._is_wording(fields),
                in_formulas=self.readings.formulas,
            )
        return model

    def _relinked(self, made: Node | Seed, model: Model) -> Node | Seed:
        old, now = self.old.by_key.get(made.key), model.by_key.get(made.key)
        if old is None or now is None or old is now:
            return made
        fields = self.fields[made.key]
        return editing.revised(now, fields, wording_only=self._is_wording(fields))

    def _with_links(self, model: Model) -> Model:
        labels = Counter(node.title for node in model.nodes)
        ids = {node.title: node.id for node in model.nodes if labels[node.title] == 1}
        ids |= {id: id for id in model.by_id}
        linked: list[Node] = []
        for match in self.matches:
            node = model.by_key[self.keys[match.number]]
            with self._about(match, "parents" if "parents" in match.typed else None):
                if fields := linking_fields(node, match.typed, ids):
                    check_size([(node.id, len(fields.get("parents", ())))], self.limits)
                    linked.append(editing.revised(node, fields))
        self._raise()
        model = self._built(model, linked)
        for match in self.matches:
            if match.typed.get("formula"):
                with self._about(match, "formula"):
                    formulas.check_written(model, model.by_key[self.keys[match.number]])
        return model

    def _built(self, model: Model, changed: Sequence[Node | Seed]) -> Model:
        """The model with these, or a fault in the row of the first node that its refusal names."""
        nodes = [each for each in changed if isinstance(each, Node)]
        try:
            followed = with_groups_followed(model, nodes) if nodes else changed
            built = model.having(*followed) if changed else model
            check_constraints(built)
        except InvalidInputError as refusal:
            arguments = refusal.arguments
            named = [each for each in arguments.values() if isinstance(each, NodeId | Quoted)]
            keys = {each.id: each.key for each in changed}
            keys |= {each.group: each.key for each in nodes if each.group}
            rows = {self.keys.get(each.number): each for each in self.matches}
            ids = (id for id in [*arguments.get("cycle", ()), *named] if id in keys)
            match = rows.get(keys.get(next(ids, ""), ""))
            links: tuple[Column, ...] = ("formula", "parents", "group", "id")
            column = next((each for each in links if match and each in match.typed), None)
            raise FaultyTableError([Fault(match, column, refusal.message)]) from None
        return built

    def _with_total(self, model: Model) -> Model:
        nodes = [model.by_key[key] for key in self.keys.values()]
        lines, wanted = addends(model, nodes), self.readings.total
        if wanted is None and not self.old.nodes and _look_like_lines(model, lines, self.matches):
            raise AmbiguityError(
                "Should these {count:,} rows be added up to a total?",
                {Message("Add a total"): {"total": True}, Message("No total"): {"total": False}},
                count=len(lines),
                field="total",
            )
        if wanted:
            model, notes = with_total(model, nodes)
            self.notes += notes
        elif self.old.nodes:
            new = [node for node in nodes if node.key not in self.old.quantities]
            self.notes += filter(None, [note_on_uncounted(model, new)])
        return model

    def _note_losses(self, model: Model) -> None:
        restated, kept = [], []
        for match in self.matches:
            if isinstance(old := match.old, Node):
                new = model.by_key[old.key]
                self.notes += filter(None, [note_on_outcome(old, new)])
                if (parents := match.typed.get("parents")) is None:
                    self.notes += notes_on_states(old, new, model)
                    continue
                restated += [match] * _is_reconditioned(old, new)
                named = sum(parents.lower().count(copula) for copula in set(COPULAS) - {"normal"})
                kept += [match] * (named < len(model.copulas.get(new.id, ())))
        self._note(
            "Arcs into {rows} keep copulas that the table does not name. To take one away, write "
            "as in load = 0.6 (normal).",
            kept,
        )
        self._note(
            "A rank correlation is conditional on the parents before it. Those have changed for "
            "{rows}, so a number that stayed now says something else.",
            restated,
        )


@contextmanager
def _by_column() -> Iterator[None]:
    try:
        yield
    except InvalidInputError as refusal:
        raise in_column(refusal) from None


def _has_same_marginal(old: Node | Seed, new: Node | Seed) -> bool:
    """As far as its cells show."""
    before, after = cells_of(old), cells_of(new)
    return all(before[column] == after[column] for column in ("unit", *MARGINAL))


def _look_like_lines(model: Model, lines: Sequence[Node], matches: Sequence[Match]) -> bool:
    """Whether they are three-point estimates or risks in one unit, which nothing sums yet."""
    return (
        len(lines) > 1
        and len({node.unit for node in lines}) == 1
        and not any(model.inputs.values())
        and all(node.marginal or node.formula for node in lines)
        and not any(each.row.stamp for each in matches)
        and any("middle" in each.typed for each in matches)
    )


def _is_reconditioned(old: Node, new: Node) -> bool:
    numbers = {arc.id: arc.rank_correlation for arc in old.parents}
    return any(
        arc.rank_correlation is not None
        and arc.rank_correlation == numbers.get(arc.id)
        and set(new.parent_ids[:place]) != set(old.parent_ids[: old.parent_ids.index(arc.id)])
        for place, arc in enumerate(new.parents)
    )


def _whose(contested: Sequence[Match]) -> AmbiguityError:
    first = contested[0]
    column = first.contested[0]
    theirs = column if column in first.newer else first.newer[-1]
    return AmbiguityError(
        "Both this table and a newer edit change {rows}. For {title} the table has {column} "
        "{yours}, and the model now has {other} {theirs}. Which should count?",
        {
            Message("Keep the newer edits"): {"conflicts": "model"},
            Message("Use the table's cells"): {"conflicts": "table"},
        },
        rows=some_titles([each.title for each in contested]),
        title=Quoted(first.title),
        column=heading_of(column),
        yours=Quoted(first.typed[column][:80]),
        other=heading_of(theirs),
        theirs=Quoted(first.current[theirs][:80]),
        field="conflicts",
    )


class RowChange(Value):
    """What a table does to one node or seed."""

    row: int | None = Field(description="Among those sent, from 0. Null if it only follows them")
    id: str
    title: str
    is_new: bool
    cells: dict[Column, tuple[str, str]] = Field(description="Those that change, before and after")


def row_changes(old: Model, result: Applied) -> list[RowChange]:
    changes = []
    for key, new in result.model.quantities.items():
        if (was := old.quantities.get(key)) is new or was == new:
            continue
        before, after = cells_of(was) if was else {}, cells_of(new)
        columns = COLUMNS["nodes" if isinstance(new, Node) else "seeds"]
        cells = {c: (before.get(c, ""), after[c]) for c in columns if before.get(c, "") != after[c]}
        changes.append(
            RowChange(
                row=result.rows.get(key), id=new.id, title=new.title, is_new=not was, cells=cells
            )
        )
    return changes
