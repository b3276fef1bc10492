"""A site's icon: fetched, checked and stored once for all of its links."""

import asyncio
import hashlib
from functools import partial
from typing import NamedTuple

from imgspider.downloader.link_context import LinkContext
from imgspider.imaging.icon import make_icon
from imgspider.memo import Memo
from imgspider.pipelines.images.requests import ImageRequests, RequestOptions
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
    def __init__(self, requests: ImageRequests, store: ImageStore | None) -> None:
        self._requests = requests
        self._store = store
        self._known: Memo[str, Icon | None] = Memo(
            _MOST_SITES, lambda icon: _KEEP_SECONDS if icon else _KEEP_MISSING_SECONDS
        )

    async def get(self, url: str, page_url: str, context: LinkContext) -> Icon | None:
        """Failing that one, /favicon.ico."""
        for address in dict.fromkeys((url, origin_of(page_url) + "/favicon.ico")):
            if icon := await self._cached(address, page_url, context):
                return icon
        return None

    async def _cached(self, url: str, page_url: str, context: LinkContext) -> Icon | None:
        if context.login:  # what a password opened is for that link alone
            return await self._fetch(url, page_url, context)
        fetch = partial(self._fetch, url, page_url, context)
        known = self._known.task(url, fetch)
        if known.done() and not known.exception() and (icon := known.result()) and self._is_lost(icon):
            self._known.forget(url)
        return await self._known.get(url, fetch)

    def _is_lost(self, icon: Icon) -> bool:
        file = self._store.local_path(icon.path) if self._store else None
        return file is not None and not file.exists()

    async def _fetch(self, url: str, page_url: str, context: LinkContext) -> Icon | None:
        own = LinkContext(_TIMEOUT_SECONDS, context.login, context.meta)
        own.deny = context.deny
        _, body = await self._requests.get(
            url, page_url, RequestOptions(own, {"max_retry_times": 0}), lambda size: size.area <= _MOST_PIXELS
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
