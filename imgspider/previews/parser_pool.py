"""Parse where it can be stopped, since the next page that takes minutes or gigabytes cannot be foreseen."""

import asyncio
import logging
import os
import re
from dataclasses import replace
from multiprocessing.connection import Connection
from subprocess import DEVNULL, Popen

from imgspider.children import as_streams, receive, send, start_connected_child
from imgspider.previews.parsed_page import ParsedPage, ParseOptions, RawPage, parse_page
from imgspider.reasons import LinkError, Reason

logger = logging.getLogger(__name__)

PARSE_SECONDS = 3
_MEMORY_BYTES, _MEMORY_FOR_A_BYTE = 100 << 20, 40
_MOST_PROCESSES = 3
# No page this small can take long, and a process would cost more than the parsing.
_SAFE_BYTES, _SAFE_TAGS = 16 * 1024, 600
_SLOW_SECONDS, _LONG_QUEUE = 0.25, 4
_SPARE_CORES = max(1, (os.cpu_count() or 1) - 1)
_END_OF_HEAD = re.compile(rb"</head|<body", re.I)

_Parser = tuple["Popen[bytes]", asyncio.StreamReader, asyncio.StreamWriter]


class ParserPool:
    def __init__(self) -> None:
        self._idle: asyncio.Queue[_Parser] = asyncio.LifoQueue()
        # With their streams: the loop holds a reader weakly, and would let the task that waits on it be collected.
        self._children: dict[Popen[bytes], _Parser | None] = {}
        self._starting: set[asyncio.Task[None]] = set()
        self._waiting = 0
        self._is_closed = False

    async def warm_up(self) -> None:
        """For callers who wait: one process may be on a slow page while another is being replaced."""
        while len(self._children) < _MOST_PROCESSES:
            self._add()
        await asyncio.gather(*self._starting)

    async def parse(self, raw: RawPage, options: ParseOptions) -> ParsedPage:
        """A page that passes a limit gives what its head says. Raises LinkError if even that is too much."""
        body = raw.body if isinstance(raw.body, bytes) else raw.body.encode(errors="replace")
        if len(body) + sum(map(len, raw.loaded)) <= _SAFE_BYTES and body.count(b"<") <= _SAFE_TAGS:
            return parse_page(raw, options)
        if parsed := await self._in_child(raw, options):
            return parsed
        end = found.start() if (found := _END_OF_HEAD.search(body, 0, 512 * 1024)) else 4096
        if parsed := await self._in_child(replace(raw, body=raw.body[:end], loaded=()), options):
            return replace(parsed, truncated=True, is_empty_shell=False, may_draw_pictures=False)
        raise LinkError(Reason.TOO_LARGE, f"The page could not be read in {PARSE_SECONDS} seconds and its memory.")

    async def _in_child(self, raw: RawPage, options: ParseOptions) -> ParsedPage | None:
        parser = child, reader, writer = await self._take()
        beside_a_slow_page = asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._try_adding)
        size, reply = max(len(raw.body), 2 << 20) + sum(map(len, raw.loaded)), None
        try:
            send(writer, raw, options, PARSE_SECONDS * max(1, size / 3e6), _MEMORY_BYTES + _MEMORY_FOR_A_BYTE * size)
            reply = await receive(reader)
        finally:
            beside_a_slow_page.cancel()
            if reply:
                self._idle.put_nowait(parser)
            else:
                writer.close()
                child.kill()
                del self._children[child]
                self._try_adding()
                await asyncio.to_thread(child.wait)
        return reply[0] if reply else None

    async def _take(self) -> _Parser:
        """A process costs as much as forty pages, so one is added only for a spare core, or beside a slow page."""
        if not self._children:
            self._add()
        elif len(self._children) < _SPARE_CORES and self._waiting >= _LONG_QUEUE * len(self._children):
            self._try_adding()
        self._waiting += 1
        try:
            return await self._idle.get()
        finally:
            self._waiting -= 1

    def _try_adding(self) -> None:
        try:
            self._add()
        except OSError as error:
            if self._waiting and not self._children:
                logger.warning("No parser process can be started (%s). Trying again in a second.", error)
                asyncio.get_running_loop().call_later(1, self._try_adding)

    def _add(self) -> None:
        if len(self._children) < _MOST_PROCESSES and not self._is_closed:
            child, connection = start_connected_child("imgspider.previews.parser_child", stderr=DEVNULL)
            self._children[child] = None
            self._starting.add(starting := asyncio.create_task(self._offer_when_ready(child, connection)))
            starting.add_done_callback(self._starting.discard)

    async def _offer_when_ready(self, child: "Popen[bytes]", connection: Connection) -> None:
        """Not sooner, or a page would wait for its imports while another process is free."""
        self._children[child] = parser = (child, *await as_streams(connection))
        await receive(parser[1])
        self._idle.put_nowait(parser)

    def close(self) -> None:
        self._is_closed = True
        for starting in self._starting:
            starting.cancel()
        for child, parser in self._children.items():
            child.kill()
            child.wait()
            if parser:
                parser[2].close()
