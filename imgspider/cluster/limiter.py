"""One host's limits for the whole cluster.

A crawl holds a quota of a host's connections for as long as it uses them, so a request costs no message. Its task
passes its reports to the actors, a few times a second and whenever it lacks a quota.
"""

import asyncio
import math
import os
import time
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import NamedTuple

from imgspider.config import Config
from imgspider.downloader.host_limiter import HostDelays, HostLimiter

# A crawl that has been silent for this long is dead, and its quota goes to the others.
_LEASE_SECONDS = 15
_IDLE_SECONDS = 0.25
_POLL_SECONDS = 0.01


class Report(NamedTuple):
    holds: int
    wants: bool
    limit: int
    gap: float
    has_turn: bool
    pause: float


class Grant(NamedTuple):
    quota: int
    # Where requests must be spaced, only the crawl that has the turn may start one.
    turn: bool
    pause: float


@dataclass(slots=True)
class _SharedHost:
    holders: dict[str, tuple[int, float]] = field(default_factory=dict)
    turn: str | None = None
    free_at: float = 0
    paused_until: float = 0


class Limiter:
    """The actor. It keeps nothing that the next reports do not restore, so Ray may restart it."""

    def __init__(self) -> None:
        self._hosts: dict[str, _SharedHost] = {}
        self._swept = time.monotonic()

    def exchange(self, crawl: str, reports: dict[str, Report]) -> dict[str, Grant]:
        if (now := time.monotonic()) - self._swept > _LEASE_SECONDS:
            self._swept = now
            self._hosts = {
                name: host
                for name, host in self._hosts.items()
                if max([host.free_at, host.paused_until, *(until for _, until in host.holders.values())]) > now
            }
        return {name: self._grant(crawl, name, report, now) for name, report in reports.items()}

    def _grant(self, crawl: str, name: str, report: Report, now: float) -> Grant:
        host = self._hosts.setdefault(name, _SharedHost())
        host.holders = {other: each for other, each in host.holders.items() if other != crawl and each[1] > now}
        # The gap is counted from when the turn is known to be over, so delays on the way can only lengthen it.
        if host.turn and not (report.has_turn if host.turn == crawl else host.turn in host.holders):
            host.turn, host.free_at = None, now + report.gap
        host.paused_until = max(host.paused_until, now + report.pause)
        left = report.limit - sum(held for held, _ in host.holders.values())
        quota = max(0, min(left, math.ceil(report.limit / (len(host.holders) + 1)))) if report.wants else 0
        if report.wants or report.holds:
            host.holders[crawl] = max(quota, report.holds), now + _LEASE_SECONDS
        if quota and report.gap and not host.turn and now >= host.free_at:
            host.turn = crawl
        return Grant(quota, host.turn == crawl, host.paused_until - now)


@dataclass(slots=True)
class _OwnHost:
    active: int = 0
    quota: int = 0
    gap: float = 0
    turn: bool = False
    turns_used: int = 0
    pause: float = 0
    wanted_at: float = 0


class ClusterHostDelays(HostDelays):
    """The crawl's side."""

    def __init__(self, task: Connection, limiter: HostLimiter, config: Config) -> None:
        super().__init__()
        self._task, self._limiter, self._config = task, limiter, config
        self._hosts: dict[str, _OwnHost] = {}
        self._lacking = asyncio.Event()
        self._reporting = asyncio.create_task(self._keep_reporting())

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
            await asyncio.wait([lacking := asyncio.create_task(self._lacking.wait())], timeout=0.2)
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
                if grant.pause > _POLL_SECONDS:
                    super().pause(name, grant.pause)
                if not (reports[name].holds or own.quota or own.pause or _is_wanted(own)):
                    del self._hosts[name]

    def _report(self, name: str, own: _OwnHost) -> Report:
        if not (wants := _is_wanted(own)):
            own.quota, own.turn = 0, False
        pause, own.pause = own.pause, 0
        return Report(max(own.active, own.quota), wants, self._limiter.concurrency(name), own.gap, own.turn, pause)


def _is_wanted(own: _OwnHost) -> bool:
    return time.monotonic() - own.wanted_at < _IDLE_SECONDS
