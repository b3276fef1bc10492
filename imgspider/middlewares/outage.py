"""Wait for a site that goes down in the middle of a harvest. Otherwise its whole queue would fail within seconds."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from imgspider.context import CrawlerContext
from imgspider.downloader.failures import known_failure
from imgspider.downloader.fetch import ARCHIVED, Fetch, is_a_challenge
from imgspider.downloader.site_files import SiteFileError
from imgspider.reasons import Reason
from imgspider.urls.parsing import host_of

# Fewer failures in a row than this may be just those pages.
_PAGES_OF_AN_OUTAGE = 5
_LONGEST_SLEEP_SECONDS = 5
_DOWN_STATUSES = (502, 503, 504)


@dataclass(slots=True)
class _Failures:
    since: float = field(default_factory=time.monotonic)
    pages: set[str] = field(default_factory=set)
    is_outage: bool = False


class OutageMiddleware:
    """The pages that are open keep asking, and so the scheduler hands out no more of that host's.

    Images wait too, but only followed links declare an outage.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._retries = crawler.settings.getbool("RETRY_ENABLED")
        self._longest_wait = CrawlerContext.of(crawler).config.outage_seconds
        self._failures: LocalCache[str, _Failures] = LocalCache(4096)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status in _DOWN_STATUSES:
            # A Retry-After says how long to wait, and a bot check will not pass.
            explained = "Retry-After" in response.headers or is_a_challenge(response) or ARCHIVED in response.flags
            return response if explained else await self._again(request, False) or response
        if self._failures and (fetch := Fetch.carried_by(request)) and fetch.is_page:
            self._failures.pop(host_of(request.url), None)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, SiteFileError):
            fetch = Fetch.carried_by(request)
            return await self._again(request, bool(fetch and fetch.seed_host == host_of(request.url)))
        if (known := known_failure(exception)) and known.reason in (Reason.CONNECTION, Reason.DNS):
            return await self._again(request, False)
        return None

    async def _again(self, request: Request, whole_site: bool) -> Request | None:
        if not self._retries or request.meta.get("dont_retry") or not (fetch := Fetch.carried_by(request)):
            return None
        host = host_of(request.url)
        if fetch.seed_host:
            failures = self._failures[host] = self._failures.get(host) or _Failures()
            if not failures.is_outage:
                failures.pages.add(request.url)
                failures.is_outage = whole_site or len(failures.pages) >= _PAGES_OF_AN_OUTAGE
        elif not (fetch.in_harvest and self._crawler.engine.running):
            return None
        known = self._failures.get(host)
        if not (known and known.is_outage) or (lasted := time.monotonic() - known.since) >= self._longest_wait:
            return None
        await asyncio.sleep(min(_LONGEST_SLEEP_SECONDS, 1 + lasted / 2))
        return request.copy()
