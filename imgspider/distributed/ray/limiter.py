"""One host's limits for the whole cluster.

A crawl holds a quota of a host's connections for as long as it uses them, so a request costs no message. Its task
passes its reports to the actors whenever it lacks a quota, and otherwise once a second or more.
"""

import math
import time
from dataclasses import dataclass, field
from typing import NamedTuple

# A crawl that has been silent for this long is dead, and its quota goes to the others.
_LEASE_SECONDS = 15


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
    is_shared: bool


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

    def leave(self, crawl: str) -> None:
        """Its process has ended, so the others need not wait for its leases to run out."""
        for host in self._hosts.values():
            host.holders.pop(crawl, None)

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
        return Grant(quota, host.turn == crawl, host.paused_until - now, bool(host.holders.keys() - {crawl}))
