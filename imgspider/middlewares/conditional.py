"""Ask for a known page only if it has changed. If it has not, the spider gets the stored copy, links and all."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from imgspider.downloader.body_reader import CUT
from imgspider.downloader.fetch import UNCHANGED, VALIDATORS, all_headers
from imgspider.downloader.transport import response_like
from imgspider.storage.job import Job
from imgspider.storage.page_request import page_key

_KEPT = (
    *VALIDATORS,
    "Content-Type",
    "Content-Disposition",
    "Content-Language",
    "Link",
    "Refresh",
    "X-Robots-Tag",
    "TDM-Reservation",
)


class ConditionalRequestMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        if not ((job := Job.find(crawler)) and job.state):
            raise NotConfigured
        self._state = job.state

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if not request.meta.get("is_page"):
            return
        request.meta["stored_page"] = stored = self._state.page(page_key(request.url))
        # AutoThrottle lets only a 200 shorten its delay, so a night of 304s would slow down for good.
        request.meta["autothrottle_dont_adjust_delay"] = bool(stored)
        for validator, condition in VALIDATORS.items():
            request.headers.pop(condition, None)  # a redirect copies the previous hop's
            if stored and (values := stored[0].get(validator)):
                request.headers[condition] = values[-1].encode("latin-1")

    def process_response(self, request: Request, response: Response) -> Response:
        if not request.meta.get("is_page"):
            return response
        if response.status == 304 and (stored := request.meta.get("stored_page")):
            headers = {name: [value.encode("latin-1") for value in values] for name, values in stored[0].items()}
            fresh = {name: response.headers.getlist(name) for name in _KEPT[-2:] if name in response.headers}
            return response_like(response.replace(status=200, headers=headers | fresh), stored[1], [UNCHANGED])
        private = request.meta["link_context"].login or request.meta.get("is_private") or CUT in response.flags
        if response.status == 200 and not private and any(name in response.headers for name in VALIDATORS):
            kept = {name: all_headers(response.headers, name) for name in _KEPT if name in response.headers}
            self._state.keep_page(page_key(request.url), kept, response.body)
        return response
