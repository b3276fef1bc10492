"""Ask for a known page only if it has changed. If it has not, the spider gets the stored copy, links and all."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from imgspider.frontier.job import Job
from imgspider.frontier.task import page_key
from imgspider.net.fetch import all_headers
from imgspider.net.intake import CUT

UNCHANGED = "unchanged"  # a response flag

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_KEPT = (
    *_VALIDATORS,
    "Content-Type",
    "Content-Disposition",
    "Content-Language",
    "Link",
    "Refresh",
    "X-Robots-Tag",
    "TDM-Reservation",
)


class ConditionalRequests:
    def __init__(self, crawler: Crawler) -> None:
        if not (history := Job.of(crawler).history):
            raise NotConfigured
        self._history = history

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if "visit" not in request.meta:
            return
        request.meta["stored_page"] = stored = self._history.page(page_key(request.url))
        # AutoThrottle lets only a 200 shorten its delay, so a night of 304s would slow down for good.
        request.meta["autothrottle_dont_adjust_delay"] = bool(stored)
        for validator, condition in _VALIDATORS.items():
            request.headers.pop(condition, None)  # a redirect copies the previous hop's
            if stored and (values := stored[0].get(validator)):
                request.headers[condition] = values[-1].encode("latin-1")

    def process_response(self, request: Request, response: Response) -> Response:
        if "visit" not in request.meta:
            return response
        if response.status == 304 and (stored := request.meta["stored_page"]):
            headers = {name: [value.encode("latin-1") for value in values] for name, values in stored[0].items()}
            fresh = {name: response.headers.getlist(name) for name in _KEPT[-2:] if name in response.headers}
            return Response(response.url, headers=headers | fresh, body=stored[1], flags=[UNCHANGED])
        private = request.meta["errand"].login or CUT in response.flags
        if response.status == 200 and not private and any(name in response.headers for name in _VALIDATORS):
            kept = {name: all_headers(response.headers, name) for name in _KEPT if name in response.headers}
            self._history.keep_page(page_key(request.url), kept, response.body)
        return response
