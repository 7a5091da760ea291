import io

import openpyxl
import pytest

from tests.servers import ok, refused

FILE = {
    "nodes": [
        {"id": "a", "label": "Débit"},
        {"id": "b", "label": "=1+1"},
        {"id": "c", "parents": [{"id": "a"}, {"id": "b"}]},
    ]
}
CLEAN = """\
Expert,Question,Given,Method,Value,5%,50%,95%,Rationale
Zoë,a,,,,0.5,1.250,1200.5,"Señal, débil"
Zoë,a -> c,b,exceedance,0.8,,,,
Zoë,b -> c,,exceedance,0.7,,,,
Zoë,c,,unknown,,,,,
"""
EUROPEAN = """\
Answers of the workshop;;;;;;;;

EXPERT;question ;given;method;value;5 %;50 %;95 %;rationale
Zoë;Débit;;;;0,5;1,250;1.200,5;Señal, débil
;;;;;;;;
zoë;A → C;B;Exceedance;80%;;;;
Zoë;b -> c;;exceedance;0,7;;;;
Zoë;c;;Unknown;;;;;
"""


def upload(analyst, model, content):
    return analyst.api.post(f"{model}/answers", files={"file": ("a.csv", content)})


def said(analyst, model):
    parts = "method", "value", "values", "rationale"
    return [
        (
            expert["name"],
            q["node"],
            q["parent"],
            q["state"],
            q["rank_correlation"],
            *map((q["answer"] or {}).get, parts),
        )
        for expert in ok(analyst.api.get(f"{model}/experts"))
        for q in ok(analyst.api.get(f"{model}/experts/{expert['id']}/answers"))["questions"]
    ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        EUROPEAN.replace("→", "->").replace("\n", "\r\n").encode("cp1252"),
        EUROPEAN.replace(";", "\t").encode("utf-16"),
    ],
    ids=range(4),
)
def test_a_sheet_reads_as_people_save_it(analyst, content):
    model = analyst.model(FILE)
    assert ok(upload(analyst, model, content)) == {
        "answers": 4,
        "unchanged": 0,
        "new_experts": ["Zoë"],
        "left_out": [],
    }
    a, _, c, first, second = said(analyst, model)
    assert a[-2:] == ([0.5, 1.25, 1200.5], "Señal, débil")
    assert c[3] == "skipped"
    assert (first[2], second[2], second[4]) == ("b", "a", pytest.approx(0.367, abs=1e-3))
    again = ok(upload(analyst, model, content))
    assert (again["answers"], again["unchanged"], again["new_experts"]) == (0, 4, [])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.8", "0.3", "Line 3 of a.csv: By the exceedance method, 0.3 is not feasible"),
        ("Zoë,c,", "Zoë,d,", "Line 5 of a.csv: There is no node or seed 'd'"),
        ("Zoë,c,", "Zoë,a,", "Line 5 of a.csv: This question was answered before. See Line 2"),
        ("1200.5", "", "Line 2 of a.csv: Give exactly the quantiles"),
        ("95%", "90%", "5%, 50%, 95%"),
        ("1200.5", "many", "Line 2 of a.csv: 'many' is not a number"),
        ('"Señal, débil"', "Señal, débil", "Line 2 of a.csv has more cells"),
        ("c,,exceedance", "c,a,exceedance", "the others put it after"),
        ("Value", "Answer", "Line 3 of a.csv: It is not clear what the number under 'answer' is"),
        ("a -> c", "c -> a", "no arc from 'c' to 'a'"),
        ("Expert,", "Who,", "no header with the columns Expert and Question"),
    ],
)
def test_a_fault_in_any_row_refuses_the_sheet(analyst, old, new, cause):
    model = analyst.model(FILE)
    assert cause in refused(upload(analyst, model, CLEAN.replace(old, new).encode()))
    assert said(analyst, model) == []


def test_a_number_that_the_sheet_does_not_settle_is_asked_about(analyst):
    content = b"Expert;Question;5;50;95\nA;a;1;1,200;3000"
    assert "1200 or 1.200" in refused(upload(analyst, analyst.model(FILE), content))


def test_answers_go_out_to_xlsx_as_text_and_come_back(analyst):
    model, other = analyst.model(FILE), analyst.model(FILE)
    ok(upload(analyst, model, CLEAN.encode()))
    analyst.invite(model, "=cmd()").quantiles("b", 0.1 + 0.2, 1, 2, rationale="=SUM(A1)")
    content = ok(analyst.api.get(f"{model}/export?format=xlsx")).content
    book = openpyxl.load_workbook(io.BytesIO(content))
    assert "f" not in {cell.data_type for row in book["Answers"] for cell in row}
    assert ok(upload(analyst, model, content))["answers"] == 0
    ok(upload(analyst, other, content))
    assert said(analyst, other) == said(analyst, model)


def test_a_sheet_from_before_a_change_of_unit_is_refused(analyst):
    model = analyst.model(FILE)
    ok(analyst.edit("PATCH", model, "/nodes/a", unit="min"))
    content = b"Expert,Question,Unit,5%,50%,95%\nA,a,h,1,2,3"
    assert "is in h, but the model asks for min" in refused(upload(analyst, model, content))


def test_a_number_with_another_mark_than_the_rest_is_asked_about(analyst):
    content = b"Expert;Question;P5;P50;P95\nA;a;1.125;2.375;3.625\nA;b;1,5;2;3"
    assert "Is '1.125' 1125?" in refused(upload(analyst, analyst.model(FILE), content))


def test_percent_cells_and_every_tab_of_a_workbook_are_read(analyst):
    model, book, out = (
        analyst.model({"nodes": [{"id": "a", "unit": "%"}]}),
        openpyxl.Workbook(),
        io.BytesIO(),
    )
    for name in "AB":
        sheet = book.create_sheet(name)
        sheet.append(["Expert", "Question", 0.05, 0.5, 0.95])
        sheet.append([name, "a", 0.07, 0.21, 0.34])
        for cell in sheet[2][2:]:
            cell.number_format = "0%"
    book.save(out)
    ok(upload(analyst, model, out.getvalue()))
    assert [row[-2] for row in said(analyst, model)] == [[7, 21, 34]] * 2


def test_an_older_sheet_undoes_no_newer_answer_and_adds_no_renamed_expert(analyst):
    model = analyst.model(FILE)
    expert, _ = analyst.invite(model, "Ann"), analyst.invite(model, "Other")
    expert.quantiles("a", 2, 4, 8)
    content = ok(analyst.api.get(f"{model}/export?format=xlsx&source={expert.source}")).content
    expert.quantiles("a", 20, 40, 80)
    assert ok(upload(analyst, model, content))["answers"] == 0

    book, edited = openpyxl.load_workbook(io.BytesIO(content)), io.BytesIO()
    assert {row[0].value for row in book["Answers"]} == {"Expert", "Ann"}
    book["Answers"]["L2"] = 9
    book.save(edited)
    assert "answered this anew" in refused(upload(analyst, model, edited.getvalue()))
    ok(analyst.api.patch(f"{model}/experts/{expert.id}", json={"name": "Dr Ann"}))
    assert "who is Dr Ann in this model" in refused(upload(analyst, model, content))
    assert expert.question("a")["answer"]["values"] == [20, 40, 80]


def test_a_sheet_confirms_an_answer_in_a_new_round_and_keeps_its_rationale(analyst):
    model = analyst.model(FILE)
    expert = analyst.invite(model, "Ann")
    expert.quantiles("a", 2, 4, 8, rationale="Because")
    ok(analyst.api.post(f"{model}/rounds", json={}))
    ok(upload(analyst, model, b"Expert,Question,5,50,95,Confirm\nAnn,a,2,4,8,x"))
    answer = expert.question("a")["answer"]
    assert (answer["round"], answer["rationale"]) == (2, "Because")


def test_a_sheet_asks_and_takes_what_the_interview_does_and_can_be_corrected(analyst):
    soil = {"id": "soil", "states": ["sand", "clay", "peat"], "description": "At the toe."}
    model = analyst.model({"nodes": [{"id": "a"}, soil, {"id": "c", "parents": [{"id": "a"}]}]})
    analyst.invite(model, "Zoë")
    book = openpyxl.load_workbook(
        io.BytesIO(analyst.api.get(f"{model}/export?format=xlsx").content)
    )
    header, *body = book.active.rows
    rows = {row[2].value: dict(zip((c.value for c in header), row, strict=True)) for row in body}
    assert rows["soil"]["Definitions"].value == "soil: At the toe."

    def filled(counts):
        rows["soil"]["Value"].value, rows["a -> c"]["Value"].value = counts, 75
        rows["a -> c"]["Method"].value = "Out of 100"
        book.save(out := io.BytesIO())
        return upload(analyst, model, out.getvalue())

    assert "add up to 90" in refused(filled("20; 30; 40"))
    assert ok(filled("20; 30; 50"))["answers"] == 2
    assert ok(filled("10; 40; 50"))["answers"] == 1
    assert "anew" in refused(filled("20; 30; 50"))
    assert "[0.1, 0.4, 0.5]" in str(said(analyst, model))
    assert "0.75" in str(said(analyst, model))
