"""A bounded cache of the files in which a site states its rules, each fetched once for all who wait."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from imgspider.config import Config
from imgspider.net.errand import Errand
from imgspider.net.fetch import fetch
from imgspider.net.intake import Appetite
from imgspider.reasons import NETWORK_FAULTS, LinkError, Reason

Rules = TypeVar("Rules")

MAX_SITE_FILE_BYTES = 512 * 1024
_MOST_SITES = 4096
_KEEP_SECONDS = 6 * 3600
# Long enough to spare each link of a dead host its own timeout, short enough to see the host come back.
_KEEP_FAILURE_SECONDS = 10


async def fetch_site_file(crawler: Crawler, url: str) -> Response | None:
    """None if the site has no such file to give. Raises LinkError if the site cannot be reached."""
    errand = Errand(Config.of(crawler).link_timeout)
    try:
        return await fetch(crawler, url, errand, Appetite(MAX_SITE_FILE_BYTES), dont_obey_robotstxt=True)
    except LinkError as error:
        if error.reason in NETWORK_FAULTS:
            raise
        return None


class SiteFiles(Generic[Rules]):
    def __init__(self, load: Callable[[str], Awaitable[Rules]]) -> None:
        self._load = load
        self._known: LocalCache[str, tuple[float, Rules | LinkError]] = LocalCache(_MOST_SITES)
        self._loading: dict[str, asyncio.Task[Rules | LinkError]] = {}

    async def get(self, origin: str, errand: Errand) -> Rules:
        known = self._known.get(origin)
        if known and known[0] > time.monotonic():
            rules = known[1]
        else:
            if origin not in self._loading:
                self._loading[origin] = asyncio.create_task(self._fill(origin))
            loading = self._loading[origin]
            with errand.working() as left:
                await asyncio.wait([loading], timeout=left)
            if not loading.done():
                raise LinkError(Reason.TIMEOUT, f"{origin} did not answer within IMGSPIDER_LINK_TIMEOUT.")
            rules = loading.result()
        if isinstance(rules, LinkError):
            raise LinkError(rules.reason, rules.detail, rules.http_status)
        return rules

    async def _fill(self, origin: str) -> Rules | LinkError:
        rules: Rules | LinkError
        try:
            rules, lifetime = await self._load(origin), _KEEP_SECONDS
        except LinkError as error:
            rules, lifetime = LinkError(error.reason, error.detail, error.http_status), _KEEP_FAILURE_SECONDS
        finally:
            del self._loading[origin]
        self._known[origin] = time.monotonic() + lifetime, rules
        return rules
