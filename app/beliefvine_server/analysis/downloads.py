"""What Explore shows, as files."""

from collections import defaultdict
from typing import Any, NamedTuple

from fastapi import Response

from beliefvine.charts.rendering import style_sheet
from beliefvine.errors import InvalidInputError
from beliefvine.messages import Series
from beliefvine.model.model import Model
from beliefvine.model.option_wording import option_label
from beliefvine.model.outcomes import Outcome
from beliefvine.network.actions import acted, taken_in
from beliefvine.network.choices import Combination, no_distribution
from beliefvine.protocol.source import Source
from beliefvine.results.captions import given_in_words
from beliefvine.results.figures import Figure
from beliefvine.results.resolution import known
from beliefvine_server.access import Access
from beliefvine_server.analysis import exceedance
from beliefvine_server.analysis.explorer import Explorer
from beliefvine_server.analysis.option_sidebar import OptionSidebar, OptionTails
from beliefvine_server.analysis.options import ByOption, each_option
from beliefvine_server.analysis.schemas import Curve
from beliefvine_server.analysis.sensitivity import chosen_event
from beliefvine_server.analysis.summary_rows import summary_rows
from beliefvine_server.analysis.views import Chart, compared_experts, explorer_at, selected_tail
from beliefvine_server.web.access import OwnModel
from beliefvine_server.web.attribution import Attribution
from beliefvine_server.web.evidence import read_evidence
from beliefvine_server.web.forms import Fields, Form, page_router
from beliefvine_server.web.responses import attachment
from beliefvine_server.web.table_files import table_file
from beliefvine_server.web.templating import templates

router = page_router("/models/{model_id}/explore")


class _Table(NamedTuple):
    rows: list[list[Any]]  # the header first
    remark: str = ""


def _charted(access: Access, source: Source, form: Fields) -> Explorer:
    explorer = explorer_at(access, source, form)
    explorer.model.check_ids(filter(None, [form["node"]]))
    if explorer.selected.options:
        raise no_distribution(explorer.selected.id)
    if explorer.selected.states:
        raise InvalidInputError("An ordinal node has no curve. Download the table of all nodes.")
    if reason := explorer.undefined.get(explorer.selected.id):
        raise InvalidInputError(reason)
    return explorer


def _chances(explorer: Explorer) -> dict[str, Figure]:
    """Those of a yes/no formula, which has them in place of a curve."""
    id, results = explorer.selected.id, {"Before": explorer.focus.before}
    if explorer.is_informed:
        results["Given the evidence"] = explorer.focus
    return {when: each[id].figures(Outcome())[0] for when, each in results.items()}


def _drawn_by_option(explorer: Explorer, form: Fields, chart: Chart) -> dict[str, object]:
    if chart == "exceedance" and explorer.has_curve:
        curves, geometry = OptionTails.of(selected_tail(explorer, form))
        found = {"found": curves.results[0], "geometry": geometry} if geometry else {}
        return {"options": curves, **found}
    sidebar = OptionSidebar.of(explorer, None)
    return {"options": sidebar.rows, "curves": sidebar.curves}


@router.get("/chart.svg")
def chart_picture(
    access: OwnModel, form: Form, source: Source = Source.TEAM, chart: Chart = "density"
) -> Response:
    explorer, attribution = _charted(access, source, form), Attribution.of(access, source)
    drawn: dict[str, object]
    if explorer.choices_of(explorer.selected.id):
        drawn = _drawn_by_option(explorer, form, chart)
    elif not explorer.has_curve:
        drawn = {"chances": _chances(explorer)}
    elif chart == "exceedance":
        found = (tail := selected_tail(explorer, form)).curve()
        drawn = {"found": found, "geometry": found.chart(tail.thresholds)}
    else:
        drawn = {"curves": explorer.curves_beside(compared_experts(access, explorer, form))}
    picture = templates.get_template("analysis/chart.svg").render(
        explorer=explorer, chart=chart, attribution=attribution, style=style_sheet(), **drawn
    )
    headers = attachment(attribution.file_name(subject=explorer.selected.title), "svg")
    return Response(picture, headers=headers, media_type="image/svg+xml")


def _chart_table(access: Access, explorer: Explorer, form: Fields, chart: Chart) -> _Table:
    node = explorer.selected
    if not explorer.has_curve:
        chances = [
            [when, f.value, f.error, str(f.reason or "")] for when, f in _chances(explorer).items()
        ]
        return _Table([[node.id, "chance", "standard error", "problem"], *chances])
    if chart == "exceedance":
        found = selected_tail(explorer, form).curve()
        return _Table(exceedance.rows(found), found.remark)
    curve = Curve.of(explorer.net, explorer.curves_beside(compared_experts(access, explorer, form)))
    rows = zip(curve.values, curve.cdf_before, curve.cdf, strict=True)
    return _Table([[node.id, "cdf_before", "cdf"], *map(list, rows)])


def _joined(model: Model, tables: ByOption[_Table]) -> _Table:
    """One below the other, with a first column that names the option."""
    if not tables.choices:
        return tables.results[0]
    if not tables.results and (problem := tables.shown[0].problem):
        raise InvalidInputError(problem)
    rows, remarks = [["option", *tables.results[0].rows[0]]], defaultdict(list)
    for option, table, problem in tables.shown:
        label = option_label(model, option)
        rows += [[label, *row] for row in table.rows[1:]] if table else []
        remarks[table.remark if table else str(problem)].append(f"“{label}”")
    said = [
        text if len(labels) == tables.count else f"Under {Series(labels, ' and ')}: {text}"
        for text, labels in remarks.items()
        if text
    ]
    return _Table(rows, " ".join(said))


@router.get("/chart.csv")
def chart_numbers(
    access: OwnModel, form: Form, source: Source = Source.TEAM, chart: Chart = "density"
) -> Response:
    explorer = _charted(access, source, form)
    net, node = explorer.net, explorer.selected

    def table(option: Combination) -> _Table:
        return _chart_table(access, explorer.under(option), form, chart)

    rows, remark = _joined(net.model, each_option(explorer.choices_of(node.id), table, most=None))
    contents = "exceedance" if chart == "exceedance" and explorer.has_curve else ""
    remark = f"{given_in_words(net.model, explorer.evidence)} {remark}".rstrip()
    return table_file(access, net, rows, contents, subject=node.title, remark=remark)


@router.get("/summary.csv")
def summary_table(access: OwnModel, form: Form, source: Source = Source.TEAM) -> Response:
    explorer = explorer_at(access, source, form)
    remark = given_in_words(explorer.model, explorer.evidence)
    return table_file(access, explorer.net, summary_rows(explorer), "summary", remark=remark)


@router.get("/importance.csv")
def importance_table(access: OwnModel, form: Form, source: Source = Source.TEAM) -> Response:
    net, node = access.source(source), form["node"]
    evidence = read_evidence(net.model, form)
    event = chosen_event(acted(net.network, evidence)[0], node, form[f"{node}.state"])
    found = net.importance(node, evidence, state=event.state)
    remark = f"{given_in_words(net.model, evidence)} {found.event_in_words}"
    subject = net.model.titles[node]
    return table_file(access, net, found.rows(), "importance", subject=subject, remark=remark)


@router.get("/correlations.csv")
def correlation_table(access: OwnModel, form: Form, source: Source = Source.TEAM) -> Response:
    net = access.source(source)
    taken = taken_in(net.network, read_evidence(net.model, form))
    header, found = ["id", *net.nodes], net.rank_correlations(options=taken)
    matrix = found.matrix.tolist()
    rows = [[node, *map(known, row)] for node, row in zip(net.nodes, matrix, strict=True)]
    remark = f"{given_in_words(net.model, taken)} {found.remark}" if taken else found.remark
    return table_file(access, net, [header, *rows], "rank correlations", remark=remark)
