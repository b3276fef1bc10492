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

from imgspider.context import CrawlerContext
from imgspider.downloader.dns import NoAnswerError
from imgspider.downloader.failures import known_failure
from imgspider.downloader.fetch import ARCHIVED, Fetch, header, is_a_challenge
from imgspider.reasons import Reason
from imgspider.urls.parsing import host_of

_FIRST_BACKOFF_SECONDS = 0.25
_PAUSE_AFTER_429_SECONDS = 1.0

logger = logging.getLogger(__name__)


class RetryMiddleware:
    """Stays on without RETRY_ENABLED, since a Retry-After also holds for a host's other requests."""

    def __init__(self, crawler: Crawler) -> None:
        self._stock = retry.RetryMiddleware.from_crawler(crawler) if crawler.settings.getbool("RETRY_ENABLED") else None
        network = CrawlerContext.of(crawler).network
        self._max_wait, self._max_pause, self._delays = (
            network.config.max_wait,
            network.config.max_pause,
            network.limiter.delays,
        )

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status >= 400 and (ARCHIVED in response.flags or is_a_challenge(response)):
            return response
        if self._pause_host(request, response) > self._max_wait or not self._stock or _is_out_of_time(request):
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
            # One address that asks for a day's pause should not fail a whole day of other links.
            host, granted = host_of(request.url), min(pause, self._max_pause)
            if pause > self._max_wait and not self._delays.wait(host):
                logger.warning("%s asks for a pause of %.0f s; its links fail for %.0f s.", host, pause, granted)
            self._delays.pause(host, granted)
        return pause or 0


def _is_out_of_time(request: Request) -> bool:
    return bool((fetch := Fetch.carried_by(request)) and fetch.context.seconds_left < 1)


def _could_pass(request: Request, exception: Exception) -> bool:
    """A bad certificate stays bad. A second timeout is worth the wait only in a harvest, where nobody is waiting."""
    if not (fetch := Fetch.carried_by(request)) or not (known := known_failure(exception)):
        return True
    if known.reason is Reason.TIMEOUT or isinstance(exception, NoAnswerError):
        return fetch.in_harvest and not request.meta.get("retry_times")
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
