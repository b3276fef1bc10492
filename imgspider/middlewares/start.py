"""Take start requests as fast as the crawl needs them. The engine would take one for each turn of its loop."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler

_BATCH = 200


class StartBatchMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        engine: Any = self._crawler.engine
        count = 0
        async for output in start:
            if not isinstance(output, Request):
                yield output
            elif not engine.spider:
                return
            else:
                engine.crawl(output)
                if not (count := count + 1) % _BATCH:
                    await engine.scheduler.wants_more_seeds()
