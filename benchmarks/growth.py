"""Every page and call that reads, at ten times the usual nodes, experts, history or rows."""

from collections.abc import Iterator

from benchmarks.harness import Row, timed
from benchmarks.serving import served
from tests.grown import GrownStudy

USUAL = {"nodes": 20, "experts": 8, "history": 10, "rows": 1000}


def run() -> Iterator[Row]:
    with served() as analyst:
        for grown in (None, *USUAL):
            sizes = {name: size * (10 if name == grown else 1) for name, size in USUAL.items()}
            times = {
                name: timed(lambda get=client.get, at=address: get(at), 1, warm=False)
                for name, client, address in GrownStudy(analyst, **sizes).addresses()
            }
            size = f"{sizes[grown]:,} {grown}" if grown else "the usual size"
            yield Row(f"All {len(times)} addresses once, at {size}", sum(times.values()))
            slowest = max(times, key=times.__getitem__)
            yield Row(f"· the slowest, `{slowest}`", times[slowest])
