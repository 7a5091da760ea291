"""A network as a job keeps it, safe from later edits."""

from app.engine.marginals import Marginal
from app.engine.network import Network
from app.errors import TooLargeError
from app.settings import Settings
from app.store.records import Json
from app.values import Value


class FrozenNetwork(Value):
    marginals: dict[str, Marginal]
    arcs: dict[str, dict[str, float]]

    @staticmethod
    def fields_of(network: Network) -> Json:
        marginals = zip(network.ids, network.marginals, strict=True)
        return {"marginals": {node: each.plain() for node, each in marginals}, "arcs": network.arcs}

    def thaw(self) -> Network:
        return Network(self.marginals, self.arcs)


def check_rows(rows: int, network: Network, settings: Settings) -> None:
    nodes, most = len(network.ids), settings.max_sample_values
    if rows * nodes > most:
        raise TooLargeError(
            f"A sample may hold {most:,} values, which is {most // nodes:,} rows of these "
            f"{nodes:,} nodes.",
            field="size",
        )
