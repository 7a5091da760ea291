"""Vines whose arcs have different families: their samples, also on undirected cycles."""

import json
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, ndtr, ndtri

from beliefvine.errors import TooWideError
from beliefvine.formula import Formula
from beliefvine.inference.pair_copula.correlations import vine_rank_correlations
from beliefvine.inference.pair_copula.families import pair_copula
from beliefvine.inference.pair_copula.integral import Integral
from beliefvine.inference.pair_copula.sampling import PairCopulaSampler
from beliefvine.inference.pair_copula.vine import compiled_vine, sobol_blocks
from beliefvine.network.copulas import COPULAS
from tests.quadrature import mixed

PEER = json.loads(Path(__file__).with_name("pyvinecopulib.json").read_text())["cases"]
DIAMONDS = [
    (("gumbel", 0.95), ("clayton", -0.95), ("gumbel", 0.95), ("clayton", 0.95)),
    (("clayton", 0.95), ("clayton", 0.95), ("normal", -0.3), ("gumbel", -0.95)),
    (("gumbel", 0.5), ("normal", 0.7), ("frank", 0.4), ("gumbel", 0.6)),
    (("frank", 0.8), ("frank", -0.6), ("clayton", 0.2), ("gumbel", 0.9)),
]


def diamond(ab, ac, bd, cd):
    return {"a": {}, "b": {"a": ab}, "c": {"a": ac}, "d": {"b": bd, "c": cd}}


def drawn(net, levels):
    """The recursion after drawing all nodes, and their scores. Rows follow `net.ids`."""
    vine, scores = compiled_vine(net), {}
    recursion = vine.recursion()
    for node in vine.structure.order:
        scores[net.ids[node]] = recursion.draw(node, levels[node])
    return recursion, scores


def even_levels(net, count=2**14):
    return ndtri(next(sobol_blocks(len(net.ids), count)))


def chance_beyond(net, score, step, reach):
    """That of a diamond's last node, by a sum over the levels of the other three."""
    axis = np.arange(-reach, reach + step / 2, step)
    levels = np.array(np.meshgrid(axis, axis, axis)).reshape(3, -1)
    levels = levels[:, np.linalg.norm(levels, axis=0) < reach + 0.1]
    weights = stats.norm.pdf(levels).prod(axis=0) * step**3
    recursion = compiled_vine(net).recursion()
    recursion.draw_all(range(3), levels)
    return weights @ ndtr(-np.sign(score) * recursion.level(3, score))


def distance_from_normal(scores):
    return stats.kstest(scores, "norm", method="asymp").statistic


def assert_is_a_vine(arcs, tolerance=0.012):
    """Marginals are exact, and arcs have their conditional rank correlations.

    An argument rises with its parent. So it is that parent's distribution function given the
    earlier ones if it is uniform and independent of those.
    """
    net = mixed(arcs)
    recursion, scores = drawn(net, even_levels(net))
    for node, own in arcs.items():
        level, earlier = scores[node], []
        assert distance_from_normal(level) < tolerance
        for parent, (family, rank) in own.items():
            if rank:
                planned = compiled_vine(net).plan.argument(net.index(node), net.index(parent))
                argument = recursion.evaluate(planned)
                assert distance_from_normal(argument) < tolerance
                for u in earlier:
                    for power in 1, 2:
                        moved = np.corrcoef((ndtr(argument) - 0.5) ** power, (u - 0.5) ** power)
                        assert abs(moved[0, 1]) < 2.5 * tolerance
                found = np.corrcoef(ndtr(level), ndtr(argument))[0, 1]
                assert found == pytest.approx(rank, abs=tolerance)
                level = pair_copula(family, rank).h(level, argument)
            earlier.append(ndtr(scores[parent]))


@pytest.mark.parametrize("case", PEER, ids=lambda case: case["name"])
def test_draws_and_densities_are_those_of_pyvinecopulib(case):
    net = mixed(case["arcs"])
    scores = np.array(list(drawn(net, ndtri(case["levels"]).T)[1].values()))
    np.testing.assert_allclose(ndtr(scores).T, case["uniforms"], atol=1e-8)
    np.testing.assert_allclose(
        compiled_vine(net).log_density(scores), case["log_density"], atol=1e-6
    )


@pytest.mark.parametrize("case", PEER, ids=lambda case: case["name"])
def test_the_levels_of_a_sample_are_independent_normal_scores(case):
    net = mixed(case["arcs"])
    sampler, recursion = PairCopulaSampler(net, {}, 1), compiled_vine(net).recursion()
    scores = np.hstack([sampler.draw(np.random.default_rng(seed)) for seed in range(6)])
    for node, row in enumerate(scores):
        recursion.assign(node, row)
    levels = np.array([recursion.level(node, row) for node, row in enumerate(scores)])
    noise = 1 / np.sqrt(scores.shape[1])
    assert max(map(distance_from_normal, levels)) < 2 * noise
    for values in levels, np.abs(levels):
        np.testing.assert_allclose(np.corrcoef(values), np.eye(len(levels)), atol=4 * noise)


@pytest.mark.parametrize("arcs", DIAMONDS)
def test_a_diamonds_integral_matches_quadrature_into_the_tails(arcs):
    net, a = mixed(diamond(*arcs)), np.arange(-10, 10, 0.004)[:, None]
    recursion, scores = drawn(net, 1.8 * even_levels(net, 128))
    first, second = (pair_copula(*arc) for arc in arcs[:2])
    logs = first.log_density(scores["b"], a) - a**2 / 2
    weights, levels = np.exp(logs - logsumexp(logs, axis=0)), second.h(scores["c"], a)
    below, above = (np.sum(weights * ndtr(sign * levels), axis=0) for sign in (1, -1))
    expected = np.where(below < above, ndtri(below), -ndtri(above))
    found = recursion.evaluate(compiled_vine(net).plan.argument(3, 2))
    np.testing.assert_allclose(ndtr(found), below, atol=1e-3)
    np.testing.assert_allclose(found, expected, atol=0.02)


@pytest.mark.parametrize("arcs", DIAMONDS)
def test_a_tail_of_one_in_a_million_below_a_cycle_has_that_chance(arcs):
    net = mixed(diamond(*arcs))
    for sign in 1, -1:
        assert chance_beyond(net, sign * ndtri(1e-6), 0.2, 6.5) == pytest.approx(1e-6, rel=0.01)


@pytest.mark.parametrize(("score", "tolerance"), [(-4.75, 0.005), (-7.0, 0.04)])
def test_a_coarse_grid_keeps_the_marginal_under_tail_dependence(monkeypatch, score, tolerance):
    """A diamond on a grid as coarse as one in three dimensions, whose edge is at -8."""
    monkeypatch.setattr(Integral, "_grid_sizes", lambda _: [71, 72])
    monkeypatch.setattr(Integral, "_reach", 8.0)
    monkeypatch.setattr(Integral, "_tolerance", lambda *_: (1, 1))
    net = mixed(diamond(*[("clayton", rank) for rank in (0.7, 0.7, 0.3, 0.7)]))
    assert chance_beyond(net, score, 0.4, 9) == pytest.approx(ndtr(score), rel=tolerance, abs=0)


@pytest.mark.slow
def test_a_grid_that_would_bend_a_tail_is_refused():
    """The finest one, in five dimensions, would make a tail of 10⁻⁶ too light by 8%."""
    arc = "clayton", 0.7
    arcs = {"root": {}} | {name: {"root": arc} for name in "abcde"}
    arcs["last"] = dict.fromkeys("abcd", ("clayton", 0.3)) | {"e": arc}
    with pytest.raises(TooWideError) as refusal:
        compiled_vine(mixed(arcs))
    assert refusal.value.arguments["axes"] == 5


def test_an_integral_goes_on_rising_beyond_its_grid():
    vine = compiled_vine(mixed(diamond(*DIAMONDS[2])))
    for given in -30.0, 0.5, 15.0:
        recursion = vine.recursion()
        recursion.assign(1, given)
        recursion.assign(2, np.linspace(-60, 60, 241))
        assert (np.diff(recursion.evaluate(vine.plan.argument(3, 2))) > 0).all()


@pytest.mark.parametrize(
    "parents",
    [
        {"a": "", "b": "a", "c": "a", "d": "bc"},
        {"a": "", "b": "a", "c": "b", "d": "a", "e": "cd"},
        {"a": "", "b": "", "c": "ab", "d": "cb"},
        pytest.param({"a": "", "b": "a", "c": "ba", "d": "ac"}, marks=pytest.mark.slow),
        pytest.param({"a": "", "b": "a", "c": "a", "d": "cba"}, marks=pytest.mark.slow),
        pytest.param({"a": "", "b": "", "c": "ab", "d": "ab", "e": "cd"}, marks=pytest.mark.slow),
    ],
    ids=["diamond", "five-cycle", "common child", "two triangles", "three parents", "two by two"],
)
def test_the_strongest_arcs_on_cycles_come_back(parents):
    families = cycle(["gumbel", "clayton", "frank", "gumbel", "normal", "clayton"])
    ranks = cycle([0.95, -0.95, 0.95])
    assert_is_a_vine(
        {n: {p: (next(families), next(ranks)) for p in own} for n, own in parents.items()}
    )


@pytest.mark.slow
def test_two_children_of_two_parents_take_the_strongest_clayton_arcs():
    """The grid must be sliced along a hidden axis."""
    parents = {"a": "", "b": "", "c": "ab", "d": "ab", "e": "cd"}
    assert_is_a_vine({n: dict.fromkeys(own, ("clayton", 0.95)) for n, own in parents.items()})


def random_graph(seed, size=8):
    """Mostly normal arcs, and a few of zero."""
    rng = np.random.default_rng(seed)
    return {
        f"n{node}": {
            f"n{parent}": (
                str(rng.choice(COPULAS, p=[0.7, 0.1, 0.1, 0.1])),
                rng.uniform(-0.7, 0.7) * (rng.random() > 0.1),
            )
            for parent in rng.permutation(node)[: rng.choice([0, 1, 2, 2, 3])]
        }
        for node in range(size)
    }


@pytest.mark.parametrize("seed", range(6))
def test_random_graphs_are_vines(seed):
    assert_is_a_vine(random_graph(seed))


def test_rank_correlations_are_exact_where_only_normal_arcs_bear():
    net = mixed(
        {
            **diamond(("normal", 0.6), ("normal", -0.5), ("normal", 0.4), ("normal", 0.3)),
            "e": {"d": ("gumbel", 0.7)},
            "f": {"e": ("normal", 0.8)},
            "alone": {},
        }
    )
    found, normal = vine_rank_correlations(net), net.rank_correlations()
    for block in slice(0, 4), slice(4, 7):
        np.testing.assert_array_equal(found[block, block], normal[block, block])
    assert found[3, 4] == pytest.approx(0.7, abs=2e-4)
    uniforms = ndtr(list(drawn(net, even_levels(net, 2**16))[1].values()))
    np.testing.assert_allclose(found, np.corrcoef(uniforms), atol=1e-3)


def test_cutting_a_node_keeps_each_other_nodes_law_given_its_parents():
    net = mixed(diamond(*DIAMONDS[2]) | {"e": {"a": ("normal", 0.5), "c": ("normal", 0.5)}})
    levels = even_levels(net, 1024)
    scores = drawn(net.cutting(frozenset("c")), levels)[1]
    np.testing.assert_array_equal(scores["c"], levels[2])
    # A part of a cut network is built afresh.
    part = drawn(net.cutting(frozenset("c")).ancestry(["d"]), levels)[1]
    np.testing.assert_allclose(part["d"], scores["d"])
    whole = compiled_vine(net).recursion()
    for node, name in enumerate(net.ids):
        whole.assign(node, scores[name])
    for node in 1, 3, 4:
        np.testing.assert_allclose(
            whole.level(node, scores[net.ids[node]]), levels[node], atol=1e-9
        )


def test_blocks_that_are_drawn_together_have_the_rows_that_they_have_alone():
    net = mixed(diamond(*DIAMONDS[2]) | {"e": {"d": ("clayton", -0.6)}})
    sampler = PairCopulaSampler(net.with_formulas({"f": Formula("a + occurs(0.3)")}), {}, 5)
    size = sampler.block_rows
    together = sampler.rows(size - 7, 11 * size + 9)
    assert sampler.blocks_at_once > 1
    alone = [sampler.rows(block * size, (block + 1) * size) for block in range(12)]
    np.testing.assert_array_equal(together, np.hstack(alone)[:, size - 7 : 11 * size + 9])
