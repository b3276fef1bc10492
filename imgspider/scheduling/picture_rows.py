"""The short way of a link that must be a picture: from the downloader straight to the item pipelines."""

import asyncio
import logging
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import SETTINGS_PRIORITIES

from imgspider.config.model import Config
from imgspider.downloader import internals
from imgspider.downloader.failures import as_link_error
from imgspider.downloader.host_limiter import HostLimiter
from imgspider.middlewares.completion import OpenPage
from imgspider.reasons import LinkError
from imgspider.storage.run import Run

logger = logging.getLogger(__name__)

_MOST_OPEN = 512


class PictureRows:
    def __init__(self, crawler: Crawler, limiter: HostLimiter, concurrency: int) -> None:
        self._crawler, self._limiter, self._run = crawler, limiter, Run.of(crawler)
        self._tasks: set[asyncio.Task[None]] = set()
        self._in_pipelines = 0
        self._is_fixed = (crawler.settings.getpriority("CONCURRENT_REQUESTS") or 0) > SETTINGS_PRIORITIES["project"]
        self._is_fixed |= concurrency != Config.model_fields["concurrency"].default
        # How many links may be open.
        self.width = self._least = concurrency

    def adjust(self) -> None:
        """Slow hosts leave the pipelines idle, and then more rows are opened. Files that pile up close them again."""
        if self._is_fixed:
            return
        if self._in_pipelines >= self._least or not self._tasks:
            self.width = max(self._least, self.width - self._least // 2)
        elif len(self._tasks) >= self.width - self._least // 2 and self._in_pipelines < self._least // 2:
            self.width = min(_MOST_OPEN, self.width + self._least)
            self._limiter.allow_in_all(self.width)

    def start(self, request: Request, page: OpenPage) -> None:
        release = internals.hold_open(self._crawler.engine)
        self._tasks.add(task := asyncio.create_task(self._take(page.attach_to(request), page)))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: page.on_done(page))
        task.add_done_callback(lambda _: release())

    async def _take(self, request: Request, page: OpenPage) -> None:
        engine = self._crawler.engine
        spider: Any = self._crawler.spider
        outcome: Response | LinkError
        try:
            outcome = await engine.download_async(request)
        except Exception as error:
            outcome = as_link_error(error)
        self._in_pipelines += 1
        try:
            source = outcome if isinstance(outcome, Response) else Response(request.url, request=request)
            for item in await spider.short_way(request, outcome):
                await engine.scraper.start_itemproc_async(item, response=source)
        except Exception:
            logger.exception("A picture's records could not be made.")
            page.is_whole = False
            self._run.note_loss("A row has no record. With JOBDIR, the same command does it again.")
        finally:
            self._in_pipelines -= 1
