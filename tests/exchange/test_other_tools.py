import io
import json
import zipfile

import pytest

from beliefvine.io.tools.assessments import distinct
from tests.networks import outside
from tests.servers import ok, refused

DTT = """\
* CLASS ASCII OUTPUT FILE. NQ=   3   QU=   5  50  95
    1    Ann B    1    uni log 5 % uni  1.00000E+0000  2.00000E+0000  3.00000E+0000 Débit 1 2 3
    1    Ann B    2        Target$ LOG  1.00000E-0002  1.00000E-0001  1.00000E+0000
    2        2    1    uni log 5 % UNI -9.99500E+0002  2.00000E+0000  4.00000E+0000
    2        2    2        Target$ log  2.00000E-0002  2.00000E-0001  2.00000E+0000
"""
RLS = """\
    1        Target$ -9.99600E+0002 LOG
    2    uni log 5 %  2.50000E+0000 UNI
"""


def upload(analyst, dtt=DTT, rls=RLS):
    files = [
        ("files", (name, text.encode("cp1252"))) for name, text in [("a.DTT", dtt), ("a.rls", rls)]
    ]
    return analyst.api.post("/imports", files=files)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_excalibur_is_read_by_columns_and_joined_by_id(analyst, ending):
    model = f"/models/{ok(upload(analyst, DTT.replace(chr(10), ending)))['id']}"
    (seed,), (node,) = (ok(analyst.api.get(model))[part] for part in ("seeds", "nodes"))
    assert (seed["label"], seed["realisation"], seed["description"]) == (
        "uni log 5 %",
        2.5,
        "Débit 1 2 3",
    )
    assert (node["id"], node["scale"]) == ("Target", "log")
    spreads = ok(analyst.api.get(f"{model}/answers"))
    assert [[each["name"] for each in spread["experts"]] for spread in spreads] == [
        ["Ann B"],
        ["Ann B", "2"],
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("NQ=   3", "NQ=   4", "Line 1 of a.DTT must state the quantiles"),
        ("1.00000E-0001", "1.0000OE-0001", "Line 3 of a.DTT: '1.0000OE-0001' is not a number"),
        ("1.00000E-0001", "1.00000E+0001", "Line 3 of a.DTT: High (95%) cannot be below Median"),
        (
            "2.00000E-0002",
            "-1",
            "Line 5 of a.DTT: These values do not work for “Target$”. On a log",
        ),
        ("  2.00000E-0001  2.00000E+0000", "", "Line 5 of a.DTT is cut short"),
        (DTT.splitlines()[-1], "", "Line 4 of a.DTT: the lines of '2' end without 'Target$'"),
        ("2.00000E-0001  2.00000E+0000\n", "2.00000E-0001  2.00000E+00", "cut short in its last"),
        ("Target$ log", "Target$ uni", "Line 5 of a.DTT: 'Target$' has another scale"),
        ("uni log 5 %", "another one", "Line 2 of a.rls: 'uni log 5 %' is not in a.DTT"),
    ],
)
def test_a_damaged_or_mismatched_study_is_refused_whole_naming_the_line(analyst, old, new, cause):
    assert cause in refused(upload(analyst, DTT.replace(old, new)))
    assert ok(analyst.api.get("/models")) == []


def test_half_a_study_and_an_oversized_zip_are_refused(analyst):
    assert "both together" in refused(analyst.api.post("/imports", files={"files": ("a.dtt", DTT)}))
    assert "a.rls is empty" in refused(upload(analyst, rls=""))
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.dtt", b" " * 50_000_001)
    assert "50 MB" in refused(analyst.api.post("/imports", files={"files": out.getvalue()}), 413)
    assert "damaged" in refused(analyst.api.post("/imports", files={"files": out.getvalue()[:99]}))


def test_an_export_keeps_the_scores_and_says_what_it_cannot_carry(analyst):
    model = analyst.model("panel")
    for format in ("anduryl", "excalibur"):
        response = ok(analyst.api.get(f"{model}/export?format={format}"), raw=True)
        omits = response.headers["beliefvine-omits"]
        assert "arcs" in omits
        assert ("bounds" in omits) == (format == "excalibur")
        ours, again = (
            ok(analyst.api.get(f"{path}/scores"))["experts"]
            for path in (model, analyst.upload({"export": response.content}))
        )
        assert len({each["name"] for each in again}) == 5
        for part in ["calibration"] + ["information"] * (format == "anduryl"):
            assert [each[part] for each in again] == [each[part] for each in ours]


def test_shortened_ids_do_not_collide():
    assert distinct(["Hours of sleep", "Hours of sleeping", "hours of sleep"], 14) == [
        "Hours of sleep",
        "Hours of sle~2",
        "hours of sle~3",
    ]


def test_matlatzinca_in_and_out(analyst):
    original = json.loads(outside("networks/matlatzinca_axle_loads.json").read_text())
    model = analyst.upload({"axles.json": json.dumps(original).encode()})
    stated = ok(analyst.api.get(f"{model}/nodes/W/parents"))
    for ours, theirs in zip(stated, original["nodes"][0]["edges"], strict=True):
        assert ours["answers"]["unconditional"] == pytest.approx(theirs["rank_corr"], abs=1e-9)
    written = ok(analyst.api.get(f"{model}/export?format=matlatzinca"))
    for ours, theirs in zip(written["nodes"], original["nodes"], strict=True):
        assert set(ours) == set(theirs)
        assert all(
            a.items() <= b.items() for a, b in zip(ours["edges"], theirs["edges"], strict=True)
        )
