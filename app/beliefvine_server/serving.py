"""The HTTP server, and its second address on the room's network."""

import socket
from ipaddress import IPv4Address

import uvicorn

from beliefvine.errors import InvalidInputError
from beliefvine_server.addresses import own_addresses, room_address
from beliefvine_server.settings import Settings
from beliefvine_server.store.watching import RoomWatch

EXPOSURE = """\
Experts' phones reach this computer at {room}, and new links and cards use that address.
  Anyone on that network can reach the interviews, each of which opens only with its link or card.
  Signing in and the team's pages stay at {own}, on this computer alone.
  Nothing is encrypted. Whoever can listen in on that network can read answers and briefings, and
  copy a link. So use a network of your own with a password, and not a guest network."""


class HttpServer(uvicorn.Server):
    """It lets go of the phones that wait for a room, which would hold up its shutdown."""

    def __init__(self, config: uvicorn.Config, rooms: RoomWatch) -> None:
        super().__init__(config)
        self._rooms = rooms

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._rooms.stop()
        await super().shutdown(sockets)


def room_host(given: str, host: str, settings: Settings) -> str:
    """The address for `serve --room`: the one that was given, or else this machine's own."""
    if settings.public_url or host != "127.0.0.1":
        raise InvalidInputError(
            "--room is for a server that other computers cannot reach yet. Use it without --host "
            "and BELIEFVINE_PUBLIC_URL."
        )
    try:
        address = IPv4Address(given or room_address(own_addresses()))
    except ValueError:
        address = None
    if address is None or address.is_unspecified or str(address) == host:
        raise InvalidInputError(
            "--room takes this computer's IPv4 address on the room's network, or nothing."
        )
    return str(address)
