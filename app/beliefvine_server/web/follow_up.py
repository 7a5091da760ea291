"""A follow-up: the request by which static/js/pending.js fills in what a page left pending.

It has the page's address, and headers that name some nodes and one region of the page.
"""

import asyncio
from collections.abc import AsyncIterator
from threading import Event
from typing import Annotated, Literal, NamedTuple
from urllib.parse import unquote

from fastapi import Depends, Header, Request

MOST_NODES = 16

Region = Literal["stage", "sidebar"]


class FollowUp(NamedTuple):
    nodes: list[str]
    region: Region
    hung_up: Event  # set once the page has moved on, so that the work need not hold a turn


async def _follow_up(
    request: Request,
    nodes: Annotated[str, Header(alias="Beliefvine-Resolve")] = "",  # ids, with commas between
    region: Annotated[Region, Header(alias="Beliefvine-Region")] = "stage",
) -> AsyncIterator[FollowUp | None]:
    if not nodes:
        yield None
        return
    hung_up = Event()

    async def listen() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        hung_up.set()

    listening = asyncio.create_task(listen())
    try:
        yield FollowUp([*map(unquote, nodes.split(",")[:MOST_NODES])], region, hung_up)
    finally:
        listening.cancel()


AnyFollowUp = Annotated[FollowUp | None, Depends(_follow_up, scope="function")]
