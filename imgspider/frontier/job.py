"""One crawl's memory, committed in batches. With JOBDIR it is a file that outlives the process."""

import asyncio
import logging
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from imgspider.arguments import Arguments
from imgspider.config import Config
from imgspider.frontier import disk_backlog, looks, outbox, pictures
from imgspider.frontier.backlog import Backlog
from imgspider.frontier.database import Format, key_of, open_database
from imgspider.frontier.history import History
from imgspider.reasons import STORAGE_ERRORS, SetupError

logger = logging.getLogger(__name__)

JOB_FORMAT = Format(
    "isJB",
    1,
    disk_backlog.SCHEMA
    + looks.SCHEMA
    + pictures.SCHEMA
    + outbox.SCHEMA
    + """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE written (key INTEGER PRIMARY KEY);
    CREATE TABLE for_history (key INTEGER PRIMARY KEY)
    """,
)
# The queue was built under these, so a resumed job cannot change them.
_FIXED_ARGUMENTS = ("depth", "order", "scope", "images")


class Job:
    """A Scrapy extension, so that the scheduler, the middlewares and the pipelines share one."""

    def __init__(self, crawler: Crawler, arguments: Arguments) -> None:
        self._crawler = crawler
        self.arguments = arguments
        self.failure: str | None = None
        config = Config.of(crawler)
        path = config.job_folder / "job.sqlite3" if config.job_folder else None
        self._database = open_database(path, JOB_FORMAT, "JOBDIR", exclusive=True)
        self.resumed = self._database.execute("SELECT 1 FROM facts").fetchone() is not None
        for name in _FIXED_ARGUMENTS:
            if (before := self._fact(name, str(getattr(arguments, name)))) != str(getattr(arguments, name)):
                raise SetupError(
                    f"JOBDIR={config.job_folder} holds a crawl with {name}={before}; keep that, or use a new JOBDIR."
                )
        self.history = History(config.state, config.image_days) if config.state else None
        self.looks = looks.LookTable(self._database)
        self.pictures = pictures.PictureIndex(self._database)
        self.outbox = outbox.Outbox(self._database, durable=bool(path))
        # Names this job's unfinished files, which are its alone to clear away.
        self.run_id = self._fact("run_id", f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}")
        self.backlog: Backlog
        if config.redis_url:
            from imgspider.frontier.shared_backlog import SharedBacklog  # redis is slow to import

            self.backlog = shared = SharedBacklog(crawler, arguments, self.run_id, self.fail)
            self.crawl_id = shared.crawl_id
        else:
            self.backlog = disk_backlog.DiskBacklog(self._database, arguments, self._is_written)
            self.crawl_id = self._fact(
                "crawl_id", config.crawl_id or getattr(crawler.spider, "_job", None) or self.run_id
            )
        self._database.commit()
        crawler.signals.connect(self._close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(arguments := getattr(crawler.spider, "arguments", None), Arguments):
            raise NotConfigured
        return cls(crawler, arguments)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        if (job := crawler.get_extension(cls)) is None:
            raise SetupError(f"EXTENSIONS must keep {__name__}.Job, and the spider must be `preview`.")
        return job

    def _fact(self, name: str, value: str) -> str:
        """What the job already says, or else this value."""
        self._database.execute("INSERT OR IGNORE INTO facts VALUES (?, ?)", (name, value))
        return str(self._database.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()[0])

    def _is_written(self, key: int) -> bool:
        return self._database.execute("SELECT 1 FROM written WHERE key = ?", (key,)).fetchone() is not None

    def mark_written(self, record_id: str) -> bool:
        """False if it was written already."""
        return self._database.execute("INSERT OR IGNORE INTO written VALUES (?)", (key_of(record_id),)).rowcount > 0

    def pass_to_history(self, image_keys: Iterable[int]) -> None:
        """Only once their records are written: otherwise the next night could call unchanged what nobody was given."""
        if self.history:
            self._database.executemany("INSERT OR IGNORE INTO for_history VALUES (?)", [(key,) for key in image_keys])

    def commit(self) -> None:
        if self.failure:
            return
        with self.watching_storage():
            self.outbox.commit()
            if self.history:
                keys = [key for (key,) in self._database.execute("DELETE FROM for_history RETURNING key").fetchall()]
                self.history.save(
                    (key, seen[0], self.pictures.get(key)) for key in keys if (seen := self.looks.get(key))
                )
            self.backlog.tick()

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

    def _close(self) -> None:
        if not self.failure:
            self._database.commit()
        self._database.close()
        self.outbox.close()
        if self.history:
            self.history.close()
