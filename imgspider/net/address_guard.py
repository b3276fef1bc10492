"""The reactor's name resolver. It hands out only allowed addresses, so the check and the connection agree."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self
from urllib.parse import urlsplit

from ada_url import idna_to_ascii
from scrapy.settings import BaseSettings
from scrapy.utils.datatypes import LocalCache
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IHostnameResolver
from zope.interface import implementer

from imgspider.config import Config
from imgspider.net.address_policy import is_allowed
from imgspider.reasons import LinkError, Reason, SetupError

_CACHE_SECONDS = 300


@implementer(IHostnameResolver)
class AddressGuard:
    def __init__(self, settings: BaseSettings, reactor: Any) -> None:
        self._reactor = reactor
        self._config: Config | None = None
        self._cache: LocalCache[str, tuple[float, list[str]]] = LocalCache(settings.getint("DNSCACHE_SIZE"))
        self._lifetime = _CACHE_SECONDS if settings.getbool("DNSCACHE_ENABLED") else 0
        self._threads = ThreadPoolExecutor(settings.getint("REACTOR_THREADPOOL_MAXSIZE"), "dns")

    @classmethod
    def from_crawler(cls, crawler: Any, reactor: Any) -> Self:
        return cls(crawler.settings, reactor)

    def install_on_reactor(self) -> None:
        self._reactor.installNameResolver(self)

    @classmethod
    def installed(cls, config: Config) -> Self:
        """The guard that the reactor uses, now applying this crawl's policy."""
        from twisted.internet import reactor

        guard = getattr(reactor, "nameResolver", None)
        if not isinstance(guard, cls):
            raise SetupError(
                f"The address guard is not in place: TWISTED_DNS_RESOLVER must be {__name__}.{cls.__name__} in the "
                "project's settings, under a CrawlerProcess. Scrapy ignores it in custom_settings and CrawlerRunner."
            )
        if guard._config and guard._config.allow_networks != config.allow_networks:
            raise SetupError("All crawls in one process must have the same IMGSPIDER_ALLOW_NETWORKS.")
        guard._config = config
        return guard

    async def addresses(self, hostname: str) -> list[str]:
        """The addresses of a host that may be connected to. Raises LinkError if there is none."""
        found = await self._look_up(hostname)
        networks = self._config.allow_networks if self._config else ()
        refused = [address for address in found if not is_allowed(address, networks)]
        # A proxy picks among a name's addresses itself.
        if len(refused) < (1 if self._config and self._config.proxy else len(found)):
            return [address for address in found if address not in refused]
        address = min(refused, key=lambda address: ":" in address)
        raise LinkError(
            Reason.BLOCKED_ADDRESS,
            f"{hostname} is at a private or reserved address. To allow it, add "
            f"{address}/{128 if ':' in address else 32} to IMGSPIDER_ALLOW_NETWORKS.",
        )

    async def _look_up(self, hostname: str) -> list[str]:
        expires, found = self._cache.get(hostname, (0.0, []))
        if expires > time.monotonic():
            return found
        try:
            answers = await asyncio.get_running_loop().run_in_executor(
                self._threads, lambda: socket.getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
            )
        except (OSError, UnicodeError):
            raise LinkError(Reason.DNS, f"The name {hostname} could not be resolved; check its spelling.") from None
        found = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
        self._cache[hostname] = time.monotonic() + self._lifetime, found
        return found

    def resolveHostName(
        self,
        resolutionReceiver: Any,
        hostName: str,
        portNumber: int = 0,
        addressTypes: Any = None,
        transportSemantics: str = "TCP",
    ) -> Any:
        hostname = hostName if hostName.isascii() else idna_to_ascii(hostName).decode()
        proxy = urlsplit(self._config.proxy).hostname if self._config and self._config.proxy else None
        # The operator's own proxy is usually on a private network. Every request then goes through it.
        look_up = self._look_up if hostname == proxy else self.addresses

        def deliver(task: "asyncio.Task[list[str]]") -> None:
            for address in () if task.cancelled() or task.exception() else task.result():
                kind = IPv6Address if ":" in address else IPv4Address
                resolutionReceiver.addressResolved(kind("TCP", address, portNumber))
            resolutionReceiver.resolutionComplete()

        task = asyncio.ensure_future(look_up(hostname))
        resolutionReceiver.resolutionBegan(task)
        task.add_done_callback(deliver)
        return task
