"""The Chromium on PATH, for the tests and the benchmarks."""

import shutil

import pytest

NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome"]


def launch(playwright):
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if not path:
        pytest.skip("there is no Chromium on PATH")
    names = "--host-resolver-rules=MAP room.test 127.0.0.2"  # for a page that is no secure context
    return playwright.chromium.launch(executable_path=path, args=["--disable-quic", names])


def sign_in(context, analyst):
    context.add_cookies([{"name": "beliefvine", "value": analyst.cookie, "url": analyst.site.url}])
