"""Append each record to previews.jsonl or images.jsonl.

A pipeline, not a feed, because scrapyd's `items_dir` replaces FEEDS, and because a page is done only
when its lines are committed with the job.
"""

from typing import Any, Self

import orjson
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from imgspider.context import CrawlerContext
from imgspider.items import as_record, to_json
from imgspider.previews.page_images import CrawlStoppingError
from imgspider.reasons import SetupError
from imgspider.record_format import RECORD_FILES, record_id
from imgspider.storage.outbox import LineFile
from imgspider.storage.output_folder import OutputFolder


class AlreadyWrittenError(DropItem):
    def __init__(self) -> None:
        super().__init__("Written before the crawl was resumed.", log_level="DEBUG")


class JsonLinesPipeline:
    """For a spider that has no job. Items that are none of our records pass through, to the feeds."""

    def __init__(self, context: CrawlerContext) -> None:
        self._run, folder = context.run, context.output
        try:
            self._folder = OutputFolder(context.crawler, folder, context.config, context.arguments, context.run)
            self._files = {record_type: LineFile(folder / name) for record_type, name in RECORD_FILES.items()}
        except OSError as error:
            raise SetupError(f"IMGSPIDER_OUTPUT={folder} cannot be written: {error.strerror}.") from None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlerContext.of(crawler))

    def process_item(self, item: Any) -> Any:
        with self._run.watching_storage():
            self._write(item, as_record(item))
            return item
        raise CrawlStoppingError

    def _write(self, item: Any, record: Any) -> None:
        if record is not None:
            self._files[record["type"]].append(to_json(item, orjson.OPT_APPEND_NEWLINE))

    def close_spider(self) -> None:
        for file in self._files.values():
            file.close()


class JobJsonLinesPipeline(JsonLinesPipeline):
    """Lines go through the job's outbox, so each is written once however often the crawl is resumed."""

    def __init__(self, context: CrawlerContext) -> None:
        super().__init__(context)
        self._job, self._observations = context.job, context.observations
        self._journal = context.journal if context.config.job_folder else None
        if self._journal:
            self._journal.is_fed_by_pipeline = True
        if self._job.state:
            self._job.state.note_place("outputs", str(self._folder.path.resolve()))
        for record_type, file in self._files.items():
            self._job.outbox.attach(record_type, file)

    def _write(self, item: Any, record: Any) -> None:
        if record is None and not self._journal:
            return
        line = to_json(item, orjson.OPT_APPEND_NEWLINE)
        if self._run.failure:
            raise CrawlStoppingError
        if not self._job.mark_written(record_id("item", line[:-1].decode()) if record is None else record["id"]):
            raise AlreadyWrittenError
        if record is not None:
            self._job.outbox.post(record["type"], line)
            self._observations.add_edits(record)
            self._job.is_unsettled |= record["type"] == "image"
        if self._journal:
            self._journal.add(item)

    def close_spider(self) -> None:
        """The outbox closes the files, after its last commit."""
