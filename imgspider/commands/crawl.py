"""`scrapy crawl`, with one line for a bad argument and an exit status that tells when output was lost."""

import argparse
import asyncio
import gc
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from scrapy.commands import crawl
from scrapy.crawler import Crawler, CrawlerProcessBase
from twisted.internet.defer import Deferred

from imgspider.frontier.job import Job
from imgspider.reasons import SetupError
from imgspider.spiders.setup import check_scrapy_settings


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        with _one_line():
            for name in ("url", "urls_file"):  # Scrapy would keep the last and say nothing
                if sum(given.startswith(f"{name}=") for given in opts.spargs) > 1:
                    raise SetupError(f"-a {name} is given twice; put several links in one file, for -a urls_file.")
            super().process_options(args, opts)
            assert self.settings is not None
            check_scrapy_settings(self.settings)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert process
        with _one_line():
            if len(args) != 1:
                raise SetupError("Name the spider alone, and give a link as -a url=https://example.com.")
            if args[0] not in process.spider_loader.list():
                raise SetupError(f"There is no spider {args[0]!r}; it is called preview.")
            self.exitcode = run_crawl(process, process.create_crawler(args[0]), opts.spargs)


@contextmanager
def _one_line() -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        print(f"imgspider: {error}", file=sys.stderr)
        sys.exit(2)


def run_crawl(
    process: CrawlerProcessBase,
    crawler: Crawler,
    arguments: Mapping[str, object],
    *,
    install_signal_handlers: bool = True,
) -> int:
    """Run to the end and return the exit status. Raises SetupError, which Scrapy would log with a traceback."""
    # What has been imported stays for good, and need not be searched for cycles again and again.
    gc.freeze()
    gc.set_threshold(10_000)
    crawl = process.crawl(crawler, **arguments)
    outcome = crawl.asFuture(asyncio.get_event_loop()) if isinstance(crawl, Deferred) else asyncio.ensure_future(crawl)
    process.start(install_signal_handlers=install_signal_handlers)
    if outcome.done() and not outcome.cancelled() and (error := outcome.exception()):
        raise error
    lost_feed = any(name.startswith("feedexport/failed_count") for name in crawler.stats.get_stats())
    return int(bool(Job.of(crawler).failure or lost_feed))
