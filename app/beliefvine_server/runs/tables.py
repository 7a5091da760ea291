"""The tables job of the hybrid method.

By quadrature, each chunk is one node's table as little-endian doubles. By counting, it is the
compressed counts for some rows of the sample, under one combination of options.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from beliefvine.belief_net import BeliefNet
from beliefvine.discrete import counting, quadrature
from beliefvine.discrete.choices import counted_under, table_parents, without_choices
from beliefvine.discrete.cuts import DEFAULT_STATES, Cuts, cut_points
from beliefvine.discrete.size import NetworkSize
from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.inference.infer import sampler
from beliefvine.inference.monte_carlo.streams import BlockSampler
from beliefvine.io.tools.discrete.export import Caption
from beliefvine.model.layout import with_positions
from beliefvine.network.choices import Combination
from beliefvine.network.network import Network
from beliefvine.results.captions import copulas_in_words
from beliefvine_server.runs.frozen import FrozenNetwork, check_rows
from beliefvine_server.runs.schemas import TablesRequest, TablesSize
from beliefvine_server.settings import Settings
from beliefvine_server.store.records import Json

_DEFAULT_ROWS = 800_000
_COUNTING_CHUNKS = 8
_MOST_TERMS = 10**11  # of all integrals together


class FrozenTables(FrozenNetwork):
    name: str
    note: str = ""  # on the copulas
    captions: dict[str, Caption]
    cuts: dict[str, Cuts]


class Plan:
    """A tables job before it starts: its size, and its `request` with the defaults filled in.

    What would be too large is refused at once.
    """

    def __init__(self, net: BeliefNet, request: TablesRequest, settings: Settings) -> None:
        self._net, network, states = net, net.network, request.states
        if not (network.ids or network.written):
            raise InvalidInputError("The model has only choices, and those have no tables.")
        usual, own = (states, None) if isinstance(states, int) else (DEFAULT_STATES, states)
        self._cuts = cut_points(network, usual, own)
        size = NetworkSize(table_parents(network), self._cuts)
        size.check(settings.max_table_cells)

        must_count = not network.is_normal or bool(network.written)
        method = request.method or ("counting" if must_count else "quadrature")
        if method == "quadrature" and must_count:
            raise InvalidInputError(
                "With formulas, or a copula other than the normal one, tables come by counting.",
                field="method",
            )
        if method == "quadrature":
            try:
                quadrature.check_tractable(
                    network, self._cuts, settings.max_table_cells, _MOST_TERMS
                )
            except TooLargeError as refusal:
                raise TooLargeError(refusal.message, field="method") from None
            self.request = request.replace(method=method, size=None)
            self.chunks = len(network.ids)
        else:
            samples, nodes = len(counted_under(network)), len(network.ids) + len(network.written)
            most = settings.max_sample_values // (nodes * samples)
            rows = request.size or min(_DEFAULT_ROWS, most)
            check_rows(rows, network, settings)
            if rows > most:
                raise TooLargeError(
                    "Each of {count} options needs a sample, which may have {most:,} rows.",
                    count=samples,
                    most=most,
                    field="size",
                )
            # This refuses a structure that is too wide.
            sampler(network, {}, request.seed)
            self.request = request.replace(method=method, size=rows)
            self.chunks = samples * _parts_of(samples)
        self.size = TablesSize(
            cells=size.table_cells,
            correlations=sum(map(len, network.arcs.values())),
            clique_cells=size.clique_cells,
            method=method,
        )

    def frozen(self) -> Json:
        model = with_positions(self._net.model)
        return {
            **FrozenTables.fields_of(self._net.network),
            "name": model.details.name,
            "note": copulas_in_words(self._net.network),
            "captions": {
                n.id: {"title": n.title, **n.model_dump(include={"unit", "position"})}
                for n in model.nodes
            },
            "cuts": {node: cuts.plain() for node, cuts in self._cuts.items()},
        }


def _parts_of(samples: int) -> int:
    """The number of chunks in each of so many samples."""
    return -(-_COUNTING_CHUNKS // samples)


def work(stored_request: Json, stored: Json) -> Callable[[int], bytes]:
    request = TablesRequest.model_validate(stored_request)
    frozen = FrozenTables.model_validate(stored)
    network = frozen.thaw()
    if (rows := request.size) is None:
        return lambda chunk: (
            quadrature.exact_table(network, frozen.cuts, network.ids[chunk]).astype("<f8").tobytes()
        )

    samples = counted_under(network)
    parents, parts = (
        without_choices(table_parents(network), network.choices),
        _parts_of(len(samples)),
    )

    @lru_cache(maxsize=1)
    def source(place: int) -> BlockSampler:
        return sampler(network.under(request.copula), samples[place][0], request.seed)

    def count(chunk: int) -> bytes:
        place, part = divmod(chunk, parts)
        start, stop = (rows * step // parts for step in (part, part + 1))
        own = {node: parents[node] for node in samples[place][1]}
        counts = counting.count_cases(source(place), own, frozen.cuts, start, stop)
        cells = np.concatenate([each.ravel() for each in counts.values()])
        return zlib.compress(cells.astype("<i8").tobytes(), 1)

    return count


def counts_in(
    chunks: Iterable[bytes], network: Network, cuts: dict[str, Cuts]
) -> Iterator[tuple[Combination, str, counting.Counts]]:
    """Each node's counts under each combination of its own choices, in their order."""
    samples, parents = (
        counted_under(network),
        without_choices(table_parents(network), network.choices),
    )
    sizes = NetworkSize(parents, cuts).tables
    arrays = (np.frombuffer(zlib.decompress(each), "<i8") for each in chunks)
    for combination, nodes in samples:
        total = np.asarray(sum(islice(arrays, _parts_of(len(samples)))))
        ends = np.cumsum([sizes[node] for node in nodes])
        for node, cells in zip(nodes, np.split(total, ends[:-1]), strict=True):
            shape = [cuts[each].states for each in (*parents[node], node)]
            yield combination, node, cells.reshape(shape)
