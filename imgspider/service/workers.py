"""The worker processes, as the server sees them. One that dies is replaced, and its links are given to another."""

import asyncio
import itertools
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from imgspider.children import as_streams, receive, send, start_connected_child
from imgspider.service.messages import Preview, Query

logger = logging.getLogger(__name__)


class OverloadedError(Exception):
    pass


class StartError(Exception):
    """The worker has said why, on the standard error."""


@dataclass(eq=False, slots=True)
class Fetch:
    """One link in a worker. `result` is None if there was no room for it, or if it cost three workers their lives."""

    query: Query
    number: int
    result: asyncio.Future[Preview | None] = field(default_factory=asyncio.Future)
    # The text and the pictures so far, and a future for their next change.
    partial: Preview | None = None
    changed: asyncio.Future[None] = field(default_factory=asyncio.Future)
    attempts: int = 0

    def update(self, partial: Preview) -> None:
        self.partial, changed, self.changed = partial, self.changed, asyncio.Future()
        changed.set_result(None)


class Workers:
    def __init__(self, settings: Mapping[str, str], arguments: Mapping[str, str]) -> None:
        self._setup = dict(settings), dict(arguments)
        self._numbers = itertools.count(1)
        self._open: dict[asyncio.StreamWriter, dict[int, Fetch]] = {}
        self._waiting: list[Fetch] = []
        self._keepers: list[asyncio.Task[None]] = []
        self._is_stopping = False

    @property
    def running(self) -> int:
        return len(self._open)

    async def start(self, count: int) -> None:
        for batch in (1, count - 1):  # the first alone, so that a bad setting is said once
            started = [asyncio.Future[bool]() for _ in range(batch)]
            self._keepers += [asyncio.create_task(self._keep_one(each)) for each in started]
            if not all(await asyncio.gather(*started)):
                raise StartError

    def fetch(self, query: Query) -> Fetch:
        self._assign(fetch := Fetch(query, next(self._numbers)))
        return fetch

    def give_up(self, fetch: Fetch) -> None:
        for writer, fetches in self._open.items():
            if fetch.number in fetches:
                send(writer, fetch.number, None)

    def _assign(self, fetch: Fetch) -> None:
        if not self._open:
            self._waiting.append(fetch)
            return
        writer = min(self._open, key=lambda each: len(self._open[each]))
        self._open[writer][fetch.number] = fetch
        fetch.attempts += 1
        send(writer, fetch.number, fetch.query)

    async def _keep_one(self, started: "asyncio.Future[bool]") -> None:
        while not self._is_stopping:
            child, connection = start_connected_child("imgspider.service.worker")
            reader, writer = await as_streams(connection)
            send(writer, *self._setup)
            is_ready = bool(await receive(reader))
            if not started.done():
                started.set_result(is_ready)
                self._is_stopping |= not is_ready
            if is_ready and not self._is_stopping:
                await self._listen(reader, writer)
            writer.close()
            status = await asyncio.to_thread(child.wait)
            if not self._is_stopping:
                logger.warning("A worker ended with status %s, and is being replaced.", status)
                await asyncio.sleep(0 if is_ready else 2)

    async def _listen(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        fetches = self._open[writer] = {}
        while self._waiting:
            self._assign(self._waiting.pop(0))
        while message := await receive(reader):
            kind, number, value = message
            if not (fetch := fetches.get(number)):
                continue
            if kind == "text":
                fetch.update(value)
            elif kind == "picture":
                if fetch.partial:
                    fetch.update(fetch.partial | {"candidates": [*fetch.partial["candidates"], value]})
            else:
                fetches.pop(number).result.set_result(value)
        for fetch in self._open.pop(writer).values():
            if fetch.attempts < 3 and not self._is_stopping:
                self._assign(fetch)
            else:
                fetch.result.set_result(None)

    async def stop(self) -> None:
        self._is_stopping = True
        for writer in self._open:
            writer.write_eof()
        await asyncio.gather(*self._keepers)
