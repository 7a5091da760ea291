"""Fitting a belief net to a table of data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from pydantic import PositiveInt

from beliefvine.belief_net import BeliefNet
from beliefvine.data.results import CopulaComparison, CopulaEvidence, CopulaPolicy, Validated
from beliefvine.errors import InvalidInputError
from beliefvine.fitting.correlations import Ties
from beliefvine.fitting.marginals import MarginalKind
from beliefvine.fitting.structure import MOST_PARENTS
from beliefvine.lazy import lazy
from beliefvine.messages import Message, Quoted, Series
from beliefvine.model.model import Details, Model
from beliefvine.numerals import DecimalMark, counted
from beliefvine.protocol.source import Source
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Study
from beliefvine.values import Value

# Whatever reads tables is imported when it is called, as Arrow and openpyxl are slow to import.
if TYPE_CHECKING:
    from beliefvine.data.matching import Matching
    from beliefvine.io.tables.data_table import DataTable

_KINDS = [kind for literal in get_args(MarginalKind) for kind in get_args(literal)]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FittedNet(BeliefNet):
    """A belief net that `fit` made, which can be tested against its data.

    `notes` says what was skipped, left out or imputed, and where the fit is poor. Read them.
    """

    notes: tuple[str, ...]
    _data: "Matching"
    _evidence: CopulaEvidence | None  # if the fit weighed every arc

    @lazy
    def copula_evidence(self) -> CopulaEvidence:
        """For each arc, whether the data clearly calls for another copula.

        With `copulas="take"`, it is the evidence against the normal copula, on which the fit acted.
        """
        from beliefvine.data.proposals import weigh_copulas

        if self._evidence is not None:
            return self._evidence
        return weigh_copulas(self._data, [node for node in self.model.nodes if node.parents])

    def validate(self) -> Validated:
        """Test the arcs' copulas, and then the graph, against the data.

        Each test compares a d-calibration score with those of 99 tables that are drawn under the
        assumption (a parametric bootstrap). It takes up to 100 nodes, and random rows of a table
        with more than 100,000 cells.
        """
        from beliefvine.data.validation import validate_model

        return validate_model(self._data)

    def compare_copulas(self, first: str, second: str) -> CopulaComparison:
        """Rank the normal, Frank, Clayton and Gumbel copulas for the data of two nodes, by id."""
        from beliefvine.data.validation import compare_pair

        return compare_pair(self._data, first, second)


class _Options(Value):
    """The arguments of `fit`, for their validation."""

    parents: dict[str, tuple[str, ...]]
    columns: tuple[str, ...] | None
    states: dict[str, tuple[str, ...]]
    ties: Ties
    copulas: CopulaPolicy | tuple[tuple[str, str], ...]
    max_parents: PositiveInt
    decimal: DecimalMark


def fit(
    data: str | PathLike[str] | Any,
    parents: Mapping[str, Sequence[str]] | None = None,
    *,
    suggest_arcs: bool | None = None,
    columns: Sequence[str] | None = None,
    marginals: MarginalKind | Mapping[str, MarginalKind] = "empirical",
    states: Mapping[str, Sequence[str]] | None = None,
    ties: Ties = "latent",
    copulas: CopulaPolicy | Sequence[tuple[str, str]] = "keep",
    max_parents: int = MOST_PARENTS,
    ignore_gaps: bool = False,
    decimal: DecimalMark = None,
    missing: str | float | Iterable[str | float] = "",
) -> FittedNet:
    """Fit a non-parametric Bayesian belief net to a table with a row for each case.

    Each column becomes a node. Its label is the column's name, and its id is made of that name's
    letters and digits. Arcs are the partial correlations of the columns' normal scores, as
    conditional rank correlations. Cells whose absence depends on other columns are imputed.

    Parameters
    ----------
    data
        The path of a CSV or xlsx file, a pandas or polars data frame, an Arrow table, or a mapping
        from names to columns. NaN, None and nulls are missing. Text and categoricals are states.
    parents
        For each column that has any, its parents in conditioning order.
    suggest_arcs
        Whether to add the arcs that a greedy forward search finds. By default it does so if no
        `parents` are given. Data seldom settles an arc's direction.
    columns
        The columns that become nodes, besides those that `parents` names. By default, all usable
        ones if arcs are suggested or none are given.
    marginals
        For all numeric columns, or by column: `"empirical"`; `"fitted"`, the family with the best
        BIC, truncated to the data's range; `"ordinal"`, with a state for each value; or a family,
        such as `"lognormal"`, which is estimated from moments or quantiles and not truncated.
    states
        By column, its states from low to high. An ordered categorical needs none, nor do two states
        or words such as low, medium and high.
    ties
        `"latent"` estimates the correlation of the continuous variables behind tied values.
        `"average"` uses average ranks, as UNINET does, which weakens such arcs.
    copulas
        `"keep"` leaves every arc normal, and the result's `copula_evidence` shows where the data
        clearly calls for Frank's, Gumbel's or Clayton's copula. `"propose"` also says so in
        `notes`. `"take"` gives those arcs that family, unless it makes the network too wide. Pairs
        of a parent's and a child's column take only those. A node's first five arcs are tested.
    max_parents
        The most parents that the search gives a node.
    ignore_gaps
        Whether to describe only the cases that have a value, and impute nothing.
    decimal
        `"."` or `","`, where numbers in text leave the decimal mark open.
    missing
        Further codes for a missing value, such as `[-999, "unknown"]`, or `"age: 99"` for one
        column. `"none"` says that no number is a code.

    Raises
    ------
    AmbiguityError
        If the data can be read in several ways. Each of its `arguments["choices"]` has the keyword
        arguments that settle it, as its `"fields"`.

    Examples
    --------
    >>> net = fit("pumps.csv", {"wear": ["load", "age"]}, marginals="fitted")  # doctest: +SKIP
    >>> net.validate().graph.verdict  # doctest: +SKIP
    'consistent'
    """
    from beliefvine.data.arcs import NO_TIES, fit_arcs, with_arcs
    from beliefvine.data.marginals import fit_marginals
    from beliefvine.data.matching import Matching
    from beliefvine.data.suggestions import search_arcs

    given = {
        "parents": parents or {},
        "columns": columns,
        "states": states or {},
        "copulas": copulas,
    }
    options = _Options.parse(given | {"ties": ties, "max_parents": max_parents, "decimal": decimal})
    is_searching = parents is None if suggest_arcs is None else suggest_arcs
    table = _read(data, decimal, missing)
    for name, order in options.states.items():
        table = table.having(table.column(name).ordered(order))

    def matching(model: Model) -> Matching:
        return Matching(model, table, ignore_gaps=ignore_gaps)

    names, notes = _chosen(table, options, is_searching)
    empty = Model(Details(name="Fitted net"), [])
    step = fit_marginals(matching(empty), _kinds(table, names, marginals))
    ids = {name: node.id for name, node in zip(names, step.nodes, strict=True)}
    notes += step.notes
    taking = (
        options.copulas
        if isinstance(options.copulas, str)
        else [
            (ids.get(table.column(parent).name, parent), ids.get(table.column(child).name, child))
            for parent, child in options.copulas
        ]
    )
    model = with_arcs(
        step.model,
        [
            (ids[table.column(parent).name], ids[table.column(child).name])
            for child, its_parents in options.parents.items()
            for parent in its_parents
        ],
    )
    if is_searching and len(names) > 1:
        search = search_arcs(matching(model), ties, max_parents)
        notes += [each.in_words for each in search.left_out if each.reason != "no_node"]
        model = with_arcs(model, [(arc.parent, arc.child) for arc in search.arcs])
    evidence = CopulaEvidence()
    if children := [node.id for node in model.nodes if node.parents]:
        step = fit_arcs(matching(model), children, ties, copulas=taking)
        model, evidence = step.model, step.evidence
        notes += step.notes
    net = resolve(Study(model), Source.TEAM)
    linked = {id for node in net.model.nodes for arc in node.parents for id in (node.id, arc.id)}
    given_order = list(map(table.column, options.states))
    notes += [
        Message(
            "The arcs of {column} take its states as rising in this order: {states}.",
            column=Quoted(column.name),
            states=Series(column.states),
        )
        for column in map(table.column, names)
        if column.states and ids[column.name] in linked and column not in given_order
    ]
    texts = tuple(dict.fromkeys([*table.notes, *(str(each) for each in notes if each != NO_TIES)]))
    taken = sum(arc.is_taken for arc in evidence.arcs)
    return FittedNet(
        net.model,
        net.network,
        open_ranges=net.open_ranges,
        origin=f"From {table.rows:,} rows of data, with {counted(len(texts), 'note')} on the fit."
        + f" The data chose the copula of {counted(taken, 'arc')}." * bool(taken),
        notes=texts,
        _evidence=evidence if evidence.arcs and isinstance(taking, str) else None,
        _data=Matching(net.model, table),
    )


def _read(
    data: Any, decimal: DecimalMark, missing: str | float | Iterable[str | float]
) -> "DataTable":
    from beliefvine.io.tables.columns import Spelling
    from beliefvine.io.tables.data_table import read_data
    from beliefvine.io.tables.frames import read_frame
    from beliefvine.io.tables.workbook import as_text

    codes = missing if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
    spelling = Spelling(decimal, "; ".join(map(as_text, codes)))
    if isinstance(data, str | PathLike):
        return read_data(Path(data).name, Path(data).read_bytes(), spelling=spelling)
    return read_frame(data, spelling)


def _chosen(
    table: "DataTable", options: _Options, is_searching: bool
) -> tuple[list[str], list[Message]]:
    """The columns that become nodes, in the table's order, and notes on the unusable ones."""
    linked = [name for child, given in options.parents.items() for name in (child, *given)]
    wanted, notes = [*linked, *(options.columns or ())], []
    if options.columns is None and (is_searching or not linked):
        wanted += [column.name for column in table.usable()]
        notes = [
            Message(
                "Column {column} is unusable, and was left out: {reason}.",
                column=Quoted(each.name),
                reason=each.reason,
            )
            for each in table.columns
            if each.reason
        ]
    chosen = table.usable(wanted)
    # The search would leave such a column out, and the net would call it independent.
    for column in chosen if is_searching else map(table.column, linked):
        if column.needs_order and len(column.states) > 2:
            raise InvalidInputError(
                "Arcs need the states of {column} in order. Give them from low to high in "
                "`states`, or leave the column out. They are: {states}.",
                column=Quoted(column.name),
                states=Series(column.states),
                field="states",
            )
    return [column.name for column in table.columns if column in chosen], notes


def _kinds(
    table: "DataTable", names: Sequence[str], marginals: MarginalKind | Mapping[str, MarginalKind]
) -> dict[str, MarginalKind]:
    by_name = marginals if isinstance(marginals, Mapping) else dict.fromkeys(names, marginals)
    if unknown := [kind for kind in by_name.values() if kind not in _KINDS]:
        raise InvalidInputError(
            "A marginal is one of {kinds}, and not {kind}.",
            kinds=Series(_KINDS, last=" or "),
            kind=Quoted(unknown[0]),
            field="marginals",
        )
    kinds = {table.column(str(name)).name: kind for name, kind in by_name.items()}
    return {name: kinds.get(name, "empirical") for name in names}
