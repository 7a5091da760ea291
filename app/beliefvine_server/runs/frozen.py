"""A network as a job keeps it, safe from later edits."""

from pydantic import Field

from beliefvine.errors import TooLargeError
from beliefvine.formula import Formula
from beliefvine.marginals import Marginal
from beliefvine.network.copulas import Copula
from beliefvine.network.network import Network
from beliefvine.values import Value
from beliefvine_server.settings import Settings
from beliefvine_server.store.records import Json


class FrozenNetwork(Value):
    marginals: dict[str, Marginal]
    arcs: dict[str, dict[str, float]]
    formulas: dict[str, str]
    state_values: dict[str, tuple[float, ...]] = Field(default={})
    decimal: tuple[str, ...] = ()  # the formulas with that arithmetic
    choices: dict[str, tuple[str, ...]] = Field(default={})
    copulas: dict[str, dict[str, Copula]] = Field(default={})

    @staticmethod
    def fields_of(network: Network) -> Json:
        """Of a network in which no option is taken."""
        marginals = zip(network.ids, network.marginals, strict=True)
        return {
            "marginals": {node: each.plain() for node, each in marginals},
            "arcs": network.arcs,
            "formulas": {node: each.text for node, each in network.written.items()},
            "state_values": network.state_values | network.option_values,
            "decimal": [node for node in network.written if node not in network.binary],
            "choices": network.choices,
            "copulas": network.copulas,
        }

    def thaw(self) -> Network:
        binary = self.formulas.keys() - self.decimal
        formulas = {id: Formula(text) for id, text in self.formulas.items()}  # of any length
        rest = formulas, self.state_values, binary, self.choices
        return Network(self.marginals, self.arcs, *rest, copulas=self.copulas)


def check_rows(rows: int, network: Network, settings: Settings, columns: int | None = None) -> None:
    """By default a sample has a column for each node."""
    nodes, most = columns or len(network.ids) + len(network.written), settings.max_sample_values
    if rows * nodes > most:
        raise TooLargeError(
            "A sample may hold {most:,} values, which is {rows:,} rows of these {count:,} nodes."
            if not network.choices
            else "A sample may hold {most:,} values, which is {rows:,} rows of {count:,} columns.",
            most=most,
            rows=most // nodes,
            count=nodes,
            field="size",
        )
