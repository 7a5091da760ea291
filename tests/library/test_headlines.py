"""What results state first, and which nodes have their rare values resolved."""

import math

import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy import stats
from scipy.stats import norm

import beliefvine
from beliefvine import InvalidInputError, Node
from beliefvine.marginals import Lognormal, Ordinal
from beliefvine.results.resolution import MOST_UNNAMED

GRADES = Ordinal(states=["good", "fair", "poor"], probabilities=[0.5, 0.3, 0.2])
FAILURE = norm.sf(7 / 2**0.5)  # of a load N(3, 1) on a strength N(10, 1)


@pytest.fixture(scope="module")
def beam():
    chosen = ["P80", {"above": 6}, {"below": -3}, "mean"]
    return beliefvine.build(
        [
            Node("strength", norm(10, 1)),
            Node("load", norm(3, 1), unit="kN", outcome=chosen),
            Node("wear", Lognormal(mu=0, sigma=1.5)),
            Node("grade", GRADES, outcome=[{"above": "good"}]),
            Node("cracks", formula="load > 4.838"),
            Node("repair", formula="1000 * cracks", unit="€"),
            Node("fails", formula="load > strength"),
        ]
    )


def test_an_outcome_states_what_was_chosen(beam):
    found = beam.condition().outcomes()
    assert [(each.label, each.is_chance) for each in found["load"]] == [
        ("P80", False),
        ("Chance above 6 kN", True),
        ("Chance below −3 kN", True),
        ("Mean", False),
    ]
    expected = [3 + norm.ppf(0.8), norm.sf(3), norm.cdf(-6), 3]
    assert [each.value for each in found["load"]] == pytest.approx(expected, rel=1e-9, abs=0)
    assert [each.text for each in found["load"]] == ["3.84", "0.135%", "9.87 × 10⁻¹⁰", "3"]
    assert [(each.label, each.text) for each in found["grade"]] == [
        ("Chance of fair or poor", "50%")
    ]


def test_unasked_a_condition_is_a_chance_and_a_skewed_node_shows_its_mean(beam):
    found = beam.condition().headlines()
    stated = {id: (each.kind, [f.value for f in each.figures]) for id, each in found.items()}
    assert stated["strength"] == ("range", [])
    assert stated["wear"] == ("range", [pytest.approx(math.exp(1.5**2 / 2))])
    assert stated["cracks"] == ("chance", [pytest.approx(0.033, rel=0.05)])
    assert stated["repair"] == ("range", [pytest.approx(33, rel=0.05)])
    assert found["repair"].estimate.quantiles == [0, 0, 0]


def test_a_mean_that_does_not_exist_has_its_reason():
    result = beliefvine.build([Node("x", stats.pareto(0.8))]).condition()
    (mean,) = result["x"].headline.figures
    assert (mean.value, mean.is_pending) == (None, False)
    assert mean.reason == result["x"].why_absent() == result.summaries()["x"].reason
    assert "too heavy" in result.table()["reason"][0]


def test_tables_and_notebooks_lead_with_outcomes(beam):
    result = beam.condition({"strength": 10})
    table = result.to_pandas().set_index("node")
    assert list(table.index[:3]) == ["load", "grade", "strength"]
    assert table.loc["load", "chance above 6 kN"] == pytest.approx(norm.sf(3))
    assert table.loc["cracks", "chance"] == pytest.approx(0.033, rel=0.05)
    rows = BeautifulSoup(result._repr_html_(), "html.parser").select("table.nodes > tbody > tr")
    words = {row.th.bdi.text: " ".join(row.select("td")[-1].text.split()) for row in rows}
    assert list(words) == list(table.index)
    assert words["load"].startswith("P80 3.84 kN Chance above 6 kN: 0.135% (about 1 in 740)")
    assert words["cracks"].startswith("Chance 3.3")


def test_a_chance_on_either_side(beam):
    result = beam.condition()
    assert result["load"].chance_below(-3) == pytest.approx(norm.cdf(-6), rel=1e-9, abs=0)
    assert result["repair"].chance_below(0) == 0
    assert result["repair"].chance(0, upper=False).value == pytest.approx(0.967, abs=0.002)
    assert result["cracks"].chance(upper=False).value == pytest.approx(0.967, abs=0.002)
    with pytest.raises(InvalidInputError, match="needs a threshold"):
        result["repair"].chance()


def test_the_quick_view_leaves_a_rare_chance_pending(beam):
    quick = beam.condition().quick
    assert quick.pending == ["fails"]
    headline = quick.only("fails").headlines()["fails"]
    assert (headline.is_pending, headline.figures[0].text) == (True, "pending")
    assert np.isnan(quick["fails"].chance_above(0))
    resolved = quick.resolving(quick.pending)
    found = resolved["fails"].chance()
    assert resolved.pending == []
    assert 0 < found.error < 0.03 * FAILURE
    assert found.value == pytest.approx(FAILURE, abs=4 * found.error)


def test_without_targets_only_outcomes_and_a_few_more_are_resolved():
    count = MOST_UNNAMED + 2
    events = [Node(f"e{i}", formula=f"x > {5 + i / 20}", outcome=i == 0) for i in range(count)]
    net = beliefvine.build([Node("x", norm()), *events])
    result = net.condition()
    assert result.pending == ["e1"]
    summaries = result.summaries()
    assert [id for id, each in summaries.items() if each.mean is None] == ["e1"]
    assert "Name it as a target" in str(summaries["e1"].reason)
    named = [
        result["e1"].mean,
        result.only("e1").summaries()["e1"].mean,
        result.chances_above({"e1": 0})["e1"],
        net.condition(targets="e1").table()["chance"][0],
    ]
    assert named == pytest.approx([norm.sf(5.05)] * 4, rel=0.05)
    batch = net.condition_batch([{}])
    assert [id for id in batch if np.isnan(batch[id].mean[0])] == ["e1"]


def test_a_vectorised_batch_states_what_each_row_alone_does():
    depths = Ordinal(states=["50", "20", "10"], probabilities=[0.2, 0.5, 0.3])
    numbers, on_x = ["P80", {"above": 20}, {"below": 20}, "mean"], {"x": 0.6}
    net = beliefvine.build(
        [
            Node("x", norm(20, 5), outcome=numbers),
            Node("wear", Lognormal(mu=0, sigma=1), parents=on_x, outcome=numbers),
            Node("depth", depths, parents=on_x, outcome=numbers),
            Node("grade", GRADES, parents=on_x, outcome=[{"above": "good"}, {"below": "fair"}]),
            Node("tight", norm(), parents={"x": 0.999}, outcome=[{"above": 1}]),
        ]
    )
    rows = [{"x": float(x)} for x in range(10, 31, 2)]
    batch = net.condition_batch(rows)
    for row, evidence in enumerate(rows):
        for id, figures in net.condition(evidence).outcomes().items():
            expected = [
                each.value and pytest.approx(each.value, rel=1e-8, abs=0) for each in figures
            ]
            assert [each.value for each in batch[id].figures(row)] == expected


def test_a_large_limit_is_grouped_for_people_and_plain_in_the_title_of_a_column():
    limits = [{"above": 10_000_000}, {"below": -12345.678901}]
    net = beliefvine.build([Node("gain", norm(0, 1e7), unit="€", outcome=limits)])
    assert [each.label for each in net.condition().outcomes()["gain"]] == [
        "Chance above 10\u202f000\u202f000 €",
        "Chance below −12\u202f345.678901 €",
    ]
    assert "at least 25\u202f000 €" in net.condition({"gain": (25_000, None)}).caption
    titles = {"chance above 10000000 €", "chance below -12345.678901 €"}
    assert titles <= net.condition().to_dict().keys()
    assert titles <= net.condition_batch([{}])["gain"].to_dict().keys()


def test_a_quick_result_does_not_advise_what_would_not_help():
    net = beliefvine.build([Node("x", norm()), Node("rare", formula="x > 6", outcome=True)])
    quick = net.condition(targets="rare").quick["rare"]
    for reason in (quick.why_absent(), quick.chance(0.5).reason):
        assert str(reason) == "The rare values of 'rare' have not been worked out yet."
