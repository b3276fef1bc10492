"""Preview links from Python. docs/python.md describes it."""

import asyncio
import concurrent.futures
import contextlib
import copy
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from typing import Any, Self

from imgspider.items import PreviewItem
from imgspider.lookup.client import PoolClient
from imgspider.urls.links_in_text import LONGEST_MESSAGE, MOST_UNFURLED, TextLink, find_links

_Futures = list[concurrent.futures.Future[PreviewItem]]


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
        with _taken_back_at_the_end(self._client.submit(urls, arguments)) as futures:
            return [future.result() for future in futures]

    def as_completed(self, urls: Iterable[str], **arguments: Any) -> Iterator[PreviewItem]:
        """Each as soon as it is ready."""
        with _taken_back_at_the_end(self._client.submit(urls, arguments)) as futures:
            yield from (future.result() for future in concurrent.futures.as_completed(futures))

    def unfurl(self, text: str, **arguments: Any) -> list[PreviewItem]:
        """The previews of a message's first 20 links, in its order. Each has its link's `start` and `end`."""
        links, urls = _links_in(text)
        return _placed(links, urls, self.preview_many(urls, **arguments))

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
        return await asyncio.gather(*map(asyncio.wrap_future, await self._submit(urls, arguments)))

    async def as_completed(self, urls: Iterable[str], **arguments: Any) -> AsyncIterator[PreviewItem]:
        with _taken_back_at_the_end(await self._submit(urls, arguments)) as futures:
            for ready in asyncio.as_completed(list(map(asyncio.wrap_future, futures))):
                yield await ready

    async def unfurl(self, text: str, **arguments: Any) -> list[PreviewItem]:
        links, urls = await asyncio.to_thread(_links_in, text)
        return _placed(links, urls, await self.preview_many(urls, **arguments))

    async def _submit(self, urls: Iterable[str], arguments: Mapping[str, Any]) -> _Futures:
        if not self._client.is_running:
            await asyncio.to_thread(self._client.start)
        return self._client.submit(urls, arguments)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._client.close)

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._client.start)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


@contextlib.contextmanager
def _taken_back_at_the_end(futures: _Futures) -> Iterator[_Futures]:
    try:
        yield futures
    finally:
        for future in futures:
            future.cancel()  # after Ctrl-C, say


def _links_in(text: str) -> tuple[list[TextLink], list[str]]:
    """And their addresses, each once."""
    if len(text) > LONGEST_MESSAGE:
        raise ValueError(f"A message may have {LONGEST_MESSAGE} characters; for more, use find_links.")
    links = find_links(text)[:MOST_UNFURLED]
    return links, list(dict.fromkeys(link.url for link in links))


def _placed(links: list[TextLink], urls: list[str], previews: list[PreviewItem]) -> list[PreviewItem]:
    placed = [copy.copy(previews[urls.index(link.url)]) for link in links]
    for item, link in zip(placed, links, strict=True):
        item["start"], item["end"] = link.start, link.end
    return placed
