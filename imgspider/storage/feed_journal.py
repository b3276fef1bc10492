"""Every item of a job that has feeds, committed together with the job's progress."""

import base64
import copy
import pickle
from collections.abc import Iterator
from typing import Any, Self

import orjson
from scrapy.crawler import Crawler

from imgspider.components import PerCrawler
from imgspider.config.model import Config
from imgspider.items import Record, to_json
from imgspider.storage.job import Job
from imgspider.storage.outbox import LineFile

JOURNAL_VERSION = 1
JOURNAL_FILE = "feed-items.jsonl"


class FeedJournal(PerCrawler):
    def __init__(self, crawler: Crawler) -> None:
        folder = Config.of(crawler).job_folder
        assert folder
        self._file, self._outbox = LineFile(folder / JOURNAL_FILE), Job.of(crawler).outbox
        self._outbox.attach("feeds", self._file)

    @classmethod
    def if_needed(cls, crawler: Crawler) -> Self | None:
        has_feeds = crawler.settings.getdict("FEEDS") or crawler.settings.get("FEED_URI")
        return cls.of(crawler) if has_feeds and Config.of(crawler).job_folder else None

    def add(self, item: Any) -> None:
        """Pickled, because a feed may choose its items by their class."""
        if isinstance(item, Record):
            item = copy.copy(item)
            item.__dict__ = {name: value for name, value in vars(item).items() if not name.startswith("_")}
        try:
            pickled = pickle.dumps(item, protocol=4)
        except (pickle.PicklingError, TypeError, AttributeError):
            pickled = pickle.dumps(orjson.loads(to_json(item)), protocol=4)
        line = {"schema_version": JOURNAL_VERSION, "item": base64.b64encode(pickled).decode()}
        self._outbox.post("feeds", orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))

    def items(self) -> Iterator[Any]:
        with self._file.path.open("rb") as lines:
            for line in lines:
                yield pickle.loads(base64.b64decode(orjson.loads(line)["item"]))
