import numpy as np
from bs4 import BeautifulSoup
from scipy import stats

import beliefvine
from beliefvine import Node, Table
from beliefvine.marginals import Ordinal
from beliefvine.model.untangling import arranged, untangled

MARKUP = "<script>alert('{x}')</script>\"><img src=x>"


def results(net, target, evidence):
    given = net.condition(evidence)
    return [
        given,
        given[target],
        net.condition(),
        net.condition_batch([evidence]),
        net.sample(3, evidence),
        net.sensitivity(target),
        net.rank_correlations(),
    ]


def test_users_text_stays_text():
    words = {"label": MARKUP, "unit": MARKUP}
    nodes = [
        Node("state", Ordinal(states=[MARKUP, "b"], probabilities=[0.5, 0.5]), **words),
        Node("x", stats.norm(), parents={"state": 0.5}, **words),
    ]
    net = beliefvine.build(nodes, name=MARKUP)
    for shown in (net, *results(net, "x", {"state": MARKUP})):
        page = BeautifulSoup(shown._repr_html_(), "html.parser")
        assert not page.select("script, img, link")
        assert MARKUP in page.text
        assert MARKUP in repr(shown)


def test_every_result_says_what_it_is_of_and_converts(pump):
    for shown in results(pump, "cost", {"load": 12}):
        assert pump.caption in shown.caption == shown.to_pandas().attrs["caption"]
        assert shown.to_pandas().shape == shown.to_polars().shape
        assert set(map(str, shown.to_polars().dtypes)) <= {"String", "Float64", "Int64", "Boolean"}
        assert not any("_" in name for name in shown.to_dict())


def test_a_terminal_shows_an_aligned_table():
    table = Table({"name": ["a", None], "value": [np.nan, 1234.5678]}, "A caption.")
    assert repr(table).splitlines() == ["A caption.", "name  value", "   a", "       1235"]


def test_text_that_starts_with_a_gap_is_still_text_in_polars():
    assert Table({"name": [None, "a"]}).to_polars()["name"].str.len_chars().to_list() == [None, 1]


def test_of_a_large_table_only_the_ends_are_shown():
    table = Table({f"c{column}": np.arange(10**5) for column in range(100)})
    caption, header, *rows = repr(table).splitlines()
    assert caption == "(100,000 rows, 100 columns)"
    assert (header.split()[-1], rows[-1].split()[0], len(rows)) == ("c99", "99999", 11)
    assert table._repr_html_().count("<tr>") == 12


def test_a_graph_is_untangled_unless_it_has_positions(pump):
    drawn = arranged(pump.model)
    assert {node.id: node.position for node in drawn.nodes} == untangled(pump.model)
    assert arranged(drawn) is drawn


def test_a_wide_table_is_printed_in_blocks_that_hide_nothing():
    columns = {f"statistic {n}": [n + 0.5, np.nan] for n in range(20)}
    lines = str(Table({"node": ["loss", "load"], "unit": ["€", "m"], **columns})).splitlines()
    assert max(map(len, lines)) <= 100
    rows = [line.split() for line in lines]
    shown = [cell for row in rows if row[:1] == ["loss"] for cell in row[1:]]
    assert shown == ["€", *(str(n + 0.5) for n in range(20))]
    assert [row for row in rows if row[:1] == ["load"]] == [["load", "m"]]
