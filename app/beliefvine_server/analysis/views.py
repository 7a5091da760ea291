"""What each view of Explore and its sidebar show for an address."""

from typing import Any, Literal

from beliefvine.analysis.gaussian_network import is_gaussian
from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.protocol.source import Source
from beliefvine_server.access import Access
from beliefvine_server.analysis import scenarios, service, tails
from beliefvine_server.analysis.copula import CopulaComparison
from beliefvine_server.analysis.explorer import Explorer
from beliefvine_server.analysis.sensitivity import Plots
from beliefvine_server.errors import attempt
from beliefvine_server.provenance import behind
from beliefvine_server.web.canvas import MOST_CARDS, Canvas, arcs_into
from beliefvine_server.web.evidence import evidence_fields, read_evidence
from beliefvine_server.web.forms import Fields

_MOST_COMPARED = 20
Chart = Literal["density", "cdf"]
View = Literal[
    "graph", "cards", "matrix", "copula", "tails", "origins", "scenarios", "sensitivity", "batch"
]


def explorer_at(access: Access, source: Source, form: Fields) -> Explorer:
    net = access.source(source)
    return Explorer(net, form["node"], read_evidence(net.model, form))


def compared_experts(access: Access, explorer: Explorer, form: Fields) -> service.ExpertResults:
    if not form["experts"] or explorer.net.source.round:
        return []
    return service.compare_experts(access, explorer.selected.id, explorer.evidence)


def _sidebar(access: Access, explorer: Explorer, form: Fields) -> dict[str, Any]:
    if (node := explorer.selected).id in explorer.undefined:
        return {"sidebar": None}
    # Each node has its own threshold, as a value means nothing in another node's unit.
    threshold = attempt(lambda: form.optional_number(f"{node.id}.threshold", node.unit))
    sidebar = explorer.sidebar(threshold["result"], compared_experts(access, explorer, form))
    return {"sidebar": sidebar, "threshold": threshold}


def _sheet(
    access: Access, explorer: Explorer, form: Fields, view: View, in_view: str
) -> dict[str, Any]:
    """What a view shows beside the sidebar."""
    net, model = explorer.net, explorer.model
    target, evidence = explorer.selected.id, explorer.evidence
    match view:
        case "graph" | "cards":
            if view == "cards" and len(model.nodes) > MOST_CARDS:
                in_view = ",".join(node.key for node in explorer.related(MOST_CARDS))
            marked = [model.by_id[id].key for id in (target, *evidence)]
            canvas = Canvas.of([model], arcs_into(model, net.network.arcs), in_view, marked)
            return {"canvas": canvas, "cards": explorer.cards(canvas.carded)}
        case "matrix":
            return {"correlations": explorer.heat_map()}
        case "copula":
            return {"comparison": attempt(lambda: CopulaComparison(explorer))}
        case "sensitivity":
            return {"plots": attempt(lambda: Plots.of(net, target, evidence))}
        case "scenarios":
            ids = [node.id for node in explorer.related(_MOST_COMPARED)]
            # The selected node comes first, then effects before causes, and what is observed last.
            nodes = sorted(
                (node for node in reversed(model.parents_first) if node.id in ids),
                key=lambda node: (node.id in evidence, node.id != target),
            )
            return {"compared": nodes, "columns": scenarios.compare(access, net, ids, evidence)}
        case "batch":
            return {"digest": service.digest(net)}
        case "origins":
            return {"origins": behind(access, net.source, target, evidence)}
        case "tails":
            betas = map(form.optional_number, ("heavier", "lighter"))
            return {
                "comparison": attempt(lambda: tails.TailComparison(explorer, *betas)),
                "gaussian": is_gaussian(net.network)
                and attempt(lambda: tails.gaussian(net, evidence)),
            }


def explored(
    access: Access, source: Source, form: Fields, view: View, in_view: str
) -> dict[str, Any]:
    """Evidence that is refused stays in the address, with the refusal beside it and no effect.

    Numbers are computed on demand, so any part of the page may be the one that refuses it.
    """

    def parts(explorer: Explorer) -> dict[str, Any]:
        sheet = _sheet(access, explorer, form, view, in_view)
        return {"explorer": explorer, **sheet, **_sidebar(access, explorer, form)}

    try:
        return {**parts(explorer_at(access, source, form)), "refusal": None}
    except (InvalidInputError, TooLargeError) as refusal:
        if not evidence_fields(form):
            raise
        return {**parts(Explorer(access.source(source), form["node"], {})), "refusal": refusal}
