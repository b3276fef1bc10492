"""The `preview` spider: the crawl, as Scrapy and subclasses see it."""

import asyncio
import sys
from collections.abc import AsyncIterator, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, ClassVar, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.config.arguments import Arguments
from imgspider.context import CrawlerContext
from imgspider.crawl import following
from imgspider.crawl.link_requests import FastPath, planned_request
from imgspider.crawl.pages import PageHandler
from imgspider.crawl.revisits import unpack_reply
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import final_url
from imgspider.extract.site_files.sitemaps import MAX_SITEMAP_BYTES
from imgspider.items import Record
from imgspider.middlewares.completion import OpenPage
from imgspider.pipelines.images.storage_policy import CrawlStoragePolicy
from imgspider.previews.link import Link
from imgspider.reasons import LinkError, SetupError
from imgspider.seeds.links import FIRST_ROWS, LISTS_IMAGES, lists_images, saved_pages, seed
from imgspider.seeds.lists import Row, UrlList
from imgspider.seeds.start import Start
from imgspider.spiders.base import LinkSpider
from imgspider.storage.page_request import PageRequest
from imgspider.storage.site_memory import Revisit


class PreviewSpider(LinkSpider):
    """To extend it, override the async generator `parse` and pass on what `super().parse(response)` yields."""

    name = "preview"
    metadata: ClassVar[dict[str, str]] = {
        "title": "Link previews and images",
        "description": "Preview links, and harvest the images of pages and whole sites.",
    }
    storage_policy = CrawlStoragePolicy
    _list: UrlList | None = None
    _failures: Any = None
    _saved_pages: Iterable[Row] = ()

    def __init__(self, name: str | None = None, **given: Any) -> None:
        # scrapyd passes the first two. A subclass may take any other argument as an attribute, as spiders do.
        stock = {"_job", "_version", "start_urls", "allowed_domains"}
        other = given.keys() - Arguments.model_fields.keys()
        attributes = {key: given.pop(key) for key in (other & stock if type(self) is PreviewSpider else other)}
        for key in ("start_urls", "allowed_domains"):
            if isinstance(value := attributes.get(key), str):
                attributes[key] = (value if key == "start_urls" else value.replace(",", " ")).split()
        super().__init__(name, attributes, **given)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        arguments = spider.arguments
        if arguments.urls_file:
            spider._list = UrlList(arguments.urls_file, arguments.url_column, crawler.settings)
        if arguments.retry:
            from imgspider.seeds.retries import Failures  # DuckDB is slow to import

            spider._failures = Failures(arguments.retry, crawler.settings)
            spider.args = spider.arguments = Arguments.parse(spider._failures.arguments | spider._given)
        has_links = arguments.url or arguments.urls_file or arguments.retry or arguments.archive or spider.start_urls
        # `scrapy fetch`, `parse` and `check` replace `start`, and `scrapy shell` has frozen the settings by now.
        if not has_links and cls.start is _START and not crawler.settings.frozen:
            raise SetupError(
                "Give a link with -a url=https://example.com, or a file of links with -a urls_file=links.csv."
            )
        return spider

    @cached_property
    def _context(self) -> CrawlerContext:
        """Asked for on first use, since a spider is older than its crawler's settings and extensions."""
        return CrawlerContext.of(self.crawler)

    @cached_property
    def _crawl(self) -> PageHandler:
        return PageHandler(self._context)

    async def start(self) -> AsyncIterator[Any]:
        if self._takes_saved_pages() and (archive := self._context.network.archive):
            self._saved_pages = saved_pages(await archive.index(), self.arguments, self._crawl.run.note_loss)
        first = await asyncio.to_thread(list, islice(rows := self._rows(), FIRST_ROWS))
        if self._lists_images(first):
            self._crawl.expect_pictures()
        async for output in Start(self._context, self, self._crawl).outputs(chain(first, rows), self._images()):
            yield output

    def _takes_saved_pages(self) -> bool:
        return self.arguments.takes_saved_pages and not self.start_urls

    def _lists_images(self, first: list[Row]) -> bool:
        if found := lists_images([row.link for row in first], self.arguments):
            self.logger.info(LISTS_IMAGES) if self.settings.get("LOG_FILE") else print(LISTS_IMAGES, file=sys.stderr)
        return found

    def given_links(self) -> Iterator[str]:
        return (row.link for row in self._with_other_rows(map(Row, self._list.links() if self._list else ())))

    def _rows(self) -> Iterator[Row]:
        return self._with_other_rows(self._list.rows(self._crawl.run.note_loss) if self._list else ())

    def _with_other_rows(self, listed: Iterable[Row]) -> Iterator[Row]:
        first = [Row(self.arguments.url)] if self.arguments.url else []
        return chain(
            first, listed, self._saved_pages, self._failures.rows() if self._failures else (), map(Row, self.start_urls)
        )

    def _images(self) -> Iterator[dict[str, Any]]:
        return iter(self._failures.images() if self._failures else ())

    def prepare_request(self, page: PageRequest, request: Request | None, revisit: Revisit | None) -> Request:
        link = self._crawl.link_for(page, request.meta if request else {}, revisit)
        limit = BodyLimit(MAX_SITEMAP_BYTES) if page.sitemap_level else self._crawl.builder.body_limit_for(link)
        request, fetch = self._request_for(link, limit, request)
        fetch.known_error = fetch.known_error or self._crawl.known_error(link)
        if revisit and revisit.reply and not fetch.known_error:
            fetch.known_reply = unpack_reply(revisit.reply, link.context)
        return request

    @cached_property
    def fast_path(self) -> FastPath | None:
        own = all(str(each).startswith("imgspider.") for each in self.settings.getdict("SPIDER_MIDDLEWARES"))
        callbacks = type(self).parse, type(self).parse_failure
        return self._outputs if own and callbacks == (LinkSpider.parse, LinkSpider.parse_failure) else None

    async def parse_sitemap(self, response: Response) -> AsyncIterator[Any]:
        assert response.request
        page, url = self._link_of(response.request).request, final_url(response)
        for entry in await asyncio.to_thread(following.sitemap_entries, page, response.body, url, self.arguments):
            yield planned_request(entry, self)

    def _link_of(self, request: Request) -> Link:
        """Made here for a request that a user's own callback has passed on."""
        if link := Link.carried_by(request):
            return link
        open_page = OpenPage.carried_by(request)
        page = open_page.request if open_page else seed(request.url, self.arguments)[0]
        return self._crawl.link_for(page, {"depth": 0} | request.meta)

    async def _outputs(self, request: Request, outcome: Response | LinkError) -> Iterable[Record | Request]:
        if (link := self._link_of(request)).request.sitemap_level:
            self._crawl.note_missing_sitemap(request, outcome)
            return ()
        items, found = await self._crawl.preview(link, request, outcome)
        return chain(items, (planned_request(page, self) for page in found))


_START = PreviewSpider.start
