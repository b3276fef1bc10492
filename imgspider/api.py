"""Preview links from Python. docs/python.md describes it."""

import asyncio
import concurrent.futures
import contextlib
import copy
import threading
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from typing import Any, Self

from imgspider.items import PreviewItem
from imgspider.lookup.client import PoolClient
from imgspider.urls.message import LONGEST_MESSAGE, Message

_Futures = list[concurrent.futures.Future[PreviewItem]]


def preview(url: str, settings: Mapping[str, Any] | None = None, **arguments: Any) -> PreviewItem:
    """One link's preview. It starts and stops an engine, so for more links than one, keep a Previewer."""
    previewer = Previewer(settings, **arguments)
    try:
        return previewer.preview(url)
    finally:
        # Stopping may take a second, which a caller with a timeout does not have.
        threading.Thread(target=previewer.close).start() if "timeout" in arguments else previewer.close()


class Previewer:
    """Safe to share between threads, and to keep across a fork.

    Keywords are `timeout`, `language` and spider arguments, for all calls or for one. `timeout` limits a whole call,
    in seconds. A link that fails is a record. A bad setting or argument raises SetupError.
    """

    def __init__(self, settings: Mapping[str, Any] | None = None, **arguments: Any) -> None:
        self._client = PoolClient(settings or {}, arguments)

    def preview(self, url: str, *, timeout: float | None = None, **arguments: Any) -> PreviewItem:
        return self.preview_many([url], timeout=timeout, **arguments)[0]

    def preview_many(self, urls: Iterable[str], *, timeout: float | None = None, **arguments: Any) -> list[PreviewItem]:
        """Fetched side by side, and returned in the order given."""
        return self._all(urls, self._client.deadline_for(timeout), arguments)

    def as_completed(
        self, urls: Iterable[str], *, timeout: float | None = None, **arguments: Any
    ) -> Iterator[PreviewItem]:
        """Each as soon as it is ready."""
        with _taken_back_at_the_end(
            self._client.submit(urls, self._client.deadline_for(timeout), arguments)
        ) as futures:
            yield from (future.result() for future in concurrent.futures.as_completed(futures))

    def unfurl(self, text: str, *, timeout: float | None = None, **arguments: Any) -> list[PreviewItem]:
        """The previews of a message's first 20 links, in its order. Each has its link's `start` and `end`."""
        deadline, message = self._client.deadline_for(timeout), _message(text)
        previews = dict(zip(message.urls, self._all(message.urls, deadline, arguments), strict=True))
        previews |= zip(more := message.second_tries(previews), self._all(more, deadline, arguments), strict=True)
        return _placed(message, previews)

    def _all(self, urls: Iterable[str], deadline: float | None, arguments: Mapping[str, Any]) -> list[PreviewItem]:
        with _taken_back_at_the_end(self._client.submit(urls, deadline, arguments)) as futures:
            return [future.result() for future in futures]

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

    async def preview(self, url: str, *, timeout: float | None = None, **arguments: Any) -> PreviewItem:
        return (await self.preview_many([url], timeout=timeout, **arguments))[0]

    async def preview_many(
        self, urls: Iterable[str], *, timeout: float | None = None, **arguments: Any
    ) -> list[PreviewItem]:
        return await self._all(urls, self._client.deadline_for(timeout), arguments)

    async def as_completed(
        self, urls: Iterable[str], *, timeout: float | None = None, **arguments: Any
    ) -> AsyncIterator[PreviewItem]:
        with _taken_back_at_the_end(await self._submit(urls, self._client.deadline_for(timeout), arguments)) as futures:
            for ready in asyncio.as_completed(list(map(asyncio.wrap_future, futures))):
                yield await ready

    async def unfurl(self, text: str, *, timeout: float | None = None, **arguments: Any) -> list[PreviewItem]:
        deadline, message = self._client.deadline_for(timeout), await asyncio.to_thread(_message, text)
        previews = dict(zip(message.urls, await self._all(message.urls, deadline, arguments), strict=True))
        previews |= zip(more := message.second_tries(previews), await self._all(more, deadline, arguments), strict=True)
        return _placed(message, previews)

    async def _all(
        self, urls: Iterable[str], deadline: float | None, arguments: Mapping[str, Any]
    ) -> list[PreviewItem]:
        return await asyncio.gather(*map(asyncio.wrap_future, await self._submit(urls, deadline, arguments)))

    async def _submit(self, urls: Iterable[str], deadline: float | None, arguments: Mapping[str, Any]) -> _Futures:
        if not self._client.is_running:
            await asyncio.to_thread(self._client.start, deadline)
        return self._client.submit(urls, deadline, arguments)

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


def _message(text: str) -> Message:
    if len(text) > LONGEST_MESSAGE:
        raise ValueError(f"A message may have {LONGEST_MESSAGE} characters; for more, use find_links.")
    return Message(text)


def _placed(message: Message, previews: Mapping[str, PreviewItem]) -> list[PreviewItem]:
    placed = []
    for link in message.links(previews):
        placed.append(item := copy.copy(previews[link.url]))
        item["start"], item["end"] = link.start, link.end
    return placed
