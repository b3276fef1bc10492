"""Append each record to previews.jsonl or images.jsonl.

A pipeline, not a feed, because scrapyd's `items_dir` replaces FEEDS, and because a page is done only
when its lines are committed with the job.
"""

from pathlib import Path
from typing import Any, Self

import orjson
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from imgspider.config.model import Config
from imgspider.items import as_record, to_json
from imgspider.previews.page_images import CrawlStoppingError
from imgspider.reasons import SetupError
from imgspider.record_format import RECORD_FILES, record_id
from imgspider.storage.feed_journal import FeedJournal
from imgspider.storage.job import Job
from imgspider.storage.outbox import LineFile
from imgspider.storage.output_folder import OutputFolder
from imgspider.storage.run import Run


class AlreadyWrittenError(DropItem):
    def __init__(self) -> None:
        super().__init__("Written before the crawl was resumed.", log_level="DEBUG")


class JsonLinesPipeline:
    """Items that are none of our records pass through, to the feeds."""

    def __init__(self, crawler: Crawler) -> None:
        self._run, self._job = Run.of(crawler), Job.find(crawler)
        folder = Config.of(crawler).output or Path("output")
        try:
            OutputFolder.of(crawler)
            if self._job and self._job.state:
                self._job.state.note_place("outputs", str(folder.resolve()))
            self._files = {record_type: LineFile(folder / name) for record_type, name in RECORD_FILES.items()}
            for record_type, file in self._files.items():
                if self._job:
                    self._job.outbox.attach(record_type, file)
            self._journal = FeedJournal.if_needed(crawler)
        except OSError as error:
            raise SetupError(f"IMGSPIDER_OUTPUT={folder} cannot be written: {error.strerror}.") from None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if (record := as_record(item)) is None:
            if self._journal and self._job:
                if not self._job.mark_written(record_id("item", to_json(item).decode())):
                    raise AlreadyWrittenError
                self._journal.add(item)
            return item
        line = to_json(item, orjson.OPT_APPEND_NEWLINE)
        with self._run.watching_storage():
            if not self._job:
                self._files[record["type"]].append(line)
            elif self._run.failure:
                raise CrawlStoppingError
            elif self._job.mark_written(record["id"]):
                self._job.outbox.post(record["type"], line)
                if self._journal:
                    self._journal.add(item)
            else:
                raise AlreadyWrittenError
            return item
        raise CrawlStoppingError

    def close_spider(self) -> None:
        for file in () if self._job else self._files.values():
            file.close()
