"""Complete a certificate chain that a server sends without its intermediate, as browsers do.

A chain is used only after it has been verified up to a root that was trusted already, and only for its own host.
"""

import asyncio
import contextlib
import ssl
from collections.abc import Awaitable, Callable
from functools import cached_property
from itertools import islice

from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs7
from OpenSSL import crypto

from imgspider.downloader.curl.tls import trust_store
from imgspider.memo import Memo

_MOST_FETCHES, _MOST_IN_A_FILE = 5, 20
_SECONDS, _KEEP_SECONDS, _TRY_AGAIN_SECONDS = 8, 86_400, 300

Presented = Callable[[float], Awaitable[list[bytes]]]


class Intermediates:
    def __init__(self, fetch: Callable[[str], Awaitable[bytes]]) -> None:
        self._fetch = fetch
        self._chains: Memo[str, bytes | None] = Memo(1000, lambda chain: _KEEP_SECONDS if chain else _TRY_AGAIN_SECONDS)

    def known_chain(self, host: str) -> bytes | None:
        return self._chains.peek(host)

    async def find_chain(self, host: str, presented: Presented) -> bytes | None:
        """The authorities from the host's certificate up to the root, in PEM."""
        return await self._chains.get(host, lambda: self._find(presented))

    def forget(self, host: str) -> None:
        self._chains.forget(host)

    @cached_property
    def _store(self) -> crypto.X509Store:
        (store := crypto.X509Store()).load_locations(trust_store(), ssl.get_default_verify_paths().capath)
        return store

    async def _find(self, presented: Presented) -> bytes | None:
        with contextlib.suppress(Exception):  # whatever goes wrong, the first failure stands
            async with asyncio.timeout(_SECONDS):
                known = x509.load_pem_x509_certificates(b"".join(await presented(_SECONDS)))[:_MOST_IN_A_FILE]
                if chain := self._verified(known):  # by a root that is only in the folder of authorities
                    return chain
                addresses = list(dict.fromkeys(address for each in known for address in _issuer_addresses(each)))
                for address in islice(addresses, _MOST_FETCHES):
                    with contextlib.suppress(Exception):  # the next address may do
                        async with asyncio.timeout(_SECONDS / 2):
                            known += (found := _parse(await self._fetch(address))[:_MOST_IN_A_FILE])
                        if chain := self._verified(known):
                            return chain
                        addresses += [new for each in found for new in _issuer_addresses(each) if new not in addresses]
        return None

    def _verified(self, certificates: list[x509.Certificate]) -> bytes | None:
        leaf, *others = map(crypto.X509.from_cryptography, certificates)
        try:
            verified = crypto.X509StoreContext(self._store, leaf, others).get_verified_chain()
        except crypto.X509StoreContextError:
            return None
        return b"".join(crypto.dump_certificate(crypto.FILETYPE_PEM, each) for each in verified[1:] or verified)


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
