"""What the spider starts from: the links that it was given, or an earlier run's failures."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

from scrapy.utils.datatypes import LocalCache

from imgspider.config.model import Config
from imgspider.downloader.cookie_file import CookieFile
from imgspider.downloader.link_context import Login
from imgspider.imaging.candidates import LicenceSource
from imgspider.items import ImageItem, update_record
from imgspider.previews import records
from imgspider.previews.harvest import listed_licence
from imgspider.reasons import LinkError, Reason
from imgspider.scheduling.link_requests import planned_request
from imgspider.seeds import links as seeds
from imgspider.seeds.lists import Row
from imgspider.seeds.repeats import RepeatedRows
from imgspider.storage.job import Job
from imgspider.storage.run import Run

logger = logging.getLogger(__name__)

Value = TypeVar("Value")
_BATCH = 500
_KEPT_ON_RETRY = ("id", "url", "depth", "page_url", "source", "alt", "caption", "input")
_LICENCE = ("license", "license_id", "license_source")


async def start_outputs(
    spider: Any, rows: Iterable[Row], images: Iterable[dict[str, Any]], logins: dict[int, Login]
) -> AsyncIterator[Any]:
    crawler, arguments, job = spider.crawler, spider.arguments, Job.find(spider.crawler)
    config, run = Config.of(crawler), Run.of(crawler)
    repeats = RepeatedRows(job.database) if job else None
    longest = crawler.settings.getint("URLLENGTH_LIMIT")
    recent: LocalCache[str, bool] = LocalCache(20_000)
    cookies, has_cookies = CookieFile.of(crawler), False
    async for row in _from_thread(iter(rows)):
        if not row.input and row.link in recent:
            continue
        recent[row.link] = True
        page, login = seeds.seed(row.link, arguments, row.input)
        if 0 < longest < len(page.url) and not page.problem:  # Scrapy would drop it without a word
            page = replace(page, problem=f"The address is longer than URLLENGTH_LIMIT={longest}.")
        if repeats and not repeats.is_first(page.key, row.input):
            continue
        if page.problem and job and not config.redis_url:  # workers need the queue to agree on who records it
            yield records.failed_preview(crawler, page, LinkError(Reason.INVALID_URL, page.problem))
            continue
        if cookies.is_given and not page.problem:
            has_cookies = has_cookies or cookies.has_any_for(page.url)
        if login:
            logins[page.site or page.key] = login
        for each in (page, *(seeds.sitemaps_of(page) if arguments.sitemaps else ())):
            yield planned_request(each, spider)
    if cookies.is_given and recent and not has_cookies:
        logger.warning(
            "cookies=%s has no live cookie for any link given, so they are seen as a guest.", arguments.cookies
        )
    async for image in _from_thread(iter(images)):
        if not (job and job.has_record(image["id"])):
            yield ImageItem(crawl_id=run.crawl_id, **{name: image[name] for name in _KEPT_ON_RETRY + _LICENCE})
    if job and repeats and repeats.has_any() and config.output:
        await crawler.engine.scheduler.drained()
        for item in repeats.records(config.output, run.crawl_id):
            own = listed_licence(item["input"])
            if item["type"] == "image" and (own["license"] or item["license_source"] == LicenceSource.INPUT):
                update_record(item, own)
            yield item


async def _from_thread(values: Iterator[Value]) -> AsyncIterator[Value]:
    """Reading may wait for a pipe or for S3."""
    while batch := await asyncio.to_thread(list, islice(values, _BATCH)):
        for value in batch:
            yield value
