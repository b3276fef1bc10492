"""What the spider starts from: the links that it was given, or an earlier run's failures."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

from scrapy.utils.datatypes import LocalCache

from imgspider.config.arguments import Images
from imgspider.context import CrawlerContext
from imgspider.crawl.link_requests import PageSpider, planned_request
from imgspider.crawl.pages import PageHandler
from imgspider.extract.sniff import Kind
from imgspider.items import ImageItem, Record
from imgspider.previews.harvest import row_item
from imgspider.previews.records import failed_preview
from imgspider.reasons import LinkError, Reason
from imgspider.seeds.links import seed, sitemaps_of
from imgspider.seeds.lists import Row
from imgspider.seeds.repeats import RepeatedRows
from imgspider.storage.page_request import PageRequest

logger = logging.getLogger(__name__)

Value = TypeVar("Value")
_BATCH = 500
_KEPT_ON_RETRY = ("id", "url", "depth", "page_url", "source", "alt", "caption", "creator", "input")
_LICENCE = ("license", "license_id", "license_source")


class Start:
    def __init__(self, context: CrawlerContext, spider: PageSpider, crawl: PageHandler) -> None:
        self._crawler, self._spider, self._crawl, self._arguments = context.crawler, spider, crawl, context.arguments
        self._job, self._config, self._run = context.job, context.config, context.run
        self._cookies = context.network.cookies
        self._repeats = RepeatedRows(self._job.database)
        self._longest = context.crawler.settings.getint("URLLENGTH_LIMIT")

    async def outputs(self, rows: Iterator[Row], images: Iterator[dict[str, Any]]) -> AsyncIterator[Any]:
        lacks_cookies = None
        if self._arguments.url:
            self._crawl.builder.first_page = seed(self._arguments.url, self._arguments)[0]
        async for page in self._pages(rows):
            if page.problem and not self._config.redis_url:  # workers need the queue to agree on who records it
                yield failed_preview(self._run.crawl_id, page, LinkError(Reason.INVALID_URL, page.problem))
                continue
            if self._cookies.is_given and not page.problem and lacks_cookies is not False:
                lacks_cookies = not self._cookies.has_any_for(page.url)
            for each in (page, *(sitemaps_of(page) if self._arguments.sitemaps else ())):
                yield planned_request(each, self._spider)
        if lacks_cookies:
            name = self._arguments.cookies
            logger.warning("cookies=%s has no live cookie for any link given, so they are seen as a guest.", name)
        async for image in _from_thread(images):
            if not self._job.has_record(image["id"]):
                yield ImageItem(
                    crawl_id=self._run.crawl_id, **{name: image[name] for name in _KEPT_ON_RETRY + _LICENCE}
                )
        async for item in self._repeated_rows():
            yield item

    async def _pages(self, rows: Iterator[Row]) -> AsyncIterator[PageRequest]:
        """Each link once."""
        recent: LocalCache[str, bool] = LocalCache(20_000)
        async for row in _from_thread(rows):
            if not row.input and row.link in recent:
                continue
            recent[row.link] = True
            page, login = seed(row.link, self._arguments, row.input)
            if 0 < self._longest < len(page.url) and not page.problem:  # Scrapy would drop it without a word
                page = replace(page, problem=f"The address is longer than URLLENGTH_LIMIT={self._longest}.")
            if self._repeats.is_first(page.key, row.input):
                if login:
                    self._crawl.logins[page.site or page.key] = login
                yield page

    async def _repeated_rows(self) -> AsyncIterator[Record]:
        if not (self._repeats.has_any() and self._config.output):
            return
        scheduler: Any = self._crawler.engine.scheduler
        await scheduler.drained()
        for preview in self._repeats.previews(self._config.output, self._run.crawl_id):
            yield preview
            if preview.kind == Kind.IMAGE and preview.final_url and self._arguments.images is Images.ALL:
                yield row_item(preview.final_url, preview.crawl_id, preview.depth, preview.input, is_first=False)


async def _from_thread(values: Iterator[Value]) -> AsyncIterator[Value]:
    """Reading may wait for a pipe or for S3."""
    while batch := await asyncio.to_thread(list, islice(values, _BATCH)):
        for value in batch:
            yield value
