"""The sample job. Each chunk is some rows of the sample, as little-endian doubles by column."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from beliefvine.errors import InvalidInputError
from beliefvine.inference.option_sampler import variate_sampler, variates
from beliefvine.io.tables.samples import write_sample
from beliefvine.io.tools.discrete.cas import write_cas
from beliefvine.network.network import Network
from beliefvine.results.question import require_decided
from beliefvine.results.sample import SampleColumns
from beliefvine_server.runs.frozen import FrozenNetwork, check_rows
from beliefvine_server.runs.schemas import ResultFormat, SampleRequest
from beliefvine_server.settings import Settings
from beliefvine_server.store.records import Json

_VALUES_IN_CHUNK = 2**20


class _Frozen(FrozenNetwork):
    chunk_rows: int
    is_by_option: bool = False  # whether a node has a column for each option


def plan(network: Network, request: SampleRequest, settings: Settings) -> tuple[Json, int]:
    """What to freeze, and the number of chunks. Refuses bad evidence before it is queued."""
    drawn = variates(network, request.evidence)
    if not (columns := len(drawn)):
        raise InvalidInputError("The model has only choices, so there is nothing to draw.")
    check_rows(request.size, network, settings, columns)
    block = variate_sampler(network, request.evidence, request.seed).block_rows
    rows = block * max(1, _VALUES_IN_CHUNK // (block * columns))
    own = {"chunk_rows": rows, "is_by_option": any(each.choices for each in drawn)}
    return _Frozen.fields_of(network) | own, -(-request.size // rows)


def work(stored_request: Json, stored: Json) -> Callable[[int], bytes]:
    request, frozen = SampleRequest.model_validate(stored_request), _Frozen.model_validate(stored)
    source = variate_sampler(frozen.thaw().under(request.copula), request.evidence, request.seed)

    def compute(chunk: int) -> bytes:
        start = chunk * frozen.chunk_rows
        rows = source.rows(start, min(start + frozen.chunk_rows, request.size))
        return rows.astype("<f8", copy=False).tobytes()

    return compute


def write(
    request: Json, frozen: Json, chunks: Iterable[bytes], format: ResultFormat
) -> Iterator[bytes]:
    ids, states, state_values = _columns(request, frozen, format)
    arrays = (np.frombuffer(chunk, "<f8").reshape(len(ids), -1) for chunk in chunks)
    match format:
        case "cas":
            return write_cas(ids, arrays, states)
        case "csv" | "parquet":
            return write_sample(ids, arrays, format, states, state_values)
    raise InvalidInputError("A sample downloads as csv, parquet or cas.", field="format")


def _columns(request: Json, frozen: Json, format: ResultFormat) -> SampleColumns:
    """Without choices they are just the nodes, and the network need not be built again."""
    if not frozen.get("choices"):
        states = {
            id: each["states"] for id, each in frozen["marginals"].items() if "states" in each
        }
        ids = [*frozen["marginals"], *frozen["formulas"]]
        return SampleColumns(ids, states, frozen.get("state_values", {}))
    network = _Frozen.model_validate(frozen).thaw()
    evidence = SampleRequest.model_validate(request).evidence
    if format == "cas":
        require_decided(
            network,
            evidence,
            network.written,
            "A case file has one column for each node. {reason} Then draw the sample again.",
        )
    return SampleColumns.of(network, evidence)
