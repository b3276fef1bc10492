"""The one owner of "this page is done": when all that left the spider for it has left the pipelines."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from imgspider.context import CrawlerContext
from imgspider.downloader import internals
from imgspider.downloader.failures import internal_error
from imgspider.downloader.fetch import Fetch
from imgspider.items import as_record
from imgspider.previews.page_images import CrawlStoppingError, ImageBatch, ImageResults, ImagesShown
from imgspider.previews.records import failed_preview
from imgspider.request_meta import META_PREFIX, InMeta
from imgspider.storage.page_request import PageRequest
from imgspider.storage.site_memory import Revisit

FOUND_BY = META_PREFIX + "found_by"


@dataclass(eq=False, slots=True)
class OpenPage(InMeta):
    """What has come of one request so far."""

    request: PageRequest
    on_done: Callable[["OpenPage"], None]
    # The requests that the scheduler accepted from it, and the keys of all the pages that it links to.
    found: list[PageRequest] = field(default_factory=list)
    links: list[int] = field(default_factory=list)
    # Its items, as they left the last pipeline.
    items: list[Any] = field(default_factory=list)
    # True if the crawl stopped before the page was through, which leaves it for the resumed job.
    interrupted: bool = False
    # False if a component failed on some of it. The crawl goes on, and a resumed job does the page again.
    is_whole: bool = True
    batch: ImageBatch | None = None
    shown: ImagesShown | None = None
    # The addresses of those `links` that are named like a picture. They count only if they answer as pages.
    doubtful: dict[int, str] = field(default_factory=dict)
    has_preview: bool = False
    error: BaseException | None = None
    in_spider: bool = False
    is_stored: bool = True  # False for a request that the queue could not store
    revisit: Revisit | None = None
    on_results: Callable[[PageRequest, ImageResults | None], None] | None = None

    @property
    def broke_midway(self) -> bool:
        """A callback or a spider middleware failed after the preview was out."""
        return self.has_preview and self.error is not None and not isinstance(self.error, CloseSpider)


class PageCompletionMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._run = crawler, CrawlerContext.of(crawler).run
        self._reports: set[asyncio.Task[None]] = set()
        crawler.signals.connect(self._item_scraped, signals.item_scraped)
        crawler.signals.connect(self._item_failed, signals.item_error)
        crawler.signals.connect(self._item_dropped, signals.item_dropped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        middleware = crawler.get_spider_middleware(cls)
        assert middleware, f"SPIDER_MIDDLEWARES must keep {cls.__name__}"
        return middleware

    def watch(self, request: Request, page: OpenPage) -> Request:
        """A failed download goes past all spider middlewares, so its errback is wrapped."""
        errback = request.errback

        def wrapped(failure: Failure) -> Any:
            is_download_failure = not page.in_spider
            self._enter(page, failure.request)  # type: ignore[attr-defined]
            if not errback:
                return failure
            output = errback(failure)
            return (
                self._pass_on_later(page, output) if is_download_failure and not isinstance(output, Failure) else output
            )

        request.errback = wrapped
        return page.attach_to(request)

    def process_spider_input(self, response: Response) -> None:
        if page := _page_of(response):
            assert response.request
            self._enter(page, response.request)

    def process_spider_exception(self, response: Response, exception: Exception) -> None:
        if page := _page_of(response):
            page.interrupted |= isinstance(exception, CloseSpider) and not page.has_preview
            page.error = exception

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        page = _page_of(response)
        async for output in result:
            if not page or not _is_repeated(page, output):
                yield _noted(page, output) if page else output

    async def _pass_on_later(self, page: OpenPage, result: Any) -> AsyncIterator[Any]:
        async for output in as_async_generator(await ensure_awaitable(iterate_spider_output(result))):
            if not _is_repeated(page, output):
                yield _noted(page, output)

    def _enter(self, page: OpenPage, request: Request) -> None:
        if not page.in_spider:
            page.in_spider = True
            internals.when_scraped(lambda: self._leave(page, request))

    def _leave(self, page: OpenPage, request: Request) -> None:
        is_page = (fetch := Fetch.carried_by(request)) and fetch.is_page
        if page.error and is_page and not (page.has_preview or page.interrupted or page.revisit):
            self._reports.add(report := asyncio.create_task(self._report_error(page, request)))
            report.add_done_callback(self._reports.discard)
        else:
            page.on_done(page)

    async def _report_error(self, page: OpenPage, request: Request) -> None:
        """A callback or a middleware failed before the preview was out. Scrapy logs that; this records it."""
        assert page.error
        try:
            if self._crawler.engine.running:
                item = failed_preview(self._run.crawl_id, page.request, internal_error(page.error))
                await self._crawler.engine.scraper.start_itemproc_async(
                    item, response=Response(request.url, request=request)
                )
            else:
                page.interrupted = True
        finally:
            page.error = None
            page.on_done(page)

    def _item_scraped(self, item: Any, response: Any) -> None:
        if page := _page_of(response):
            page.items.append(item)

    def _item_failed(self, response: Any) -> None:
        if page := _page_of(response):
            page.is_whole = False

    def _item_dropped(self, response: Any, exception: Exception) -> None:
        if isinstance(exception, CrawlStoppingError) and (page := _page_of(response)):
            page.interrupted = True


def _is_repeated(page: OpenPage, output: Any) -> bool:
    """A user's callback sees a revisited page twice, but its own items count once. The scheduler knows its requests."""
    if not page.revisit:
        return False
    return output.dont_filter if isinstance(output, Request) else as_record(output) is None


def _noted(page: OpenPage, output: Any) -> Any:
    if isinstance(output, Request):
        output.meta[FOUND_BY] = page
    elif not page.has_preview:
        page.has_preview = as_record(output, "preview") is not None
    return output


def _page_of(source: Any) -> OpenPage | None:
    """`source` is a response, a failure, or None for an item from `start()`."""
    return OpenPage.carried_by(getattr(source, "request", None))
