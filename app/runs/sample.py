"""The sample job. Each chunk is some rows of the sample, as little-endian doubles by node."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from app.engine.marginals import Marginal
from app.engine.network import Network
from app.engine.normal import Array
from app.engine.sampling import Sampler
from app.runs.schemas import SampleRequest
from app.store.records import Json
from app.values import Value

_VALUES_IN_CHUNK = 2**20


class _Frozen(Value):
    marginals: dict[str, Marginal]
    arcs: dict[str, dict[str, float]]
    chunk_rows: int


def plan(network: Network, request: SampleRequest) -> tuple[Json, int]:
    """What to freeze, and the number of chunks. Refuses bad evidence before it is queued."""
    block = Sampler(network, request.evidence, request.seed).block_rows
    rows = block * max(1, _VALUES_IN_CHUNK // (block * len(network.ids)))
    marginals = {node: m.plain() for node, m in zip(network.ids, network.marginals, strict=True)}
    return {"marginals": marginals, "arcs": network.arcs, "chunk_rows": rows}, -(
        -request.size // rows
    )


def work(stored_request: Json, stored: Json) -> Callable[[int], bytes]:
    request, frozen = SampleRequest.model_validate(stored_request), _Frozen.model_validate(stored)
    sampler = Sampler(Network(frozen.marginals, frozen.arcs), request.evidence, request.seed)

    def compute(chunk: int) -> bytes:
        start = chunk * frozen.chunk_rows
        rows = sampler.rows(start, min(start + frozen.chunk_rows, request.size))
        return rows.astype("<f8", copy=False).tobytes()

    return compute


def read(frozen: Json, chunks: Iterable[bytes]) -> tuple[list[str], Iterator[Array]]:
    ids = list(frozen["marginals"])
    return ids, (np.frombuffer(chunk, "<f8").reshape(len(ids), -1) for chunk in chunks)
