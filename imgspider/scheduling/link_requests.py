"""The request for a page: as the spider yields it, and as it goes to the downloader."""

from dataclasses import dataclass
from typing import Any

from scrapy import Request

from imgspider.components import InMeta
from imgspider.downloader.fetch import as_written
from imgspider.storage.page_request import PageRequest

# Stands in a request that is answered before it is sent, when its own address cannot.
_NOWHERE = "http://invalid.invalid/"


@dataclass(frozen=True, slots=True)
class PlannedPage(InMeta):
    page: PageRequest
    # The request's address as it was made. Where it is no longer that, a middleware has rewritten it.
    url: str


def request_for(page: PageRequest, spider: Any) -> tuple[Request, str | None]:
    """The request, and why it cannot be sent, if so. Seeds are not filtered, like Scrapy's `start_urls`."""
    options = {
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


def planned_request(page: PageRequest, spider: Any) -> Request:
    request, _ = request_for(page, spider)
    PlannedPage(page, request.url).attach_to(request)
    if page.sitemap_level > 1:
        request.meta["depth_reset"] = True  # a sitemap's pages are one hop from the seed, however deep its index
    return request
