"""A workshop: fitting families, cross-validating weights, the roulette and the room."""

import asyncio
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from beliefvine import ExpertStudy, load_study
from beliefvine.fitting.quantile_fits import fit_quantiles
from benchmarks.harness import Row, timed
from benchmarks.panel import large_panel
from benchmarks.serving import served
from tests.browser.chromium import launch
from tests.servers import Analyst, Expert, ok

_CHIP = """(place) => new Promise((done) => {
  const start = performance.now();
  const painted = () => done((performance.now() - start) / 1000);
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(painted));
  }).observe(document.getElementById("preview"), { childList: true });
  document.querySelectorAll(".tray")[place].click();
})"""


def fit_rows() -> Iterator[Row]:
    seconds = timed(lambda: fit_quantiles([0.25, 0.5, 0.75], [12, 20, 34], low=0, high=100))
    yield Row("Fitting seven families to three quartiles", seconds)


def cross_validation_rows() -> Iterator[Row]:
    folder = Path(os.environ["BELIEFVINE_OUTSIDE_DATA"]) / "excalibur"
    with tempfile.TemporaryDirectory() as scratch:
        (large := Path(scratch) / "large.json").write_bytes(large_panel(50, 30, 0))
        for name, path, target in [
            ("`liander`", folder / "liander.dtt", "200 ms"),
            ("`Erie Carps`", folder / "Erie Carps.dtt", ""),
            ("50 experts on 30 seeds", large, ""),
        ]:
            study = load_study(path)

            def validate(study: ExpertStudy = study) -> object:
                return study.with_weights("global", cut_off="optimal").cross_validation

            yield Row(f"Cross-validating {name}, optimised", timed(validate, 3), target=target)
    with served() as analyst:
        files = [folder / f"liander.{ending}" for ending in ("dtt", "rls")]
        model = analyst.upload({file.name: file.read_bytes() for file in files})
        address = f"{model}/cross-validation?weights=global&optimise=true"
        seconds = timed(lambda: ok(analyst.api.get(address)))
        yield Row("· `liander` over the API", seconds, target="200 ms")


def roulette_rows() -> Iterator[Row]:
    file = {"answer_method": "roulette", "nodes": [{"id": "depth", "low": 0, "high": 12}]}
    with served() as analyst, sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 375, "height": 740}, has_touch=True)
        page.goto(analyst.invite(analyst.model(file)).link)
        page.get_by_role("link", name="Start the interview").click()
        page.wait_for_url("**/questions/*")
        bins = np.random.default_rng(1).binomial(11, 0.4, 60).tolist()
        times = [page.evaluate(_CHIP, place) for place in bins]
    work = "A chip placed to its feedback painted, 95th percentile"
    yield Row(work, float(np.quantile(times, 0.95)), target="100 ms")
    yield Row("· median", float(np.median(times)))


async def _reveal(analyst: Analyst, room: str, question: str, experts: list[Expert]) -> float:
    """Each phone asks what `room.js` does: it waits for the pulse, and then fetches its screen."""
    ok(analyst.api.put(room, json={}))
    ok(analyst.api.put(room, json={"question": question}))
    seen = ok(experts[0].api.get("/elicitation/room"))["pulse"]

    async def follow(expert: Expert) -> float:
        path, cookie = f"{expert.base}/room", {"Cookie": f"beliefvine_interview={expert.token}"}
        pulse = ok(await phones.get(f"{path}/pulse", params={"seen": seen}, headers=cookie))
        assert pulse["pulse"] != seen
        assert 'class="own"' in ok(await phones.get(path, headers=cookie)).text
        return time.perf_counter()

    limits = httpx.Limits(max_connections=None)
    async with httpx.AsyncClient(
        base_url=analyst.site.url, timeout=60, trust_env=False, limits=limits
    ) as phones:
        arrivals = asyncio.gather(*map(follow, experts))
        await asyncio.sleep(2)  # for all to be waiting
        start = time.perf_counter()
        ok(await asyncio.to_thread(analyst.api.post, f"{room}/reveal", json={"question": question}))
        return max(await arrivals) - start


def room_rows() -> Iterator[Row]:
    with served() as analyst:
        model = analyst.model({"nodes": [{"id": f"depth{n}", "low": 0} for n in range(20)]})
        experts = [analyst.invite(model, f"Expert {n}") for n in range(50)]
        for expert, median in zip(experts, np.random.default_rng(1).uniform(2, 9, 50), strict=True):
            expert.quantiles("depth0", median / 2, median, 1.7 * median)
        question = experts[0].question("depth0")["id"]
        times = [
            asyncio.run(_reveal(analyst, f"{model}/room", question, experts)) for _ in range(5)
        ]
    yield Row("A reveal to the last of 50 phones' screens", float(np.median(times)), target="1 s")


def run() -> Iterator[Row]:
    yield from fit_rows()
    yield from cross_validation_rows()
    yield from roulette_rows()
    yield from room_rows()
