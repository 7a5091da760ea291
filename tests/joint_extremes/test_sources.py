"""Each source's results on a server, for a model whose arc has tail dependence."""

import io

import numpy as np
import pytest

from tests.joint_extremes.textbook import MASSES, Pair, Z, file_of, node
from tests.runs.test_tables import built, table
from tests.servers import ok, refused

LOSS = 1e5


def flood(r, height=4):
    return MASSES @ ((height < Z) * Pair("gumbel", r).above(height, Z))


def delta(analyst, arcs):
    """The team's arc is 0.477, and the experts give only theirs."""
    file = file_of(
        {"id": "plan", "options": ["keep", "raise"]},
        node("surge") | {"ask": {"marginal": False, "arcs": False}},
        node("river", surge=Pair("gumbel", 0.477)) | {"ask": {"marginal": False, "arcs": True}},
        flood="surge > 4 and river > 4",
        cost=f'if(plan == "raise", 0.5, {LOSS} * flood)',
    )
    file["nodes"][-1]["outcome"] = {"goal": "min"}
    model = analyst.model(file)
    experts = {name: analyst.invite(model, name) for name in arcs}
    for name, r in arcs.items():
        experts[name].arc("river", "surge", r)
    return model, experts


@pytest.mark.slow
def test_each_source_keeps_the_family(analyst):
    model, experts = delta(analyst, {"Ann": 0.7, "Bob": 0.7, "Cas": 0.1})
    pooled = ok(analyst.api.get(f"{model}/correlations?source=pool&option=plan=keep"))["rank"][0][1]
    assert pooled == pytest.approx(0.5, abs=0.01)
    for source, r in {"model": 0.477, experts["Cas"].source: 0.1, "pool": pooled}.items():
        found = ok(analyst.api.post(f"{model}/decision", json={"source": source}))
        assert found["options"][0]["mean"] == pytest.approx(LOSS * flood(r), rel=0.03)
        request = {"source": source, "evidence": {"surge": 3}, "targets": ["river"]}
        found = ok(analyst.api.post(f"{model}/condition", json=request))["nodes"]["river"]
        assert found["mean"] == pytest.approx(Pair("gumbel", r).cells([3.0])[0] @ Z, abs=0.01)

        request = {"kind": "sample", "size": 100_000, "seed": 1, "source": source}
        job = analyst.finish(ok(analyst.api.post(f"{model}/jobs", json=request))["id"])
        text = ok(analyst.api.get(f"/jobs/{job['id']}/result?format=csv")).text
        drawn = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, usecols=(0, 1))
        assert np.mean((drawn > 2).all(axis=1)) == pytest.approx(flood(r, 2), abs=1.2e-3)


def test_an_answer_has_the_arcs_family_even_where_the_pool_has_independence(analyst):
    model, _ = delta(analyst, {"Ann": -0.4, "Bob": 0.4})
    found = ok(analyst.api.post(f"{model}/decision/agreement", json={"questions": True}))
    assert found["pool"]["label"] == "keep"
    (flip,) = found["questions"][0]["flips"]
    for each in flip, found["experts"][1]:
        assert each["label"] == "raise"
        assert each["loss"] == pytest.approx(LOSS * flood(0.4) - 0.5, abs=4 * each["loss_error"])


def test_tables_are_counted_under_the_arcs_own_families(analyst):
    pair = Pair("clayton", -0.6)
    model = analyst.model(file_of(node("a"), node("b", a=pair)))
    request = {"kind": "tables", "method": "quadrature"}
    assert "by counting" in refused(analyst.api.post(f"{model}/jobs", json=request))
    job = built(analyst, model, states={"a": [0, 1.5], "b": [-1.5, 0]}, size=200_000)
    below = pair.below(np.array([-1.5, 0]), Z[:, None])
    shares = np.diff(below, prepend=0, append=1)
    states = np.searchsorted([0, 1.5], Z)
    expected = [np.average(shares, 0, MASSES * (states == state)) for state in range(3)]
    np.testing.assert_allclose(table(analyst, job, "b"), expected, atol=0.015)
    found = ok(analyst.api.post(f"{job}/update", json={"evidence": {"a": [2]}, "compare": True}))
    np.testing.assert_allclose(found["nodes"]["b"]["continuous"], expected[2], atol=2e-3)
