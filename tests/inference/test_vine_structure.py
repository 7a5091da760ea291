"""Which arcs bear on an argument, and the refusal of structures that are too wide."""

import numpy as np
import pytest

from beliefvine.errors import InvalidInputError, TooWideError
from beliefvine.inference.pair_copula.vine import PairCopulaVine, compiled_vine, planned_cells
from tests.inference.test_mixed_vines import assert_is_a_vine, drawn, even_levels
from tests.quadrature import mixed

BRIDGE = "gumbel", 0.6


def block(size, parents, name="n", strongest=0.15):
    """Normal arcs from random earlier nodes, in a random order."""
    rng = np.random.default_rng(size)
    return {
        f"{name}{node}": {
            f"{name}{parent}": ("normal", rng.uniform(-strongest, strongest))
            for parent in rng.permutation(node)[:parents]
        }
        for node in range(size)
    }


def nonlinear(net):
    linear = compiled_vine(net).structure.regressions
    return [name for node, name in enumerate(net.ids) if node not in linear]


def fan(count, arc):
    parents = {f"p{i}": {"root": arc if i == 0 else ("normal", 0.5)} for i in range(count)}
    return {"root": {}, **parents, "last": dict.fromkeys(parents, ("normal", 0.2))}


@pytest.mark.parametrize("child", ["n0", "n50", "n99"])
def test_a_last_arc_into_a_dense_block_leaves_it_linear(child):
    arcs = block(20, 20, "up") | block(100, 100)
    arcs[child]["up19"] = BRIDGE
    net = mixed(arcs)
    assert planned_cells(net) == 0
    assert nonlinear(net) == [child]
    for node, (parents, coefficients, sd) in compiled_vine(net).structure.regressions.items():
        slopes, residual = net.vine.regression(net.ids[node], [net.ids[p] for p in parents])
        np.testing.assert_allclose([*coefficients, sd], [*slopes, residual], atol=1e-12)


@pytest.mark.parametrize("place", [0, 40, 100])
def test_an_arc_out_of_a_dense_block_can_have_any_place(place):
    own = [(f"n{node}", ("normal", 0.1)) for node in range(100)]
    own.insert(place, ("n100", BRIDGE))
    arcs = block(101, 101) | {"out": dict(own)} | block(30, 30, "down")
    arcs["down0"] = {"out": ("normal", 0.5)}
    net = mixed(arcs)
    assert (planned_cells(net), nonlinear(net)) == (0, ["out"])


def test_a_block_behind_bridges_has_the_normal_vines_correlations():
    arcs = {"x": {}, "y": {}} | block(7, 3, strongest=0.6)
    arcs["n0"]["x"], arcs["n3"]["y"] = BRIDGE, ("clayton", -0.8)
    net = mixed(arcs)
    scores = list(drawn(net, even_levels(net))[1].values())[2:]
    np.testing.assert_allclose(np.corrcoef(scores), net.vine.correlations(net.ids[2:]), atol=3e-3)


def test_normal_parts_of_an_integral_are_integrated_out():
    """The cycle runs through a dense block, and the last arc has ten conditions in that."""
    arcs = block(14, 14, strongest=0.3) | {"y": {"n13": BRIDGE}}
    arcs["z"] = {f"n{node}": ("normal", 0.2) for node in range(10)} | {"y": ("clayton", 0.5)}
    assert 0 < planned_cells(mixed(arcs)) < 10**5
    assert_is_a_vine(arcs, tolerance=0.015)


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_a_first_arc_into_a_complete_block(order):
    arcs = {"x": {}} | {
        f"n{node}": {f"n{parent}": ("normal", 0.3) for parent in range(node)[::order]}
        for node in range(8)
    }
    arcs["n4"] = {"x": BRIDGE} | arcs["n4"]
    assert_is_a_vine(arcs)


def test_a_first_arc_that_is_too_wide_is_told_to_go_last():
    arcs = {"x": {}} | block(40, 4, strongest=0.5)
    own, arcs["n8"] = arcs["n8"], {"x": BRIDGE} | arcs["n8"]
    with pytest.raises(TooWideError) as refusal:
        planned_cells(mixed(arcs))
    text = str(refusal.value)
    assert text.startswith("Because of the arc from 'x' to 'n8' (Gumbel's copula), ")
    assert text.endswith(
        "Put 'x' last among the parents of 'n8', or give that arc the normal copula."
    )
    assert planned_cells(mixed(arcs | {"n8": own | {"x": BRIDGE}})) == 0


def test_a_refusal_names_only_the_arcs_that_bear():
    arcs = fan(7, BRIDGE) | {"above": {}, "root": {"above": ("clayton", 0.5)}}
    assert planned_cells(mixed(arcs)) > 0
    for place in range(1, 7):
        arcs[f"p{place}"] = {"root": ("frank", 0.5)}
    with pytest.raises(TooWideError, match="from 'p5' to 'last' needs an integral over 6") as found:
        planned_cells(mixed(arcs))
    text = str(found.value)
    assert found.value.arguments["axes"] == 6
    assert [f"to 'p{place}'" in text for place in range(7)] == [True] * 6 + [False]
    assert "above" not in text
    assert text.endswith("the normal copula, or remove arcs that close undirected cycles.")


def test_a_refusal_of_an_imposed_family_names_that():
    with pytest.raises(TooWideError, match=r"^Under Clayton's copula on every arc, the arc from"):
        planned_cells(mixed(fan(7, BRIDGE)).under("clayton"))


def test_all_integrals_together_have_a_budget():
    net = mixed(fan(3, BRIDGE))
    with pytest.raises(TooWideError, match=r"the integrals reach .* the limit is 1,000\."):
        PairCopulaVine(net, most_cells=1000)


def test_only_a_normal_arc_may_be_stronger_than_the_limit():
    arcs = {"a": {}, "b": {"a": ("normal", 0.99999)}, "c": {"b": BRIDGE}}
    assert nonlinear(mixed(arcs)) == ["c"]
    with pytest.raises(InvalidInputError, match="'a' to 'b' is too strong for Gumbel's copula"):
        planned_cells(mixed(arcs).under("gumbel"))


def test_a_zero_arc_leaves_franks_integrals_on_their_small_grids():
    """`c` is independent of `a`, though its last arc takes that as a condition."""
    ranks = {"a": {}, "b": {"a": 0.3}, "c": {"a": 0, "b": -0.6}, "d": {"a": 0.9, "c": -0.5}}
    ranks["e"] = {"b": 0, "d": 0.6}
    arcs = {n: {p: ("frank", rank) for p, rank in own.items()} for n, own in ranks.items()}
    assert compiled_vine(mixed(arcs)).plan.argument(4, 3).is_bounded
    assert_is_a_vine(arcs)
