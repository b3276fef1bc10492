"""A worker process: one open crawler that makes previews for the server."""

import asyncio
import importlib
import os
import sys
from multiprocessing.connection import Connection

import orjson
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler

from imgspider.children import as_streams, parent_connection, receive, send
from imgspider.config.arguments import Images
from imgspider.items import PreviewItem, to_json
from imgspider.lookup.spider import LOOKUP_ARGUMENTS, Lookup, LookupSpider
from imgspider.previews.builder import PreviewBuilder
from imgspider.reasons import SetupError
from imgspider.runner import run_crawl
from imgspider.service.messages import Preview, Query
from imgspider.service.settings import service_settings

# What the server needs of an item, beside its fields.
_NOTES = ("_sources", "_images_failed_for_now", "_conditions", "_picture_fragments")
_GRACE_SECONDS = 1


class ServiceSpider(LookupSpider):
    serves = True


class _Worker:
    def __init__(self, crawler: Crawler, server: Connection) -> None:
        self._crawler, self._server = crawler, server
        self._open: dict[int, Lookup] = {}
        crawler.signals.connect(self._start, signals.engine_started)

    def _start(self) -> None:
        self._serving = asyncio.create_task(self._serve())

    async def _serve(self) -> None:
        reader, self._writer = await as_streams(self._server)
        importlib.import_module("scrapy_playwright.handler")  # at the first render, it would hold every caller up
        await PreviewBuilder.of(self._crawler).parsers.warm_up()
        send(self._writer, "ready", 0, None)
        while message := await receive(reader):
            number, query = message
            if query is None:
                if lookup := self._open.get(number):
                    lookup.context.give_up()
            # Large pages that wait for slow images fill Scrapy's scraper slot, and then no request would be sent.
            elif self._crawler.engine.needs_backout():
                send(self._writer, "full", number, None)
            else:
                self._look_up(number, query)
        asyncio.get_running_loop().call_later(_GRACE_SECONDS if self._open else 10, os._exit, 0)
        await self._crawler.stop_async()

    def _look_up(self, number: int, query: Query) -> None:
        spider = self._crawler.spider
        assert isinstance(spider, LookupSpider)
        arguments = spider.arguments.with_changes({"images": Images.ALL} if query.all_candidates else {})
        self._open[number] = lookup = spider.look_up(query.page, query.login, arguments, dict(query.conditions))
        lookup.context.language = query.language
        if query.all_candidates:
            lookup.context.on_picture = lambda candidate: send(self._writer, "picture", number, candidate)
        lookup.text.add_done_callback(lambda text: send(self._writer, "text", number, _as_dict(text.result())))
        lookup.result.add_done_callback(lambda _: self._answer(number))

    def _answer(self, number: int) -> None:
        lookup = self._open.pop(number)
        send(self._writer, "done", number, _as_dict(lookup.result.result()) | {"_hosts": sorted(lookup.context.hosts)})


def _as_dict(item: PreviewItem) -> Preview:
    return dict(orjson.loads(to_json(item))) | {name: value for name in _NOTES if (value := vars(item).get(name))}


def main(server: Connection) -> None:
    given, arguments = server.recv()
    os.nice(5)  # the server's cached answers come first
    settings = service_settings(given)
    settings.set("LOG_FILE_APPEND", True, "cmdline")
    process = AsyncCrawlerProcess(settings)
    _worker = _Worker(crawler := process.create_crawler(ServiceSpider), server)
    run_crawl(process, crawler, LOOKUP_ARGUMENTS | dict(arguments), install_signal_handlers=False)


if __name__ == "__main__":
    try:
        main(parent_connection())
    except SetupError as error:
        print(f"imgspider: {error}", file=sys.stderr)
        sys.exit(2)
