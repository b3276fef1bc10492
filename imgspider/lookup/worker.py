"""A worker process: one open crawler that answers its pool."""

import asyncio
import contextlib
import importlib.util
import logging
import os
import pickle
import threading
from functools import partial
from multiprocessing.connection import Connection

import orjson
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler

from imgspider.children import parent_connection
from imgspider.downloader.link_context import LinkContext
from imgspider.items import CandidateRecord, to_json
from imgspider.lookup.protocol import Answer, Done, Progress, Query, Ready, Setup
from imgspider.lookup.settings import LOOKUP_ARGUMENTS
from imgspider.lookup.spider import LookupSpider
from imgspider.reasons import SetupError
from imgspider.runner import run_crawl

_GRACE_SECONDS, _CLOSE_SECONDS = 1, 10


class _Pool:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._sending = threading.Lock()  # any thread may log

    def send(self, message: object) -> None:
        with self._sending, contextlib.suppress(OSError):
            self.connection.send(message)


class _LogForwarder(logging.Handler):
    def __init__(self, pool: _Pool) -> None:
        super().__init__()
        self._pool = pool

    def emit(self, record: logging.LogRecord) -> None:
        """As a new record, without the spider and the items that Scrapy attaches."""
        origin = record.name, record.levelno, record.pathname, record.lineno
        self._pool.send(logging.LogRecord(*origin, self.format(record), (), None))


class _Worker:
    def __init__(self, crawler: Crawler, pool: _Pool, setup: Setup) -> None:
        self._crawler, self._pool, self._setup = crawler, pool, setup
        self._concurrency = crawler.settings.getint("CONCURRENT_REQUESTS")
        self._open: dict[int, LinkContext] = {}
        crawler.signals.connect(self._start, signals.engine_started)

    async def _start(self) -> None:
        spider = self._crawler.spider
        assert isinstance(spider, LookupSpider)
        spider.open()
        self._spider = spider
        if self._setup.warms_up:
            importlib.import_module("scrapy_playwright.handler")  # at the first render, it would hold every caller up
            await spider.builder.parsers.warm_up()
        asyncio.get_running_loop().add_reader(self._pool.connection, self._receive)
        # uvloop has just made it non-blocking, and then a message that does not fit the buffer would be lost.
        os.set_blocking(self._pool.connection.fileno(), True)
        self._pool.send(Ready(self._concurrency or 10_000))

    def _receive(self) -> None:
        try:
            number, query = self._pool.connection.recv()
        except (EOFError, OSError):
            self._stop()
            return
        if query is None:
            if context := self._open.get(number):
                context.give_up()
        elif not query.waits_for_room and self._is_full():
            self._pool.send(Done(number, None))
        else:
            on_progress = partial(self._report, number, query)
            self._open[number] = self._spider.look_up(query, on_progress, partial(self._answer, number))

    def _is_full(self) -> bool:
        """Large pages that wait for slow images fill Scrapy's scraper slot, and then no request would be sent.

        The engine also backs out until it runs, and a link that waited for this worker can come before that.
        """
        return self._crawler.engine.running and self._crawler.engine.needs_backout()

    def _report(self, number: int, query: Query, news: Answer | CandidateRecord) -> None:
        if query.reports_progress:
            self._pool.send(Progress(number, news))

    def _answer(self, number: int, answer: Answer) -> None:
        del self._open[number]
        try:
            self._pool.send(Done(number, answer))
        except (pickle.PicklingError, TypeError, AttributeError):  # a user's field, such as a selector
            item, plain = answer.item, orjson.loads(to_json(answer.item))
            vars(item).update({name: value for name, value in plain.items() if name not in item.__dataclass_fields__})
            self._pool.send(Done(number, answer))

    def _stop(self) -> None:
        (loop := asyncio.get_running_loop()).remove_reader(self._pool.connection)
        loop.call_later(_GRACE_SECONDS if self._open else _CLOSE_SECONDS, os._exit, 0)  # nobody waits for them any more
        self._stopping = asyncio.create_task(self._crawler.stop_async())


def main() -> None:
    pool = _Pool(parent_connection())
    try:
        setup: Setup = pool.connection.recv()
        os.nice(setup.niceness)
        settings = setup.make_settings()
        has_own_log = bool(settings["LOG_FILE"])
        settings.set("LOG_INSTALL_ROOT_HANDLER", has_own_log, "cmdline")
        process = AsyncCrawlerProcess(settings)
        if not has_own_log:
            logging.root.addHandler(forwarder := _LogForwarder(pool))
            forwarder.setLevel(settings["LOG_LEVEL"] if settings.getbool("LOG_ENABLED") else logging.CRITICAL)
        _worker = _Worker(crawler := process.create_crawler(LookupSpider), pool, setup)
        arguments = {**LOOKUP_ARGUMENTS, **setup.arguments, "attributes": {"image_store": setup.store}}
        run_crawl(process, crawler, arguments, install_signal_handlers=False)
    except SetupError as error:
        pool.send(error)
    except (ImportError, AttributeError, NameError) as error:
        pool.send(SetupError(f"A component in the settings must be importable from a module: {error}."))


if __name__ == "__main__":
    main()
