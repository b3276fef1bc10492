"""The cache that instances share. While Redis is away each keeps its own, and only then: no other can purge it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import orjson
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from imgspider.reasons import SetupError
from imgspider.service.cache import Cache, Entry, Key

logger = logging.getLogger(__name__)

_PREFIX = "imgspider:served:1:"
_TIMEOUT_SECONDS, _REST_SECONDS = 0.5, 2
# How long the others wait for an instance that has died with a claim.
_CLAIM_SECONDS = 3
_AWAY = object()
_PUT = """
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('ZADD', KEYS[2], ARGV[3], KEYS[1])
local over = redis.call('ZCARD', KEYS[2]) - ARGV[4]
local oldest = over > 0 and redis.call('ZPOPMIN', KEYS[2], over) or {}
for at = 1, #oldest, 2 do redis.call('DEL', oldest[at]) end
"""


class RedisCache(Cache):
    def __init__(self, path: Path, size: int, url: str) -> None:
        super().__init__(path, size)
        timeouts: dict[str, Any] = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _TIMEOUT_SECONDS)
        try:
            self._redis: Any = Redis.from_url(url, retry=Retry(NoBackoff(), 1), max_connections=2000, **timeouts)
        except ValueError as error:
            raise SetupError(f"REDIS_URL cannot be used: {error}") from None
        self._away_until = 0.0
        self._renewals: dict[Key, asyncio.Task[None]] = {}
        self.clear()

    async def get(self, key: Key) -> Entry | None:
        found = await self._ask(lambda: self._redis.hget(_PREFIX + key.url, key.mode + key.variant))
        return await super().get(key) if found is _AWAY else found and Entry.from_stored(*orjson.loads(found))

    async def put(self, key: Key, entry: Entry) -> None:
        values = key.mode + key.variant, orjson.dumps((entry.as_stored(), entry.expires)), time.time(), self._size
        if await self._ask(lambda: self._redis.eval(_PUT, 2, _PREFIX + key.url, _PREFIX + "order", *values)) is _AWAY:
            await super().put(key, entry)

    async def purge(self, url: str) -> None:
        """Raises ConnectionError if the other instances still have it."""
        await super().purge(url)
        self._away_until = min(self._away_until, 1)
        if await self._ask(lambda: self._redis.delete(_PREFIX + url)) is _AWAY:
            raise ConnectionError

    async def claim(self, key: Key) -> bool:
        if is_ours := bool(await self._ask(lambda: self._redis.set(_claim(key), 1, nx=True, ex=_CLAIM_SECONDS))):
            self._renewals[key] = self._renewals.get(key) or asyncio.create_task(self._renew(key))
        return is_ours

    async def _renew(self, key: Key) -> None:
        while True:
            await asyncio.sleep(_CLAIM_SECONDS / 3)
            await self._ask(lambda: self._redis.expire(_claim(key), _CLAIM_SECONDS))

    async def release(self, key: Key) -> None:
        if renewal := self._renewals.pop(key, None):
            renewal.cancel()
        await self._ask(lambda: self._redis.delete(_claim(key)))

    async def _ask(self, command: Callable[[], Awaitable[Any]]) -> Any:
        if time.monotonic() < self._away_until:
            return _AWAY
        try:
            answer = await command()
        except (RedisError, OSError) as error:
            if not self._away_until:
                logger.warning("Redis cannot be used (%s); this instance uses its own cache meanwhile.", error)
            self._away_until = time.monotonic() + _REST_SECONDS
            return _AWAY
        if self._away_until:
            self._away_until = 0
            self.clear()
        return answer

    async def close(self) -> None:
        await self._redis.aclose()
        await super().close()


def _claim(key: Key) -> str:
    return f"{_PREFIX}claim {key}"
