"""The process that crawls one part. Twisted's reactor cannot be started twice, and a Ray worker runs many tasks."""

import os
import sys
from collections.abc import AsyncIterator, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import orjson
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.utils.project import ENVVAR

from imgspider.children import parent_connection
from imgspider.config.model import Config
from imgspider.distributed.ray.quotas import ClusterHostDelays
from imgspider.downloader.transport import GuardedTransport
from imgspider.reasons import SetupError
from imgspider.runner import project_settings, run_crawl
from imgspider.seeds.lists import Row
from imgspider.seeds.start import start_outputs
from imgspider.spiders.preview import PreviewSpider
from imgspider.storage.run import Run


class PartSpider(PreviewSpider):
    task: Connection
    entries: Path
    logins: dict[str, str]

    async def start(self) -> AsyncIterator[Any]:
        limiter = GuardedTransport.of(self.crawler).limiter
        limiter.delays = ClusterHostDelays(self.task, limiter, Config.of(self.crawler))
        rows = (
            Row(self.logins.get(each["url"], each["url"]), each["input"])
            for each in self._entries()
            if "type" not in each
        )
        async for output in start_outputs(
            self, rows, (each for each in self._entries() if "type" in each), self._logins
        ):
            yield output

    def _entries(self) -> Iterator[dict[str, Any]]:
        with self.entries.open("rb") as lines:
            yield from map(orjson.loads, lines)


def main() -> int:
    task = parent_connection()
    settings, arguments, entries, logins = task.recv()  # not in the command line, where secrets could be read
    os.environ[ENVVAR] = settings.pop(ENVVAR, "imgspider.settings")
    try:
        process = AsyncCrawlerProcess(project_settings(settings, with_module=True))
        crawler = process.create_crawler(PartSpider)
        run_crawl(process, crawler, arguments | {"task": task, "entries": entries, "logins": logins})
        ending = crawler.stats.get_value("finish_reason")
        # A page that a user's component spoilt is no reason to discard the part. Its summary names the loss.
        wrote_nothing = crawler.stats.get_value("item_scraped_count") is None and Run.of(crawler).loss
        is_cut_short = ending in ("shutdown", "start_error", "memusage_exceeded")
        fault = (
            Run.of(crawler).failure or wrote_nothing or (f"The crawl ended with {ending}." if is_cut_short else None)
        )
    except SetupError as error:
        fault = str(error)
    if fault:
        task.send(fault)
    return bool(fault)


if __name__ == "__main__":
    sys.exit(main())
