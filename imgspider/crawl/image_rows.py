"""The fast path of a link that must be a picture: from the downloader straight to the item pipelines."""

import asyncio
import logging
import time

from scrapy import Request
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES

from imgspider.config.model import Config
from imgspider.context import CrawlerContext
from imgspider.crawl.link_requests import FastPath
from imgspider.downloader import internals
from imgspider.downloader.failures import as_link_error
from imgspider.downloader.width import MOST_REQUESTS
from imgspider.middlewares.completion import OpenPage
from imgspider.reasons import LinkError

logger = logging.getLogger(__name__)

_BUSY_TURN_SECONDS = 0.015


class ImageRows:
    def __init__(self, context: CrawlerContext) -> None:
        crawler, self._concurrency = context.crawler, context.config.concurrency
        self._crawler, self._run = crawler, context.run
        self._width, self._memory = context.network.width, context.network.budget
        self._tasks: set[asyncio.Task[None]] = set()
        self._turn_seconds = 0.0
        self._is_fixed = (crawler.settings.getpriority("CONCURRENT_REQUESTS") or 0) > SETTINGS_PRIORITIES["project"]
        self._is_fixed |= self._concurrency != Config.model_fields["concurrency"].default

    @property
    def width(self) -> int:
        """How many links may be open. No more are while files pile up for the decoders, or fill the memory."""
        if self._tasks and (self._memory.files_waiting >= self._concurrency or self._memory.is_tight):
            return min(len(self._tasks), self._width.gate.limit)
        return max(self._concurrency, self._width.gate.limit)

    def adjust(self) -> None:
        """Only rows may take the width past CONCURRENT_REQUESTS, and only if the user has not set that."""
        asyncio.get_running_loop().call_soon(self._note_turn, time.monotonic())
        gate, waiting, most = self._width.gate, self._memory.files_waiting, self._concurrency
        if self._tasks and not self._is_fixed:
            # With no time to spare, more rows only make each turn of the loop longer, and leave the decoders waiting.
            is_busy = self._turn_seconds > _BUSY_TURN_SECONDS or waiting >= most
            most = max(most, gate.limit * 9 // 10) if is_busy else MOST_REQUESTS
        self._width.adjust(most, is_wanted=max(gate.inside, len(self._tasks)) >= gate.limit * 0.8)

    def _note_turn(self, start: float) -> None:
        self._turn_seconds += (time.monotonic() - start - self._turn_seconds) / 4

    def start(self, request: Request, page: OpenPage, fast_path: FastPath) -> None:
        release = internals.hold_open(self._crawler.engine)
        self._tasks.add(task := asyncio.create_task(self._take(page.attach_to(request), page, fast_path)))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: page.on_done(page))
        task.add_done_callback(lambda _: release())

    async def _take(self, request: Request, page: OpenPage, fast_path: FastPath) -> None:
        engine = self._crawler.engine
        outcome: Response | LinkError
        try:
            outcome = await engine.download_async(request)
        except Exception as error:
            outcome = as_link_error(error)
        try:
            source = outcome if isinstance(outcome, Response) else Response(request.url, request=request)
            with self._memory.holding(len(source.body)):
                for item in await fast_path(request, outcome):
                    await engine.scraper.start_itemproc_async(item, response=source)
        except Exception:
            logger.exception("A picture's records could not be made.")
            page.is_whole = False
            self._run.note_loss("A row has no record. With JOBDIR, the same command does it again.")
