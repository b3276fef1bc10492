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
from imgspider.reasons import LinkError, Reason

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
        self._known: Memo[tuple[str, bool], Rules | LinkError] = Memo(
            _MOST_SITES, lambda rules: _KEEP_FAILURE_SECONDS if isinstance(rules, LinkError) else _KEEP_SECONDS
        )
        self._loading: dict[tuple[str, bool], LinkContext] = {}

    async def get(self, origin: str, context: LinkContext, *, saved: bool) -> Rules:
        """The archive's copy of the file, or today's."""
        key = origin, saved

        def load() -> Coroutine[Any, Any, Rules | LinkError]:
            own = self._loading[key] = LinkContext(self._network.config.link_timeout, meta=context.meta)
            return self._load(key, own)

        if not (loading := self._known.task(key, load)).done():
            if own := self._loading.get(key):
                await own.begun.wait()  # its wait for the host is not on the link's clock
            with context.working() as left:
                await asyncio.wait([loading], timeout=left)
            if own and own.was_held_up:
                context.excuse(left - context.seconds_left)
                await asyncio.wait([loading])
            if not loading.done():
                raise LinkError(Reason.TIMEOUT, f"{origin} did not answer within IMGSPIDER_LINK_TIMEOUT.")
        if isinstance(rules := loading.result(), LinkError):
            raise SiteFileError(*rules.parts)
        return rules

    async def _load(self, key: tuple[str, bool], context: LinkContext) -> Rules | LinkError:
        try:
            return self._read(await self._fetch(*key, context))
        except LinkError as error:
            return LinkError(*error.parts)
        finally:
            context.begun.set()
            self._loading.pop(key, None)

    async def _fetch(self, origin: str, saved: bool, context: LinkContext) -> Response | None:
        fetch = Fetch(context, BodyLimit(MAX_SITE_FILE_BYTES), source="archive" if saved else "network")
        try:
            return await self._network.fetch(origin + self._path, fetch, dont_obey_robotstxt=True)
        except LinkError as error:
            if error.retryable:
                raise
            return None
