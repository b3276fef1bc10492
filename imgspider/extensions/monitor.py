"""The Scrapy extension that shows progress and writes summary.json."""

import logging
import os
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from imgspider.config.model import ASK_FOR_A_CONTACT
from imgspider.context import CrawlerContext
from imgspider.extensions import wording
from imgspider.extensions.summary import COUNTERS, SUMMARY_FILE, Summary, finished_summary
from imgspider.items import as_record
from imgspider.pipelines.jsonlines import AlreadyWrittenError
from imgspider.previews.page_images import CrawlStoppingError
from imgspider.previews.signals import run_settled
from imgspider.scheduling.queue import PageQueue
from imgspider.storage.locations import Location
from imgspider.urls.parsing import without_secrets

logger = logging.getLogger(__name__)

_LARGE_CRAWL = 1000  # links
_CLEAR_LINE = "\r\x1b[K"


class Monitor:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._context = context = CrawlerContext.of(crawler)
        self._config, self._run, self._job = context.config, context.run, context.job
        self._summary, self._has_scraped = Summary(), False
        self._queue: PageQueue | None = None  # known once the spider has opened
        settings = crawler.settings
        self._speaks = self._config.summary and settings.getbool("LOG_ENABLED")
        self._lacks_contact = self._speaks and not self._config.is_reachable
        self._to_file = bool(settings.get("LOG_FILE"))
        self._live = self._speaks and sys.stderr.isatty()
        self._clocks = [
            (create_looping_call(self._show_live), 0.25 * self._live),
            (create_looping_call(self._log_progress), settings.getfloat("LOGSTATS_INTERVAL") * self._speaks),
        ]
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._scraped, signals.item_scraped)
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)
        crawler.signals.connect(self._summary.recount, run_settled)
        crawler.signals.connect(self._closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _opened(self) -> None:
        self._queue = self._context.queue
        if self._config.output and not self._job.resumed:
            with self._run.watching_storage():  # an earlier run's would say that this one has finished
                (self._config.output / SUMMARY_FILE).unlink(missing_ok=True)
        for clock, interval in self._clocks:
            if interval:
                clock.start(interval, now=False)

    def _scraped(self, item: Any) -> None:
        if (record := as_record(item)) is not None:
            self._summary.add(record)
            self._has_scraped = True
        if self._lacks_contact and self._crawler.stats.get_value("scheduler/enqueued", 0) >= _LARGE_CRAWL:
            self._lacks_contact = False
            logger.warning(ASK_FOR_A_CONTACT)

    def _dropped(self, exception: Exception) -> None:
        if not isinstance(exception, AlreadyWrittenError | CrawlStoppingError):
            self._crawler.stats.inc_value("imgspider/items_dropped")

    def _failed(self) -> None:
        self._crawler.stats.inc_value("imgspider/item_errors")

    def _current(self) -> Summary:
        self._summary.counters = Counter(
            {name: self._crawler.stats.get_value(key, 0) for name, key in COUNTERS.items()}
        )
        return self._summary

    def _progress(self) -> str:
        return wording.progress_line(self._current(), self._queue.waiting() if self._queue else 0)

    def _show_live(self) -> None:
        # The cursor goes back to the start, so that a warning overwrites the line.
        print(
            _CLEAR_LINE + self._progress()[: shutil.get_terminal_size().columns - 1],
            end="\r",
            file=sys.stderr,
            flush=True,
        )

    def _log_progress(self) -> None:
        if self._to_file:
            logger.info(self._progress())
        elif not self._live:
            print(self._progress(), file=sys.stderr, flush=True)

    def _closed(self, reason: str) -> None:
        for clock, _ in self._clocks:
            if clock.running:
                clock.stop()
        if not (self._queue and (output := self._config.output) and output.is_dir()):
            return
        run, summary, folder = self._run, self._current(), Location.of(output)
        store = without_secrets(os.path.expanduser(self._crawler.settings["IMAGES_STORE"] or ""))  # noqa: PTH111
        ending = "storage_error" if run.failure else reason
        if errors := summary.counters["item_errors"]:
            run.note_loss(f"A pipeline failed on {errors} items. With JOBDIR, the same command does them again.")
        did_nothing = not (self._has_scraped or self._crawler.stats.get_value("scheduler/dequeued"))
        if self._job.resumed and ending == "finished" and did_nothing and finished_summary(folder):
            logger.warning("The job in JOBDIR was finished already. To crawl again, use a new JOBDIR.")
            return
        with run.watching_storage():
            where = store.rstrip("/") + "/" if "://" in store else str(Path(store).resolve())
            summary.write(folder, run.crawl_id, ending, run.failure or run.loss, where)
        if self._speaks:
            text = wording.closing_words(summary, ending, output, store)
            if self._to_file:
                logger.info(text)
            if self._live or not self._to_file:
                print(_CLEAR_LINE * self._live + text, file=sys.stderr)
