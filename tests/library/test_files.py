"""Building, saving and loading, and that the library gives the server's numbers."""

import io
import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import beliefvine
from beliefvine import FingerprintError, InvalidInputError, Node, NotApprovedWarning
from beliefvine.marginals import Empirical, Normal
from tests.released import assert_as_released, released_sample
from tests.review.conftest import Study
from tests.servers import ok
from tests.store.make_signed import QUERY

pytestmark = pytest.mark.filterwarnings("error::beliefvine.NotApprovedWarning")
SIGNED = Path(__file__).parents[1] / "store/signed"
UNIT = Normal(mean=0, sd=1)


def assert_same_as_on_server(net, analyst, path, evidence, source="model"):
    asked = {"evidence": evidence, "source": source}
    told, result = ok(analyst.api.post(f"{path}/condition", json=asked)), net.condition(evidence)
    assert result.evidence_probability == told["evidence_probability"]
    for id, summary in told["nodes"].items():
        own = [result[id].mean, result[id].sd, *result[id].quantile([0.05, 0.5, 0.95])]
        numbers = [summary["mean"], summary["sd"], *summary["quantiles"]]
        assert own == pytest.approx(numbers, rel=1e-12), id
    asked |= {"kind": "sample", "size": 5000, "seed": 7}
    job = analyst.finish(ok(analyst.api.post(f"{path}/jobs", json=asked))["id"])
    file = ok(analyst.api.get(f"/jobs/{job['id']}/result", params={"format": "parquet"})).content
    assert pl.read_parquet(io.BytesIO(file)).equals(net.sample(5000, evidence, seed=7).to_polars())


def test_a_saved_net_is_the_same_when_loaded_and_on_the_server(pump, analyst, tmp_path):
    beliefvine.save(pump, path := tmp_path / "pump.json")
    model, loaded = analyst.model(json.loads(path.read_bytes())), beliefvine.load(str(path))
    assert (loaded.marginals, loaded.arcs) == (pump.marginals, pump.arcs)
    assert (loaded.version, loaded.is_approved) == (None, False)
    assert loaded.origin == "From pump.json."  # and no source, as it may be an export of any
    for net in (pump, loaded):
        assert_same_as_on_server(net, analyst, model, {"load": 12, "grade": "poor"})


def test_a_files_marginal_keeps_to_its_nodes_range_as_on_the_server(analyst, tmp_path):
    file = {"nodes": [{"id": "x", "low": 0, "marginal": UNIT.plain()}]}
    (path := tmp_path / "half.json").write_text(json.dumps(file))
    net = beliefvine.load(path)
    assert net.condition()["x"].mean == pytest.approx(stats.halfnorm.mean())
    assert_same_as_on_server(net, analyst, analyst.model(file), {})


def test_a_signed_version_gives_the_servers_numbers(analyst, tmp_path):
    study, path = Study(analyst), tmp_path / "pump.zip"
    number = study.submitted()
    ok(study.sign(analyst.colleague(study.model, "reviewer"), "approved"))
    study.experts[0].quantiles("wear", 3, 9, 20)
    study.version("Later")
    path.write_bytes(analyst.archive(study.model))

    signed = beliefvine.load(path, version="approved")
    assert (signed.version, signed.source, signed.is_approved) == (number, "pool", True)
    assert signed.fingerprint in study.page(f"@{number}/report")
    assert signed.origin in signed.condition().caption
    assert_same_as_on_server(signed, analyst, f"{study.model}@{number}", {"load": 3}, "pool")
    for same in ({"fingerprint": signed.fingerprint}, {"version": np.int64(number)}):
        assert beliefvine.load(path, **same).origin == signed.origin

    with pytest.warns(NotApprovedWarning):
        current = beliefvine.load(path)
    assert_same_as_on_server(current, analyst, study.model, {"load": 3}, "pool")
    later = beliefvine.load(path, version="Later")
    with pytest.warns(NotApprovedWarning):
        beliefvine.load(path, fingerprint=later.fingerprint)
    with pytest.warns(NotApprovedWarning):
        expert = beliefvine.load(path, source="Zebedee", fingerprint=signed.fingerprint)
    assert not any(net.is_approved for net in (current, later, expert))
    assert "Zebedee" not in expert.caption
    for wrong in ({"version": 2, "fingerprint": signed.fingerprint}, {"fingerprint": ""}):
        with pytest.raises(FingerprintError):
            beliefvine.load(path, **wrong)


def test_a_version_that_was_signed_under_the_first_release_loads_with_its_numbers():
    facts = json.loads((SIGNED / "facts.json").read_text())
    printed = re.search("<code>(.*)</code>", facts["report"])[1]
    net = beliefvine.load(SIGNED / "archive.zip", fingerprint=printed)
    assert net.is_approved
    now = {
        id: {"mean": each.mean, "sd": each.sd, "quantiles": each.quantile([0.05, 0.5, 0.95])}
        for id, each in net.condition(QUERY["evidence"]).items()
    }
    now["depth"]["probabilities"] = list(net.condition()["depth"].probabilities.values())
    del facts["nodes"]["surge"]  # the evidence
    assert_as_released(now, facts["nodes"], released_sample(net.network, QUERY["evidence"]))


@pytest.mark.parametrize("wrong", [{"source": 1}, {"version": 1.5}, {"version": True}, {"path": 3}])
def test_a_wrong_argument_of_load_is_refused(wrong):
    with pytest.raises(InvalidInputError) as refusal:
        beliefvine.load(**{"path": SIGNED / "archive.zip"} | wrong)
    assert refusal.value.arguments["field"] in wrong


def test_a_file_whose_numbers_are_not_all_there_lists_its_gaps(tmp_path):
    (path := tmp_path / "open.json").write_text('{"nodes": [{"id": "x"}]}')
    with pytest.raises(beliefvine.IncompleteError) as refusal:
        beliefvine.load(path)
    assert [gap.node for gap in refusal.value.gaps] == ["x"]


def test_any_scipy_distribution_computes_but_is_not_saved(tmp_path):
    count, odd = stats.poisson(3), stats.logistic(1, 2)
    nodes = [Node("odd", odd, parents={"count": np.float32(0.5)}), Node("count", count)]
    net = beliefvine.build(iter(nodes))
    result = net.condition()
    assert (result["odd"].sd, result["count"].mean) == pytest.approx((odd.std(), 3), rel=1e-5)
    assert "<svg" in net.condition({"count": 6})._repr_html_()
    with pytest.raises(InvalidInputError) as refusal:
        beliefvine.save(net, tmp_path / "odd.json")
    assert refusal.value.arguments["node"] == "odd"
    assert not list(tmp_path.iterdir())


def test_counts_in_code_are_ties_as_they_are_in_a_file(tmp_path):
    net = beliefvine.build([Node("x", Empirical(values=[1, 2, 5], counts=[50, 30, 20]))])
    beliefvine.save(net, tmp_path / "x.json")
    for each in (net, beliefvine.load(tmp_path / "x.json")):
        assert each.condition({"x": 2}).evidence_probability == pytest.approx(0.3)


@pytest.mark.parametrize(
    "nodes",
    [
        Node("x", UNIT),
        [{"id": "x"}],
        [Node("x")],
        [Node("x y", UNIT)],
        [Node(1, UNIT)],
        [Node("x", 3)],
        [Node("x", stats.norm)],
        [Node("x", UNIT), Node("x", UNIT)],
        [Node("x", UNIT, formula="1")],
        [Node("x", formula="y")],
        [Node("x", UNIT, parents=["y"]), Node("y", UNIT)],
        [Node("x", UNIT, parents={"y": 1}), Node("y", UNIT)],
        [Node("x", UNIT, parents={"y": None}), Node("y", UNIT)],
        [Node("x", UNIT, parents={"y": 0.1}), Node("y", UNIT, parents={"x": 0.1})],
        [Node("x", formula="1", parents={"y": 0.1}), Node("y", UNIT)],
    ],
)
def test_a_wrong_net_is_refused(nodes):
    with pytest.raises(InvalidInputError):
        beliefvine.build(nodes)
