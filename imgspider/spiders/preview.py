"""The `preview` spider."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy_spider_metadata import Args
from twisted.python.failure import Failure

from imgspider.config.arguments import Arguments
from imgspider.config.model import Config
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.failures import as_link_error, http_error
from imgspider.downloader.fetch import final_url
from imgspider.downloader.link_context import LinkContext, Login
from imgspider.extract.site_files.sitemaps import MAX_SITEMAP_BYTES
from imgspider.items import Record
from imgspider.previews import records
from imgspider.previews.builder import PreviewBuilder
from imgspider.previews.link import Link, Preview
from imgspider.reasons import LinkError, Reason, SetupError, is_temporary
from imgspider.scheduling import following
from imgspider.scheduling.link_requests import planned_request, request_for
from imgspider.scheduling.queue import PageQueue
from imgspider.seeds import links as seeds
from imgspider.seeds.lists import Row, UrlList
from imgspider.seeds.start import start_outputs
from imgspider.storage.image_cache import image_key
from imgspider.storage.job import Job
from imgspider.storage.page_request import PageRequest, page_key
from imgspider.storage.run import Run
from imgspider.storage.takedowns import FORGOTTEN
from imgspider.urls.parsing import host_of

logger = logging.getLogger(__name__)

# Scrapy applies the command line's settings again after a spider's.
ABOVE_COMMAND_LINE = SETTINGS_PRIORITIES["cmdline"] + 1


class PreviewSpider(Args[Arguments], Spider):
    """To extend it, override the async generator `parse` and pass on what `super().parse(response)` yields."""

    name = "preview"
    metadata: ClassVar[dict[str, str]] = {
        "title": "Link previews and images",
        "description": "Preview links, and harvest the images of pages and whole sites.",
    }
    # False for a spider that is given its links one at a time, and keeps no queue and no record files.
    runs_a_job: ClassVar[bool] = True
    # True for the service's, which keeps source pictures for other sizes, and outlives a fault of its store.
    serves: ClassVar[bool] = False
    _list: UrlList | None = None
    _failures: Any = None

    def __init__(self, name: str | None = None, **given: Any) -> None:
        # scrapyd passes the first two. A subclass may take any other argument as an attribute, as spiders do.
        stock = {"_job", "_version", "start_urls", "allowed_domains"}
        other = given.keys() - Arguments.model_fields.keys()
        attributes = {key: given.pop(key) for key in (other & stock if type(self) is PreviewSpider else other)}
        for key in ("start_urls", "allowed_domains"):
            if isinstance(value := attributes.get(key), str):
                attributes[key] = (value if key == "start_urls" else value.replace(",", " ")).split()
        Spider.__init__(self, name, **attributes)
        self.args = self.arguments = Arguments.parse(given)
        self._given = given
        self._logins: dict[int, Login] = {}

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        addons = settings.getdict("ADDONS")
        if not any(str(getattr(key, "__module__", key)).startswith("imgspider.") for key in addons):
            settings.set("ADDONS", addons | {"imgspider.Addon": 100}, ABOVE_COMMAND_LINE)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        given = crawler.settings.getdict("IMGSPIDER_ARGUMENTS") | spider._given
        arguments = spider.args = spider.arguments = Arguments.parse(given)
        if arguments.urls_file:
            spider._list = UrlList(arguments.urls_file, arguments.url_column, crawler.settings)
        if arguments.retry:
            from imgspider.seeds.retries import Failures  # DuckDB is slow to import

            spider._failures = Failures(arguments.retry, crawler.settings)
            spider.args = spider.arguments = Arguments.parse(spider._failures.arguments | given)
        has_links = arguments.url or arguments.urls_file or arguments.retry or spider.start_urls
        # `scrapy fetch`, `parse` and `check` replace `start`, and `scrapy shell` has frozen the settings by now.
        if not has_links and cls.start is _START and not crawler.settings.frozen:
            raise SetupError(
                "Give a link with -a url=https://example.com, or a file of links with -a urls_file=links.csv."
            )
        return spider

    async def start(self) -> AsyncIterator[Any]:
        rows = self._rows(self._list.rows(Run.of(self.crawler).note_loss) if self._list else ())
        async for output in start_outputs(self, rows, self._failures.images() if self._failures else (), self._logins):
            yield output

    def given_links(self) -> Iterator[str]:
        return (row.link for row in self._rows(map(Row, self._list.links() if self._list else ())))

    def _rows(self, listed: Iterable[Row]) -> Iterator[Row]:
        first = [Row(self.arguments.url)] if self.arguments.url else []
        return chain(first, listed, self._failures.rows() if self._failures else (), map(Row, self.start_urls))

    def prepare_request(self, page: PageRequest, request: Request | None = None, link: Link | None = None) -> Request:
        """Called by the scheduler as it hands a page out. `request` is the one that a user made or changed, if any."""
        problem = page.problem
        if request is None:
            request, problem = request_for(page, self)
        request.errback = request.errback or self.parse_failure
        meta, job = request.meta, Job.find(self.crawler)
        if not link:
            login = self._logins.get(page.site or page.key) if self._logins else None
            page = replace(page, depth=meta["depth"]) if "depth" in meta else page
            link = Link(page, self.arguments, LinkContext(Config.of(self.crawler).link_timeout, login, meta))
        limit = BodyLimit(MAX_SITEMAP_BYTES) if page.sitemap_level else PreviewBuilder.of(self.crawler).body_limit
        meta.update(preview_link=link, link_context=link.context, body_limit=limit, depth=page.depth)
        meta.update(
            is_page=not page.sitemap_level, in_harvest=bool(page.site), seed_host=page.home if page.depth else None
        )
        if problem:
            meta["known_error"] = LinkError(Reason.INVALID_URL, problem)
        elif job and job.takedowns.covers(page.url):
            meta["known_error"] = FORGOTTEN
        elif job and job.state and not link.is_logged_in:
            meta["known_error"] = job.state.page_failure(page.key)
        if link.in_crawl and not (page.sitemap_level or meta.get("known_error")):
            PreviewBuilder.of(self.crawler).sites.expect(page)
        return request

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        assert response.request
        for output in await self._preview(response.request, response):
            yield output

    async def parse_failure(self, failure: Failure) -> AsyncIterator[Any]:
        """The errback: a link that fails gets a record too. An error page is read, to tell a wall from an error."""
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        assert error is not None
        outcome = error.response if isinstance(error, HttpError) else as_link_error(error)
        if self._link_of(request).request.sitemap_level:
            self._note_missing_sitemap(
                request, outcome if isinstance(outcome, LinkError) else http_error(outcome.status)
            )
        else:
            for output in await self._preview(request, outcome):
                yield output

    def _note_missing_sitemap(self, request: Request, error: LinkError) -> None:
        """Most sites have none. One that could not be had for now may list pages that no link leads to."""
        if error.reason is not Reason.ROBOTS and is_temporary(error.reason, error.http_status):
            logger.warning("The sitemap %s could not be read. %s", request.url, error.detail)
            self.crawler.stats.inc_value("imgspider/sitemaps_failed")
            request.meta["open_page"].is_whole = False

    async def parse_sitemap(self, response: Response) -> AsyncIterator[Any]:
        page = response.meta["preview_link"].request
        for entry in await asyncio.to_thread(
            following.sitemap_entries, page, response.body, final_url(response), self.arguments
        ):
            yield planned_request(entry, self)

    def _link_of(self, request: Request) -> Link:
        """Made here for a request that a user's own callback has passed on."""
        meta = request.meta
        if "preview_link" not in meta:
            page = meta["open_page"].request if "open_page" in meta else seeds.seed(request.url, self.arguments)[0]
            context = LinkContext(Config.of(self.crawler).link_timeout, meta=meta)
            meta["preview_link"] = Link(
                replace(page, depth=meta.get("depth", 0)), self.arguments, context, bool(Job.find(self.crawler))
            )
        link: Link = meta["preview_link"]
        return link

    async def _preview(self, request: Request, outcome: Response | LinkError) -> Iterator[Record | Request]:
        link, job = self._link_of(request), Job.find(self.crawler)
        if error := request.meta.get("known_error"):
            return iter([records.failed_preview(self.crawler, link.request, error)])
        with Run.of(self.crawler).watching_storage():
            follow_refresh = not request.meta.get("dont_redirect")
            preview = await PreviewBuilder.of(self.crawler).build(link, outcome, follow_refresh=follow_refresh)
            if job and job.state and not link.is_logged_in:
                job.state.note_page_failure(link.request.key, preview.item)
            in_scope, found = self._follow(request, link, preview)
            items, request.meta["image_batch"] = records.make_items(
                self.crawler,
                link,
                preview,
                lambda url: PageQueue.of(self.crawler).claim_image(image_key(url), link.request),
                in_scope=in_scope,
                request=request,
            )
            return chain(items, (planned_request(page, self) for page in found))
        return iter(())

    def _follow(self, request: Request, link: Link, preview: Preview) -> tuple[bool, list[PageRequest]]:
        """Whether the page is in scope, and the pages that it leads to which the crawl does not have yet."""
        arguments, parsed = link.arguments, preview.parsed
        if not (parsed and link.in_crawl and arguments.depth) or preview.nofollow:
            return True, []
        # A seed's site is wherever the seed redirects to.
        home = link.request.home or host_of(parsed.url)
        if not following.is_in_scope(parsed.url, home, arguments.scope):
            return False, []
        keys = {
            page_key(url): url
            for url in parsed.links
            if url != parsed.url and following.is_followed(url, home, arguments)
        }
        if actions := [key for key, url in keys.items() if following.is_skipped_action(url, parsed, arguments)]:
            self.crawler.stats.inc_value("imgspider/action_links", len(actions))
            for key in actions:
                del keys[key]
        request.meta["link_keys"] = list(keys)
        unseen = PageQueue.of(self.crawler).unseen(list(keys))
        new = {url: parsed.links[url] for key, url in keys.items() if key in unseen}
        return True, following.linked_pages(link.request, parsed.url, home, new, arguments)


_START = PreviewSpider.start
