"""The request for a page: as the spider yields it, and as it goes to the downloader."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response
from twisted.python.failure import Failure

from imgspider.downloader.fetch import as_written
from imgspider.reasons import LinkError
from imgspider.request_meta import InMeta
from imgspider.storage.page_request import PageRequest
from imgspider.storage.site_memory import Revisit

# Stands in a request that is answered before it is sent, when its own address cannot.
_NOWHERE = "http://invalid.invalid/"


FastPath = Callable[[Request, Response | LinkError], Awaitable[Iterable[Any]]]


class PageSpider(Spider):
    """What the crawl needs of its spider."""

    def parse_sitemap(self, response: Response) -> AsyncIterator[Any]:
        raise NotImplementedError

    def parse_failure(self, failure: Failure) -> AsyncIterator[Any]:
        raise NotImplementedError

    def prepare_request(self, page: PageRequest, request: Request | None, revisit: Revisit | None) -> Request:
        """Called by the scheduler as it hands a page out."""
        raise NotImplementedError

    @property
    def fast_path(self) -> FastPath | None:
        """From an image's reply to its items, unless a callback or a spider middleware of the user's must see it."""
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class PlannedPage(InMeta):
    page: PageRequest
    # The request's address as it was made. Where it is no longer that, a middleware has rewritten it.
    url: str


def request_for(page: PageRequest, spider: PageSpider) -> tuple[Request, str | None]:
    """The request, and why it cannot be sent, if so. Seeds are not filtered, like Scrapy's `start_urls`."""
    options: dict[str, Any] = {
        "callback": spider.parse_sitemap if page.sitemap_level else spider.parse,
        "errback": spider.parse_failure,
        "dont_filter": not page.depth,
        "headers": {"Referer": page.referer} if page.referer else None,
        "meta": as_written(page.url),
    }
    problem = page.problem
    try:
        if not problem:
            return Request(page.url.partition("#")[0], **options), None
    except ValueError:
        problem = "The address has a host that cannot be requested."
    return Request(_NOWHERE, **options), problem


def planned_request(page: PageRequest, spider: PageSpider) -> Request:
    request, _ = request_for(page, spider)
    PlannedPage(page, request.url).attach_to(request)
    if page.sitemap_level > 1:
        request.meta["depth_reset"] = True  # a sitemap's pages are one hop from the seed, however deep its index
    return request
