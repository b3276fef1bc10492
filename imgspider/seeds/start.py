"""What the spider starts from: the links that it was given, or an earlier run's failures."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TypeVar

from scrapy.crawler import Crawler
from scrapy.utils.datatypes import LocalCache

from imgspider.config.arguments import Expect
from imgspider.config.model import Config, arguments_of
from imgspider.downloader.network import Network
from imgspider.extract.images.renditions import is_picture_address
from imgspider.imaging.candidates import LicenceSource
from imgspider.items import ImageItem, Record, update_record
from imgspider.previews.harvest import listed_creator, listed_licence
from imgspider.previews.page_images import ImageBatches
from imgspider.previews.records import failed_preview
from imgspider.reasons import LinkError, Reason
from imgspider.scheduling.crawl import Crawl
from imgspider.scheduling.link_requests import planned_request
from imgspider.seeds.links import seed, sitemaps_of
from imgspider.seeds.lists import Row
from imgspider.seeds.repeats import RepeatedRows
from imgspider.storage.job import Job
from imgspider.storage.page_request import PageRequest
from imgspider.storage.run import Run

logger = logging.getLogger(__name__)

Value = TypeVar("Value")
_BATCH = 500
_FEWEST_ROWS, _FIRST_ROWS = 5, 100
_KEPT_ON_RETRY = ("id", "url", "depth", "page_url", "source", "alt", "caption", "creator", "input")
_LICENCE = ("license", "license_id", "license_source")


class Start:
    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        self._crawler, self._crawl, self._arguments = crawler, crawl, arguments_of(crawler)
        self._job, self._config, self._run = Job.of(crawler), Config.of(crawler), Run.of(crawler)
        self._cookies, self._batches = Network.of(crawler).cookies, ImageBatches.of(crawler)
        self._repeats = RepeatedRows(self._job.database)
        self._longest = crawler.settings.getint("URLLENGTH_LIMIT")

    async def outputs(self, rows: Iterator[Row], images: Iterator[dict[str, Any]]) -> AsyncIterator[Any]:
        lacks_cookies, first = None, await asyncio.to_thread(list, islice(rows, _FIRST_ROWS))
        self._judge(first)
        async for page in self._pages(chain(first, rows)):
            if page.problem and not self._config.redis_url:  # workers need the queue to agree on who records it
                yield failed_preview(self._run.crawl_id, page, LinkError(Reason.INVALID_URL, page.problem))
                continue
            if self._cookies.is_given and not page.problem and lacks_cookies is not False:
                lacks_cookies = not self._cookies.has_any_for(page.url)
            for each in (page, *(sitemaps_of(page) if self._arguments.sitemaps else ())):
                yield planned_request(each, self._crawler.spider)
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

    def _judge(self, first: list[Row]) -> None:
        if self._arguments.expect is not Expect.AUTO or self._arguments.depth or len(first) < _FEWEST_ROWS:
            return
        if sum(is_picture_address(row.link.partition("?")[0]) for row in first) >= 0.9 * len(first):
            self._crawl.expect_pictures()
            said = "The list starts with pictures, so expect=images. If they are pages, give -a expect=pages."
            logger.info(said) if self._crawler.settings.get("LOG_FILE") else print(said, file=sys.stderr)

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
        for item in self._repeats.records(self._config.output, self._run.crawl_id):
            if item.type == "image":
                self._batches.complete.add(item.id)
                if (own := listed_licence(item["input"]))["license"] or item["license_source"] == LicenceSource.INPUT:
                    update_record(item, own)
                item["creator"] = listed_creator(item["input"]) or item["creator"]
            yield item


async def _from_thread(values: Iterator[Value]) -> AsyncIterator[Value]:
    """Reading may wait for a pipe or for S3."""
    while batch := await asyncio.to_thread(list, islice(values, _BATCH)):
        for value in batch:
            yield value
