"""The manual's examples work, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from app.engine.formula import FUNCTIONS
from app.engine.marginals import SIMPLE_FAMILIES
from app.settings import Settings
from tests.servers import ok

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")


def example(name, language):
    return re.search(f"```{language}\n(.*?)```", page(name), re.S)[1]


def test_the_client_example_runs(analyst):
    environment = {
        **os.environ,
        "SERVER": analyst.site.url,
        "TOKEN": analyst.token,
        "NO_PROXY": "*",
    }
    printed = subprocess.check_output(
        [sys.executable, "-c", example("api", "python")], env=environment
    )
    low, median, high = json.loads(printed)
    assert 1 < low < median < high < 4
    assert median == pytest.approx(2)


def test_the_files_that_are_shown_are_read(analyst):
    model = analyst.model(json.loads(example("formats", "json")))
    assert len(ok(analyst.api.get(model))["nodes"]) == 4
    table = {"file": ("cases.csv", example("exploring", "csv"))}
    assert (
        "autumn"
        in ok(analyst.api.post(f"{analyst.model('sluice')}/condition/table", files=table)).text
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("modelling", FUNCTIONS),
        ("formats", SIMPLE_FAMILIES),
        ("server", [*map(str.upper, Settings.model_fields)]),
    ],
)
def test_lists_are_complete(name, words):
    assert set(words) <= set(re.findall(r"\w+", page(name)))


def test_links_lead_somewhere():
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(
            r"\]\(([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")
        ):
            target = path.parent / file if file else path
            assert target.exists(), (path, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
                assert anchor in [re.sub(r"\W+", "-", each.lower()) for each in headings], anchor
