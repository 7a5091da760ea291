"""A tidy stop never costs a job."""

import pytest

from tests.runs.test_jobs import DIAMOND, restart_during, start
from tests.runs.test_queue import Bench
from tests.servers import ok


def test_a_job_survives_any_number_of_stops_within_one_chunk(fresh_site):
    bench = Bench(fresh_site)
    job = bench.add()

    def shut_down(_):
        runner.stop()
        raise RuntimeError("cannot schedule new futures after interpreter shutdown")

    for _ in range(6):
        runner = bench.runner(shut_down)
        with pytest.raises(SystemExit):
            runner.run(job)
    bench.runner().run(job)
    assert (bench.job(job).state, bench.result(job)) == ("done", b"\0\1\2")


@pytest.mark.slow
def test_counted_tables_are_the_same_after_a_sigterm(fresh_site):
    """Each of their chunks starts threads again and again, which a stopping interpreter refuses."""
    server, analyst = fresh_site.serve(), fresh_site.analyst()
    request = analyst, analyst.model(DIAMOND), 25_000_000
    job = start(*request, kind="tables", method="counting")
    restart_during(job, analyst, server)
    jobs = job, start(*request, kind="tables", method="counting")
    assert [analyst.finish(each)["state"] for each in jobs] == ["done", "done"]
    resumed, whole = (ok(analyst.api.get(f"/jobs/{each}/result")) for each in jobs)
    assert resumed == whole
    assert "Traceback" not in fresh_site.log.read_text()
