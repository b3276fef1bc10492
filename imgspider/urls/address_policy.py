"""Which IP addresses may be connected to."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

IpNetwork = IPv4Network | IPv6Network

# Listed here because `is_global` answers differently from one Python release to the next.
_NOT_PUBLIC = tuple(
    ip_network(block)
    for block in (
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent: a public number that is only ever internal
        "169.254.0.0/16",  # link-local, with cloud metadata
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "2001::/23",  # protocol assignments, with Teredo
        "2001:db8::/32",
        "3fff::/20",
    )
)
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


def is_allowed(address: str, allowed_networks: Iterable[IpNetwork] = ()) -> bool:
    """Whether an address is public, or in a network that the operator has let through."""
    parsed = ip_address(address.partition("%")[0])
    if isinstance(parsed, IPv6Address) and parsed.ipv4_mapped:
        parsed = parsed.ipv4_mapped
    return any(parsed in network for network in allowed_networks) or _is_public(parsed)


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return _is_public(IPv4Address(address.packed[12:]))
        isatap = address.packed[8:12] in (b"\0\0\x5e\xfe", b"\2\0\x5e\xfe")
        inner = address.sixtofour or (IPv4Address(address.packed[12:]) if isatap else None)
        if address not in _GLOBAL_UNICAST or (inner and not _is_public(inner)):
            return False
    return not any(address in network for network in _NOT_PUBLIC)


def parse_network(block: object) -> IpNetwork:
    try:
        return ip_network(str(block), strict=False)
    except ValueError:
        raise ValueError("expected comma-separated CIDRs, such as 127.0.0.1/32,10.0.0.0/8") from None
