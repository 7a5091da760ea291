"""An arc's copula as a lasting part of the model: through edits, files, versions and jobs."""

import json
import pickle
import re

import pytest
from bs4 import BeautifulSoup

import beliefvine
from beliefvine.errors import InvalidInputError
from beliefvine.marginals import Normal
from tests.networks import UNIT
from tests.servers import ok, refused

GATE = {"family": "ordinal", "states": ["holds", "fails"], "probabilities": [0.9, 0.1]}


def node(id, marginal=UNIT, **parents):
    fields = "id", "rank_correlation", "copula"
    arcs = [dict(zip(fields, (name, *arc), strict=False)) for name, arc in parents.items()]
    return {"id": id, "marginal": marginal, "parents": arcs}


RIVER = [node("surge"), node("rain"), node("flow", surge=(0.5, "gumbel"), rain=(0.3,))]
PLAIN = [node("surge"), node("rain"), node("flow", surge=(0.5,), rain=(0.3,))]
FLOW = [("surge", 0.5, "gumbel"), ("rain", 0.3, "normal")]


class Drawing:
    def __init__(self, analyst, nodes):
        self.analyst, self.model = analyst, analyst.model({"nodes": nodes})

    def edit(self, method, path, /, **body):
        return ok(self.analyst.edit(method, self.model, path, **body))

    def get(self, path=""):
        return ok(self.analyst.api.get(self.model + path))

    def post(self, path, **body):
        return ok(self.analyst.api.post(self.model + path, json=body))

    def text(self, path):
        html = ok(self.analyst.pages.get(self.model + path)).text
        return " ".join(BeautifulSoup(html, "html.parser").body.get_text(" ").split())

    def arcs(self, id):
        return arcs_of(self.get(), id)

    def restore(self, name):
        key = next(each["id"] for each in self.get("/deleted") if each["name"] == name)
        self.post(f"/deleted/nodes/{key}/restore")


def arcs_of(document, id):
    arcs = next(each for each in document["nodes"] if each["id"] == id)["parents"]
    return [(a["id"], a.get("rank_correlation"), a.get("copula", "normal")) for a in arcs]


@pytest.fixture
def river(analyst):
    return Drawing(analyst, RIVER)


def test_a_number_and_a_copula_are_set_apart(river):
    path = "/nodes/flow/parents/surge"
    river.edit("PUT", path, value=0.6)
    assert river.arcs("flow")[0] == ("surge", 0.6, "gumbel")
    edited = river.edit("PUT", path, copula="clayton")
    assert edited["summary"] == "Set the arc from “surge” to “flow” to Clayton's copula"
    assert river.arcs("flow")[0] == ("surge", 0.6, "clayton")
    river.post(f"/changes/{edited['revision']}/undo")
    river.edit("PUT", path, value=None)
    assert river.arcs("flow")[0] == ("surge", None, "gumbel")
    assert [each["copula"] for each in river.get("/nodes/flow/parents")] == ["gumbel", "normal"]
    river.edit("POST", "/nodes/rain/parents", parent="surge", copula="frank")
    assert river.arcs("rain") == [("surge", None, "frank")]
    assert "a copula or both" in refused(river.analyst.edit("PUT", river.model, path))
    assert "'gumbel'" in refused(river.analyst.edit("PUT", river.model, path, copula="joe"))


def test_a_conflict_shows_the_other_sides_copula(river):
    edit = {"revision": river.get()["revision"], "copula": "frank"}
    river.edit("PUT", "/nodes/flow/parents/rain", copula="clayton")
    late = river.analyst.api.put(f"{river.model}/nodes/flow/parents/rain", json=edit)
    assert "rain (0.3, Clayton's copula)" in refused(late, 409)


def test_it_follows_its_arc_through_other_edits(river, analyst):
    river.edit("PATCH", "/nodes/surge", id="tide")
    river.edit("POST", "/selection/parent", nodes=["flow"], parent="tide", rank_correlation=0.4)
    river.edit("POST", "/selection/duplicate", nodes=["tide", "flow"])
    assert river.arcs("flow_2") == [("tide_2", 0.4, "gumbel"), FLOW[1]]
    other = Drawing(analyst, [])
    source = river.model.rpartition("/")[2]
    other.post("/selection/paste", nodes=["tide", "rain", "flow"], from_model=source)
    assert other.arcs("flow") == [("tide", 0.4, "gumbel"), FLOW[1]]


@pytest.mark.parametrize("deleted", ["surge", "flow"])
def test_a_restored_node_brings_back_its_copulas(river, deleted):
    river.edit("DELETE", f"/nodes/{deleted}")
    river.restore(deleted)
    assert river.arcs("flow") == FLOW


def test_a_restored_parent_follows_what_happened_to_its_child(analyst):
    gate = node("gate", GATE, surge=(0.5, "gumbel"), rain=(0.3,))
    drawing = Drawing(analyst, [*RIVER[:2], gate])
    assert "into “gate” keep their copulas" in drawing.edit("DELETE", "/nodes/surge")["notice"]
    drawing.edit("PATCH", "/nodes/gate", states=["fails", "holds"])
    drawing.edit("PUT", "/nodes/gate/parents/rain", copula="frank")
    drawing.restore("surge")
    assert drawing.arcs("gate") == [("surge", -0.5, "clayton"), ("rain", -0.3, "frank")]


def test_reversed_states_keep_the_corner_in_which_extremes_come_together(analyst):
    nodes = [node("surge"), node("gate", GATE, surge=(0.5, "gumbel"))]
    drawing = Drawing(analyst, [*nodes, node("flood", gate=(0.6, "gumbel"))])
    edited = drawing.edit("PATCH", "/nodes/gate", states=["fails", "holds"])
    assert "from “surge” now has Clayton's copula" in edited["notice"]
    assert drawing.arcs("gate") == [("surge", -0.5, "clayton")]
    assert drawing.arcs("flood") == [("gate", -0.6, "gumbel")]
    for evidence in {"surge": 0.9999}, {"flood": 0.9999}:
        found = drawing.post("/condition", evidence=evidence, targets=["gate"])
        assert found["nodes"]["gate"]["probabilities"][0] > 0.9
    drawing.post(f"/changes/{edited['revision']}/undo")
    assert drawing.arcs("gate") == [("surge", 0.5, "gumbel")]


def test_an_undo_of_states_says_what_a_later_copula_has_come_to_mean(analyst):
    drawing = Drawing(analyst, [node("surge"), node("gate", GATE, surge=())])
    edited = drawing.edit("PATCH", "/nodes/gate", states=["fails", "holds"])
    drawing.edit("PUT", "/nodes/gate/parents/surge", copula="clayton")
    notice = drawing.post(f"/changes/{edited['revision']}/undo")["notice"]
    assert "keeps Clayton's copula" in notice
    assert "“gate” being “holds”" in notice


def test_a_new_order_says_when_it_changes_the_law(river, analyst):
    edited = river.edit("PUT", "/nodes/flow/parents", order=["rain", "surge"])
    assert edited["notice"].startswith("This changes the joint distribution")
    assert [arc[::2] for arc in river.arcs("flow")] == [("rain", "normal"), ("surge", "gumbel")]

    upstream = [node("wind"), node("surge", wind=(0.7, "gumbel")), *PLAIN[1:]]
    drawing = Drawing(analyst, upstream)
    assert not drawing.edit("PUT", "/nodes/flow/parents", order=["rain", "surge"])["notice"]
    drawing.edit("POST", "/selection/parent", nodes=["rain"], parent="wind", rank_correlation=0.5)
    assert drawing.edit("PUT", "/nodes/flow/parents", order=["surge", "rain"])["notice"]


@pytest.mark.parametrize(
    ("number", "copula", "turned", "words"),
    [
        (0.5, "gumbel", "gumbel", "joint distribution is the same"),
        (-0.5, "frank", "frank", "joint distribution is the same"),
        (-0.5, "gumbel", "clayton", "It keeps its number. As it is negative, it now has Clayton's"),
        (None, "clayton", "clayton", "Wherever its number is negative, other extremes"),
    ],
)
def test_a_reversed_arc_keeps_its_corner(analyst, number, copula, turned, words):
    drawing = Drawing(analyst, [node("a"), node("b", a=(number, copula))])
    assert words in drawing.edit("POST", "/nodes/b/parents/a/reversal")["notice"]
    assert drawing.arcs("a") == [("b", number, turned)]


def test_a_reversal_does_not_promise_a_distribution_that_it_cannot_keep(river):
    path = "/nodes/flow/parents/surge/reversal"
    asked = river.analyst.edit("POST", river.model, path)
    assert "but not all arcs have that" in refused(asked)
    assert "distribution changes" in river.edit("POST", path, keep="distribution")["notice"]
    assert [arc[::2] for arc in river.arcs("surge")] == [("rain", "normal"), ("flow", "gumbel")]


def test_a_table_names_a_copula_and_never_drops_one_unasked(river):
    row = river.get("/table")["rows"][2]
    assert row["cells"]["parents"] == "surge = 0.5 (Gumbel); rain = 0.3"

    def typed(parents):
        rows = [{"cells": {"id": "flow", "parents": parents}}]
        notes = river.post("/table/preview", rows=rows)["notes"]
        river.edit("PATCH", "/table", rows=rows)
        return notes

    assert "keep copulas that the table does not name" in typed("surge = 0.6; rain clayton")[0]
    assert river.arcs("flow") == [("surge", 0.6, "gumbel"), ("rain", None, "clayton")]
    assert not typed("surge = 0.6 (normal); rain = -0.2 (FRANK)")
    assert river.arcs("flow") == [("surge", 0.6, "normal"), ("rain", -0.2, "frank")]
    river.edit("PATCH", "/table", rows=[row | {"cells": row["cells"] | {"unit": "m3/s"}}])
    assert river.arcs("flow")[0] == ("surge", 0.6, "normal")
    typed("surge\xa0=\xa00,7\xa0( Clayton ); rain = 0.1 (Gumbel’s copula)")
    assert river.arcs("flow") == [("surge", 0.7, "clayton"), ("rain", 0.1, "gumbel")]
    cells = {"id": "rain", "family": "normal", "parameters": "mean\xa0=\xa02;\xa0sd\xa0=\xa03"}
    river.edit("PATCH", "/table", rows=[{"cells": cells}])
    assert "mean = 2; sd = 3" in [
        each["cells"].get("parameters") for each in river.get("/table")["rows"]
    ]


def test_files_carry_it_or_say_that_they_do_not(river, analyst):
    for path in "/export", "/network":
        assert arcs_of(river.get(path), "flow") == FLOW
        assert "copula" not in json.dumps(Drawing(analyst, PLAIN).get(path))
    restored = analyst.upload({"study.zip": analyst.archive(river.model)})
    assert arcs_of(ok(analyst.api.get(restored)), "flow") == FLOW
    omits = {each["format"]: "; ".join(each["omits"]) for each in river.get("/exports")}
    assert "copulas, so that every arc is normal there" in omits["matlatzinca"]
    assert "copula" not in omits["network"] + omits["archive"]


def test_versions_tell_copulas_apart(analyst):
    drawing = Drawing(analyst, PLAIN)

    def saved(name):
        report = ok(analyst.api.get(f"{analyst.version(drawing.model, name)}/report")).text
        return re.search("2-[0-9a-f]{32}", report)[0]

    def fingerprint(copula):
        drawing.edit("PUT", "/nodes/flow/parents/surge", copula=copula)
        return saved(copula)

    normal, gumbel = fingerprint("normal"), fingerprint("gumbel")
    assert normal != gumbel
    page = drawing.text("/difference?since=1")
    assert "the normal copula" in page
    assert "Gumbel's copula" in page
    assert "after other parents" not in page
    origin = next(
        each
        for each in drawing.get("/provenance?target=flow&observed=surge")
        if each["parent"] == "surge"
    )
    assert origin["value"].startswith("0.5, under Gumbel's copula")
    assert origin["copula_set_by"]["edit"].endswith("to Gumbel's copula")
    drawing.post("/versions/1/restore")
    assert drawing.arcs("flow")[0] == ("surge", 0.5, "normal")
    assert saved("Again") == normal


def test_a_number_and_a_copula_are_credited_to_their_own_edits(river):
    def credits():
        found = river.get("/provenance?target=flow&observed=surge")
        origin = next(each for each in found if each["parent"] == "surge")
        return origin["edit"], origin["copula_set_by"]["edit"]

    arc = "Set the arc from “surge” to “flow”"
    river.edit("PUT", "/nodes/flow/parents/surge", copula="frank")
    assert credits() == ("Created the model", f"{arc} to Frank's copula")
    river.edit("PUT", "/nodes/flow/parents/surge", value=0.6)
    assert credits() == (arc, f"{arc} to Frank's copula")


def test_an_erasure_takes_no_copula_for_an_expert(river, analyst):
    river.edit("PUT", "/nodes/flow/parents/rain", copula="clayton")
    river.edit("PATCH", "/nodes/rain", description="As Clayton said.")
    expert = analyst.invite(river.model, "Ann Clayton")
    river.post(f"/experts/{expert.id}/erasure", spellings=["clayton"])
    assert river.arcs("flow")[1] == ("rain", 0.3, "clayton")
    assert "Clayton" not in river.get()["nodes"][1]["description"]
    assert any(each["summary"].endswith("Clayton's copula") for each in river.get("/changes"))


def test_a_job_says_which_copula_it_ran_under(river, analyst):
    def sampled(drawing, **copula):
        job = drawing.post("/jobs", kind="sample", size=20, **copula)
        echoed = analyst.finish(job["id"])["request"]["copula"]
        return echoed, ok(analyst.api.get(f"/jobs/{job['id']}/result")).text

    plain, own = sampled(Drawing(analyst, PLAIN)), sampled(river)
    assert plain == sampled(river, copula="normal")
    assert (plain[0], own[0]) == ("normal", None)
    assert own[1] != plain[1]
    page = river.text("/runs")
    assert "seed 0, each arc's own copula" in page
    assert "seed 0, the normal copula" in page

    file = {"file": ("cases.csv", "surge\n0.9\n")}
    for query, words in [("", "1 arc has Gumbel's"), ("?copula=frank", "Under Frank's copula")]:
        direct = ok(analyst.api.post(f"{river.model}/condition/table{query}", files=file)).text
        job = ok(analyst.api.post(f"{river.model}/jobs/predictions{query}", files=file))
        analyst.finish(job["id"])
        for text in direct, ok(analyst.api.get(f"/jobs/{job['id']}/result")).text:
            assert words in text
            assert text.count("copula") == 1


def test_downloaded_tables_name_their_copulas(river, analyst):
    def title(drawing, **copula):
        job = drawing.post("/jobs", kind="tables", size=2000, method="counting", **copula)
        analyst.finish(job["id"])
        return ok(analyst.api.get(f"/jobs/{job['id']}/result"))["name"]

    assert title(river).endswith("(1 arc has Gumbel's copula)")
    assert title(river, copula="normal").endswith("(Under the normal copula)")
    assert "copula" not in title(Drawing(analyst, PLAIN))


def built(**copulas):
    standard = Normal(mean=0, sd=1)
    flow = beliefvine.Node("flow", standard, parents={"surge": 0.5}, copulas=copulas)
    return beliefvine.build([beliefvine.Node("surge", standard), flow])


def test_the_library_keeps_it_in_files_and_pickles(tmp_path):
    net = built(surge="gumbel")
    beliefvine.save(net, tmp_path / "net.json")
    beliefvine.save_table(net, tmp_path / "net.csv")
    loaded = beliefvine.load(tmp_path / "net.json"), beliefvine.load_table(tmp_path / "net.csv")
    for each in (net, *loaded, pickle.loads(pickle.dumps(net))):
        assert each.copulas == {"surge": {}, "flow": {"surge": "gumbel"}}
        assert repr(each).count("1 arc has Gumbel's copula.") == 1
    assert "Under Frank's copula." in repr(pickle.loads(pickle.dumps(net.under("frank"))))
    assert built().copulas["flow"] == {"surge": "normal"}
    with pytest.raises(InvalidInputError, match="'rain' has a copula, but is not among"):
        built(rain="gumbel")
    with pytest.raises(InvalidInputError, match="Node 'flow': The copula is 'normal'"):
        built(surge="joe")


@pytest.mark.parametrize(
    ("copula", "words"),
    [(None, "1 arc has Gumbel's copula."), ("normal", "Under the normal copula.")],
)
def test_every_result_says_once_which_copula_it_is_under(copula, words):
    net = built(surge="gumbel")
    results = [
        net.condition({"surge": 1}, copula=copula),
        net.condition_batch([{"surge": 1}], copula=copula),
        net.sample(5, copula=copula),
        net.sensitivity("flow", copula=copula),
        net.rank_correlations(copula=copula),
    ]
    for result in results:
        assert words in result.caption
        assert result.caption.count("copula") == 1
    assert "copula" not in built().condition(copula=copula).caption
