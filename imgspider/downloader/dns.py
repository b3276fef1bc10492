"""Look names up through c-ares, which needs no thread for each, and no more at once than the DNS server bears."""

import asyncio
import contextlib
import ipaddress
import math
import socket
import time
from functools import cached_property
from typing import TYPE_CHECKING

from scrapy.exceptions import CannotResolveHostError
from scrapy.settings import BaseSettings

from imgspider.downloader.gate import Gate
from imgspider.memo import Memo
from imgspider.reasons import LinkError, Reason

if TYPE_CHECKING:
    import aiodns

_CACHE_SECONDS = 300
_LEAST_AT_ONCE, _MOST_AT_ONCE = 4, 128
# A question that is open for longer has been sent again, or is for a name whose servers are dead.
_PROMPT_SECONDS, _MOST_SLOW_SHARE = 1, 0.15


class UnknownHostError(LinkError, CannotResolveHostError):
    """Also of Scrapy's type, for RETRY_EXCEPTIONS and for errbacks."""


class NoAnswerError(UnknownHostError):
    """The look-up timed out."""


class NameResolver:
    def __init__(self, settings: BaseSettings) -> None:
        seconds = _CACHE_SECONDS if settings.getbool("DNSCACHE_ENABLED") else 0
        self._known: Memo[str, list[str]] = Memo(settings.getint("DNSCACHE_SIZE"), lambda _: seconds)
        self._timeout, self._gate = settings.getfloat("DNS_TIMEOUT"), Gate(_MOST_AT_ONCE)
        self._narrowed_at, self._slow_share = -math.inf, 0.0

    @cached_property
    def _channel(self) -> "aiodns.DNSResolver":
        import aiodns  # it is slow to import

        return aiodns.DNSResolver(tries=5)

    async def look_up(self, hostname: str) -> list[str]:
        """Raises UnknownHostError."""
        return _as_address(hostname) or await self._known.get(hostname, lambda: self._resolve(hostname))

    def knows(self, hostname: str) -> bool:
        return self._known.peek(hostname) is not None

    def was_strained_since(self, moment: float) -> bool:
        return self._narrowed_at > moment

    async def _resolve(self, hostname: str) -> list[str]:
        from aiodns.error import ARES_ETIMEOUT, DNSError

        await self._gate.enter()
        start, answer = time.monotonic(), None
        try:
            try:
                answer = self._channel.getaddrinfo(hostname, type=socket.SOCK_STREAM)
                await asyncio.wait([answer], timeout=min(_PROMPT_SECONDS, self._timeout))
            finally:
                self._gate.leave()
            found = await asyncio.wait_for(answer, start + self._timeout - time.monotonic())
        except (DNSError, TimeoutError, UnicodeError) as error:
            if isinstance(error, TimeoutError) or error.args[0] == ARES_ETIMEOUT:
                raise NoAnswerError(Reason.DNS, f"No DNS server answered for the name {hostname}.") from None
            detail = f"The name {hostname} could not be resolved; check its spelling."
            raise UnknownHostError(Reason.DNS, detail) from None
        self._adjust(start)
        return list(dict.fromkeys(node.addr[0].decode() for node in found.nodes))

    def _adjust(self, start: float) -> None:
        """Some names are slow anywhere. When many are, the server is dropping questions."""
        is_slow, limit = (now := time.monotonic()) - start > _PROMPT_SECONDS, self._gate.limit
        self._slow_share += (is_slow - self._slow_share) / 32
        if self._slow_share < _MOST_SLOW_SHARE:
            self._gate.set_limit(min(_MOST_AT_ONCE, limit + 1))
        elif is_slow:
            self._narrowed_at = now
            self._gate.set_limit(max(_LEAST_AT_ONCE, limit * 3 // 4))

    async def close(self) -> None:
        if "_channel" in vars(self):
            await self._channel.close()


def _as_address(hostname: str) -> list[str]:
    """In any of the ways in which an address can be spelt."""
    with contextlib.suppress(OSError, ValueError):
        if ":" in hostname:
            return [str(ipaddress.ip_address(hostname))]
        if hostname[:1].isdigit():
            return [socket.inet_ntoa(socket.inet_aton(hostname))]
    return []
