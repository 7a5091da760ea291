"""Frank's copula and kurtosis through the REST API, against the reference answers."""

import io

import numpy as np
import pytest
from pyarrow import parquet
from scipy import stats

from tests.networks import reference, rho
from tests.servers import ok, refused

FRANK, KURTOSIS = reference("frank"), reference("kurtosis")


@pytest.mark.parametrize("case", FRANK["cases"])
def test_frank_matrices_samples_and_conditional_answers(analyst, case):
    model = analyst.model(case["network"])
    found = ok(analyst.api.get(f"{model}/correlations?copula=frank"))["rank"]
    np.testing.assert_allclose(found, case["rank"], atol=1e-3)

    request = {"kind": "sample", "size": 10**6, "seed": 1, "copula": "frank"}
    job = analyst.finish(ok(analyst.api.post(f"{model}/jobs", json=request))["id"])
    content = ok(analyst.api.get(f"/jobs/{job['id']}/result?format=parquet")).content
    sample = np.array([column.to_numpy() for column in parquet.read_table(io.BytesIO(content))])
    np.testing.assert_allclose(np.corrcoef(sample), case["rank"], atol=0.004)
    assert stats.kstest(sample[-1], "uniform").pvalue > 0.001

    query = {"evidence": case["evidence"], "copula": "frank"}
    answer = ok(analyst.api.post(f"{model}/condition", json=query))
    assert answer["effective_samples"] > 1000
    for part, expected in case["last_node"].items():
        assert list(answer["nodes"].values())[-1][part] == pytest.approx(expected, abs=2e-3)


def test_a_structure_too_wide_for_frank_is_refused_by_name(analyst):
    marginal = {"family": "normal", "mean": 0, "sd": 1}
    layers = [[f"{layer}{place}" for place in range(8)] for layer in "abc"]
    nodes = [
        {
            "id": id,
            "marginal": marginal,
            "parents": [{"id": p, "rank_correlation": 0.2} for p in above],
        }
        for above, layer in zip([[], *layers], layers, strict=False)
        for id in layer
    ]
    model = analyst.model({"nodes": nodes})
    request = {"kind": "sample", "size": 10, "copula": "frank"}
    assert "'c" in refused(analyst.api.post(f"{model}/jobs", json=request), 413)
    assert "notice warning" in ok(analyst.pages.get(f"{model}/explore?view=copula")).text


def test_kurtosis(analyst):
    request = {part: KURTOSIS[part] for part in ("evidence", "target")}
    request["betas"] = [row["beta"] for row in KURTOSIS["results"]]
    found = ok(analyst.api.post(f"{analyst.model(KURTOSIS['network'])}/kurtosis", json=request))
    for ours, theirs in zip(found["results"], KURTOSIS["results"], strict=True):
        for part in ("kl", "kl_equal_variance"):
            assert ours[part] == pytest.approx(theirs[part], rel=1e-8, abs=1e-8)
        assert ours["quantiles"] == pytest.approx(theirs["quantiles"], rel=1e-5)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"betas": [0.1]}, "between 0.2 and 10"),
        ({"betas": []}, "between 1 and 100"),
        ({"evidence": {"x1": {"low": 0.5}}}, "takes values"),
        ({"target": "y"}, "no node 'y'"),
    ],
)
def test_a_bad_kurtosis_query_is_refused(analyst, fields, cause):
    model = analyst.model("example-3-1")
    assert cause in refused(analyst.api.post(f"{model}/kurtosis", json={"betas": [2], **fields}))


def test_the_gaussian_network(analyst):
    nodes = [
        {"id": "a", "marginal": {"family": "normal", "mean": 10, "sd": 2}},
        {
            "id": "b",
            "marginal": {"family": "normal", "mean": 0, "sd": 6},
            "parents": [{"id": "a", "rank_correlation": 0.5}],
        },
    ]
    found = ok(
        analyst.api.post(f"{analyst.model({'nodes': nodes})}/gaussian", json={"evidence": {"b": 6}})
    )
    assert found["regressions"]["b"]["coefficients"] == {"a": pytest.approx(3 * rho(0.5))}
    assert found["mean"] == pytest.approx([10 + 2 * rho(0.5)])
    assert found["covariance"] == [pytest.approx([4 * (1 - rho(0.5) ** 2)])]
    assert "normal marginals" in refused(
        analyst.api.post(f"{analyst.model('alertness')}/gaussian", json={})
    )
