"""Parse where it can be stopped, since the next page that takes minutes or gigabytes cannot be foreseen."""

import asyncio
import logging
import os
import pickle
import re
from collections import Counter
from dataclasses import replace

from scrapy import signals
from scrapy.crawler import Crawler

from imgspider.children import Child
from imgspider.components import PerCrawler
from imgspider.extract.images.other_pictures import Drawn, OtherPictures
from imgspider.previews.parsed_page import ParsedPage, ParseOptions, RawPage, parse_page
from imgspider.reasons import LinkError, Reason
from imgspider.turns import Turns
from imgspider.urls.parsing import host_of

logger = logging.getLogger(__name__)

PARSE_SECONDS = 3
_MEMORY_BYTES, _MEMORY_FOR_A_BYTE = 100 << 20, 40
_MOST_PROCESSES = 3
# No page this small can take long, and a process would cost more than the parsing.
_SAFE_BYTES, _SAFE_TAGS = 16 * 1024, 600
# An ordinary page can take a quarter of this on a busy machine, when it is the first to need a language's names.
_SLOW_SECONDS, _LONG_QUEUE = 1, 4
_SPARE_CORES = max(1, (os.cpu_count() or 1) - 1)
_END_OF_HEAD = re.compile(rb"</head|<body", re.I)


class ParserPool(PerCrawler):
    def __init__(self, crawler: Crawler) -> None:
        crawler.signals.connect(self.close, signals.engine_stopped)
        self._children: set[Child] = set()
        self._idle: list[Child] = []
        self._starting: set[asyncio.Task[None]] = set()
        self._waiting: Turns[tuple[str, asyncio.Future[Child]]] = Turns()
        self._busy: Counter[str] = Counter()
        self._is_closed = False

    async def warm_up(self) -> None:
        """For callers who wait: one process may be on a slow page while another is being replaced."""
        while len(self._children) < _MOST_PROCESSES:
            self._add()
        await asyncio.gather(*self._starting)

    async def parse(self, raw: RawPage, options: ParseOptions) -> ParsedPage:
        """A page that passes a limit gives what its head says. Raises LinkError if even that is too much."""
        body = raw.body if isinstance(raw.body, bytes) else raw.body.encode(errors="replace")
        if len(body) + sum(map(len, raw.drawn.loaded)) <= _SAFE_BYTES and body.count(b"<") <= _SAFE_TAGS:
            return parse_page(raw, options)
        if parsed := await self._in_child(raw, options):
            return parsed
        end = found.start() if (found := _END_OF_HEAD.search(body, 0, 512 * 1024)) else 4096
        if parsed := await self._in_child(replace(raw, body=raw.body[:end], drawn=Drawn()), options):
            return replace(parsed, truncated=True, is_empty_shell=False, others=OtherPictures())
        raise LinkError(Reason.TOO_LARGE, f"The page could not be read in {PARSE_SECONDS} seconds and its memory.")

    async def _in_child(self, raw: RawPage, options: ParseOptions) -> ParsedPage | None:
        size, host = max(len(raw.body), 2 << 20) + sum(map(len, raw.drawn.loaded)), host_of(raw.url)
        task = pickle.dumps(
            (raw, options, PARSE_SECONDS * max(1, size / 3e6), _MEMORY_BYTES + _MEMORY_FOR_A_BYTE * size)
        )
        child, reply = await self._take(host), None
        beside_a_slow_page = asyncio.get_running_loop().call_later(_SLOW_SECONDS, self._try_adding)
        try:
            await child.send(task)
            reply = await child.receive()
        finally:
            beside_a_slow_page.cancel()
            self._busy -= Counter([host])
            self._offer(child) if reply else self._replace(child)
        return pickle.loads(reply)[0] if reply else None

    async def _take(self, host: str) -> Child:
        """A process costs as much as forty pages, so one is added only for a spare core, or beside a slow page."""
        for child in [each for each in self._idle if each.process.poll() is not None]:
            self._idle.remove(child)  # the system killed it while it was idle, which is no fault of this page
            self._replace(child)
        if self._idle and self._has_room(host):
            self._busy[host] += 1
            return self._idle.pop()
        if not self._children:
            self._add()
        elif len(self._children) < _SPARE_CORES and len(self._waiting) >= _LONG_QUEUE * len(self._children):
            self._try_adding()
        turn = asyncio.Future[Child]()
        self._waiting.add(host, (host, turn))
        try:
            return await turn
        except asyncio.CancelledError:
            if not self._waiting.remove(host, (host, turn)) and not turn.cancelled():
                self._busy -= Counter([host])
                self._offer(turn.result())
            raise

    def _has_room(self, host: str) -> bool:
        """One process is always left for the other hosts."""
        return self._busy[host] < _MOST_PROCESSES - 1

    def _offer(self, child: Child) -> None:
        while waiter := self._waiting.take(self._has_room):
            host, turn = waiter
            if not turn.cancelled():
                self._busy[host] += 1
                turn.set_result(child)
                return
        self._idle.append(child)

    def _replace(self, child: Child) -> None:
        child.kill()
        self._children.remove(child)
        self._try_adding()

    def _try_adding(self) -> None:
        try:
            self._add()
        except OSError as error:
            if self._waiting and not self._children:
                logger.warning("No parser process can be started (%s). Trying again in a second.", error)
                asyncio.get_running_loop().call_later(1, self._try_adding)

    def _add(self) -> None:
        if len(self._children) < _MOST_PROCESSES and not self._is_closed:
            self._children.add(child := Child("imgspider.previews.parser_child", is_quiet=True))
            self._starting.add(starting := asyncio.create_task(self._offer_when_ready(child)))
            starting.add_done_callback(self._starting.discard)

    async def _offer_when_ready(self, child: Child) -> None:
        """Not sooner, or a page would wait for its imports while another process is free."""
        await child.receive()
        self._offer(child)

    def close(self) -> None:
        self._is_closed = True
        for starting in self._starting:
            starting.cancel()
        for child in self._children:
            child.kill()
