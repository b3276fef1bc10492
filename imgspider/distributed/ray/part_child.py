"""The process that crawls one part. Twisted's reactor cannot be started twice, and a Ray worker runs many tasks."""

import os
import sys
from collections.abc import AsyncIterator, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import orjson
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import BaseSettings
from scrapy.utils.project import ENVVAR

from imgspider.children import parent_connection
from imgspider.context import CrawlerContext
from imgspider.reasons import SetupError
from imgspider.runner import project_settings, run_crawl
from imgspider.seeds.lists import Row
from imgspider.spiders.base import ABOVE_COMMAND_LINE
from imgspider.spiders.preview import PreviewSpider
from imgspider.storage.locations import Location


class PartSpider(PreviewSpider):
    task: Connection
    entries: Path
    logins: dict[str, str]
    held: Location
    listed: bool
    archive_index: Path | None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        delays = {"imgspider.distributed.ray.quotas.ClusterHostDelays": 0}
        settings.set("EXTENSIONS", settings.getdict("EXTENSIONS") | delays, ABOVE_COMMAND_LINE)

    def _rows(self) -> Iterator[Row]:
        rows = (each for each in self._entries() if "type" not in each)
        return (Row(self.logins.get(each["url"], each["url"]), each["input"]) for each in rows)

    def _takes_saved_pages(self) -> bool:
        return False

    def _lists_images(self, first: list[Row]) -> bool:
        return self.listed

    def _images(self) -> Iterator[dict[str, Any]]:
        return (each for each in self._entries() if "type" in each)

    async def start(self) -> AsyncIterator[Any]:
        """Its own, so that the spider does not ask for links among its arguments."""
        self._context.held_for_the_cluster = self.held
        async for output in super().start():
            yield output

    def _entries(self) -> Iterator[dict[str, Any]]:
        with self.entries.open("rb") as lines:
            yield from map(orjson.loads, lines)


def main() -> int:
    task = parent_connection()
    settings, arguments = task.recv()
    os.environ[ENVVAR] = settings.pop(ENVVAR, "imgspider.settings")
    try:
        process = AsyncCrawlerProcess(project_settings(settings, with_module=True))
        crawler = process.create_crawler(PartSpider)
        run_crawl(process, crawler, arguments | {"task": task})
        run, ending = CrawlerContext.of(crawler).run, crawler.stats.get_value("finish_reason")
        # A page that a user's component spoilt is no reason to discard the part. Its summary names the loss.
        wrote_nothing = crawler.stats.get_value("item_scraped_count") is None and run.loss
        is_cut_short = ending in ("shutdown", "start_error", "memusage_exceeded")
        fault = run.failure or wrote_nothing or (f"The crawl ended with {ending}." if is_cut_short else None)
    except SetupError as error:
        fault = str(error)
    if fault:
        task.send(fault)
    return bool(fault)


if __name__ == "__main__":
    sys.exit(main())
