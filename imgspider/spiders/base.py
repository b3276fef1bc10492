"""What the crawl's spider and the look-up's have in common: a request for each link, and a preview of its outcome."""

from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy_spider_metadata import Args
from twisted.python.failure import Failure

from imgspider.config.arguments import Arguments
from imgspider.crawl.link_requests import PageSpider, request_for
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.failures import as_link_error
from imgspider.downloader.fetch import Fetch
from imgspider.items import Record
from imgspider.previews.link import Link
from imgspider.reasons import LinkError, Reason

# Scrapy applies the command line's settings again after a spider's.
ABOVE_COMMAND_LINE = SETTINGS_PRIORITIES["cmdline"] + 1


class LinkSpider(Args[Arguments], PageSpider):
    def __init__(self, name: str | None = None, attributes: Mapping[str, Any] | None = None, **given: Any) -> None:
        Spider.__init__(self, name, **attributes or {})
        self.args = self.arguments = Arguments.parse(given)
        self._given = given

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        addons = settings.getdict("ADDONS")
        if not any(str(getattr(key, "__module__", key)).startswith("imgspider.") for key in addons):
            settings.set("ADDONS", addons | {"imgspider.Addon": 100}, ABOVE_COMMAND_LINE)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._given = crawler.settings.getdict("IMGSPIDER_ARGUMENTS") | spider._given
        spider.args = spider.arguments = Arguments.parse(spider._given)
        return spider

    def _request_for(self, link: Link, limit: BodyLimit, request: Request | None = None) -> tuple[Request, Fetch]:
        """`request` is the one that a user made or changed, if any."""
        page, problem = link.request, link.request.problem
        if request is None:
            request, problem = request_for(page, self)
        request.errback, request.meta["depth"] = request.errback or self.parse_failure, page.depth
        fetch = Fetch(link.context, limit, not page.sitemap_level, bool(page.site), page.home if page.depth else None)
        fetch.known_error = LinkError(Reason.INVALID_URL, problem) if problem else None
        return fetch.attach_to(link.attach_to(request)), fetch

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        assert response.request
        for output in await self._outputs(response.request, response):
            yield output

    async def parse_failure(self, failure: Failure) -> AsyncIterator[Any]:
        """The errback: a link that fails gets a record too. An error page is read, to tell a wall from an error."""
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        assert error is not None
        outcome = error.response if isinstance(error, HttpError) else as_link_error(error)
        for output in await self._outputs(request, outcome):
            yield output

    async def _outputs(self, request: Request, outcome: Response | LinkError) -> Iterable[Record | Request]:
        raise NotImplementedError
