"""When a host may be asked: Crawl-delay, Retry-After and the limit on requests at once."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from imgspider.config.model import Config
from imgspider.downloader.gate import Gate
from imgspider.reasons import LinkError, Reason


class HostDelays:
    """When each host may next be asked. Workers that share a crawl have a subclass among their extensions."""

    def __init__(self) -> None:
        self._free_at: dict[str, float] = {}
        self._prune_at = 1000

    def wait(self, host: str) -> float:
        return max(0.0, self._free_at.get(host, 0) - time.monotonic())

    def claim(self, host: str, gap: float) -> float:
        """Take the host for one request and return 0, or return how long to wait before trying again."""
        if not (wait := self.wait(host)) and gap:
            self.pause(host, gap)
        return wait

    def release(self, host: str) -> None:
        """Told when a claimed request ends. One process counts its requests with a semaphore instead."""

    def pause(self, host: str, seconds: float) -> None:
        now = time.monotonic()
        if len(self._free_at) > self._prune_at:
            self._free_at = {name: moment for name, moment in self._free_at.items() if moment > now}
            self._prune_at = 1000 + 2 * len(self._free_at)
        self._free_at[host] = max(self._free_at.get(host, 0), now + seconds)


@dataclass(slots=True)
class _HostQueue:
    slots: asyncio.Semaphore
    head: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0


class HostLimiter:
    """Scrapy's slots overshoot both of their limits when a pipeline sends requests, so they are held here."""

    def __init__(self, config: Config, delays: HostDelays, gate: Gate) -> None:
        self.delays = delays
        self._all = gate
        self._concurrency_of = config.concurrency_of
        self._longest_wait = config.max_wait
        self._queues: dict[str, _HostQueue] = {}

    def is_paused(self, host: str) -> bool:
        """Whether another request to this host would only wait."""
        return (host in self._queues and self._queues[host].head.locked()) or (
            0.2 < self.delays.wait(host) <= self._longest_wait
        )

    @asynccontextmanager
    async def acquire(self, host: str, gap: float, slot: str | None = None) -> AsyncIterator[None]:
        slot = slot or host
        if not (queue := self._queues.get(slot)):
            queue = self._queues[slot] = _HostQueue(asyncio.Semaphore(self._concurrency_of(slot)))
        queue.length += 1
        try:
            async with queue.slots:
                async with queue.head:
                    await self._claim(host, gap)
                try:
                    yield
                finally:
                    self._all.leave()
                    self.delays.release(host)
        finally:
            queue.length -= 1
            if not queue.length:
                del self._queues[slot]

    async def _claim(self, host: str, gap: float) -> None:
        while True:
            await self._all.enter()
            if not (wait := self.delays.claim(host, gap)):
                return
            self._all.leave()
            if wait > self._longest_wait:
                detail = (
                    f"{host} asks for a pause of {wait:.0f} s or more, over IMGSPIDER_MAX_WAIT={self._longest_wait:g}."
                )
                raise LinkError(Reason.ROBOTS, detail) if gap >= wait else LinkError(Reason.HTTP_ERROR, detail, 429)
            await asyncio.sleep(wait)
