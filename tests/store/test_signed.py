"""A study of the first release: its version and round stay as they were, and the rest moves on."""

import gzip
import json

import pytest
from scipy import stats

from beliefvine.io.native.opening import open_study
from beliefvine.study.resolve import resolve
from tests.document.archives import (
    FACTS,
    SIGNED_ARCHIVE,
    SIGNED_FINGERPRINT,
    VARIED_ARCHIVE,
    VARIED_FACTS,
    document_in,
    printed_on,
)
from tests.released import assert_as_released, released_sample
from tests.servers import ok, refused
from tests.store.make_signed import DIKE, QUERY, SIGNED
from tests.store.make_varied import VARIED
from tests.store.test_stored import assert_holds, copy_to_postgresql


def sample_in(opened):
    network = resolve(opened.study, opened.source.within_study).network
    return released_sample(network, QUERY["evidence"])


def assert_the_past_stays(api, model):
    archive = ok(api.get(f"{model}/export?format=archive")).content
    sample = sample_in(open_study(archive, version=1, source="pool"))
    for at, source in [("@1", "pool"), ("", "round:1")]:
        network = ok(api.get(f"{model}{at}/network", params={"source": source}))
        assert_holds(network["nodes"][:3], FACTS["network"][:3], source)  # the pooled ones
        found = ok(api.post(f"{model}{at}/condition", json=QUERY | {"source": source}))
        assert_as_released(found["nodes"], FACTS["nodes"], sample)
    assert_holds(ok(api.get(f"{model}@1/scores"))["decision_maker"], FACTS["decision_maker"], "")
    assert printed_on(ok(api.get(f"{model}@1/report")).text) == SIGNED_FINGERPRINT
    assert ok(api.get(f"{model}/versions"))["approved"] == 1


def assert_the_study_moves(api, model):
    (entry, *_), review = ok(api.get(f"{model}/changes")), ok(api.get(f"{model}/versions"))
    assert entry["summary"].startswith("Upgraded the study.")
    assert "Check the formula of “capped”: a comma" in entry["summary"]
    assert not entry["can_undo"]
    assert review["is_unreviewed"]

    first, second = ok(api.get(f"{model}/experts"))
    assert (first["questions"]["stale"], second["questions"]["stale"]) == (0, 1)
    assert "given again: 1 of E2." in ok(api.get(f"{model}/pool"))["weighting"]
    (changed,) = ok(api.get(f"{model}/difference?since=1"))["answers"]
    assert changed["questions"] == ["rain → cost"]
    nodes = ok(api.post(f"{model}/condition", json={"source": "pool"}))["nodes"]
    scored = ok(api.get(f"{model}/scores"))["decision_maker"]["quantiles"]
    for id in ("surge", "rain", "cost"):
        assert nodes[id]["quantiles"] == pytest.approx(scored[id])
    assert nodes["delay"]["mean"] == pytest.approx(stats.truncnorm(-1, 1e9, 2, 2).mean())
    assert nodes["claims"]["mean"] == pytest.approx(11)
    assert nodes["depth"]["mean"] == pytest.approx(26)
    for id in ("dredging", "capped"):  # a stored formula keeps its meaning
        assert nodes[id]["quantiles"] == FACTS["nodes"][id]["quantiles"]
    assert "Deep" in [each["name"] for each in ok(api.get(f"{model}/scenarios"))]


def serve_backup(site, folder, tmp_path):
    backup = tmp_path / "backup.sqlite3"
    backup.write_bytes(gzip.decompress((folder / "backup.sqlite3.gz").read_bytes()))
    if site.database.is_sqlite:
        assert site.run("restore", backup).returncode == 0
    else:
        copy_to_postgresql(backup, site.database, "0001")
    site.serve()


@pytest.mark.slow
def test_a_database_is_upgraded_to_the_same_study_as_its_archive(fresh_site, tmp_path):
    serve_backup(fresh_site, VARIED, tmp_path)
    api, model = fresh_site.api(VARIED_FACTS["token"]), VARIED_FACTS["model"]
    reports = [ok(api.get(f"{model}@{number}/report")).text for number in (1, 2, 3)]
    assert list(map(printed_on, reports)) == VARIED_FACTS["printed"]
    migrated = document_in(ok(api.get(f"{model}/export?format=archive")).content)
    read = document_in(VARIED_ARCHIVE)
    upgrade = read.changes[-1].replace(at=migrated.changes[-1].at)
    assert migrated == read.replace(changes=(*read.changes[:-1], upgrade))


@pytest.mark.slow
def test_a_backup_is_restored_and_upgraded(fresh_site, tmp_path):
    serve_backup(fresh_site, SIGNED, tmp_path)
    api = fresh_site.api(FACTS["token"])
    assert_the_past_stays(api, FACTS["model"])
    assert_the_study_moves(api, FACTS["model"])


def test_an_archive_is_upgraded_once(analyst):
    model = analyst.upload({"study.zip": SIGNED_ARCHIVE})
    archive = analyst.archive(model)
    copy = analyst.upload({"study.zip": archive})
    assert analyst.archive(copy) == archive
    assert_the_past_stays(analyst.api, copy)
    assert_the_study_moves(analyst.api, copy)


def test_the_network_file_of_an_old_version_gives_its_numbers(analyst):
    model = analyst.upload({"study.zip": SIGNED_ARCHIVE})
    file = ok(analyst.api.get(f"{model}@1/network?source=pool"))
    copy = analyst.model(file)
    found = ok(analyst.api.post(f"{copy}/condition", json=QUERY | {"source": "model"}))["nodes"]
    by_name = {"probabilities": FACTS["nodes"]["depth"]["probabilities"]}  # so its values differ
    sample = sample_in(open_study(json.dumps(file).encode()))
    assert_as_released(found, FACTS["nodes"] | {"depth": by_name}, sample)


def test_a_network_file_of_the_release_keeps_its_formulas(analyst):
    file = {"format": 1, "cases": "cases", "levels": [0.05, 0.5, 0.95], "nodes": FACTS["network"]}
    model = analyst.model(file)
    (entry,) = ok(analyst.api.get(f"{model}/changes"))
    assert "the formulas of “dredging” and “capped”" in entry["summary"]
    assert "the marginals of “delay” and “width”" in entry["summary"]
    copy = analyst.model(ok(analyst.api.get(f"{model}/network")))
    for each in (model, copy):
        nodes = ok(analyst.api.post(f"{each}/condition", json=QUERY | {"source": "model"}))["nodes"]
        for id in ("cost", "dredging", "capped"):
            assert nodes[id]["quantiles"] == pytest.approx(FACTS["nodes"][id]["quantiles"])
        assert nodes["claims"]["mean"] == pytest.approx(11)


def test_an_export_whose_formula_uses_the_names_of_states_is_not_taken_for_an_old_one(analyst):
    model = analyst.model({"nodes": DIKE["nodes"][6:8]})
    copy = analyst.model(ok(analyst.api.get(f"{model}/network")))
    found = ok(analyst.api.post(f"{copy}/condition", json={}))["nodes"]["dredging"]
    assert found["quantiles"] == [1000, 2000, 5000]


def test_a_restored_version_is_held_to_todays_rules_and_needs_a_new_approval(analyst):
    model = analyst.upload({"study.zip": SIGNED_ARCHIVE})
    ok(analyst.api.post(f"{model}/versions/1/restore"))
    expert = ok(analyst.api.get(f"{model}/experts"))[1]
    assert "rain" in refused(analyst.api.get(f"{model}/network?source={expert['source']}"), 409)
    assert ok(analyst.api.get(f"{model}/versions"))["is_unreviewed"]
    nodes = ok(analyst.api.post(f"{model}/condition", json={"source": "pool"}))["nodes"]
    assert [nodes[id]["mean"] for id in ("claims", "depth")] == pytest.approx([11, 26])
    assert nodes["delay"]["quantiles"][0] > 0
    assert_the_past_stays(analyst.api, model)
