"""A bounded cache of the files in which a site states its rules, each fetched once for all who wait."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

from scrapy.http import Response

from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.network import Network
from imgspider.memo import Memo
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

    def __init__(self, network: Network, path: str, read: Callable[[Response | None], Rules]) -> None:
        self._network, self._path, self._read = network, path, read
        self._known: Memo[str, Rules | LinkError] = Memo(
            _MOST_SITES, lambda rules: _KEEP_FAILURE_SECONDS if isinstance(rules, LinkError) else _KEEP_SECONDS
        )
        self._begun: dict[str, asyncio.Event] = {}

    async def get(self, origin: str, context: LinkContext) -> Rules:
        def load() -> Coroutine[Any, Any, Rules | LinkError]:
            own = LinkContext(self._network.config.link_timeout, meta=context.meta)
            self._begun[origin] = own.begun
            return self._load(origin, own)

        if not (loading := self._known.task(origin, load)).done():
            if begun := self._begun.get(origin):
                await begun.wait()  # its wait for the host is not on the link's clock
            with context.working() as left:
                await asyncio.wait([loading], timeout=left)
            if not loading.done():
                raise LinkError(Reason.TIMEOUT, f"{origin} did not answer within IMGSPIDER_LINK_TIMEOUT.")
        if isinstance(rules := loading.result(), LinkError):
            raise SiteFileError(rules.reason, rules.detail, rules.http_status)
        return rules

    async def _load(self, origin: str, context: LinkContext) -> Rules | LinkError:
        try:
            return self._read(await self._fetch(origin, context))
        except LinkError as error:
            return LinkError(error.reason, error.detail, error.http_status)  # without the frames that it holds
        finally:
            context.begun.set()
            self._begun.pop(origin, None)

    async def _fetch(self, origin: str, context: LinkContext) -> Response | None:
        fetch = Fetch(context, BodyLimit(MAX_SITE_FILE_BYTES))
        try:
            return await self._network.fetch(origin + self._path, fetch, dont_obey_robotstxt=True)
        except LinkError as error:
            if is_temporary(error.reason, error.http_status):
                raise
            return None
