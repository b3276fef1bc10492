"""The Python API's child process: one open crawler that answers its parent."""

import asyncio
import contextlib
import logging
import os
import pickle
import threading
from collections import OrderedDict
from multiprocessing.connection import Connection
from typing import Any

import orjson
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler

from imgspider.children import parent_connection
from imgspider.config.model import Config
from imgspider.items import PreviewItem, to_json
from imgspider.lookup.spider import LOOKUP_ARGUMENTS, LOOKUP_DEFAULTS, Lookup, LookupSpider
from imgspider.pipelines.images.pipeline import NO_STORE
from imgspider.reasons import SetupError
from imgspider.runner import project_settings, run_crawl
from imgspider.seeds.links import seed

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
        self._waiting: OrderedDict[int, tuple[str, dict[str, Any]]] = OrderedDict()
        self._open: dict[int, Lookup] = {}
        crawler.signals.connect(self._start, signals.engine_started)

    def _start(self) -> None:
        threading.Thread(target=self._receive, args=(asyncio.get_running_loop(),), daemon=True).start()
        self._parent.send("ready")

    def _receive(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(EOFError, OSError):
            while request := self._parent.connection.recv():
                loop.call_soon_threadsafe(self._take, *request)
        loop.call_soon_threadsafe(self._stop)

    def _take(self, number: int, url: str | None = None, changes: dict[str, Any] | None = None) -> None:
        """A number alone takes back a link that has not been started."""
        if url is None:
            self._waiting.pop(number, None)
        else:
            self._waiting[number] = url, changes or {}
            self._start_waiting()

    def _start_waiting(self) -> None:
        while self._waiting and len(self._open) < Config.of(self._crawler).concurrency:
            number, (url, changes) = self._waiting.popitem(last=False)
            self._look_up(number, url, changes)

    def _look_up(self, number: int, url: str, changes: dict[str, Any]) -> None:
        spider = self._crawler.spider
        assert isinstance(spider, LookupSpider)
        arguments = spider.arguments.with_changes(changes)
        self._open[number] = lookup = spider.look_up(*seed(url, arguments), arguments)
        lookup.result.add_done_callback(lambda result: self._answer(number, result.result()))

    def _answer(self, number: int, item: PreviewItem) -> None:
        del self._open[number]
        self._start_waiting()
        if self._crawler.settings["IMAGES_STORE"] == NO_STORE:
            item.thumbnail_path = item.icon_path = None
            for candidate in item.candidates:
                candidate.thumbnail_path = None
        try:
            self._parent.send((number, item))
        except (pickle.PicklingError, TypeError, AttributeError):  # a user's field, such as a selector
            vars(item).update(
                {
                    name: value
                    for name, value in orjson.loads(to_json(item)).items()
                    if name not in item.__dataclass_fields__
                }
            )
            self._parent.send((number, item))

    def _stop(self) -> None:
        self._waiting.clear()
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
        settings.set("LOG_INSTALL_ROOT_HANDLER", own_log, "cmdline")
        process = AsyncCrawlerProcess(settings)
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
