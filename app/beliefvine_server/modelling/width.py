"""Whether the vine of a model can be computed, which Draw says before anyone asks for a result."""

from functools import lru_cache

from beliefvine.inference.pair_copula.vine import planned_cells
from beliefvine.messages import Message
from beliefvine.model.copula_notes import SOME_NUMBER
from beliefvine.model.model import Model
from beliefvine.model.opinion import Opinion
from beliefvine.model.quantities import Arc
from beliefvine_server.errors import attempt

_Structure = tuple[tuple[str, bool, tuple[Arc, ...]], ...]  # id, whether asked, and arcs


def vine_refusal(model: Model) -> Message | None:
    """Why the copulas of its arcs make the model too wide, or an arc too strong, if they do."""
    if not model.copulas:
        return None
    return _refusal(tuple((node.id, node.ask.arcs, node.parents) for node in model.variables))


@lru_cache(maxsize=16)
def _refusal(structure: _Structure) -> Message | None:
    """A zero arc needs no integral, but a number that is yet to come will not be zero."""

    def number(arc: Arc, is_asked: bool) -> float:
        is_open = arc.rank_correlation is None or is_asked
        return arc.rank_correlation or (SOME_NUMBER if is_open else 0.0)

    arcs = {id: {arc.id: number(arc, is_asked) for arc in own} for id, is_asked, own in structure}
    copulas = {id: {arc.id: arc.copula for arc in own} for id, _, own in structure}
    return attempt(lambda: planned_cells(Opinion({}, arcs, copulas).sketch))["problem"]
