"""Every use of a private API of Scrapy or scrapy-playwright. Each has a test that fails without it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, cast

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from scrapy.settings import BaseSettings

from imgspider.downloader.fetch import Fetch


def divert_our_requests(
    engine: ExecutionEngine,
    process_request: Callable[..., Awaitable[None]],
    download: Callable[[Request], Awaitable[Response]],
) -> None:
    """In someone else's downloader, give our own requests a first middleware and a handler."""
    handlers: Any = engine.downloader.handlers
    if "download_request_async" in vars(handlers):  # it has been done
        return
    theirs = handlers.download_request_async
    handlers.download_request_async = lambda request: (download if Fetch.carried_by(request) else theirs)(request)
    engine.downloader.middleware.methods["process_request"].appendleft(process_request)


def when_scraped(callback: Callable[[], None]) -> None:
    """Call from `process_spider_input` or an errback, to be told when the last item has left the last pipeline.

    Scrapy gives each response a task that lasts exactly that long, however the callback, the middlewares and the
    pipelines end. Counting items cannot tell that: output that a middleware recovers from an error comes later.
    """
    task = asyncio.current_task()
    assert task
    task.add_done_callback(lambda _: callback())


def hold_open(engine: ExecutionEngine) -> Callable[[], None]:
    """Until the function that this gives is called, a stopping engine waits, as it does for its own requests."""
    slot, token = cast("Any", engine._slot), object()
    slot.add_request(token)
    return partial(slot.remove_request, token)


def wake(engine: ExecutionEngine) -> None:
    """Have the engine ask the scheduler now; left alone, an idle engine asks every five seconds."""
    if engine._slot:
        engine._slot.nextcall.schedule()


async def start_playwright(handler: Any) -> None:
    """scrapy-playwright starts on `engine_started`, which is long past when the first page needs it."""
    await handler._launch()


async def launch_browser(handler: Any) -> None:
    await handler._maybe_launch_browser()


def items_in_pipelines(crawler: Any) -> int:
    return int(slot.itemproc_size) if (slot := crawler.engine.scraper.slot) else 0


def note_shutdown_signals(process: Any, note: Callable[[int], None]) -> None:
    """Scrapy handles SIGINT and SIGTERM, and does not say which came."""
    shut_down = process._signal_shutdown

    def handle(number: int, frame: object) -> None:
        note(number)
        shut_down(number, frame)

    process._signal_shutdown = handle


def is_scraping(crawler: Any, request: Request | None) -> bool:
    return bool((slot := crawler.engine.scraper.slot) and request in slot.active)


def configure_stores(pipeline: Any, settings: BaseSettings) -> None:
    """Give Scrapy's S3, Google and FTP stores their settings, as `from_crawler` of its own pipelines does."""
    pipeline._update_stores(settings)


def feed_storage(exporter: Any, uri: str, options: dict[str, Any]) -> Any:
    return exporter._get_storage(uri, options)
