"""Take start requests as fast as the crawl needs them. The engine would take one for each turn of its loop."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler

from imgspider.context import CrawlerContext
from imgspider.downloader import internals

_BATCH = 200


class StartBatchMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._most_items = crawler, CrawlerContext.of(crawler).config.concurrency

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        engine: Any = self._crawler.engine
        count = 0
        async for output in start:
            if not engine.spider:
                return
            if not isinstance(output, Request):
                while internals.items_in_pipelines(self._crawler) >= self._most_items:
                    await asyncio.sleep(0.01)
                yield output
            else:
                engine.crawl(output)
                if not (count := count + 1) % _BATCH:
                    await engine.scheduler.wants_more_seeds()
