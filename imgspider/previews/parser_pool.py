"""Parse where it can be stopped, since the next page that takes minutes or gigabytes cannot be foreseen."""

import asyncio
import contextlib
import os
import re
import time
from dataclasses import replace
from subprocess import DEVNULL, Popen

from imgspider.children import as_streams, receive, send, start_connected_child
from imgspider.previews.parsed_page import ParsedPage, ParseOptions, RawPage, parse_page
from imgspider.reasons import LinkError, Reason

PARSE_SECONDS = 3
_MEMORY_BYTES, _MEMORY_FOR_A_BYTE = 100 << 20, 40
_MOST_PROCESSES = 3
# No page this small can take long, and a process would cost more than the parsing.
_SAFE_BYTES, _SAFE_TAGS = 16 * 1024, 600
_PATIENCE_SECONDS, _SLOW_SECONDS = 0.03, 0.5
_SPARE_CORES = max(1, (os.cpu_count() or 1) - 1)
_END_OF_HEAD = re.compile(rb"</head|<body", re.I)

_Parser = tuple["Popen[bytes]", asyncio.StreamReader, asyncio.StreamWriter]


class ParserPool:
    def __init__(self) -> None:
        self._idle: asyncio.Queue[_Parser] = asyncio.LifoQueue()
        # With their streams: the loop holds a reader weakly, and would let the task that waits on it be collected.
        self._children: dict[Popen[bytes], _Parser | None] = {}
        self._last_taken = 0.0

    async def warm_up(self) -> None:
        while len(self._children) < _MOST_PROCESSES - 1:
            await self._add()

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
        self._last_taken = time.monotonic()
        size, reply = max(len(raw.body), 2 << 20) + sum(map(len, raw.loaded)), None
        try:
            send(writer, raw, options, PARSE_SECONDS * max(1, size / 3e6), _MEMORY_BYTES + _MEMORY_FOR_A_BYTE * size)
            reply = await receive(reader)
        finally:
            if reply:
                self._idle.put_nowait(parser)
            else:
                writer.close()
                child.kill()
                del self._children[child]
                await self._add()
                await asyncio.to_thread(child.wait)
        return reply[0] if reply else None

    async def _take(self) -> _Parser:
        """A process costs as much as forty pages, so one is added only for a spare core, or beside a slow page."""
        while self._idle.empty() and len(self._children) < _MOST_PROCESSES:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS * bool(self._children)):
                    return await self._idle.get()
            is_stalled = time.monotonic() - self._last_taken >= _SLOW_SECONDS
            if len(self._children) < (_MOST_PROCESSES if is_stalled else min(_MOST_PROCESSES, _SPARE_CORES)):
                self._last_taken = time.monotonic()
                await self._add()
        return await self._idle.get()

    async def _add(self) -> None:
        child, connection = start_connected_child("imgspider.previews.parser_child", stderr=DEVNULL)
        self._children[child] = None
        self._children[child] = parser = (child, *await as_streams(connection))
        self._idle.put_nowait(parser)

    def close(self) -> None:
        for child in self._children:
            child.kill()
            child.wait()
        while not self._idle.empty():
            self._idle.get_nowait()[2].close()
