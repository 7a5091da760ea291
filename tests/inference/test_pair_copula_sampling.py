import numpy as np
import pytest

from beliefvine.errors import InvalidInputError, TooLargeError
from beliefvine.inference.pair_copula.correlations import vine_rank_correlations
from beliefvine.inference.pair_copula.families import pair_copula
from beliefvine.inference.pair_copula.sampling import PairCopulaSampler
from beliefvine.inference.pair_copula.vine import compiled_vine
from beliefvine.network.evidence import Interval
from tests.frank import Dense, frank_network, reference_network, theta, uniform_network
from tests.networks import random_arcs, reference

CASES = reference("frank")["cases"]
DIAMOND = {"a": {}, "b": {"a": 0.6}, "c": {"a": -0.7}, "d": {"c": 0.5, "b": -0.6, "a": 0.4}}


def distance_from_uniform(sample):
    return np.abs(np.sort(sample) - np.linspace(0, 1, sample.shape[1])).max()


def test_theta_matches_the_reference_and_the_debye_integrals():
    for rank, expected in reference("frank")["theta"].items():
        assert pair_copula("frank", float(rank)).parameter == pytest.approx(abs(expected), rel=1e-9)
    for rank in 0.01, -0.16, 0.17, 0.999:
        assert pair_copula("frank", rank).parameter == pytest.approx(abs(theta(rank)), rel=1e-8)
    assert pair_copula("frank", 2e-12).parameter == pytest.approx(1.2e-11, rel=1e-9, abs=0)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["network"]["name"])
def test_reference_matrices_with_uniform_marginals(case):
    net = reference_network(case["network"])
    sample = PairCopulaSampler(net, {}, random_seed=1).rows(0, 10**6)
    np.testing.assert_allclose(np.corrcoef(sample), case["rank"], atol=0.004)
    assert distance_from_uniform(sample) < 0.002
    np.testing.assert_allclose(vine_rank_correlations(net), case["rank"], atol=2e-4)


def test_the_papers_matrix():
    ours = vine_rank_correlations(reference_network(CASES[0]["network"]))
    np.testing.assert_allclose(ours, reference("correlations")["paper_frank"], atol=0.005)


@pytest.mark.parametrize(
    "arcs",
    [
        DIAMOND,
        {"a": {}, "b": {}, "c": {"a": 0.6, "b": -0.6}, "d": {"c": 0.5, "b": 0.6, "a": -0.5}},
        {"a": {}, "b": {"a": -0.7}, "c": {"a": 0.0, "b": 0.6}, "d": {"a": 0.5, "c": 0.6, "b": 0.0}},
        {**DIAMOND, "d": {"b": 0.5, "c": -0.5}, "e": {"d": -0.5, "a": 0.5, "c": 0.4}},
    ],
    ids=["diamond", "common child", "zero arcs", "nested cycles"],
)
def test_matrices_match_brute_force(arcs):
    # The dense grid errs with the square of its step, which two grids extrapolate away.
    coarse, fine = (Dense(arcs, cells).rank_correlations() for cells in (12, 24))
    ours = vine_rank_correlations(uniform_network(arcs))
    np.testing.assert_allclose(ours, (4 * fine - coarse) / 3, atol=5e-4)


@pytest.mark.parametrize("seed", [1, 3, 4, 5])
def test_random_graphs_keep_marginals_and_first_arcs(seed):
    rng = np.random.default_rng(seed)
    arcs = {
        node: {parent: rank * (rng.random() > 0.25) for parent, rank in parents.items()}
        for node, parents in random_arcs(rng, 9).items()
    }
    net = uniform_network(dict(reversed(arcs.items())))
    assert distance_from_uniform(PairCopulaSampler(net, {}, seed).rows(0, 2**16)) < 0.009
    matrix = vine_rank_correlations(net)
    for node, parents in arcs.items():
        for parent, rank in list(parents.items())[:1]:
            assert matrix[net.index(node), net.index(parent)] == pytest.approx(rank, abs=1e-3)


def test_the_strongest_arcs_on_a_cycle():
    arcs = {"a": {}, "b": {"a": 0.99}, "c": {"a": -0.99}, "d": {"c": 0.99, "b": -0.99, "a": 0.99}}
    net = uniform_network(arcs)
    assert distance_from_uniform(PairCopulaSampler(net, {}, random_seed=2).rows(0, 2**17)) < 0.006
    matrix = vine_rank_correlations(net)
    np.testing.assert_allclose(matrix[[0, 0, 2], [1, 2, 3]], [0.99, -0.99, 0.99], atol=1e-4)


def test_some_correlations_in_the_order_asked():
    net = uniform_network({**DIAMOND, "alone": {}})
    expected = [[1, 0, -0.7], [0, 1, 0], [-0.7, 0, 1]]
    np.testing.assert_allclose(vine_rank_correlations(net, ["c", "alone", "a"]), expected, 1e-4)


@pytest.mark.parametrize("evidence", [{}, {"a": 0.3}, {"d": 1.0, "b": Interval(high=0)}])
def test_one_seed_gives_one_sample(evidence):
    sampler = PairCopulaSampler(frank_network(DIAMOND), evidence, random_seed=5)
    whole = sampler.rows(0, 20_000, threads=1)
    again = PairCopulaSampler(frank_network(DIAMOND), evidence, random_seed=5)
    parts = [again.rows(0, 777), again.rows(777, 20_000, threads=3)]
    np.testing.assert_array_equal(np.hstack(parts), whole)
    other = PairCopulaSampler(frank_network(DIAMOND), evidence, random_seed=6).rows(0, 100)
    assert not np.isin(other[2], whole[2]).any()


@pytest.mark.parametrize(
    ("evidence", "approach"),
    [
        ({"a": 0.1125, "b": Interval(low=0.7)}, "cumulative"),
        ({"d": 0.9125, "b": Interval(low=0.5, high=0.9)}, "density"),
    ],
)
def test_samples_given_evidence_match_brute_force(evidence, approach):
    sampler = PairCopulaSampler(uniform_network(DIAMOND), evidence, random_seed=3)
    sample = sampler.rows(0, 10**5)
    cells, _ = Dense(DIAMOND, 40).given(evidence)
    below = (sample[:, :, None] <= np.arange(1, 41) / 40).mean(axis=1)
    np.testing.assert_allclose(below, cells.cumsum(axis=1), atol=0.006)
    assert sampler.observed.approach == approach
    assert len(np.unique(sample[2])) > 0.999 * 10**5


def test_a_wide_structure_is_refused_at_once():
    parents = {f"p{i}": {"root": 0.5} for i in range(15)}
    net = frank_network({"root": {}, **parents, "last": dict.fromkeys(parents, 0.2)})
    with pytest.raises(TooLargeError, match="'last' needs an integral over 6 nodes"):
        PairCopulaSampler(net, {}, random_seed=1)


def test_arcs_too_strong_are_refused():
    with pytest.raises(InvalidInputError, match="from 'a' to 'b' is too strong"):
        PairCopulaSampler(frank_network({"a": {}, "b": {"a": -0.9999}}), {}, random_seed=1)
    parents = {f"p{i}": {"root": 0.99} for i in range(5)}
    with pytest.raises(
        TooLargeError, match=r"'last' .* 5 nodes at once, whose arcs are too strong"
    ):
        compiled_vine(frank_network({"root": {}, **parents, "last": dict.fromkeys(parents, 0.2)}))


def test_many_parents_need_no_integral_if_independent_or_in_vine_order():
    names = [f"n{i}" for i in range(16)]
    complete = {name: dict.fromkeys(names[:i], 0.3) for i, name in enumerate(names)}
    star = {**{name: {} for name in names}, "last": dict.fromkeys(names, -0.3)}
    for arcs in complete, star:
        net = uniform_network(arcs)
        assert (
            distance_from_uniform(PairCopulaSampler(net, {}, random_seed=4).rows(0, 2**15)) < 0.013
        )
        assert compiled_vine(net) is compiled_vine(net)
