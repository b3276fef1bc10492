"""What every crawl has, whatever its spider: an id, and a way to stop when its output cannot be written."""

import asyncio
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from scrapy.crawler import Crawler

from imgspider.reasons import STORAGE_ERRORS

logger = logging.getLogger(__name__)


class Run:
    def __init__(self, crawler: Crawler, crawl_id: str | None) -> None:
        self._crawler = crawler
        # Names this run's unfinished files, which are its alone to clear away. A resumed job restores both ids.
        self.run_id = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}"
        self.crawl_id: str = crawl_id or getattr(crawler.spider, "_job", None) or self.run_id
        self.failure: str | None = None
        # Work that could not be done, though the rest goes on.
        self.loss: str | None = None

    def note_loss(self, error: Exception | str) -> None:
        logger.error("%s", error)
        self.loss = self.loss or str(error)

    @contextmanager
    def watching_storage(self) -> Iterator[None]:
        try:
            yield
        except STORAGE_ERRORS as error:
            self.fail(error)

    def fail(self, error: Exception) -> None:
        """Stop the crawl. Nothing more is committed, so a resumed job redoes whatever is in doubt."""
        if self.failure:
            return
        where = getattr(error, "filename", None)
        self.failure = (
            f"Stopped, because {where or 'the output or the job state'} cannot be written: "
            f"{getattr(error, 'strerror', None) or error}. With JOBDIR, the same command resumes the crawl."
        )
        logger.error(self.failure)
        if self._crawler.engine.spider:
            self._closing = asyncio.ensure_future(self._crawler.engine.close_spider_async(reason="storage_error"))
