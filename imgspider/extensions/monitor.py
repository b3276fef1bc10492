"""The Scrapy extension that shows progress and writes summary.json."""

import logging
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any, Self

import orjson
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from imgspider.config.model import Config
from imgspider.extensions import wording
from imgspider.extensions.tally import SUMMARY_VERSION, Tally
from imgspider.items import as_record, now
from imgspider.pipelines.jsonlines import AlreadyWrittenError
from imgspider.previews.page_images import CrawlStoppingError
from imgspider.scheduling.queue import PageQueue
from imgspider.storage.job import Job
from imgspider.storage.run import Run
from imgspider.urls.parsing import without_secrets

logger = logging.getLogger(__name__)

_CLEAR_LINE = "\r\x1b[K"


class Monitor:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._config = Config.of(crawler)
        self._tally = Tally()
        self._started_at, self._start = now(), time.monotonic()
        settings = crawler.settings
        self._speaks = self._config.summary and settings.getbool("LOG_ENABLED")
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
        crawler.signals.connect(self._closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _opened(self) -> None:
        self._run = Run.of(self._crawler)
        if self._config.output and not Job.of(self._crawler).resumed:
            with self._run.watching_storage():  # an earlier run's would say that this one has finished
                (self._config.output / "summary.json").unlink(missing_ok=True)
        for clock, interval in self._clocks:
            if interval:
                clock.start(interval, now=False)

    def _scraped(self, item: Any) -> None:
        if (record := as_record(item)) is not None:
            self._tally.add(record)

    def _dropped(self, exception: Exception) -> None:
        self._tally.dropped += not isinstance(exception, AlreadyWrittenError | CrawlStoppingError)

    def _failed(self) -> None:
        self._tally.errors += 1

    @property
    def _downloaded(self) -> int:
        return int(self._crawler.stats.get_value("imgspider/bytes", 0))

    def _progress(self) -> str:
        waiting = PageQueue.of(self._crawler).waiting()
        return wording.progress_line(self._tally, waiting, self._downloaded, time.monotonic() - self._start)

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
        if not (hasattr(self, "_run") and (output := self._config.output) and output.is_dir()):
            return
        store = without_secrets(os.path.expanduser(self._crawler.settings["IMAGES_STORE"] or ""))  # noqa: PTH111
        ending, seconds = "storage_error" if self._run.failure else reason, time.monotonic() - self._start
        if errors := self._tally.errors:
            self._run.note_loss(f"A pipeline failed on {errors} items. With JOBDIR, the same command does them again.")
        did_nothing = not (self._tally.sites or self._crawler.stats.get_value("scheduler/dequeued"))
        if Job.of(self._crawler).resumed and ending == "finished" and did_nothing and _is_finished(output):
            logger.warning("The job in JOBDIR was finished already. To crawl again, use a new JOBDIR.")
            return
        with self._run.watching_storage():
            self._write_summary(output, store, ending, seconds)
        if self._speaks:
            text = wording.summary(self._tally, self._downloaded, seconds, ending, output, store)
            if self._to_file:
                logger.info(text)
            if self._live or not self._to_file:
                print(_CLEAR_LINE * self._live + text, file=sys.stderr)

    def _write_summary(self, output: Path, store: str, ending: str, seconds: float) -> None:
        summary = {
            "schema_version": SUMMARY_VERSION,
            "crawl_id": self._run.crawl_id,
            "started_at": self._started_at,
            "finished_at": now(),
            "seconds": round(seconds, 3),
            "finish_reason": ending,
            "error": self._run.failure or self._run.loss,
            "images_store": store.rstrip("/") + "/" if "://" in store else str(Path(store).resolve()),
            "requests": self._crawler.stats.get_value("downloader/request_count", 0),
            "bytes_downloaded": self._downloaded,
            "trap_links": self._crawler.stats.get_value("imgspider/trap_links", 0),
            "action_links": self._crawler.stats.get_value("imgspider/action_links", 0),
            "images_over_limit": self._crawler.stats.get_value("imgspider/images_over_limit", 0),
            "sitemaps_failed": self._crawler.stats.get_value("imgspider/sitemaps_failed", 0),
            "items_dropped": self._tally.dropped,
            "item_errors": self._tally.errors,
            **self._tally.as_dict(),
        }
        partial = output / f".summary-{self._run.run_id}"
        try:
            partial.write_bytes(orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
            partial.replace(output / "summary.json")
        finally:
            partial.unlink(missing_ok=True)


def _is_finished(output: Path) -> bool:
    try:
        return bool(orjson.loads((output / "summary.json").read_bytes())["finish_reason"] == "finished")
    except (OSError, ValueError, KeyError, TypeError):
        return False
