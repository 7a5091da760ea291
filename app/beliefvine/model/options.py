"""The options that matter to some nodes, as far as a model can tell without any numbers."""

from collections.abc import Container, Iterable

from beliefvine.model.model import Model
from beliefvine.network.choices import combinations


def options_of(
    model: Model, ids: Iterable[str], taken: Container[str] = ()
) -> list[dict[str, str]]:
    """The combinations of the choices that these nodes use, but for those that are `taken`."""
    used = model.with_inputs(ids) if model.choices else ()
    return combinations(
        {n: own for n, own in model.choices.items() if n in used and n not in taken}
    )
