"""Preview links from Python. docs/python.md describes it."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import Any, Self

from imgspider.items import PreviewItem
from imgspider.lookup.client import PoolClient


def preview(url: str, settings: Mapping[str, Any] | None = None, **arguments: Any) -> PreviewItem:
    """One link's preview. It starts and stops an engine, so for more links than one, keep a Previewer."""
    with Previewer(settings, **arguments) as previewer:
        return previewer.preview(url)


class Previewer:
    """Safe to share between threads, and to keep across a fork. Keywords are spider arguments.

    A link that fails is a record. A bad setting or argument raises SetupError.
    """

    def __init__(self, settings: Mapping[str, Any] | None = None, **arguments: Any) -> None:
        self._client = PoolClient(settings or {}, arguments)

    def preview(self, url: str, **arguments: Any) -> PreviewItem:
        return self.preview_many([url], **arguments)[0]

    def preview_many(self, urls: Iterable[str], **arguments: Any) -> list[PreviewItem]:
        """Fetched side by side, and returned in the order given."""
        futures = self._client.submit(urls, arguments)
        try:
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()  # after Ctrl-C, say

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        self._client.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncPreviewer:
    """A Previewer for asyncio. It belongs to no one event loop."""

    def __init__(self, settings: Mapping[str, Any] | None = None, **arguments: Any) -> None:
        self._client = PoolClient(settings or {}, arguments)

    async def preview(self, url: str, **arguments: Any) -> PreviewItem:
        return (await self.preview_many([url], **arguments))[0]

    async def preview_many(self, urls: Iterable[str], **arguments: Any) -> list[PreviewItem]:
        if not self._client.is_running:
            await asyncio.to_thread(self._client.start)
        return await asyncio.gather(*map(asyncio.wrap_future, self._client.submit(urls, arguments)))

    async def aclose(self) -> None:
        await asyncio.to_thread(self._client.close)

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._client.start)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
