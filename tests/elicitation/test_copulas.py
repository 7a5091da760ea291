"""What answers mean where arcs are not normal: an expert's network gives back what they said."""

from dataclasses import replace
from uuid import uuid4

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from beliefvine.io.native.network_file import read_network
from beliefvine.model.editing import with_copulas
from beliefvine.model.limits import Limits
from beliefvine.protocol.events import Expert
from beliefvine.protocol.implications import implications
from beliefvine.protocol.interview import Interview
from beliefvine.protocol.questions import Reply, question_id
from beliefvine.protocol.source import Source
from beliefvine.results.typical_cases import typical_cases
from beliefvine.study.panel_answers import answers_by_question
from beliefvine.study.resolve import resolve
from beliefvine.study.study import Fill, Study
from tests.networks import UNIT
from tests.servers import ok, refused

ARCS = {"marginal": False, "arcs": True}


def event(chance):
    return {"family": "ordinal", "states": ["no", "yes"], "probabilities": [1 - chance, chance]}


def document(parents, **marginals):
    """`parents` has each node's copulas by parent."""
    return {
        "nodes": [
            {
                "id": id,
                "marginal": marginals.get(id, UNIT),
                "parents": [{"id": name, "copula": copula} for name, copula in own.items()],
                "ask": ARCS,
            }
            for id, own in parents.items()
        ]
    }


def interviewed(file, *answers):
    model = read_network(file, Limits())
    interview = Interview(model, Expert(uuid4(), "Ada", "E1"))
    for parent, node, method, value in answers:
        question = interview.question(question_id(model.node(node), model.node(parent)))
        answer = interview.accept(question, Reply(method=method, value=value))
        interview = Interview(model, interview.expert.followed_by([answer]))
    assert {each.state for each in interview.arc_questions if each.answer} <= {
        "answered",
        "skipped",
    }
    return interview


def sample(interview, source=None, fill=None):
    study = Study(interview.model, (interview,))
    return resolve(study, source or interview.expert.source, fill).sample(400_000, seed=1)


def share(asked, supposed):
    return asked[supposed].mean()


def gumbel(u, v, theta):
    return np.exp(-((np.log(1 / u) ** theta + np.log(1 / v) ** theta) ** (1 / theta)))


def test_a_first_arc_is_read_by_its_copulas_own_formula():
    file = document({"a": {}, "b": {"a": "gumbel"}}, a=event(0.01), b=event(0.01))
    found = interviewed(file, ("a", "b", "event", 0.3)).arc_questions[0].rank_correlation
    theta = optimize.brentq(lambda t: (gumbel(0.99, 0.99, t) - 0.98) / 0.01 - 0.3, 1, 9)
    area = integrate.dblquad(gumbel, 0, 1, 0, 1, args=(theta,))[0]
    assert found == pytest.approx(12 * area - 3, abs=1e-6)

    pairs = interviewed(
        document({"a": {}, "b": {"a": "gumbel"}}), ("a", "b", "concordance", 1 - 0.5 / theta)
    )
    assert pairs.arc_questions[0].rank_correlation == pytest.approx(found, abs=1e-6)


@pytest.mark.parametrize("chance", [1e-2, 1e-9])
def test_a_later_arc_given_a_rare_event_agrees_with_quadrature(chance):
    file = document(
        {"a": {}, "b": {}, "c": {"a": "normal", "b": "gumbel"}}, b=event(chance), c=event(chance)
    )
    first, second = interviewed(
        file, ("a", "c", "conditional", 0.3), ("b", "c", "event", 0.2)
    ).arc_questions
    theta = gumbel_theta(second.rank_correlation)
    rho, score = 2 * np.sin(np.pi * first.rank_correlation / 6), stats.norm.isf(chance)

    def both(a):  # in the hazards -ln(u), which keep their digits
        x = -stats.norm.logcdf((score - rho * a) / np.sqrt(1 - rho**2))
        y = -np.log1p(-chance)
        joint = np.expm1(-((x**theta + y**theta) ** (1 / theta))) - np.expm1(-x) - np.expm1(-y)
        return stats.norm.pdf(a) * joint / chance

    assert integrate.quad(both, -8, 12, points=[0, 2, 4])[0] == pytest.approx(0.2, abs=2e-4)


def gumbel_theta(rank_correlation):
    def miss(theta):
        return 12 * integrate.dblquad(gumbel, 0, 1, 0, 1, (theta,), 1e-7)[0] - 3 - rank_correlation

    return optimize.brentq(miss, 1, 9, xtol=1e-6)


@pytest.mark.parametrize("source", [None, Source.POOL], ids=["own", "pool"])
def test_rare_events_come_back_through_dependent_parents(source):
    """The last arc is normal, and its parents are joined only by Gumbel's copula."""
    parents = {"a": {}, "b": {"a": "gumbel"}, "c": {"a": "gumbel", "b": "normal"}}
    file = document(parents, a=event(0.05), b=event(0.03), c=event(0.04))
    said = ("a", "b", "event", 0.6), ("a", "c", "event", 0.5), ("b", "c", "event", 0.45)
    cases = sample(interviewed(file, *said), source)
    for parent, node, _, value in said:
        happened = (np.asarray(cases[each]) == "yes" for each in (parent, node))
        assert share(*happened) == pytest.approx(value, abs=0.012)


def test_each_method_comes_back_on_an_undirected_cycle():
    parents = {
        "a": {},
        "b": {"a": "clayton"},
        "c": {"a": "gumbel"},
        "d": {"b": "frank", "c": "clayton"},
        "e": {"c": "normal", "b": "gumbel", "d": "normal"},
    }
    interview = interviewed(
        document(parents),
        ("a", "b", "exceedance", 0.75),
        ("a", "c", "concordance", 0.3),
        ("b", "d", "unconditional", 0.5),
        ("c", "d", "exceedance", 0.8),
        ("c", "e", "conditional", 0.4),
        ("b", "e", "ratio", 0.5),
        ("d", "e", "concordance", 0.7),
    )
    cases = sample(interview)
    a, b, c, d, e = (cases[each] for each in "abcde")
    found = [
        share(b > 0.5, a > 0.5),
        (1 + stats.kendalltau(a, c).statistic) / 2,
        np.corrcoef(b, d)[0, 1],
        share(d > 0.5, (b > 0.5) & (c > 0.5)),
        np.corrcoef(b, e)[0, 1],
        (1 + stats.kendalltau(d, e).statistic) / 2,
    ]
    assert found == pytest.approx([0.75, 0.3, 0.5, 0.8, 0.2, 0.7], abs=0.005)
    assert [each.node for each in implications(interview)] == ["e", "d", "c"]


@pytest.mark.parametrize(("method", "value"), [("event", 0.3), ("exceedance", 0.3)])
def test_an_answer_after_a_skipped_arc_holds_once_that_is_filled(method, value):
    file = document(
        {"a": {}, "b": {}, "c": {"a": "gumbel", "b": "gumbel"}}, b=event(0.05), c=event(0.05)
    )
    for arc in file["nodes"][2]["parents"]:
        arc["rank_correlation"] = 0.4
    interview = interviewed(file, ("a", "c", "unknown", None), ("b", "c", method, value))
    assert [[each.id for each in q.given] for q in interview.arc_questions] == [[], []]
    cases = sample(interview, fill=Fill(arcs="model"))
    b, c = (np.asarray(cases[each]) == "yes" for each in "bc")
    assert share(b, c) == pytest.approx(value, abs=0.01)


def test_an_answer_that_a_filled_arc_leaves_no_room_for_is_listed_as_filled():
    file = document(
        {"a": {}, "b": {}, "c": {"a": "gumbel", "b": "gumbel"}}, b=event(0.01), c=event(0.01)
    )
    for arc, number in zip(file["nodes"][2]["parents"], (0.95, 0.1), strict=True):
        arc["rank_correlation"] = number
    interview = interviewed(file, ("a", "c", "unknown", None), ("b", "c", "event", 0.5))
    study = Study(interview.model, (interview,))
    net = resolve(study, interview.expert.source, Fill(arcs="model"))
    assert net.arcs["c"]["b"] == 0.1
    assert "from b to c (its answer cannot be kept" in net.basis.replace("'", "")


def test_an_answer_below_a_filled_arc_holds_too():
    parents = {"a": {}, "b": {}, "c": dict.fromkeys("ab", "gumbel")}
    file = document(parents | {"d": dict.fromkeys("bc", "normal")}, c=event(0.03), d=event(0.03))
    for arc, number in zip(file["nodes"][2]["parents"], (0.7, 0.3), strict=True):
        arc["rank_correlation"] = number
    interview = interviewed(
        file,
        ("a", "c", "unknown", None),
        ("b", "c", "unconditional", 0.6),
        ("b", "d", "unconditional", 0.8),
        ("c", "d", "event", 0.4),
    )
    cases = sample(interview, fill=Fill(arcs="model"))
    c, d = (np.asarray(cases[each]) == "yes" for each in "cd")
    assert share(c, d) == pytest.approx(0.4, abs=0.012)


def test_the_pool_of_unanimous_experts_has_their_numbers():
    parents = {"a": {}, "b": {"a": "clayton"}, "c": {"a": "gumbel", "b": "frank"}}
    one = interviewed(
        document(parents | {"d": {"c": "normal", "a": "gumbel", "b": "clayton"}}),
        ("a", "b", "exceedance", 0.25),
        ("a", "c", "concordance", 0.7),
        ("b", "c", "unconditional", 0.1),
        ("c", "d", "exceedance", 0.7),
        ("a", "d", "conditional", 0.0),
        ("b", "d", "exceedance", 0.8),
    )
    twin = Interview(one.model, replace(one.expert, id=uuid4(), code="E2"))
    pooled = resolve(Study(one.model, (one, twin)), Source.POOL)
    for node, own in one.opinion.arcs.items():
        assert pooled.network.arcs[node] == pytest.approx(own, abs=1e-12)
    assert pooled.arcs["d"]["a"] == 0  # or the vine would integrate for it
    assert pooled.network.copulas == one.model.copulas


def test_typical_cases_lean_to_the_copulas_corner():
    def corners(copula):
        scale = interviewed(document({"a": {}, "b": {"a": copula}})).arc_questions[0].scale
        cases = np.array(typical_cases(scale, 0.6, given_above=True))
        return np.sum((cases > 90).all(axis=1)) - np.sum((cases < 10).all(axis=1))

    assert corners("clayton") < -4 < corners("normal") < corners("gumbel")


def wide(copula="gumbel"):
    roots, middle = "abcde", "fghij"
    parents = {name: {} for name in roots} | dict.fromkeys(middle, dict.fromkeys(roots, copula))
    file = document(parents | {"z": dict.fromkeys(middle, "clayton")})
    for node in file["nodes"][5:10]:
        node["ask"] = {"marginal": False, "arcs": False}
        node["parents"] = [each | {"rank_correlation": 0.3} for each in node["parents"]]
    return file


def test_parents_that_are_too_wide_take_only_conditional_rank_correlations():
    interview = interviewed(wide(), *((each, "z", "conditional", 0.4) for each in "fghij"))
    assert not interview.left_in(1)
    assert implications(interview) == []
    first, *_, last = interview.arc_questions
    assert (first.default_method, last.default_method) == ("exceedance", "conditional")
    assert (last.methods, last.printed_method) == (("conditional",), "conditional")
    assert "Overall" not in str(last.feedback(last.answer))
    answers = answers_by_question(Study(interview.model, (interview,)).pool).values()
    flags = [each.is_approximate for each in answers]
    assert (flags[0], flags[-1]) == (False, True)


def test_no_answer_is_converted_as_if_such_parents_were_normal(analyst):
    model = analyst.model(wide())
    expert = analyst.invite(model)
    for parent in "fghi":
        expert.arc("z", parent, 0.3)
        ok(analyst.edit("PUT", model, f"/nodes/z/parents/{parent}", value=0.3))
    body = {"method": "concordance", "value": 0.6}
    for response in (
        analyst.edit("PUT", model, "/nodes/z/parents/j", **body),
        analyst.edit("PUT", model, "/consensus/z/parents/j", rationale="Agreed", **body),
    ):
        assert "any answer but a conditional" in refused(response)
        assert "because of the copulas of 'a' → 'f', 'b' → 'f'" in refused(response)
    last = expert.question("z", "j")
    assert list(last["bounds"]) == ["conditional"]
    ok(expert.pages.get(f"{expert.base}/questions/{last['id']}"))
    key = ok(analyst.api.get(model))["nodes"][-1]["key"]
    page = ok(analyst.pages.get(f"{model}/draw?node={key}&method=concordance"))
    assert "linked in too many ways" in page.text
    assert "because of the copulas of" in page.text


def test_the_refusal_names_no_arc_that_is_not_at_fault():
    file = wide("normal")
    for node in file["nodes"][5:10]:
        node["parents"][0]["copula"] = "gumbel"
    file["nodes"][9]["parents"][-1]["copula"] = "clayton"
    interview = interviewed(file, *((each, "z", "conditional", 0.3) for each in "fghi"))
    why = str(interview.arc_questions[-1].scale.why_only_conditional)
    assert "'a' → 'f'" in why
    assert not any(name in why for name in ("'b'", "'e'", "'z'"))


@pytest.mark.parametrize("is_asked_above", [False, True])
def test_a_blank_questionnaire_prints_methods_that_can_be_entered(is_asked_above):
    file = wide()
    for node in file["nodes"][5:10] if is_asked_above else ():
        node["ask"] = ARCS
    blank = interviewed(file).arc_questions
    printed = [(each.parent.id, each.node.id, each.printed_method) for each in blank]
    assert [method for _, node, method in printed if node == "z"] == [
        "exceedance",
        *["conditional"] * 4,
    ]
    said = {"exceedance": 0.6, "concordance": 0.5, "conditional": 0.2}
    answers = [
        (parent, node, *((method, said[method]) if node == "z" else ("conditional", 0.3)))
        for parent, node, method in printed
    ]
    entered = interviewed(file, *answers).arc_questions
    assert [each.printed_method for each in entered] == [method for *_, method in printed]


def test_pages_say_where_a_strength_takes_such_parents_for_normal(analyst):
    model = analyst.model(wide())
    expert = analyst.invite(model)
    for parent in "fghij":
        expert.arc("z", parent, 0.3)
    ok(analyst.api.post(f"{model}/rounds", json={"reveals": "rationales"}), 201)
    for parent in "fj":
        id = expert.question("z", parent)["id"]
        ok(analyst.api.put(f"{model}/room", json={"question": id}))
        ok(analyst.api.post(f"{model}/room/reveal", json={"question": id, "even_if_few": True}))
        for page in (
            expert.pages.get(f"{expert.base}/questions/{id}"),
            analyst.pages.get(f"{model}/consensus/{id}"),
            analyst.pages.get(f"{model}/room/projector"),
        ):
            assert "The strength of this link" in ok(page).text
            assert ("These numbers are approximate" in page.text) == (parent == "j")
        for room in analyst.api.get(f"{model}/room"), expert.api.get("/elicitation/room"):
            assert ok(room)["revealed"]["is_approximate"] == (parent == "j")


def test_an_answer_goes_stale_once_its_parents_are_too_wide():
    normal = wide("normal")
    before = interviewed(normal, *((each, "z", "unconditional", 0.3) for each in "fghij"))
    model = before.model
    for id in "fghij":
        model = model.having(with_copulas(model.node(id), dict.fromkeys("abcde", "gumbel")))
    stale = next(q for q in Interview(model, before.expert).arc_questions if q.state != "answered")
    assert stale.state == "stale"
    assert "any answer but a conditional" in str(stale.cause)


def test_a_new_copula_reads_answers_again_and_leaves_versions_and_rounds(analyst):
    file = document(
        {"a": {}, "b": {"a": "normal"}, "c": {"b": "normal"}}, a=event(0.01), b=event(0.01)
    )
    file["nodes"].append({"id": "d", "marginal": UNIT, "parents": [{"id": "c"}], "ask": ARCS})
    model = analyst.model(file)
    expert = analyst.invite(model)
    expert.arc("b", "a", 0.6, "event")
    expert.arc("c", "b", 0.5)
    before = expert.arc("d", "c", 0.7, "exceedance")
    ok(
        analyst.edit(
            "PUT", model, "/consensus/b/parents/a", method="event", value=0.6, rationale="Agreed"
        )
    )
    version = analyst.version(model)
    ok(analyst.api.post(f"{model}/rounds", json={}), 201)

    def numbers(path, source):
        return ok(analyst.api.get(f"{path}/network", params={"source": source}))["nodes"]

    stored = numbers(version, "pool"), numbers(model, "round:1")
    assert ok(analyst.edit("PUT", model, "/nodes/d/parents/c", copula="gumbel"))["notice"] is None
    again = expert.question("d", "c")
    assert (again["state"], again["answer"]["value"]) == ("answered", 0.7)
    assert 0 < abs(again["rank_correlation"] - before) < 0.03

    edited = ok(analyst.edit("PUT", model, "/nodes/b/parents/a", copula="gumbel"))
    assert "1 answer of 1 expert" in edited["notice"]
    assert "consensus" in edited["notice"]
    assert "weaker link" in expert.question("b", "a")["cause"]
    ok(analyst.edit("PUT", model, "/nodes/b/parents/a", copula="frank"))
    beyond = expert.question("b", "a")
    assert "the kind of link" in beyond["cause"]
    assert beyond["bounds"]["event"][1] < 0.6
    assert (numbers(version, "pool"), numbers(model, "round:1")) == stored
    ok(analyst.edit("PUT", model, "/nodes/b/parents/a", copula="normal"))
    assert expert.question("b", "a")["state"] == "answered"


def test_a_mixed_node_is_asked_in_the_models_order(analyst):
    model = analyst.model(document({"a": {}, "b": {}, "c": {"a": "normal", "b": "normal"}}))
    expert = analyst.invite(model)
    ok(expert.api.put("/elicitation/orders/c", json={"order": ["b", "a"]}), 204)
    expert.arc("c", "b", 0.6, "exceedance")
    expert.arc("c", "a", 0.3, "unconditional")

    edited = ok(analyst.edit("PUT", model, "/nodes/c/parents/a", copula="clayton"))
    assert [(q["parent"], q["state"]) for q in expert.questions()] == [
        ("a", "answered"),
        ("b", "stale"),
    ]
    refused(expert.api.put("/elicitation/orders/c", json={"order": ["b", "a"]}), 409)
    screen = ok(expert.pages.get(f"{expert.base}/questions/{expert.question('c', 'b')['id']}"))
    assert "Change the order" not in screen.text
    ok(analyst.api.post(f"{model}/changes/{edited['revision']}/undo"))
    assert [(q["parent"], q["state"]) for q in expert.questions()] == [
        ("b", "answered"),
        ("a", "answered"),
    ]


def test_the_teams_own_arc_is_stated_under_its_copula(analyst):
    file = document({"a": {}, "b": {"a": "gumbel"}}, a=event(0.01), b=event(0.01))
    for node in file["nodes"]:
        del node["ask"]
    model = analyst.model(file)
    ok(analyst.edit("PUT", model, "/nodes/b/parents/a", method="event", value=0.3))
    found = ok(analyst.api.post(f"{model}/condition", json={"evidence": {"b": "yes"}}))
    assert found["nodes"]["a"]["probabilities"][1] == pytest.approx(0.3, rel=0.01)
