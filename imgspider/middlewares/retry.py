"""Scrapy's retries, with a pause before each. A host that asks for a longer pause gets it."""

import asyncio
import contextlib
import logging
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import retry
from scrapy.http import Response

from imgspider.config.model import Config
from imgspider.downloader.failures import known_failure
from imgspider.downloader.fetch import header
from imgspider.downloader.transport import GuardedTransport
from imgspider.reasons import Reason
from imgspider.urls.parsing import host_of

_FIRST_BACKOFF_SECONDS = 0.25
_PAUSE_AFTER_429_SECONDS = 1.0
# One address that asks for a day's pause should not fail a whole day of other links.
_LONGEST_PAUSE_SECONDS = 900
# Where people wait for their links, the host is tried again sooner.
_LONGEST_LOOKUP_PAUSE_SECONDS = 10

logger = logging.getLogger(__name__)


class RetryMiddleware:
    """Stays on without RETRY_ENABLED, since a Retry-After also holds for a host's other requests."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._stock = retry.RetryMiddleware.from_crawler(crawler) if crawler.settings.getbool("RETRY_ENABLED") else None
        self._max_wait = Config.of(crawler).max_wait

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if "cf-mitigated" in response.headers or self._pause_host(request, response) > self._max_wait:
            return response
        if not self._stock or _is_out_of_time(request):
            return response
        result: Request | Response = self._stock.process_response(request, response)
        if isinstance(result, Request):
            await _back_off(request)
        return result

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not self._stock or _is_out_of_time(request) or not _could_pass(request, exception):
            return None
        if isinstance(again := self._stock.process_exception(request, exception), Request):
            await _back_off(request)
            return again
        return None

    def _pause_host(self, request: Request, response: Response) -> float:
        pause = _retry_after(response) if response.status in (429, 503) else None
        if pause is None and response.status == 429:
            pause = _PAUSE_AFTER_429_SECONDS * 2 ** request.meta.get("retry_times", 0)
        if pause:
            delays = GuardedTransport.of(self._crawler).limiter.delays
            in_crawl = getattr(self._crawler.spider, "runs_a_job", True)
            longest, host = _LONGEST_PAUSE_SECONDS if in_crawl else _LONGEST_LOOKUP_PAUSE_SECONDS, host_of(request.url)
            if pause > self._max_wait and not delays.wait(host):
                logger.warning(
                    "%s asks for a pause of %.0f s; its links fail for %.0f s.", host, pause, min(pause, longest)
                )
            delays.pause(host, min(pause, longest))
        return pause or 0


def _is_out_of_time(request: Request) -> bool:
    return "link_context" in request.meta and request.meta["link_context"].seconds_left < 1


def _could_pass(request: Request, exception: Exception) -> bool:
    """A bad certificate stays bad. A second timeout is worth the wait only in a harvest, where nobody is waiting."""
    if "link_context" not in request.meta or not (known := known_failure(exception)):
        return True
    if known.reason is Reason.TIMEOUT:
        return bool(request.meta.get("in_harvest")) and not request.meta.get("retry_times")
    return known.reason is not Reason.TLS


async def _back_off(request: Request) -> None:
    await asyncio.sleep(_FIRST_BACKOFF_SECONDS * 2 ** min(request.meta.get("retry_times", 0), 5))


def _retry_after(response: Response) -> float | None:
    value = (header(response.headers, "Retry-After") or "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value[:12])
    with contextlib.suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(value)  # HTTP's dates are in GMT, whether or not they say so
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None
