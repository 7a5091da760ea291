"""Tests of a model's copulas and graph against a table of data, with their verdicts."""

from dataclasses import asdict

from beliefvine.data.children import obstacle_to_arcs
from beliefvine.data.matching import Matching
from beliefvine.data.proposals import weigh_copulas
from beliefvine.data.results import ArcEvidence, CopulaComparison, Finding, Validated, first_few
from beliefvine.errors import InvalidInputError
from beliefvine.fitting.copulas import CopulaFit, compare_copulas
from beliefvine.fitting.validation import Check, ancestral_subgraph, validate
from beliefvine.messages import Message, NodeId, Series
from beliefvine.model.model import Model
from beliefvine.numerals import show

_COPULA = {
    "consistent": "The data's rank correlations agree with {copulas}. This does not test "
    "the tails, so also compare copulas for the pairs that matter.",
    "rejected": "The data's rank correlations differ from those of {copulas} by more than "
    "chance explains. Look at the copulas that are proposed for the arcs, or compare them "
    "pair by pair.",
}
_GRAPH = {
    "consistent": "The arcs capture the dependence in the data, as far as these rows can tell.",
    "rejected": "The data has dependence that the arcs leave out. "
    "Look at the suggested arcs, which name the strong links.",
}
# By the rotation of Clayton's copula. Gumbel's has the opposite corner.
_CORNERS = {
    0: "strongest where both are low",
    90: "strongest where the first is high, the second low",
    180: "strongest where both are high",
    270: "strongest where the first is low, the second high",
}
# A family that is less than this many times nearer than the normal copula is not called better.
_CLEARLY = 2
# In tables drawn from a normal copula, its own statistic seldom exceeds half of this.
_NOISE = 0.06


def validate_model(matching: Matching) -> Validated:
    """Test the nodes that have data, as do all their ancestors. Their own numbers play no part."""
    biased = {id: note for id in matching.columns if (note := matching.on_biased(id))}
    graph = {node.id: node.parent_ids for node in matching.model.variables}
    parents = ancestral_subgraph(graph, matching.columns.keys() - biased.keys())
    notes = first_few(list(biased.values()))
    if len(parents) < 2:
        needs = Message(
            "Validation takes at least two nodes that have data, as do all their ancestors."
        )
        raise InvalidInputError(Series([needs, *notes], " "))
    found = validate(
        matching.values(list(parents)), list(parents), parents, copulas=matching.model.copulas
    )
    determined = [
        Message("{node} is all but determined by other nodes.", node=NodeId(id))
        for id in found.determined
    ]
    copulas = Message("a normal copula" if found.is_normal else "the copulas of the model's arcs")
    return Validated(
        copula=_finding(found.copula, _COPULA, copulas=copulas),
        graph=_finding(found.graph, _GRAPH),
        is_normal=found.is_normal,
        rows=found.rows,
        nodes=list(found.nodes),
        left_out=[id for id in graph if id not in found.nodes],
        notes=notes + first_few(determined),
    )


def _finding(check: Check, sentences: dict[str, str], **arguments: Message) -> Finding:
    words = Message(sentences[check.verdict], **arguments)
    return Finding(**asdict(check), verdict=check.verdict, in_words=words)


def compare_pair(matching: Matching, first: str, second: str) -> CopulaComparison:
    """Rank the copula families for two nodes, and say whether any beats the normal one."""
    ids = matching.model.node(first).id, matching.model.node(second).id
    if ids[0] == ids[1]:
        raise InvalidInputError("Choose two different nodes.")
    values = matching.values(ids)
    if note := matching.on_biased(ids[0]) or matching.on_biased(ids[1]):
        raise InvalidInputError(note)
    fits = compare_copulas(values[:, 0], values[:, 1], ids)
    best, normal = fits[0], next(fit for fit in fits if fit.family == "normal")
    if best is normal:
        words = Message("The normal copula is the nearest to the data.")
    elif normal.statistic < max(_CLEARLY * best.statistic, _NOISE):
        words = Message(
            "The normal copula is about as near to the data as the best of the others, by a "
            "distance that sees little of the tails."
        )
    else:
        words = Message(
            "{family}'s copula is nearer to the data than the normal one, at {own} against "
            "{normal}. Its dependence is {shape}. {use}",
            family=best.family.capitalize(),
            own=show(best.statistic, 2),
            normal=show(normal.statistic, 2),
            shape=tail_dependence(best),
            use=_on_use(matching.model, ids, best),
        )
    if best.statistic > _NOISE:
        words = Message(
            "{verdict} Even the nearest of these families is further from the data than chance "
            "explains.",
            verdict=words,
        )
    return CopulaComparison(fits=fits, in_words=words, arc=_on_arc(matching, ids))


def _arc_between(model: Model, ids: tuple[str, str]) -> tuple[str, str] | None:
    """Its parent and its child."""
    links = ids, (ids[1], ids[0])
    return next(((p, c) for p, c in links if p in model.by_id[c].parent_ids), None)


def _on_arc(matching: Matching, ids: tuple[str, str]) -> ArcEvidence | None:
    if not (link := _arc_between(matching.model, ids)):
        return None
    if obstacle_to_arcs(child := matching.model.by_id[link[1]], matching.obstacle):
        return None
    return weigh_copulas(matching, [child], only=link[0]).arcs[0]


def _on_use(model: Model, ids: tuple[str, str], fit: CopulaFit) -> Message:
    """Whether an arc can have this copula. A negative one mirrors its parent, and no arc both."""
    if fit.rotation == 180:
        return Message("It is turned by 180°, which no arc's copula can be.")
    needed = {90: ids, 270: (ids[1], ids[0])}.get(fit.rotation)
    link = _arc_between(model, ids)
    if needed and link != needed:
        return Message(
            "Turned like this, only an arc from {parent} to {child} can have it.",
            parent=NodeId(needed[0]),
            child=NodeId(needed[1]),
        )
    if not link:
        return Message("An arc between them can have this family.")
    if model.copulas.get(link[1], {}).get(link[0]) == fit.family:
        return Message("Their arc has this family.")
    return Message("Their arc has another family.")


def tail_dependence(fit: CopulaFit) -> Message:
    """Where the copula's dependence is strongest, in words."""
    if fit.family in ("normal", "frank"):
        return Message("alike at both ends" if fit.family == "normal" else "weak at both ends")
    corner = (fit.rotation + 180 * (fit.family == "gumbel")) % 360
    return Message(_CORNERS[corner])
