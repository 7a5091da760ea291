"""What a decision's sentences, table and charts say, in each case that they tell apart."""

import re

import pytest
from bs4 import BeautifulSoup
from scipy import stats

import beliefvine
from beliefvine import Node
from beliefvine.charts.axis import Axis
from beliefvine.charts.strip import Strip
from beliefvine.marginals import Normal, Ordinal
from beliefvine.results.decision_view import DecisionView

NORMALS = [Node(id, Normal(mean=0, sd=1)) for id in "xy"]


def view(*results, goal="max", constraints=None, nodes=()):
    """Of options a, b and so on, under which `u` is each of the `results`."""
    names = "abcdefgh"[: len(results)]
    formula = results[-1]
    for name, result in zip(names[-2::-1], results[-2::-1], strict=True):
        formula = f'if(plan == "{name}", {result}, {formula})'
    own = [Node("plan", options=list(names)), Node("u", formula=formula, unit="€")]
    net = beliefvine.build([*NORMALS, *nodes, *own])
    return DecisionView(net.decide("u", goal, constraints=constraints))


def plain(text):
    return re.sub(r" ± [\d.]+(\spp)?", "", str(text))


@pytest.mark.parametrize(
    ("goal", "best", "other", "mean", "side"),
    [("max", "b", "a", 3, "lower"), ("min", "a", "b", 1, "higher")],
)
def test_a_clear_winner_is_named_with_its_margin(goal, best, other, mean, side):
    found = view("1 + x", "3 + x", goal=goal)
    assert plain(found.recommendation) == (
        f"The best option is “{best}”. With “{best}”, the mean of “u” is {mean} €. "
        f"With the next best, “{other}”, it is 2 € {side}."
    )
    assert found.information.sentences[0].startswith("Nothing is measurably worth finding out")
    assert found.information.bars == []


def test_a_tie_within_the_error_is_told_from_an_exact_one():
    close = view("x", "y", "x - 5").recommendation
    assert re.fullmatch("It is too close to call between “[ab]” and “[ab]”.", close.headline)
    assert "too little for the calculation" in close.reasons[0]
    assert "the best of the rest, “c”" in close.reasons[0]
    same = view("0.3 + x", "0.3 + x", "0").recommendation  # each is best in only 31% of cases
    assert same.headline == "The best options are “a” and “b”, which are equally good."
    assert len(same.reasons) == 1


def test_the_best_on_average_may_seldom_be_best_and_a_rare_loss_gets_a_logarithmic_chart():
    found = view("1", "1e5 * (x > 4)", goal="min")
    assert found.recommendation.headline == "The best option is “a”."
    assert "“b” would be best more often, with a chance of over 99% against under 1%" in str(
        found.recommendation
    )
    insured, exposed = found.curves.tails
    assert exposed.chances[exposed.values.searchsorted(1)] == pytest.approx(
        stats.norm.sf(4), rel=0.05
    )
    assert (insured.values[-1], insured.chances[-1]) == (exposed.values[-1], 0)
    assert view("1 + x", "2 * y").curves.bulk


def test_options_that_turn_out_the_same_count_once_in_hindsight():
    risky = "10 * (x > 0.5)"  # which costs nothing in 69% of cases
    found = view("1", risky, risky, risky, goal="min").recommendation
    assert "“b” would be best more often, with a chance of 69% against 31%" in str(found)


def test_an_objective_that_is_yes_or_no_is_stated_as_a_chance_and_has_no_curves():
    found = view("x > 3.5", "x > 3.6", goal="min")
    assert re.fullmatch(
        r"With “b”, the chance of “u” is 1.(59|6\d?) × 10⁻⁴. With the next best, “a”, it is "
        r"7.[34]\d? × 10⁻⁵ higher.",
        re.sub(r" ± [\d.]+%", "", found.recommendation.reasons[0]),
    )
    assert found.curves is None


def test_limits_say_what_they_rule_out_and_what_they_nearly_do():
    def limited(bound, *results):
        limit = {"u": {"statistic": {"below": 0}, "at_most": bound}}
        return view(*results, constraints=limit)

    found = limited(0.024, "2 + x", "3 + 3 * x", "1")  # of which a has 2.3%, and b 16%
    assert found.recommendation.headline == "The best option within the limits is “a”."
    assert re.fullmatch(
        "A limit rules out “b”: the chance that “u” is below 0 € is 15.9%, and must be at most "
        r"2.4%. Without limits it would beat “a” by 1(.0+)? €. “a” meets a limit with little to "
        r"spare: .* is 2.2\d+%, and must be at most 2.4%.",
        plain(found.recommendation.reasons[-1]),
    )
    row = found.table.sections["u"][-1]
    assert [cell.breach for cell in row.cells] == ["", "", "breaks the limit"]
    assert "unless it changes which options meet the limits" in found.information.sentences[-1]
    assert "Limits are judged on what is known now" in found.information.sentences[0]

    alone = limited(0.1, "1", "x")
    assert alone.recommendation.headline == "The limits leave only “a”."
    assert "would beat" not in str(alone.recommendation)
    assert "Chance of being best" not in [row.label for row in alone.table.sections["u"]]
    assert alone.information.sentences[0].startswith("The limits leave one option")

    (doubt,) = limited(stats.norm.cdf(-1), "3 + 3 * x", "1").recommendation.doubts
    assert doubt.startswith("The calculation cannot tell whether “a” meets a limit")


def test_information_is_ranked_against_everything_with_the_value_at_which_the_best_changes():
    found = view("0.5 + 2 * x + y", "0").information
    assert [bar.label for bar in found.bars] == ["Everything", "x", "y"]

    def worth(sd):
        return stats.norm(0.5, sd).expect(lambda gain: -gain, ub=0)

    shares = [1, worth(2) / worth(5**0.5), worth(1) / worth(5**0.5)]
    assert [bar.length for bar in found.bars] == pytest.approx(shares, abs=0.01)
    assert re.search(
        r"If “x” turns out to be below −0.2[45]\d*, the best option is “b”. The chance of that "
        "is 40%.",
        plain(found.sentences[0]),
    )
    strip = found.switches[0].strip
    assert strip.spans[1].start == pytest.approx(strip.axis.place(-0.25), abs=0.3)
    assert re.search("are “[xy]” and “[xy]”, at about", view("x + y", "0").information.sentences[0])
    assert view("x * y", "0").information.sentences[0].startswith("No single node")


@pytest.mark.parametrize(
    ("rare", "label", "far"), [("x > 2.5", "P99.9", 1900), ("-(x > 4)", "P0.001", -1900)]
)
def test_a_far_percentile_shows_what_the_usual_ones_hide(rare, label, far):
    nodes = [Node("v", formula=f'if(plan == "a", 0, 1900 * ({rare}))', outcome=True)]
    rows = view("1", "0", nodes=nodes).table.sections["v"]
    assert [row.label for row in rows] == ["Mean", "P50", label]
    assert [float(cell.text.replace("−", "-")) for cell in rows[-1].cells] == [0, far]


def test_states_with_the_same_best_option_share_a_rule():
    soil = Node("soil", Ordinal(states=["soft", "fair", "firm"], probabilities=[0.2, 0.3, 0.5]))
    (found,) = view('if(soil == "soft", -3, 1)', "0", nodes=[soil]).information.switches
    assert [(rule.values, rule.option.label, rule.chance) for rule in found.rules] == [
        ("“soft”", "b", "20%"),
        ("“fair” or “firm”", "a", "80%"),
    ]


@pytest.mark.parametrize("is_log", [False, True])
@pytest.mark.parametrize("switches", [[3], [-1, 50], [0.01], [9.99]])
def test_each_stretch_of_a_strip_beyond_the_bulk_has_room(switches, is_log):
    spans = Strip.of(Axis(1, 10, is_log), switches).spans
    assert min(span.width for span in spans) > 5
    assert sum(span.width for span in spans) == pytest.approx(100)


def test_of_many_options_a_notebook_shows_the_leading_and_one_that_a_limit_cost():
    results = [f"{n} + x" for n in range(8)]
    found = view(*results, constraints={"u": {"at_most": 6.5}})
    assert [each.label for each in found.leading] == list("gfedh")
    html = BeautifulSoup(found.decision._repr_html_(), "html.parser")
    assert [each.text for each in html.select(".options thead bdi")] == list("gfedh")
    assert "These are 5 of the 8 options." in html.text
    assert len({each["stroke-dasharray"] for each in html.select("svg svg path.cdf")}) == 5
