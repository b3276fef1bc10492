"""Append each record to previews.jsonl or images.jsonl.

A pipeline, not a feed, because scrapyd's `items_dir` replaces FEEDS, and because a page is done only
when its lines are committed with the job.
"""

from typing import Any, Self

import orjson
from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from imgspider.config import Config
from imgspider.frontier.job import Job
from imgspider.frontier.outbox import LineFile
from imgspider.items import RECORD_FILES, Record
from imgspider.reasons import SetupError


class JsonLinesPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._job = Job.of(crawler)
        folder = Config.of(crawler).output
        assert folder
        try:
            for record_type, name in RECORD_FILES.items():
                self._job.outbox.attach(record_type, LineFile(folder / name))
        except OSError as error:
            raise SetupError(f"IMGSPIDER_OUTPUT={folder} cannot be written: {error.strerror}.") from None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if not isinstance(item, Record):
            return item
        with self._job.watching_storage():
            if not self._job.failure and self._job.mark_written(item.id):
                self._job.outbox.post(
                    item.type, orjson.dumps(dict(ItemAdapter(item)), option=orjson.OPT_APPEND_NEWLINE)
                )
                return item
        raise DropItem("Written before the crawl was resumed, or the output has failed.", log_level="DEBUG")
