"""A stored model, edited through its table."""

import csv
import io

import openpyxl
import pytest

from tests.model_table.tables import EVERY_KIND, NORMAL, cost_lines
from tests.servers import ok, refused

PAIR = {
    "nodes": [
        {"id": "a", "label": "Load", "unit": "m", "marginal": NORMAL},
        {"id": "b", "parents": [{"id": "a", "rank_correlation": 0.5}], "marginal": NORMAL},
        {"id": "c", "formula": "a + b"},
    ]
}


class Table:
    def __init__(self, analyst, document):
        self.api, self.model = analyst.api, analyst.model(document)

    def state(self):
        return ok(self.api.get(self.model))

    def download(self, format="csv", kind="nodes"):
        query = {"format": format, "kind": kind}
        return ok(self.api.get(f"{self.model}/table/file", params=query), raw=True).content

    def upload(self, content, kind="nodes"):
        path = f"{self.model}/table/file?kind={kind}"
        return ok(self.api.post(path, files={"file": ("table", content)}))["rows"]

    def preview(self, rows, **more):
        return ok(self.api.post(f"{self.model}/table/preview", json={"rows": rows, **more}))

    def apply(self, rows, **more):
        body = {"rows": rows, "revision": self.state()["revision"], **more}
        return self.api.patch(f"{self.model}/table", json=body)

    def cells(self, kind="nodes"):
        rows = ok(self.api.get(f"{self.model}/table?kind={kind}"))["rows"]
        return {row["cells"]["id"]: row["cells"] for row in rows}


def rows(*cells):
    return [{"cells": each} for each in cells]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_download_that_comes_back_changes_nothing(analyst, format):
    table = Table(analyst, EVERY_KIND)
    before = table.state()
    for kind in ("nodes", "seeds"):
        sent = table.upload(table.download(format, kind), kind)
        assert len(sent) == len(EVERY_KIND[kind])
        for each in (sent, rows(*(row["cells"] for row in sent))):
            found = table.preview(each, kind=kind)
            assert [found[part] for part in ("changes", "faults", "notes")] == [[], [], []]
            assert ok(table.apply(each, kind=kind))["summary"] == "Nothing changed"
    assert table.state() == before


def test_text_is_never_a_formula(analyst):
    table = Table(analyst, EVERY_KIND)
    sheet = openpyxl.load_workbook(io.BytesIO(table.download("xlsx"))).active
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    cells = {cell for row in csv.reader(io.StringIO(table.download().decode())) for cell in row}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-1.0"}


def test_an_edit_leaves_what_has_no_column_and_is_undone_in_one_step(analyst):
    table = Table(analyst, EVERY_KIND)
    before = table.state()["nodes"]
    sent = [{"id": node["id"], "definition": "New"} for node in before]
    edited = ok(table.apply(rows(*sent, {"label": "Added", "parents": "cut"})))
    assert edited["summary"] == "In the table, added “Added” and edited 13 nodes"

    def without(nodes, *names):
        return [{k: v for k, v in each.items() if k not in (*names, "revision")} for each in nodes]

    words = "description", "meaning"
    assert without(table.state()["nodes"][:-1], *words) == without(before, *words)
    assert table.state()["nodes"][-1]["ask"] == {"marginal": True, "arcs": True}
    ok(table.api.post(f"{table.model}/changes/{edited['revision']}/undo"))
    assert without(table.state()["nodes"]) == without(before)


def test_an_old_download_undoes_no_newer_edit(analyst):
    table = Table(analyst, PAIR)
    old = table.download()
    ok(analyst.edit("PATCH", table.model, "/nodes/a", id="x", marginal={**NORMAL, "sd": 9}))
    ok(analyst.edit("DELETE", table.model, "/nodes/c"))
    ok(table.apply(table.upload(old.replace(b"Load", b"Weight"))))
    assert list(now := table.cells()) == ["x", "b"]
    assert (now["x"]["label"], now["x"]["parameters"][-6:]) == ("Weight", "sd = 9")

    sent = table.upload(old.replace(b"sd = 2", b"sd = 3"))
    assert "sd = 9" in refused(table.apply(sent))
    ok(table.apply(sent, conflicts="model"))
    assert [each["parameters"][-1] for each in table.cells().values()] == ["9", "3"]
    ok(table.apply(sent, conflicts="table"))
    assert [each["parameters"][-1] for each in table.cells().values()] == ["3", "3"]
    late = table.apply(rows({"id": "x", "label": "Late"}), revision=2)
    assert refused(late, 409).endswith("Preview the table again.")


def test_a_new_id_is_followed_and_a_copied_row_is_a_new_node(analyst):
    table = Table(analyst, PAIR)
    a, b, _ = table.upload(table.download())
    copy = {**b, "cells": {**b["cells"], "id": "d", "parents": "x = 0.1"}}
    a["cells"]["id"], b["cells"]["label"] = "x", "Second"
    ok(table.apply([copy, a, b]))
    now = table.cells()
    assert [now[id]["parents"] for id in "bd"] == ["x = 0.5", "x = 0.1"]
    assert (now["b"]["label"], now["c"]["formula"]) == ("Second", "x + b")


def test_new_words_ask_about_their_meaning(analyst):
    table = Table(analyst, {"nodes": [{"id": "a", "label": "Load", "unit": "m", "low": 0}]})
    expert = analyst.invite(table.model)
    expert.quantiles("a", 1, 2, 3)
    sent = rows({"id": "a", "unit": "cm"})
    question = table.preview(sent)["question"]
    assert "1 answer will be asked again" in question["detail"]
    assert [each["label"] for each in question["choices"]] == ["Wording only", "New meaning"]
    assert table.preview(sent, wording_only=True)["stale"] == []
    found = table.preview(sent, wording_only=False)
    assert found["changes"][0]["cells"] == {"unit": ["m", "cm"], "lower_bound": ["0", ""]}
    assert [each["question"] for each in found["stale"]] == [expert.question("a")["id"]]
    assert "1 answer" in ok(table.apply(sent, wording_only=False))["notice"]
    assert expert.question("a")["state"] == "stale"


FAULTS = [
    ({"label": "N", "low": "1", "middle": "x", "high": "3"}, "middle", "not a number"),
    ({"label": "N", "low": "5", "middle": "2", "high": "9"}, "low", "must rise"),
    ({"label": "N", "low": "1", "high": "9"}, "middle", "missing"),
    ({"label": "N", "family": "cauchy", "middle": "1", "low": "0"}, "family", "no family"),
    ({"label": "N", "family": "normal", "parameters": "mean 1"}, "parameters", "sd"),
    ({"label": "N", "chance": "20"}, "chance", "20%"),
    ({"label": "N", "parents": "z = 0.2"}, "parents", "id or label"),
    ({"label": "N", "parents": "a = 1.2"}, "parents", "between -1 and 1"),
    ({"label": "N", "formula": "a + z"}, "formula", "z"),
    ({"label": "N", "scale": "cubic"}, "scale", "log"),
    ({"id": "a", "parents": "b"}, "parents", "cycle"),
    ({"id": "a", "group": "c"}, "group", "both"),
    ({"id": "first"}, "id", "earlier row"),
    ({"id": "2x"}, "id", "letter"),
    ({"unit": "m"}, "label", "label or an id"),
]


def test_a_fault_names_its_row_and_column(analyst):
    table = Table(analyst, PAIR)
    for cells, column, words in FAULTS:
        (fault,) = table.preview(sent := rows({"id": "first"}, cells))["faults"]
        assert (fault["row"], fault["column"]) == (1, column)
        assert words in fault["reason"]
        assert refused(table.apply(sent)).startswith("Row 2")
    assert table.state()["revision"] == 1


def test_a_later_line_joins_the_total(analyst):
    table, text = Table(analyst, {}), cost_lines(3)[1]
    ok(table.apply(table.upload(text), points="p10_mode_p90", total=True))
    sent = table.upload(text + "Extra,1,2,4\n")
    assert table.preview(sent)["question"]
    edited = ok(table.apply(sent, points="p10_mode_p90"))
    assert [node["id"] for node in edited["nodes"]] == ["extra"]
    assert "now includes “Extra”" in edited["notice"]
    assert (
        "does not include “Fee”"
        in table.preview(rows({"label": "Fee", "middle": "5k"}))["notes"][0]
    )


def test_seeds_come_in_the_same_way(analyst):
    table = Table(analyst, {})
    text = "Question\tUnit\tTrue value\nShare of wet days\t%\t12%\nDepth\tm\t\n"
    ok(table.apply(table.upload(text, "seeds"), kind="seeds"))
    ok(table.apply(table.upload("Label,Realisation\nDepth,4.5", "seeds"), kind="seeds"))
    assert [each["realisation"] for each in table.cells("seeds").values()] == ["12", "4.5"]


def test_an_import_asks_and_can_still_take_the_rows_as_data(analyst):
    def send(**fields):
        return analyst.api.post(
            "/imports", files={"files": ("a.csv", cost_lines(30)[1])}, data=fields
        )

    choices = [each["fields"] for each in send().json()["choices"]]
    assert (choices[0], choices[-1]) == ({"points": "pert"}, {"holds": "data"})
    created = [ok(send(holds="data")), ok(send(points="pert", total="true"))]
    counts = [len(ok(analyst.api.get(f"/models/{each['id']}"))["nodes"]) for each in created]
    assert counts == [3, 31]


def test_a_version_has_its_own_table_which_cannot_be_edited(analyst):
    table = Table(analyst, PAIR)
    analyst.version(table.model)
    ok(table.apply(sent := rows({"id": "a", "label": "Later"})))
    table.model += "@1"
    assert table.cells()["a"]["label"] == "Load"
    assert b"Load" in table.download()
    refused(table.apply(sent), 409)
