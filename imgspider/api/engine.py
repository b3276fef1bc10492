"""The Python API's child process: one open crawler that answers its parent."""

import asyncio
import contextlib
import logging
import os
import threading
from multiprocessing.connection import Connection
from typing import Any

from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler

from imgspider.children import parent_connection
from imgspider.config import Config
from imgspider.items import PreviewItem
from imgspider.lookup_spider import LOOKUP_ARGUMENTS, LOOKUP_DEFAULTS, Lookup, LookupSpider
from imgspider.pipelines.images.pipeline import NO_STORE
from imgspider.previews.seeds import seed
from imgspider.reasons import SetupError
from imgspider.runner import project_settings, run_crawl

_GRACE_SECONDS = 1


class _Parent:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        with self._sending, contextlib.suppress(OSError):
            self.connection.send(message)


class _LogForwarder(logging.Handler):
    def __init__(self, parent: _Parent) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        """As a new record, without the spider and the items that Scrapy attaches."""
        origin = record.name, record.levelno, record.pathname, record.lineno
        self._parent.send(logging.LogRecord(*origin, self.format(record), (), None))


class _Server:
    def __init__(self, crawler: Crawler, parent: _Parent) -> None:
        self._crawler = crawler
        self._parent = parent
        self._requests: asyncio.Queue[Any] = asyncio.Queue()
        self._open: dict[int, Lookup] = {}
        crawler.signals.connect(self._start, signals.engine_started)

    def _start(self) -> None:
        self._room = asyncio.Semaphore(Config.of(self._crawler).concurrency)
        threading.Thread(target=self._receive, args=(asyncio.get_running_loop(),), daemon=True).start()
        self._serving = asyncio.create_task(self._serve())
        self._parent.send("ready")

    def _receive(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(EOFError, OSError):
            while request := self._parent.connection.recv():
                loop.call_soon_threadsafe(self._requests.put_nowait, request)
        loop.call_soon_threadsafe(self._stop)

    async def _serve(self) -> None:
        while True:
            number, url, changes = await self._requests.get()
            await self._room.acquire()
            self._look_up(number, url, changes)

    def _look_up(self, number: int, url: str, changes: dict[str, Any]) -> None:
        spider = self._crawler.spider
        assert isinstance(spider, LookupSpider)
        arguments = spider.arguments.with_changes(changes)
        self._open[number] = lookup = spider.look_up(*seed(url, arguments), arguments)
        lookup.result.add_done_callback(lambda result: self._answer(number, result.result()))

    def _answer(self, number: int, item: PreviewItem) -> None:
        del self._open[number]
        self._room.release()
        if self._crawler.settings["IMAGES_STORE"] == NO_STORE:
            item.thumbnail_path = item.icon_path = None
            for candidate in item.candidates:
                candidate.thumbnail_path = None
        self._parent.send((number, item))

    def _stop(self) -> None:
        self._serving.cancel()
        self._stopping = asyncio.create_task(self._crawler.stop_async())
        if self._open:  # nobody waits for these any more
            asyncio.get_running_loop().call_later(_GRACE_SECONDS, os._exit, 0)


def main() -> None:
    parent = _Parent(parent_connection())
    try:
        given, arguments = parent.connection.recv()
        settings = project_settings(given, LOOKUP_DEFAULTS)
        if not settings["IMAGES_STORE"]:
            settings.set("IMAGES_STORE", NO_STORE, "cmdline")
        own_log = bool(settings["LOG_FILE"])
        process = AsyncCrawlerProcess(settings, install_root_handler=own_log)
        if not own_log:
            logging.root.addHandler(forwarder := _LogForwarder(parent))
            forwarder.setLevel(settings["LOG_LEVEL"] if settings.getbool("LOG_ENABLED") else logging.CRITICAL)
        crawler = process.create_crawler(LookupSpider)
        _server = _Server(crawler, parent)
        run_crawl(process, crawler, LOOKUP_ARGUMENTS | arguments, install_signal_handlers=False)
    except SetupError as error:
        parent.send(error)
    except (ImportError, AttributeError, NameError) as error:
        parent.send(SetupError(f"A component in the settings must be importable from a module: {error}."))


if __name__ == "__main__":
    main()
