"""Try again what may work a moment later, and let a host that asks for a pause have it."""

import asyncio
import contextlib
import time
from email.utils import parsedate_to_datetime
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response

from imgspider.config import Config
from imgspider.net.downloader import downloader_of
from imgspider.net.fetch import header
from imgspider.reasons import LinkError, Reason
from imgspider.urls import host_of

_FIRST_BACKOFF_SECONDS = 0.25
_PAUSE_AFTER_429_SECONDS = 1.0
# One address that asks for a day's pause should not fail a whole day of other links.
_LONGEST_PAUSE_SECONDS = 900


class Retries:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._enabled = crawler.settings.getbool("RETRY_ENABLED")
        self._statuses = {int(status) for status in crawler.settings.getlist("RETRY_HTTP_CODES")}
        self._max_wait = Config.of(crawler).max_wait

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status not in self._statuses or "cf-mitigated" in response.headers:
            return response
        pause = _retry_after(response) if response.status in (429, 503) else None
        if pause is None and response.status == 429:
            pause = _PAUSE_AFTER_429_SECONDS * 2 ** request.meta.get("retry_times", 0)
        if pause:
            downloader_of(self._crawler).turns.timetable.pause(host_of(request.url), min(pause, _LONGEST_PAUSE_SECONDS))
            if pause > self._max_wait:
                return response
        return await self._retry(request, str(response.status)) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        # Without a timeout the request never reached the wire: its robots.txt failed, and was retried itself.
        if not isinstance(exception, LinkError) or "download_timeout" not in request.meta:
            return None
        if exception.reason is Reason.TIMEOUT:
            worth_it = request.meta.get("retry_timeout") and not request.meta.get("retry_times")
        else:
            worth_it = exception.reason in (Reason.CONNECTION, Reason.DNS)
        return await self._retry(request, exception.reason) if worth_it else None

    async def _retry(self, request: Request, why: str) -> Request | None:
        errand, spider = request.meta.get("errand"), self._crawler.spider
        if not self._enabled or not spider or (errand and errand.seconds_left < 1):
            return None
        if again := get_retry_request(request, spider=spider, reason=why, give_up_log_level="DEBUG"):
            await asyncio.sleep(_FIRST_BACKOFF_SECONDS * 2 ** min(request.meta.get("retry_times", 0), 5))
        return again


def _retry_after(response: Response) -> float | None:
    value = (header(response.headers, "Retry-After") or "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value[:12])
    with contextlib.suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
