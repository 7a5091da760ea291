"""Taking back an edit can bring a formula together with states that it was not written for."""

from app.engine.state_values import values_named_by
from app.errors import ConflictError
from app.judgement.formulas import rewritten
from app.judgement.model import Model, Node
from app.store.history import changes_of
from app.web.access import Access


def with_formulas_kept(access: Access, current: Model, undone: Model, revision: int) -> Model:
    """`undone` is the model without that revision. Each formula is to mean what it meant."""
    if revalued := _revalued(current, undone):
        undone = undone.having(*revalued)
    formulas = [node for node in undone.nodes if node.formula is not None]
    earlier = _before(access, undone, revision) if formulas else {}
    kept = []
    for node in formulas:
        now = current.by_key.get(node.key)
        if now and now.formula == node.formula:
            # Unless it was written since, it goes back to what it meant before.
            known = current.by_key if now.revision > revision else {}
        else:
            known = earlier
        text = node.formula
        for used in (undone.by_id[id] for id in node.inputs):
            text = text and rewritten(text, known.get(used.key, used).replace(id=used.id), used)
        if text is None:
            raise ConflictError(
                f"The formula of “{node.title}” was written for other states of the nodes that it "
                "uses, and would now mean something else."
            )
        kept += [node.replace(formula=text)] if text != node.formula else []
    return undone.having(*kept) if kept else undone


def _revalued(current: Model, undone: Model) -> list[Node]:
    """Nodes whose states came back without their values."""
    return [
        node.replace(state_values=values_named_by(node.states, node.unit))
        for node in undone.nodes
        if (now := current.by_key.get(node.key))
        and now.states != node.states
        and now.state_values
        and now.state_values == node.state_values
    ]


def _before(access: Access, model: Model, revision: int) -> dict[str, Node]:
    """By key, the nodes whose states have changed from that revision on, as they were."""
    nodes: dict[str, Node] = {}
    for change in changes_of(access.session, access.record, after=revision - 1):
        for key, (before, after) in change.difference.get("nodes", {}).items():
            names = {"states", "state_values"}.intersection((before and after) or ())
            if names and key in model.by_key:
                fields = {n: None if before[n] is None else tuple(before[n]) for n in names}
                nodes[key] = nodes.get(key, model.by_key[key]).replace(**fields)
    return nodes
