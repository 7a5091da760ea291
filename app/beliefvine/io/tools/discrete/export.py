"""A discrete network with the labels and the layout that an exported file shows."""

import re
from collections.abc import Mapping

from beliefvine.discrete.network import DiscreteNetwork
from beliefvine.io.tools.discrete.names import legal_ids
from beliefvine.model.quantities import Position
from beliefvine.network.graph import topological_order
from beliefvine.numerals import exact, with_unit
from beliefvine.values import Line, Value

_MARGIN = 150
_WORD_JOINER = "\u2060"


class Caption(Value):
    """How a node is shown."""

    title: Line
    unit: Line = ""
    position: Position


class Export:
    """What every writer needs: legal ids, the nodes in topological order, and their centres."""

    def __init__(
        self, network: DiscreteNetwork, name: str, captions: Mapping[str, Caption]
    ) -> None:
        self.network, self.name, self.captions = network, name, captions
        self.id = legal_ids([name])[name]
        self.ids = legal_ids(network.ids)
        self.parents_first = topological_order(network.parents)
        places = {node: captions[node].position for node in network.ids}
        left = min((place.x for place in places.values()), default=0) - _MARGIN
        top = min((place.y for place in places.values()), default=0) - _MARGIN
        # Positive whole numbers, with y pointing downwards.
        self.centres = {n: (round(p.x - left), round(p.y - top)) for n, p in places.items()}

    def parent_ids(self, node: str) -> list[str]:
        return [self.ids[parent] for parent in self.network.parents[node]]

    def note(self, node: str) -> str:
        """The exact cuts and the unit, or the states' names, for formats with no field for them."""
        if options := self.network.choices.get(node):
            return f"Options: {', '.join(options)}. The file holds no utility node and no limits."
        if names := self.network.cuts[node].names:
            return f"States: {', '.join(names)}"
        cuts = ", ".join(map(exact, self.network.cuts[node].values))
        return with_unit(f"Cut at {cuts}", self.captions[node].unit)


def quote(text: str) -> str:
    """A string literal for Hugin's language or BIF.

    pyAgrum ends a string at an escaped quotation mark, so that becomes a typographic one.
    """
    text = re.sub(r"\r\n?|\n", r"\\n", text.replace("\\", "\\\\").replace('"', "”"))
    return f'"{text}"'


def disguise(keywords: re.Pattern[str], text: str) -> str:
    """Break up keywords with an invisible character, as pgmpy finds them even inside strings."""
    return keywords.sub(lambda found: found[0][0] + _WORD_JOINER + found[0][1:], text)
