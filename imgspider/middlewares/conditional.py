"""Ask for a known page only if it has changed. If it has not, the spider gets the stored copy, links and all."""

import time
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from imgspider.context import CrawlerContext
from imgspider.downloader.body_reader import CUT
from imgspider.downloader.fetch import UNCHANGED, VALIDATORS, Fetch, all_headers
from imgspider.downloader.transport import response_like
from imgspider.extract.site_files import usage_preferences
from imgspider.storage.page_request import page_key
from imgspider.storage.state import WEEK, StoredHeaders

_OPT_OUTS = ("X-Robots-Tag", "TDM-Reservation", *usage_preferences.HEADERS)
_KEPT = (
    *VALIDATORS,
    *_OPT_OUTS,
    "Content-Type",
    "Content-Disposition",
    "Content-Language",
    "Link",
    "Refresh",
    "Referrer-Policy",
)
# Stored among the headers. A 304 may leave out an opt-out, so a page is asked for in full once a week.
_STORED_AT = "Stored-At"


class ConditionalRequestMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        context = CrawlerContext.of(crawler)
        # A recording needs each page itself, and an archive's copy must not pass for today's.
        if not (state := context.job.state) or context.arguments.record or context.arguments.archive:
            raise NotConfigured
        self._state, self._cookies = state, context.network.cookies

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if not ((fetch := Fetch.carried_by(request)) and (fetch.is_page or fetch.is_style_sheet)):
            return
        # What is stored is a guest's page, and a member's may have the same validators.
        is_member = fetch.context.login or self._cookies.pairs_for(request.url)
        stored = None if is_member else self._state.page(page_key(request.url))
        if stored and _STORED_AT not in stored[0]:  # from version 1, so its week starts now
            self._keep(request, *stored)
        elif stored and time.time() - float(stored[0].pop(_STORED_AT)[0]) > WEEK:
            stored = None
        fetch.stored_page = stored
        # AutoThrottle lets only a 200 shorten its delay, so a night of 304s would slow down for good.
        request.meta["autothrottle_dont_adjust_delay"] = bool(stored)
        for validator, condition in VALIDATORS.items():
            request.headers.pop(condition, None)  # a redirect copies the previous hop's
            if stored and (values := stored[0].get(validator)):
                request.headers[condition] = values[-1].encode("latin-1")

    def process_response(self, request: Request, response: Response) -> Response:
        if not ((fetch := Fetch.carried_by(request)) and (fetch.is_page or fetch.is_style_sheet)):
            return response
        if response.status == 304 and (stored := fetch.stored_page):
            headers = {name: [value.encode("latin-1") for value in values] for name, values in stored[0].items()}
            fresh = {name: response.headers.getlist(name) for name in _OPT_OUTS if name in response.headers}
            return response_like(response.replace(status=200, headers=headers | fresh), stored[1], [UNCHANGED])
        private = fetch.context.login or fetch.is_private or CUT in response.flags
        if response.status == 200 and not private and any(name in response.headers for name in VALIDATORS):
            kept = {name: all_headers(response.headers, name) for name in _KEPT if name in response.headers}
            self._keep(request, kept, response.body)
        return response

    def _keep(self, request: Request, headers: StoredHeaders, body: bytes) -> None:
        self._state.keep_page(page_key(request.url), headers | {_STORED_AT: [str(int(time.time()))]}, body)
