"""One long-lived crawler, with aiohttp's server in its event loop."""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path

from aiohttp import web
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings

from imgspider.arguments import CRAWL_ARGUMENTS
from imgspider.config import Config
from imgspider.lookup_spider import LOOKUP_ARGUMENTS, LookupSpider
from imgspider.reasons import SetupError
from imgspider.runner import run_crawl
from imgspider.service.cache import Cache, sweep
from imgspider.service.link_routes import LinkRoutes
from imgspider.service.lookups import Lookups
from imgspider.service.metrics import Metrics
from imgspider.service.middleware import gate
from imgspider.service.preview_routes import PreviewRoutes
from imgspider.service.saved_links import SavedLinks
from imgspider.service.site_routes import site_routes
from imgspider.urls import MAX_URL_LENGTH

logger = logging.getLogger(__name__)

_SWEEP_SECONDS = 300


def serve(settings: Settings, arguments: Mapping[str, str], host: str, port: int) -> int:
    if crawl_only := CRAWL_ARGUMENTS.intersection(arguments):
        raise SetupError(f"-a {min(crawl_only)} is for crawls; the service takes its links from callers.")
    _adapt(settings)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError) as error:
        raise SetupError(f"Cannot listen on {host}:{port}: {getattr(error, 'strerror', error)}.") from None
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(LookupSpider)
    server = _Server(crawler, listener)
    status = run_crawl(process, crawler, LOOKUP_ARGUMENTS | dict(arguments), install_signal_handlers=False)
    if server.error:
        raise server.error
    return status


def _adapt(settings: Settings) -> None:
    config = Config.parse(settings)
    if "://" in str(settings.get("IMAGES_STORE") or ""):
        raise SetupError("The service reads its thumbnails from disk, so IMAGES_STORE must be a folder.")
    settings.set("DOWNLOAD_TIMEOUT", config.serve_deadline, "project")
    settings.set("IMGSPIDER_MAX_WAIT", settings.get("IMGSPIDER_MAX_WAIT", config.serve_deadline / 2), "project")
    # A little past the deadline, so that a late thumbnail is in the cache for the next caller.
    settings.set(
        "IMGSPIDER_LINK_TIMEOUT", settings.get("IMGSPIDER_LINK_TIMEOUT", 1.5 * config.serve_deadline), "project"
    )
    # Under names of their own, because the sweep must never touch a crawl's thumbnails.
    settings.set("IMAGES_THUMBS", {f"served-{name}": box for name, box in config.boxes.items()}, "cmdline")
    settings.set("IMGSPIDER_OUTPUT", output := config.output or Path("output"), "cmdline")
    settings.set("IMAGES_STORE", str(Path(settings["IMAGES_STORE"] or output / "images").expanduser()), "cmdline")


class _Server:
    def __init__(self, crawler: Crawler, listener: socket.socket) -> None:
        self._crawler = crawler
        self._listener = listener
        self._stopping = asyncio.Event()
        self.error: SetupError | None = None
        crawler.signals.connect(self._start, signals.engine_started)
        crawler.signals.connect(self._closed, signals.spider_closed)

    def _start(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        self._running = asyncio.create_task(self._run())

    def _closed(self) -> None:
        self._stopping.set()

    async def _run(self) -> None:
        try:
            await self._serve_until_stopped()
        except SetupError as error:
            self.error = error
        finally:
            await self._crawler.stop_async()

    async def _serve_until_stopped(self) -> None:
        config, spider = Config.of(self._crawler), self._crawler.spider
        assert config.output and isinstance(spider, LookupSpider)
        store = Path(self._crawler.settings["IMAGES_STORE"])
        cache = Cache(config.output / "cache.sqlite3", config.serve_cache_size)
        links = SavedLinks(config.output / "links.sqlite3")
        metrics = Metrics()
        lookups = Lookups(spider, cache, metrics)
        host, port = self._listener.getsockname()[:2]
        on_loopback = ip_address(host).is_loopback
        if not (on_loopback or config.serve_token):
            logger.warning("Anyone who can reach %s can use this service; set IMGSPIDER_SERVE_TOKEN.", host)
        app = web.Application(middlewares=[gate(config, metrics, on_loopback)], client_max_size=64 * 1024)
        app.add_routes(PreviewRoutes(lookups, store, config.serve_public_url).routes())
        app.add_routes(LinkRoutes(lookups, links, store).routes())
        app.add_routes(site_routes(lookups, metrics))
        # No access log: the links that people paste are theirs, and may hold passwords.
        runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=config.serve_deadline + 2, max_line_size=4 * MAX_URL_LENGTH
        )
        await runner.setup()
        await web.SockSite(runner, self._listener, backlog=1024).start()
        print(
            f"imgspider is listening on http://{f'[{host}]' if ':' in host else host}:{port}/",
            file=sys.stderr,
            flush=True,
        )
        sweeper = asyncio.create_task(_keep_sweeping(cache, [store / "thumbs" / name for name in config.boxes]))
        await self._stopping.wait()
        await runner.cleanup()
        sweeper.cancel()
        lookups.give_up()
        await self._crawler.stop_async()
        cache.close()
        links.close()


async def _keep_sweeping(cache: Cache, folders: list[Path]) -> None:
    while True:
        await asyncio.to_thread(sweep, folders, cache.needs_files_since())
        await asyncio.sleep(_SWEEP_SECONDS)
