"""Run a crawler in a process that is ours to set up: the commands', the service's, or the Python API's child."""

import asyncio
import contextlib
import logging
import os
import resource
import sys
import warnings
from collections.abc import Mapping

from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.conf import init_env
from scrapy.utils.project import ENVVAR
from twisted.internet.defer import Deferred

from imgspider.children import tune_memory
from imgspider.config.stock_settings import check_typed_settings
from imgspider.context import CrawlerContext
from imgspider.downloader import internals
from imgspider.reasons import SetupError


def project_settings(
    given: Mapping[str, object], defaults: Mapping[str, object] | None = None, *, with_module: bool = False
) -> Settings:
    """Ours, under those of the user's own project where SCRAPY_SETTINGS_MODULE or a scrapy.cfg names one."""
    settings = Settings()
    settings.setmodule("imgspider.settings", "project")
    settings.setdict(defaults or {}, "project")
    if with_module and (module := _users_module()):
        try:
            settings.setmodule(module, "project")
        except ImportError as error:
            raise SetupError(f"The settings module {module} cannot be imported: {error}.") from None
    settings.setdict(given, "cmdline")
    check_typed_settings(settings)
    return settings


def _users_module() -> str | None:
    if ENVVAR in os.environ:
        sys.path.append(os.curdir)
    else:
        init_env(os.environ.get("SCRAPY_PROJECT", "default"))
    return module if (module := os.environ.get(ENVVAR)) != "imgspider.settings" else None


def run_crawl(
    process: CrawlerProcessBase,
    crawler: Crawler,
    arguments: Mapping[str, object],
    *,
    install_signal_handlers: bool = True,
) -> int:
    """Run to the end and return the exit status. Raises SetupError, which Scrapy would log with a traceback."""
    _prepare(crawler.settings)
    crawl = process.crawl(crawler, **arguments)
    outcome = crawl.asFuture(asyncio.get_event_loop()) if isinstance(crawl, Deferred) else asyncio.ensure_future(crawl)
    received: list[int] = []
    internals.note_shutdown_signals(process, received.append)
    process.start(install_signal_handlers=install_signal_handlers)
    if outcome.done() and not outcome.cancelled() and (error := outcome.exception()):
        raise error
    stats = crawler.stats.get_stats()
    lost_feed = any(name.startswith("feedexport/failed_count") for name in stats)
    is_cut_short = stats.get("finish_reason") in ("start_error", "memusage_exceeded")
    if received and stats.get("finish_reason") in (None, "shutdown"):
        return 128 + received[0]
    run = CrawlerContext.of(crawler).run
    return int(bool(run.failure or run.loss or lost_feed or is_cut_short))


def _prepare(settings: BaseSettings) -> None:
    tune_memory()
    # Scrapy leaves its loggers at DEBUG and filters in the handler, after each record has been built.
    logging.getLogger("scrapy").setLevel(
        "INFO" if settings["LOG_FILE"] and settings["LOG_LEVEL"] == "WARNING" else settings["LOG_LEVEL"]
    )
    warnings.filterwarnings("ignore", module="PIL")  # about strangers' files; the record says what matters
    raise_file_limit()


def raise_file_limit() -> None:
    """Each host holds a socket or two, and the usual limit is as low as 256."""
    with contextlib.suppress(ValueError):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(10_000, hard if hard > 0 else 10_000)), hard))
