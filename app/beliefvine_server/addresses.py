"""This machine's addresses on the networks around it, as its system lists them."""

import socket
from ipaddress import IPv4Address

import psutil

from beliefvine.errors import InvalidInputError

# How the interfaces of containers, virtual machines and VPNs are named. No phone is on those.
_VIRTUAL = ("br-", "docker", "tailscale", "tap", "tun", "utun", "vbox", "veth", "virbr", "vm", "wg")


def own_addresses() -> dict[str, str]:
    """The interface of each IPv4 address that is up and on a private network."""
    states = psutil.net_if_stats()
    return {
        each.address: name
        for name, addresses in psutil.net_if_addrs().items()
        if name in states and states[name].isup
        for each in addresses
        if each.family == socket.AF_INET and _is_private(IPv4Address(each.address))
    }


def _is_private(address: IPv4Address) -> bool:
    return not (address.is_global or address.is_loopback or address.is_link_local)


def room_address(candidates: dict[str, str]) -> str:
    """The one of `own_addresses` that the room's phones can be on. It refuses to guess."""
    real = [ip for ip, name in candidates.items() if not name.lower().startswith(_VIRTUAL)]
    if len(real) == 1:
        return real[0]
    if not candidates:
        raise InvalidInputError(
            "This computer is on no private network. Join the room's, or give an address after "
            "--room."
        )
    raise InvalidInputError(
        "Which of these is on the room's network? Give it after --room: {addresses}.",
        addresses=", ".join(f"{ip} ({name})" for ip, name in candidates.items()),
    )
