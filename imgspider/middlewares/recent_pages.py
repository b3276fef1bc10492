"""In a harvest, fetch once a page that many links redirect to."""

import asyncio
import contextlib
from collections import OrderedDict
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from imgspider.context import CrawlerContext
from imgspider.downloader.fetch import Fetch

_MOST_BYTES, _MOST_PAGES = 16 * 1024 * 1024, 500


class RecentPagesMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        if not (context := CrawlerContext.of(crawler)).arguments.depth:
            raise NotConfigured
        self._timeout = context.config.download_timeout
        # Each with whether a redirect led to it.
        self._pages: OrderedDict[str, tuple[Response, bool]] = OrderedDict()
        self._bytes = 0
        self._underway: dict[str, asyncio.Event] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Response | None:
        if not _is_shared(request):
            return None
        if other := self._underway.get(request.url):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(other.wait(), self._timeout)
        if (known := self._pages.get(request.url)) and (known[1] or "redirect_urls" in request.meta):
            self._pages.move_to_end(request.url)
            return known[0].copy()
        self._underway.setdefault(request.url, asyncio.Event())
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        if response.status == 200 and _is_shared(request) and request.url not in self._pages:
            self._pages[request.url] = response.replace(request=None), "redirect_urls" in request.meta
            self._bytes += len(response.body)
            while self._bytes > _MOST_BYTES or len(self._pages) > _MOST_PAGES:
                self._bytes -= len(self._pages.popitem(last=False)[1][0].body)
        self.process_exception(request, None)
        return response

    def process_exception(self, request: Request, exception: Exception | None) -> None:
        if _is_shared(request) and (done := self._underway.pop(request.url, None)):
            done.set()


def _is_shared(request: Request) -> bool:
    """Not what a login or a user's own session may see differently."""
    if not (fetch := Fetch.carried_by(request)) or fetch.context.login or "cookiejar" in request.meta:
        return False
    return fetch.is_page and fetch.in_harvest and request.method == "GET"
