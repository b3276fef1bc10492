"""The name resolver of our connections. It hands out only allowed addresses, so the check and the connection agree."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

from ada_url import idna_to_ascii
from scrapy.exceptions import CannotResolveHostError
from scrapy.settings import BaseSettings
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

from imgspider.config.model import Config
from imgspider.memo import Memo
from imgspider.reasons import LinkError, Reason
from imgspider.urls.address_policy import is_allowed
from imgspider.urls.parsing import hostname_of, is_within_domains

_CACHE_SECONDS = 300


class UnknownHostError(LinkError, CannotResolveHostError):
    """Also of Scrapy's type, for RETRY_EXCEPTIONS and for errbacks."""


@implementer(IHostnameResolver)
class AddressGuard:
    def __init__(self, config: Config, settings: BaseSettings) -> None:
        self._blocked_domains = config.block_domains
        self._is_allowed = lru_cache(4096)(partial(is_allowed, allowed_networks=config.allow_networks))
        seconds = _CACHE_SECONDS if settings.getbool("DNSCACHE_ENABLED") else 0
        self._known: Memo[str, list[str]] = Memo(settings.getint("DNSCACHE_SIZE"), lambda _: seconds)
        self._timeout = settings.getfloat("DNS_TIMEOUT")
        self._threads = ThreadPoolExecutor(settings.getint("REACTOR_THREADPOOL_MAXSIZE"), "dns")

    async def addresses(self, hostname: str) -> list[str]:
        """The addresses of a host that may be connected to. Raises LinkError if there is none."""
        found = await self._look_up(hostname)
        if allowed := [address for address in found if self._is_allowed(address)]:
            return allowed
        raise _blocked(hostname, found)

    def check_domain(self, url: str) -> None:
        if self._blocked_domains and is_within_domains(url, self._blocked_domains):
            raise LinkError(Reason.BLOCKED_ADDRESS, f"{hostname_of(url)} is in IMGSPIDER_BLOCK_DOMAINS.")

    async def check_for_proxy(self, hostname: str) -> None:
        """A proxy picks among a name's addresses itself, and outside names often resolve only there."""
        try:
            found = await self._look_up(hostname)
        except UnknownHostError:
            return
        if refused := [address for address in found if not self._is_allowed(address)]:
            raise _blocked(hostname, refused)

    async def _look_up(self, hostname: str) -> list[str]:
        if self._blocked_domains:
            self.check_domain(f"http://{f'[{hostname}]' if ':' in hostname else hostname}/")
        return await self._known.get(hostname, lambda: self._resolve(hostname))

    async def _resolve(self, hostname: str) -> list[str]:
        try:
            async with asyncio.timeout(self._timeout):
                answers = await asyncio.get_running_loop().run_in_executor(
                    self._threads, lambda: socket.getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
                )
        except (OSError, UnicodeError):
            detail = f"The name {hostname} could not be resolved; check its spelling."
            raise UnknownHostError(Reason.DNS, detail) from None
        return list(dict.fromkeys(str(answer[4][0]) for answer in answers))

    def resolveHostName(
        self,
        resolutionReceiver: Any,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Any = None,
        transportSemantics: str = "TCP",
    ) -> Any:
        def deliver(task: "asyncio.Task[list[str]]") -> None:
            for address in () if task.cancelled() or task.exception() else task.result():
                kind = IPv6Address if ":" in address else IPv4Address
                resolutionReceiver.addressResolved(kind("TCP", address, portNumber))
            resolutionReceiver.resolutionComplete()

        hostname = hostName if hostName.isascii() else idna_to_ascii(hostName).decode()
        task = asyncio.ensure_future(self.addresses(hostname))
        resolutionReceiver.resolutionBegan(task)
        task.add_done_callback(deliver)
        return task

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def _blocked(hostname: str, addresses: list[str]) -> LinkError:
    address = min(addresses, key=lambda address: ":" in address)
    return LinkError(
        Reason.BLOCKED_ADDRESS,
        f"{hostname} is at a private or reserved address. To allow it, add "
        f"{address}/{128 if ':' in address else 32} to IMGSPIDER_ALLOW_NETWORKS.",
    )
