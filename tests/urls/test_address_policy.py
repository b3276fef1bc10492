"""Through the policy function alone: nothing here connects."""

from ipaddress import IPv4Address, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgspider.urls.address_policy import is_allowed

BLOCKED = """0.0.0.0 10.1.2.3 100.64.0.1 100.127.255.255 127.0.0.1 169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.8
192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 ::10.0.0.1 fe80::1%eth0 fc00::1 fd00:ec2::254
fec0::1 ff02::1 64:ff9b:1::1 2001::1 2001:db8::1 2606:4700::5efe:10.0.0.1"""
PUBLIC = "192.0.78.9 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 11.0.0.0 223.255.255.255 2606:4700::1"


@pytest.mark.parametrize("address", BLOCKED.split())
def test_private_and_reserved_addresses_are_blocked(address):
    assert not is_allowed(address)


@pytest.mark.parametrize("address", PUBLIC.split())
def test_their_public_neighbours_are_allowed(address):
    assert is_allowed(address)


@given(st.ip_addresses(v=4) | st.sampled_from(BLOCKED.split()[:15]).map(IPv4Address))
def test_an_embedded_address_is_judged_as_itself(address):
    hexadecimal = f"{int(address) >> 16:x}:{int(address) & 0xFFFF:x}"
    for form in (f"::ffff:{address}", f"64:ff9b::{address}", f"2002:{hexadecimal}::1"):
        assert is_allowed(form) == is_allowed(str(address))


def test_an_allowed_network_lets_through_itself_only():
    allowed = [ip_network("10.0.0.0/24")]
    assert [is_allowed(each, allowed) for each in ("10.0.0.9", "::ffff:10.0.0.9", "10.0.1.9", "::1")] == [
        True,
        True,
        False,
        False,
    ]
