import numpy as np
import pytest
from scipy import integrate, stats

from beliefvine.errors import InvalidInputError
from beliefvine.fitting.arcs import implied_correlations
from beliefvine.fitting.copulas import compare_copulas
from beliefvine.fitting.validation import d_calibration, validate
from tests.copula_data import copula_pair
from tests.tables import draw, pair

CHAIN = {"a": {}, "b": {"a": 0.6}, "c": {"b": 0.6}}
PARENTS = {"b": ["a"], "c": ["b"]}


def chain(rows, seed=1):
    return draw(implied_correlations(CHAIN, "abc"), rows, seed)


def sample(family, rows=3000):
    return pair(0.7, rows) if family == "normal" else copula_pair(family, 0.5, rows)


def test_d_calibration_is_one_less_the_hellinger_distance():
    first, second = (np.array([[1, r], [r, 1]]) for r in (0.7, -0.2))
    axis = np.linspace(-8, 8, 161)
    points = np.stack(np.meshgrid(axis, axis), axis=-1)
    product = np.prod([stats.multivariate_normal.pdf(points, cov=m) for m in (first, second)], 0)
    overlap = integrate.trapezoid(integrate.trapezoid(np.sqrt(product), axis), axis)
    assert d_calibration(first, second) == pytest.approx(1 - np.sqrt(1 - overlap))


def test_a_right_model_is_seldom_rejected_even_with_ties_and_gaps():
    verdicts = []
    for seed in range(10):
        data = chain(300, seed)
        data[:, 1], data[::7, 2] = data[:, 1] > 0.4, np.nan
        result = validate(data, "abc", PARENTS)
        verdicts += [result.copula.verdict, result.graph.verdict]
    assert verdicts.count("rejected") <= 3


def test_a_missing_arc_rejects_the_graph_but_not_the_copula():
    result = validate(chain(500), "abc", {"b": ["a"], "c": []})
    assert (result.copula.verdict, result.graph.verdict) == ("consistent", "rejected")
    assert result.graph.score < result.graph.band[0] < result.graph.band[1] <= 1
    assert result == validate(chain(500), "abc", {"b": ["a"], "c": []})


def test_another_copula_is_rejected_but_a_complete_graph_never():
    result = validate(sample("frank"), "ab", {"b": ["a"]})
    assert (result.copula.verdict, result.graph.p_value) == ("rejected", 1)


def test_too_few_rows_are_refused():
    with pytest.raises(InvalidInputError, match="Too few rows to validate 3 nodes"):
        validate(chain(11), "abc", PARENTS)


@pytest.mark.parametrize("family", ["normal", "frank", "clayton", "gumbel"])
@pytest.mark.parametrize(
    ("rotation", "signs"), [(0, [1, 1]), (90, [-1, 1]), (180, [-1, -1]), (270, [1, -1])]
)
def test_the_copula_is_recognised(family, rotation, signs):
    best, *others = compare_copulas(*(sample(family) * signs).T, ("a", "b"))
    assert (best.family, best.rotation) == (family, rotation * (family in ("clayton", "gumbel")))
    assert best.statistic < 0.05
    assert len(others) == 5


def test_ties_do_not_count_against_a_copula():
    first, second = sample("normal", 20_000).T
    best = compare_copulas(np.maximum(first, 0.8), second.round(), ("a", "b"))[0]
    assert (best.family, best.statistic < 0.05) == ("normal", True)
    with pytest.raises(InvalidInputError, match="two values each"):
        compare_copulas(np.sign(first), np.sign(second), ("a", "b"))
