"""Per-host politeness for all workers together."""

import contextlib
import math
import uuid
from collections import defaultdict

from imgspider.config.model import Config
from imgspider.distributed.redis.store import RedisStore
from imgspider.downloader.host_limiter import HostDelays
from imgspider.reasons import StorageError


class RedisHostDelays(HostDelays):
    """The base class's table holds what this worker last heard, so that the scheduler need not ask Redis."""

    def __init__(self, store: RedisStore, config: Config) -> None:
        super().__init__()
        self._store, self._config = store, config
        self._tokens: defaultdict[str, list[str]] = defaultdict(list)

    def claim(self, host: str, gap: float) -> float:
        config, token = self._config, uuid.uuid4().hex
        turn = {"host": host, "token": token, "most": config.concurrency_per_host, "lease": config.lease_seconds}
        with contextlib.suppress(StorageError):  # the crawl is stopping; what is open may finish
            if wait := self._store.run("turn", turn | {"gap": _milliseconds(max(gap, config.download_delay))}):
                super().pause(host, wait / 1000)
                return float(wait / 1000)
        self._tokens[host].append(token)
        return 0

    def release(self, host: str) -> None:
        token = self._tokens[host].pop()
        if not self._tokens[host]:
            del self._tokens[host]
        with contextlib.suppress(StorageError):
            self._store.command("ZREM", f"busy:{host}", token)

    def pause(self, host: str, seconds: float) -> None:
        super().pause(host, seconds)
        with contextlib.suppress(StorageError):
            self._store.run("pause", {"host": host, "gap": _milliseconds(seconds)})

    def open_requests(self) -> list[tuple[str, str]]:
        return [(host, token) for host, tokens in self._tokens.items() for token in tokens]


def _milliseconds(seconds: float) -> int:
    return math.ceil(min(seconds, 86_400) * 1000)
