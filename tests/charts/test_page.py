"""The report's graph, which has to be legible on one page."""

from itertools import combinations

import numpy as np
import pytest

from beliefvine.charts.graph import Picture
from beliefvine.io.native.network_file import read_network
from beliefvine.model.limits import Limits


def picture_of(nodes, arcs=None):
    return Picture.for_a_page(read_network({"nodes": nodes}, Limits()), arcs or {})


@pytest.mark.parametrize("seed", range(3))
def test_sixty_nodes_print_at_six_points_or_more(seed):
    rng = np.random.default_rng(seed)
    parents = [set(rng.integers(0, n, 2)) if n else () for n in range(60)]
    picture = picture_of(
        [{"id": f"n{n}", "parents": [{"id": f"n{p}"} for p in parents[n]]} for n in range(60)]
    )
    _, _, width, height = map(float, picture.view_box.split())
    assert 19 * min(178 / width, 220 / height) * 72 / 25.4 >= 6
    assert (len(picture.boxes), len(picture.arrows)) == (60, sum(map(len, parents)))
    assert all(
        abs(a.x - b.x) > 220 or abs(a.y - b.y) > 72 for a, b in combinations(picture.boxes, 2)
    )


def test_a_stack_hides_no_outcome_and_has_only_a_number_that_its_arcs_share():
    nodes = [
        {"id": f"s{n}", "group": "dike", "parents": [{"id": "a"}, {"id": "b"}]} for n in range(12)
    ]
    nodes[0]["outcome"] = {}
    arcs = {f"s{n}": {"a": 0.6, "b": n / 100} for n in range(12)}
    picture = picture_of([{"id": "a"}, {"id": "b"}, *nodes], arcs)
    labels = sorted(box.lines for box in picture.boxes)
    assert labels == [["a"], ["b"], ["dike", "11 of 12 nodes"], ["s0"]]
    assert [arrow.rank_correlation for arrow in picture.arrows] == [0.6, 0, 0.6, None]


def test_many_nodes_with_the_same_arcs_are_stacked_without_a_group():
    lines = [{"id": f"c{n}"} for n in range(30)]
    total = {"id": "total", "formula": " + ".join(each["id"] for each in lines)}
    picture = picture_of([*lines, total])
    assert [box.lines for box in picture.boxes] == [["c0 and others", "30 nodes"], ["total"]]
