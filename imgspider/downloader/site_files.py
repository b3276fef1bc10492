"""A bounded cache of the files in which a site states its rules, each fetched once for all who wait."""

import asyncio
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from imgspider.config.model import Config
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import fetch
from imgspider.downloader.link_context import LinkContext
from imgspider.reasons import LinkError, Reason, is_temporary

Rules = TypeVar("Rules")

MAX_SITE_FILE_BYTES = 512 * 1024
_MOST_SITES = 4096
_KEEP_SECONDS = 6 * 3600
# Long enough to spare each link of a dead host its own timeout, short enough to see the host come back.
_KEEP_FAILURE_SECONDS = 10


class SiteFileError(LinkError):
    """The file could not be had, which holds for every address of the site."""


class SiteFiles(Generic[Rules]):
    """`read` is given the reply, or None if the site has no such file to give."""

    def __init__(self, crawler: Crawler, path: str, read: Callable[[Response | None], Rules]) -> None:
        self._crawler = crawler
        self._path = path
        self._read = read
        self._known: LocalCache[str, tuple[float, Rules | LinkError]] = LocalCache(_MOST_SITES)
        self._loading: dict[str, tuple[LinkContext, asyncio.Task[Rules | LinkError]]] = {}

    async def get(self, origin: str, context: LinkContext) -> Rules:
        known = self._known.get(origin)
        if known and known[0] > time.monotonic():
            rules = known[1]
        else:
            if origin not in self._loading:
                own = LinkContext(Config.of(self._crawler).link_timeout, meta=context.meta)
                self._loading[origin] = own, asyncio.create_task(self._fill(origin, own))
            own, loading = self._loading[origin]
            await own.begun.wait()  # its wait for the host is not on the link's clock
            with context.working() as left:
                await asyncio.wait([loading], timeout=left)
            if not loading.done():
                raise LinkError(Reason.TIMEOUT, f"{origin} did not answer within IMGSPIDER_LINK_TIMEOUT.")
            rules = loading.result()
        if isinstance(rules, LinkError):
            raise SiteFileError(rules.reason, rules.detail, rules.http_status)
        return rules

    async def _fill(self, origin: str, context: LinkContext) -> Rules | LinkError:
        rules: Rules | LinkError
        try:
            rules, lifetime = self._read(await self._fetch(origin, context)), _KEEP_SECONDS
        except LinkError as error:
            rules, lifetime = LinkError(error.reason, error.detail, error.http_status), _KEEP_FAILURE_SECONDS
        finally:
            context.begun.set()
            del self._loading[origin]
        self._known[origin] = time.monotonic() + lifetime, rules
        return rules

    async def _fetch(self, origin: str, context: LinkContext) -> Response | None:
        limit = BodyLimit(MAX_SITE_FILE_BYTES)
        try:
            return await fetch(self._crawler, origin + self._path, context, limit, dont_obey_robotstxt=True)
        except LinkError as error:
            if is_temporary(error.reason, error.http_status):
                raise
            return None
