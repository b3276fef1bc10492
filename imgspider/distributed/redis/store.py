"""The connection to the Redis that workers share, and the script that holds their queue."""

import uuid
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import orjson
from redis.backoff import ConstantBackoff
from redis.exceptions import RedisError
from redis.retry import Retry
from scrapy_redis.connection import get_redis_from_settings

from imgspider.context import CrawlerContext
from imgspider.distributed.redis.crawl_name import crawl_name
from imgspider.reasons import SetupError, StorageError

SHARED_VERSION = 1
# How long a worker waits for a Redis that is restarting.
_OUTAGE_SECONDS, _RETRY_EVERY = 120, 0.25


class RedisStore:
    def __init__(self, context: CrawlerContext) -> None:
        settings, arguments = context.crawler.settings, context.arguments
        name = crawl_name(arguments, getattr(context.crawler.spider, "given_links", list)(), context.config.crawl_id)
        self.prefix = f"imgspider:{SHARED_VERSION}:{{{name}}}:"
        self._limits = arguments.depth, arguments.max_pages or 0
        self._on_failure = context.run.fail
        self._error: StorageError | None = None
        try:
            self._redis = get_redis_from_settings(settings)
            policy = self._redis.info("memory").get("maxmemory_policy", "")
        except (RedisError, ValueError) as error:
            raise SetupError(f"REDIS_URL cannot be used: {error}") from None
        if policy.startswith("allkeys"):
            raise SetupError(f"Redis would evict the crawl's queue ({policy}); set its maxmemory-policy to noeviction.")
        self._redis.set_retry(Retry(ConstantBackoff(_RETRY_EVERY), int(_OUTAGE_SECONDS / _RETRY_EVERY)))
        self._script = self._redis.register_script(
            files("imgspider.distributed.redis").joinpath("queue.lua").read_text()
        )
        # The script checks this, so that a Redis which has lost everything does not look like a finished crawl.
        self._epoch = self.first_claim("facts", "epoch", uuid.uuid4().hex)

    def run(self, operation: str, given: object = None) -> Any:
        """One of the script's operations."""
        return self._guarded(
            self._script, args=[operation, self.prefix, *self._limits, orjson.dumps(given), self._epoch]
        )

    def command(self, name: str, key: str, *arguments: object) -> Any:
        return self._guarded(self._redis.execute_command, name, self.prefix + key, *arguments)

    def first_claim(self, key: str, field: object, value: str) -> str:
        """Set a hash's field unless it is set, and return what it holds."""
        return value if self.command("HSETNX", key, field, value) else str(self.command("HGET", key, field).decode())

    def expire_all(self, seconds: int) -> None:
        def expire() -> None:
            pipeline = self._redis.pipeline(transaction=False)
            for key in self._redis.scan_iter(self.prefix + "*", 1000):
                pipeline.expire(key, seconds)
            pipeline.execute()

        self._guarded(expire)

    def _guarded(self, call: Callable[..., Any], *arguments: object, **options: object) -> Any:
        try:
            if not self._error:
                return call(*arguments, **options)
        except RedisError as error:
            self._error = StorageError(f"Redis: {error}")
            self._on_failure(self._error)
        raise self._error
