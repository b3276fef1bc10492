"""Complete a certificate chain that a server sends without its intermediate, as browsers do.

A fetched certificate is added to the store only after it has been verified up to a root that was trusted already.
It cannot end a chain by itself, so nothing comes to be trusted that was not.
"""

import asyncio
import contextlib
import ssl
from collections.abc import Awaitable, Callable
from itertools import islice
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs7
from OpenSSL import crypto

from imgspider.downloader.address_guard import AddressGuard
from imgspider.memo import Memo

_MOST_FETCHES, _MOST_IN_A_FILE, _MOST_ADDED = 5, 20, 1000
_SECONDS, _TRY_AGAIN_SECONDS = 8, 300


class Intermediates:
    def __init__(self, guard: AddressGuard, store: Callable[[], Any], fetch: Callable[[str], Awaitable[bytes]]) -> None:
        self._guard, self._store, self._fetch = guard, store, fetch
        self._tried: Memo[tuple[str, int], bool] = Memo(1000, lambda _: _TRY_AGAIN_SECONDS)
        self._added: set[x509.Certificate] = set()

    async def complete(self, hostname: str, port: int) -> bool:
        """Whether the connection is worth another try."""
        return await self._tried.get((hostname, port), lambda: self._complete(hostname, port))

    async def _complete(self, hostname: str, port: int) -> bool:
        with contextlib.suppress(Exception):  # whatever goes wrong, the first failure stands
            async with asyncio.timeout(_SECONDS):
                leaf, fetched = await self._leaf(hostname, port), list[x509.Certificate]()
                addresses = _issuer_addresses(leaf)
                for address in islice(addresses, _MOST_FETCHES if len(self._added) < _MOST_ADDED else 0):
                    with contextlib.suppress(Exception):  # the next address may do
                        async with asyncio.timeout(_SECONDS / 2):
                            fetched += (found := _parse(await self._fetch(address))[:_MOST_IN_A_FILE])
                        if self._add_if_verified([leaf, *fetched]):
                            return True
                        addresses += [new for each in found for new in _issuer_addresses(each) if new not in addresses]
        return False

    async def _leaf(self, hostname: str, port: int) -> x509.Certificate:
        """Nothing is sent or believed on this connection; it only shows the certificate."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        address = min(await self._guard.addresses(hostname), key=lambda each: ":" in each)
        _, writer = await asyncio.open_connection(address, port, ssl=context, server_hostname=hostname)
        certificate = writer.get_extra_info("ssl_object").getpeercert(True)
        writer.transport.abort()
        return x509.load_der_x509_certificate(certificate)

    def _add_if_verified(self, chain: list[x509.Certificate]) -> bool:
        leaf, *fetched = map(crypto.X509.from_cryptography, chain)
        try:
            verified = crypto.X509StoreContext(self._store(), leaf, fetched).get_verified_chain()
        except crypto.X509StoreContextError:
            return False
        for certificate in verified[1:-1]:
            if (parsed := certificate.to_cryptography()) not in self._added:
                self._added.add(parsed)
                self._store().add_cert(certificate)
        return True


def _issuer_addresses(certificate: x509.Certificate) -> list[str]:
    listed = (each.value for each in certificate.extensions if isinstance(each.value, x509.AuthorityInformationAccess))
    issuers = (each for access in listed for each in access if each.access_method == x509.OID_CA_ISSUERS)
    return [address for each in issuers if (address := str(each.access_location.value)).startswith("http://")]


def _parse(data: bytes) -> list[x509.Certificate]:
    if b"-----BEGIN PKCS7" in data:
        return pkcs7.load_pem_pkcs7_certificates(data)
    if b"-----BEGIN" in data:
        return x509.load_pem_x509_certificates(data)
    try:
        return [x509.load_der_x509_certificate(data)]
    except ValueError:
        return pkcs7.load_der_pkcs7_certificates(data)
