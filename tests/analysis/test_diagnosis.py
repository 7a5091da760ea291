"""Measurements and rare events as evidence, against Kalman's update and quadrature."""

import io
import json
from unittest.mock import patch

import numpy as np
import pytest
from pyarrow import parquet
from scipy.integrate import simpson
from scipy.stats import gamma, norm, truncnorm

import beliefvine
from beliefvine.inference.monte_carlo import given
from beliefvine_server.runs import sample
from beliefvine_server.runs.schemas import SampleRequest
from beliefvine_server.settings import Settings
from tests.frank import theta
from tests.networks import rho
from tests.servers import ok, refused


def normal(mean, sd):
    return {"family": "normal", "mean": mean, "sd": sd}


NODES = [
    {"id": "load", "marginal": normal(3, 1)},
    {"id": "strength", "marginal": normal(10, 1)},
    {"id": "sag", "marginal": normal(0, 2), "parents": [{"id": "load", "rank_correlation": 0.6}]},
    {"id": "margin", "formula": "strength - load"},
    {"id": "gauge", "formula": "load"},
    {"id": "fails", "formula": "load > strength"},
]
MEAN = np.array([3.0, 10, 0])
COVARIANCE = np.array([[1, 0, 2 * rho(0.6)], [0, 1, 0], [2 * rho(0.6), 0, 4]])
LINEAR = {
    "load": np.array([1, 0, 0]),
    "strength": np.array([0, 1, 0]),
    "sag": np.array([0, 0, 1]),
    "margin": np.array([-1, 1, 0]),
    "gauge": np.array([1, 0, 0]),
}
SKEWED = [
    {"id": "wear", "marginal": {"family": "gamma", "shape": 2, "scale": 1}},
    {"id": "noise", "marginal": normal(0, 1), "parents": [{"id": "wear", "rank_correlation": 0.7}]},
    {"id": "swing", "formula": "noise * noise"},
]


@pytest.fixture
def load(tmp_path):
    def load(nodes):
        (path := tmp_path / "net.json").write_text(json.dumps({"nodes": nodes}))
        return beliefvine.load(path)

    return load


def measured(readings):
    return {id: {"value": x, "sd": sd} if sd else x for id, (x, sd) in readings.items()}


def kalman(readings, margin_below=None):
    """The means and sds of all linear nodes, and the chance of the bound on the margin."""
    mean, covariance, chance = MEAN, COVARIANCE, None
    for id, (value, sd) in readings.items():
        shared = covariance @ LINEAR[id]
        gain = shared / (LINEAR[id] @ shared + sd**2)
        mean = mean + gain * (value - LINEAR[id] @ mean)
        covariance = covariance - np.outer(gain, shared)
    if margin_below is not None:
        shared = covariance @ LINEAR["margin"]
        sd = np.sqrt(LINEAR["margin"] @ shared)
        cut = (margin_below - LINEAR["margin"] @ mean) / sd
        shift, variance = truncnorm.stats(-np.inf, cut)
        mean, chance = mean + shared / sd * shift, norm.cdf(cut)
        covariance = covariance - np.outer(shared, shared) / sd**2 * (1 - variance)
    moments = {id: (h @ mean, np.sqrt(abs(h @ covariance @ h))) for id, h in LINEAR.items()}
    return moments, chance


def assert_agree(found, moments):
    for id, (mean, sd) in moments.items():
        assert found[id] == pytest.approx((mean, sd), abs=0.03 * sd + 1e-9), id


def moments_of(result):
    return {id: (node.mean, node.sd) for id, node in result.items()}


@pytest.mark.parametrize(
    "readings",
    [
        pytest.param({"load": (4, 0.5)}, id="a node"),
        pytest.param({"margin": (5, 1)}, id="a formula"),
        pytest.param({"sag": (3, 1), "margin": (5, 0.5), "strength": (9, 2)}, id="several"),
        pytest.param({"load": (4, 1e-5)}, id="a sharp one of a node"),
        pytest.param({"margin": (5, 1e-4)}, id="a sharp one of a formula"),
        pytest.param({"load": (400, 1e6)}, id="vague"),
        pytest.param({"load": (12, 0.3)}, id="far from the prior"),
        pytest.param({"load": (2, 0.1), "gauge": (4, 0.1)}, id="in conflict"),
        pytest.param({"sag": (2, 0), "margin": (5, 1)}, id="with an exact value"),
    ],
)
def test_measurements_give_kalmans_update(load, readings):
    result = load(NODES).condition(measured(readings), list(LINEAR))
    assert_agree(moments_of(result), kalman(readings)[0])
    assert result.evidence_probability is None


@pytest.mark.parametrize("readings", [{}, {"sag": (4, 1)}, {"load": (2, 0.5), "strength": (9, 1)}])
def test_a_rare_event_is_weighed_given_the_measurements(load, readings):
    result = load(NODES).condition({**measured(readings), "fails": True}, list(LINEAR))
    moments, chance = kalman(readings, margin_below=0)
    assert_agree(moments_of(result), moments)
    assert result.evidence_probability == pytest.approx(chance, rel=0.05)


def copula_density(copula, u, v):
    if copula == "normal":
        r, x, y = rho(0.7), norm.ppf(u), norm.ppf(v)
        return norm.pdf(y, r * x, np.sqrt(1 - r * r)) / norm.pdf(y)
    t = theta(0.7)
    below = np.expm1(-t) + np.expm1(-t * u) * np.expm1(-t * v)
    return -t * np.expm1(-t) * np.exp(-t * (u + v)) / below**2


@pytest.mark.parametrize("copula", ["normal", "frank"])
@pytest.mark.parametrize(
    ("readings", "least_noise"),
    [
        pytest.param({"wear": (-0.5, 0.4)}, None, id="outside the range"),
        pytest.param({"swing": (4, 0.5)}, None, id="two modes"),
        pytest.param({"wear": (1, 0.5)}, 1, id="with an interval"),
    ],
)
def test_skewed_nodes_agree_with_quadrature(load, copula, readings, least_noise):
    def weights(lowest):
        wear, noise = np.linspace(1e-6, 25, 1201)[:, None], np.linspace(lowest, 6, 601)
        values = {"wear": wear, "noise": noise, "swing": noise**2}
        density = copula_density(copula, gamma.cdf(wear, 2), norm.cdf(noise))
        density *= gamma.pdf(wear, 2) * norm.pdf(noise)
        for id, (value, sd) in readings.items():
            density *= norm.pdf(value, values[id], sd)
        return values, lambda f: simpson(simpson(density * f, x=noise), x=wear[:, 0])

    values, integral = weights(least_noise or -6)
    means = {id: integral(x) / integral(1) for id, x in values.items()}
    sds = {id: np.sqrt(integral((x - means[id]) ** 2) / integral(1)) for id, x in values.items()}
    evidence = measured(readings) | ({"noise": (least_noise, None)} if least_noise else {})
    result = load(SKEWED).condition(evidence, copula=copula)
    assert_agree(moments_of(result), {id: (means[id], sds[id]) for id in values})
    if least_noise:
        chance = integral(1) / weights(-6)[1](1)
        assert result.evidence_probability == pytest.approx(chance, rel=0.05)


def test_a_batch_answers_each_row_as_one_query_does(load):
    net, rows = load(NODES), [measured({"load": (x, 0.5)}) for x in range(8)] + [{"load": 3}]
    means = net.condition_batch(rows, ["load", "margin"])["margin"].mean
    assert means == pytest.approx([7 - 0.8 * (x - 3) for x in range(8)] + [7], abs=0.03)


@pytest.mark.parametrize("readings", [{}, {"sag": (4, 1), "strength": (9, 0.5)}])
def test_a_job_samples_the_cases_in_which_a_rare_event_happens(analyst, load, readings):
    evidence, size = {**measured(readings), "fails": True}, 40_000
    request = {"kind": "sample", "size": size, "seed": 7, "evidence": evidence}
    job = ok(analyst.api.post(f"{analyst.model({'nodes': NODES})}/jobs", json=request), 202)["id"]
    assert analyst.finish(job)["given"].endswith("fails: yes")
    content = ok(analyst.api.get(f"/jobs/{job}/result?format=parquet")).content
    table = parquet.read_table(io.BytesIO(content))
    rows = {id: table[id].to_numpy() for id in table.column_names}
    assert (rows["load"] > rows["strength"]).all()
    assert_agree({id: (x.mean(), x.std()) for id, x in rows.items()}, kalman(readings, 0)[0])
    assert (rows["sag"] == load(NODES).sample(size, evidence, seed=7)["sag"]).all()


@pytest.mark.parametrize(
    "evidence",
    [
        {"fails": True, "margin": {"low": 1}},
        {"fails": True, "load": 3, "strength": 10},
        {"fails": 2},
        {"margin": 5},
    ],
)
def test_evidence_that_no_case_fits_is_refused_before_it_is_queued(analyst, evidence):
    model = analyst.model({"nodes": NODES})
    for path, more in {"condition": {}, "jobs": {"kind": "sample", "size": 9}}.items():
        detail = refused(analyst.api.post(f"{model}/{path}", json={"evidence": evidence, **more}))
        assert f"'{next(iter(evidence))}'" in detail
    assert ok(analyst.api.get(f"{model}/jobs")) == []


def test_a_job_solves_its_evidence_once_a_start_and_resumes_with_the_same_rows(load):
    evidence = {"fails": 1, "sag": {"value": 4, "sd": 1}}
    request = SampleRequest(kind="sample", size=400_000, evidence=evidence)
    with patch.object(given, "integrate", wraps=given.integrate) as solve:
        frozen, chunks = sample.plan(load(NODES).network, request, Settings())
        *_, last = map(sample.work(request.plain(), frozen), range(chunks))
    assert solve.call_count == 2 < chunks
    assert sample.work(request.plain(), frozen)(chunks - 1) == last


def test_sampling_noise_is_not_a_reason_to_discuss(analyst):
    model = analyst.model("panel")

    def questions(sleep):
        inquiry = {"target": "alertness", "evidence": {"sleep": sleep}}
        return {
            each["question"] for each in ok(analyst.api.post(f"{model}/discussion", json=inquiry))
        }

    assert questions({"value": 5, "sd": 0.5}) == questions(5)
