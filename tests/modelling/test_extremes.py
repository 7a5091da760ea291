"""Draw's panel on an arc's copula, the marks on graphs, and the report's record of copulas."""

import json
import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy import integrate, optimize, stats

import beliefvine
from beliefvine_server.settings import ASSETS
from tests.servers import ok

ESTUARY = ASSETS / "app/beliefvine_server/exchange/example_files/estuary.json"
NORMAL = {"family": "normal", "mean": 0, "sd": 1}
ROUNDING = 5e-4  # of a chance that is printed as 15.2%


def gumbel(u, v, theta):
    return np.exp(-(((-np.log(u)) ** theta + (-np.log(v)) ** theta) ** (1 / theta)))


def gumbel_theta(rank_correlation):
    def spearman(theta):
        return 12 * integrate.quad(lambda t: (1 + pickands(t, theta)) ** -2, 0, 1)[0] - 3

    def pickands(t, theta):
        return (t**theta + (1 - t) ** theta) ** (1 / theta)

    return optimize.brentq(lambda theta: spearman(theta) - rank_correlation, 1, 20)


def pair(number, child=NORMAL, parent=NORMAL, **arc):
    parents = [{"id": "a", "rank_correlation": number, **arc}]
    return {
        "nodes": [
            {"id": "a", "marginal": parent},
            {"id": "b", "marginal": child, "parents": parents},
        ]
    }


def diamond(number):
    """Six paths from a root to a last node. One more Gumbel arc from the root makes it too wide."""

    def node(id, *parents, copula="normal"):
        arcs = [{"id": each, "rank_correlation": number, "copula": copula} for each in parents]
        return {"id": id, "marginal": NORMAL, "parents": arcs}

    copulas = ["normal", *["gumbel"] * 3, "normal", "normal"]
    middle = [node(f"p{place}", "root", copula=each) for place, each in enumerate(copulas)]
    return {"nodes": [node("root"), *middle, node("last", *(each["id"] for each in middle))]}


def page_of(analyst, address):
    return BeautifulSoup(ok(analyst.pages.get(address)).text, "html.parser")


def panel_of(analyst, model, node="b", parent="a"):
    keys = {each["id"]: each["key"] for each in ok(analyst.api.get(model))["nodes"]}
    page = page_of(analyst, f"{model}/draw?node={keys[node]}&arc={keys[parent]}")
    return page.select_one(".extremes[open]")


def words(element):
    return " ".join(element.get_text().split())


def chances(panel, copula):
    return [float(e.text[:-1]) / 100 for e in panel.select(f"[id$=-{copula}] .chance span")]


def points(panel, copula):
    paths = "".join(each["d"] for each in panel.select(f"[id$=-{copula}] .points"))
    return np.array(re.findall(r"M(\d+) (\d+)", paths), float) * [1, -1]


@pytest.mark.parametrize(("number", "end"), [(0.477, "highest"), (-0.8, "lowest")])
def test_the_panel_draws_and_counts_at_the_arcs_own_number(analyst, number, end):
    panel, theta = panel_of(analyst, analyst.model(pair(number))), gumbel_theta(abs(number))
    high, low = (gumbel(0.99, 0.99, theta) - 0.98) / 0.01, gumbel(0.01, 0.01, theta) / 0.01
    assert chances(panel, "gumbel") == pytest.approx([high, low], abs=ROUNDING)
    assert f"“b” is in its highest 1% when “a” is in its {end} 1%" in words(panel)
    drawn = [points(panel, each) for each in ("normal", "frank", "gumbel", "clayton")]
    for each in drawn:
        assert stats.spearmanr(each).statistic == pytest.approx(number, abs=0.01)
        assert sorted(each[:, 0]) == sorted(drawn[0][:, 0])


def test_a_first_arc_counts_states_and_a_later_one_is_conditional(analyst):
    def event(chance):
        return {"family": "ordinal", "states": ["no", "yes"], "probabilities": [1 - chance, chance]}

    document = pair(0.5, event(0.02), event(0.1))
    document["nodes"].append({"id": "c", "marginal": NORMAL})
    document["nodes"][1]["parents"].append({"id": "c", "rank_correlation": 0.3})
    model = analyst.model(document)
    first, neither = panel_of(analyst, model), gumbel(0.98, 0.9, gumbel_theta(0.5))
    expected = [(neither - 0.88) / 0.1, neither / 0.9]
    assert chances(first, "gumbel") == pytest.approx(expected, abs=ROUNDING)
    assert "“b” is “yes” when “a” is “yes”" in words(first)
    assert "continuous variable" not in words(first)
    later = words(panel_of(analyst, model, parent="c"))
    assert "for given values of a." in later
    assert "the 1% is of the continuous variable" in later


def test_without_the_teams_number_the_panel_has_the_pools_or_an_example(analyst):
    model = analyst.model(pair(None, copula="clayton"))
    assert "no number yet" in words(panel_of(analyst, model))
    analyst.invite(model).arc("b", "a", -0.4)
    panel = panel_of(analyst, model)
    assert "the pool's rank correlation of −0.4." in words(panel)
    assert "low extremes come with the parent's high ones" in words(panel.summary)
    assert "every copula is independence" in words(panel_of(analyst, analyst.model(pair(0))))


def test_an_address_of_an_arc_that_is_gone_opens_no_panel(analyst):
    assert panel_of(analyst, analyst.model(pair(0.5)), "a", "b") is None


def test_draw_names_the_arcs_that_make_a_model_too_wide_before_it_has_numbers(analyst):
    def refusal():
        return page_of(analyst, f"{model}/draw").select_one("#vine-refusal")

    model = analyst.model(diamond(None))
    assert refusal() is None
    edited = ok(analyst.edit("PUT", model, "/nodes/p0/parents/root", copula="gumbel"))
    assert "from “root” to “p0” (Gumbel's copula)" in words(refusal())
    ok(analyst.edit("POST", model, f"/changes/{edited['revision']}/undo"))
    assert refusal() is None


def test_a_folded_group_keeps_the_mark_of_its_arcs(analyst):
    def member(place, copula):
        parents = [{"id": "a", "rank_correlation": 0.5, "copula": copula}]
        return {"id": f"n{place}", "group": "all", "marginal": NORMAL, "parents": parents}

    for last, mark in [("gumbel", "Gumbel"), ("normal", "mixed copulas")]:
        members = [member(*each) for each in enumerate(["gumbel"] * 9 + [last])]
        model = analyst.model({"nodes": [{"id": "a", "marginal": NORMAL}, *members]})
        for view in ("draw", "explore?node=a"):
            outline = json.loads(page_of(analyst, f"{model}/{view}").select_one("#outline").text)
            assert outline[-1]["arcs"][0][1:] == [0.5, "", mark]


@pytest.mark.parametrize("copula", ["normal", "clayton"])
def test_the_report_says_which_copulas_the_model_has(analyst, copula):
    model, is_normal = analyst.model(pair(-0.6, copula=copula)), copula == "normal"
    analyst.invite(model, "Ann Clayton")  # whose name the report codes
    report = page_of(analyst, f"{analyst.version(model)}/report")
    assert ("They are joined by the normal copula" in words(report)) == is_normal
    assert ("Given only values, the results" in words(report)) == is_normal
    assert ("1 arc with Clayton's copula." in words(report)) != is_normal
    assert ("Clayton" in words(report.select_one("svg.graph"))) != is_normal
    sentence = "a very low “b” comes with a very high “a”"
    assert (sentence in words(report.select_one("table.arcs"))) != is_normal


def test_a_notebook_marks_the_copulas_that_its_net_has():
    def marks(net):
        return BeautifulSoup(net._repr_html_(), "html.parser").select("text[font-style]")

    net = beliefvine.load(ESTUARY)
    assert [each.text for each in marks(net)] == ["Gumbel"]
    assert not marks(net.under("normal"))


def test_the_example_floods_as_often_as_the_manual_says():
    """By the trapezoid rule on the scores of surge and discharge, with each copula's density."""
    z = np.linspace(-7, 7, 701)
    theta, rho, x = gumbel_theta(0.477), 2 * np.sin(np.pi * 0.477 / 6), -stats.norm.logcdf(z)
    size = (x[:, None] ** theta + x**theta) ** (1 / theta)
    copula = np.exp(x[:, None] + x - size) * np.outer(x, x) ** (theta - 1)
    copula *= size ** (1 - 2 * theta) * (size + theta - 1)
    densities = {
        None: copula * stats.norm.pdf(z) * stats.norm.pdf(z)[:, None],
        "normal": stats.norm.pdf(z[:, None])
        * stats.norm.pdf(z, rho * z[:, None], (1 - rho**2) ** 0.5),
    }
    surge, discharge = 2.3 - 0.25 * np.log(x), 600 * 1.8 ** (z / stats.norm.ppf(0.95))
    fails = stats.norm.cdf(0.7 * surge[:, None] + 0.001 * discharge, 5.6, 0.15)
    for (imposed, density), winters in zip(densities.items(), (18_000, 117_000), strict=True):
        chance = (density * fails).sum() * (z[1] - z[0]) ** 2
        assert round(1 / chance, -3) == winters
        found = beliefvine.load(ESTUARY).condition(targets=["flood"], copula=imposed)
        assert found["flood"].mean == pytest.approx(chance, rel=0.02)
