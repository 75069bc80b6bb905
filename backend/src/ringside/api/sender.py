"""Where a request comes from. Only a configured proxy is believed about that."""

from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from starlette.datastructures import Headers
from starlette.types import Scope

from ringside.config.settings import Settings

PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")

type Address = IPv4Address | IPv6Address


@dataclass(frozen=True)
class Sender:
    """A request's client, as the socket or a trusted proxy tells it."""

    address: Address
    # It came through one of `trusted_proxies`.
    proxied: bool
    # It names this machine, with no sign of any proxy in it or in the settings. Anyone can say so.
    at_localhost: bool
    # It also came from loopback, which a request to a container's published port does not.
    local: bool

    @property
    def network(self) -> str:
        """What counts as one visitor. With IPv6, one subscriber has a whole /64."""
        if self.address.version == 4:
            return f"{self.address}/32"
        return str(IPv6Network((self.address.packed, 64), strict=False))


def sender_of(scope: Scope, settings: Settings) -> Sender:
    def is_trusted(address: Address) -> bool:
        return any(address in network for network in settings.trusted_proxies)

    headers = Headers(scope=scope)
    # A client that hung up at once has no address.
    peer = _parse(scope["client"][0] if scope.get("client") else "") or IPv4Address(0)
    address = peer
    # Each proxy appends its own client, so whatever is left of the last trusted one may be forged.
    hops = ",".join(headers.getlist("x-forwarded-for")).split(",")
    while hops and is_trusted(address) and (hop := _parse(hops.pop())):
        address = hop
    at_localhost = (
        settings.is_private
        and _names_loopback(headers.get("host", ""))
        and not any(name in headers for name in PROXY_HEADERS)
    )
    return Sender(address, is_trusted(peer), at_localhost, at_localhost and peer.is_loopback)


def _names_loopback(host: str) -> bool:
    address = _parse(host)
    return address.is_loopback if address else host.lower().partition(":")[0] == "localhost"


@lru_cache(maxsize=1024)
def _parse(text: str) -> Address | None:
    """Takes an address with or without a port, which some proxies add."""
    text = text.strip()
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return (address.ipv4_mapped if isinstance(address, IPv6Address) else None) or address
