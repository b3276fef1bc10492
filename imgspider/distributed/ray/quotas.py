"""A crawl's side of the limiter: the quotas that it holds, and its reports on them."""

import asyncio
import os
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Self

from scrapy.crawler import Crawler

from imgspider.config.model import Config
from imgspider.context import CrawlerContext
from imgspider.distributed.ray.limiter import Report
from imgspider.downloader.host_limiter import HostDelays

# How long an unused quota is kept, and how often a crawl reports, by whether another crawl wants the host too.
_IDLE_SECONDS = {True: 0.25, False: 2.0}
_REPORT_SECONDS = {True: 0.2, False: 1.0}
_POLL_SECONDS = 0.01


@dataclass(slots=True)
class _OwnHost:
    active: int = 0
    quota: int = 0
    gap: float = 0
    turn: bool = False
    turns_used: int = 0
    pause: float = 0
    wanted_at: float = 0
    is_shared: bool = False


class ClusterHostDelays(HostDelays):
    def __init__(self, task: Connection, config: Config) -> None:
        super().__init__()
        self._task, self._config = task, config
        self._hosts: dict[str, _OwnHost] = {}
        self._lacking = asyncio.Event()
        self._reporting = asyncio.create_task(self._keep_reporting())

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        context = CrawlerContext.of(crawler)
        context.host_delays = delays = cls(vars(crawler.spider)["task"], context.config)
        return delays

    def claim(self, host: str, gap: float) -> float:
        if wait := self.wait(host):
            return wait
        own = self._hosts.setdefault(host, _OwnHost())
        own.gap, own.wanted_at = max(gap, self._config.download_delay), time.monotonic()
        if own.gap > self._config.max_wait:
            return super().claim(host, gap)  # refused, as in one process
        if own.active >= own.quota or (own.gap and not own.turn):
            if not own.quota or own.gap:
                self._lacking.set()
            return _POLL_SECONDS
        own.active, own.turn, own.turns_used = own.active + 1, False, own.turns_used + 1
        return 0

    def release(self, host: str) -> None:
        if (own := self._hosts.get(host)) and own.active:
            own.active -= 1

    def pause(self, host: str, seconds: float) -> None:
        super().pause(host, seconds)
        self._hosts.setdefault(host, _OwnHost()).pause = seconds
        self._lacking.set()

    async def _keep_reporting(self) -> None:
        while True:
            await asyncio.sleep(2 * _POLL_SECONDS)
            interval = _REPORT_SECONDS[any(own.is_shared for own in self._hosts.values())]
            await asyncio.wait([lacking := asyncio.create_task(self._lacking.wait())], timeout=interval)
            lacking.cancel()
            self._lacking.clear()
            reports = {name: self._report(name, own) for name, own in self._hosts.items()}
            used = {name: own.turns_used for name, own in self._hosts.items()}
            try:
                self._task.send(reports)
                grants = await asyncio.to_thread(self._task.recv)
            except (EOFError, OSError):
                os._exit(1)  # the task is gone, and Ray starts another
            for name, grant in grants.items():
                own = self._hosts[name]
                own.quota, own.turn = grant.quota, grant.turn and own.turns_used == used[name]
                own.is_shared = grant.is_shared
                if grant.pause > _POLL_SECONDS:
                    super().pause(name, grant.pause)
                if not (reports[name].holds or own.quota or own.pause or _is_wanted(own)):
                    del self._hosts[name]

    def _report(self, name: str, own: _OwnHost) -> Report:
        if not (wants := _is_wanted(own)):
            own.quota, own.turn = 0, False
        pause, own.pause = own.pause, 0
        return Report(max(own.active, own.quota), wants, self._config.concurrency_of(name), own.gap, own.turn, pause)


def _is_wanted(own: _OwnHost) -> bool:
    return time.monotonic() - own.wanted_at < _IDLE_SECONDS[own.is_shared]
