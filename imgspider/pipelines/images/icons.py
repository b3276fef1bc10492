"""A site's icon: fetched, checked and stored once for all of its links."""

import asyncio
import hashlib
import time
from typing import NamedTuple

from scrapy.crawler import Crawler
from scrapy.utils.datatypes import LocalCache

from imgspider.downloader.link_context import LinkContext
from imgspider.imaging.icon import make_icon
from imgspider.pipelines.images.requests import ImageRequests
from imgspider.reasons import LinkError
from imgspider.storage.image_store import ImageStore
from imgspider.urls.parsing import origin_of

_MOST_SITES = 2000
_KEEP_SECONDS, _KEEP_MISSING_SECONDS = 86_400, 600
# A card must not wait long for its smallest part.
_TIMEOUT_SECONDS = 2
_MOST_PIXELS = 2048 * 2048


class Icon(NamedTuple):
    path: str
    png: bytes


class IconFetcher:
    def __init__(self, crawler: Crawler, store: ImageStore | None) -> None:
        self._requests = ImageRequests(crawler)
        self._store = store
        self._known: LocalCache[str, tuple[float, asyncio.Task[Icon | None]]] = LocalCache(_MOST_SITES)

    async def get(self, url: str, page_url: str, context: LinkContext) -> Icon | None:
        """Failing that one, /favicon.ico."""
        for address in dict.fromkeys((url, origin_of(page_url) + "/favicon.ico")):
            if icon := await self._cached(address, page_url, context):
                return icon
        return None

    async def _cached(self, url: str, page_url: str, context: LinkContext) -> Icon | None:
        if context.login:  # what a password opened is for that link alone
            return await self._fetch(url, page_url, context)
        since, task = self._known.get(url, (0.0, None))
        if not task or (task.done() and not self._is_fresh(task, time.monotonic() - since)):
            task = asyncio.create_task(self._fetch(url, page_url, context))
            self._known[url] = time.monotonic(), task
        return await task

    def _is_fresh(self, task: "asyncio.Task[Icon | None]", age: float) -> bool:
        if task.cancelled() or task.exception() or not (icon := task.result()):
            return age < _KEEP_MISSING_SECONDS and not (task.cancelled() or task.exception())
        file = self._store.local_path(icon.path) if self._store else None
        return age < _KEEP_SECONDS and (file is None or file.exists())

    async def _fetch(self, url: str, page_url: str, context: LinkContext) -> Icon | None:
        own = LinkContext(_TIMEOUT_SECONDS, context.login, context.meta)
        own.deny = context.deny
        _, body = await self._requests.get(
            url, page_url, own, lambda size: size.area <= _MOST_PIXELS, {"max_retry_times": 0}
        )
        try:
            if not body or not (png := await asyncio.to_thread(make_icon, body, _MOST_PIXELS)):
                return None
        except LinkError:
            return None
        name = hashlib.sha256(png).hexdigest()
        icon = Icon(f"{self._store.icons if self._store else 'icons'}/{name[:2]}/{name}.png", png)
        if self._store:
            await self._store.keep(self._store.spool(png), icon.path, "image/png")
        return icon
