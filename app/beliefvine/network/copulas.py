"""The families of pair copulas that an arc can have."""

from collections.abc import Mapping
from typing import Literal, get_args

Copula = Literal["normal", "frank", "gumbel", "clayton"]
COPULAS: tuple[Copula, ...] = get_args(Copula)
# The family that has its tail dependence at the child's other end. Gumbel's and Clayton's copulas
# are not each other's mirror images, so only the corner is kept.
MIRRORED: dict[Copula, Copula] = {
    "normal": "normal",
    "frank": "frank",
    "gumbel": "clayton",
    "clayton": "gumbel",
}

# For each node, the family of the arc from each parent. An arc that is left out is normal.
ArcCopulas = Mapping[str, Mapping[str, Copula]]


def other_than_normal(
    copulas: ArcCopulas, arcs: Mapping[str, Mapping[str, object]]
) -> dict[str, dict[str, Copula]]:
    """The families of those among `arcs` that are not normal."""
    found: dict[str, dict[str, Copula]] = {
        node: {name: each for name, each in own.items() if each != "normal" and name in arcs[node]}
        for node, own in copulas.items()
        if node in arcs
    }
    return {node: own for node, own in found.items() if own}
