"""The Scrapy add-on. What it registers depends on the spider:

- Any spider gets the pipelines. Its scheduler and its requests stay its own.
- With IMGSPIDER_GUARD_ALL_REQUESTS, as in this project, every request goes through our downloader.
- Our two spiders, the crawl's and the look-up's, get the project's settings as defaults.
- The crawl's spider and its subclasses also get our scheduler and a job.
"""

import os
import re
from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.spider import DefaultSpider

from imgspider import settings as project
from imgspider.config import stock_settings
from imgspider.config.arguments import Arguments, Images, Missing
from imgspider.config.model import Config
from imgspider.extensions.exporters import with_fixed_columns
from imgspider.extensions.log_secrets import hide_secrets
from imgspider.lookup.spider import LookupSpider
from imgspider.previews.oembed import read_providers
from imgspider.reasons import SetupError
from imgspider.spiders import guest
from imgspider.spiders.base import ABOVE_COMMAND_LINE, LinkSpider
from imgspider.spiders.preview import PreviewSpider

_STOCK = "scrapy.downloadermiddlewares."
_OURS = "imgspider.middlewares."
# Each takes the place of the stock one, and is off if that is switched off.
_REPLACED_MIDDLEWARES = {
    _STOCK + "robotstxt.RobotsTxtMiddleware": _OURS + "robotstxt.RobotsTxtMiddleware",
    _STOCK + "retry.RetryMiddleware": _OURS + "retry.RetryMiddleware",
    _STOCK + "redirect.MetaRefreshMiddleware": _OURS + "meta_refresh.MetaRefreshMiddleware",
    _STOCK + "redirect.RedirectMiddleware": _OURS + "redirect.RedirectMiddleware",
    _STOCK + "cookies.CookiesMiddleware": _OURS + "session.SessionMiddleware",
    _STOCK + "stats.DownloaderStats": _OURS + "stats.DownloaderStats",
    _STOCK + "httpproxy.HttpProxyMiddleware": _OURS + "proxy.ProxyMiddleware",
}
_PREVIEW_COMPONENTS = {
    "DOWNLOADER_MIDDLEWARES": {
        # First, so that what is known already costs no robots.txt.
        _OURS + "known_error.KnownErrorMiddleware": 40,
        _OURS + "rewrite.RewriteMiddleware": 45,
        _OURS + "outage.OutageMiddleware": 560,
        _OURS + "recent_pages.RecentPagesMiddleware": 640,
        _OURS + "headers.HeadersMiddleware": 710,
    },
    # Nearest to the engine, to see what the other middlewares have let through.
    "SPIDER_MIDDLEWARES": {
        _OURS + "completion.PageCompletionMiddleware": -2,
        _OURS + "image_batch.ImageBatchMiddleware": -1,
    },
}
_JSON_LINES = "imgspider.pipelines.jsonlines."
_IMAGE_PIPELINE = "imgspider.pipelines.images.ImagePipeline"
# These are read before there is a crawler, or name the project that we are a guest in.
_NOT_FOR_OTHER_PROJECTS = frozenset(
    {"ADDONS", "ASYNCIO_EVENT_LOOP", "BOT_NAME", "COMMANDS_MODULE", "LOG_LEVEL", "NEWSPIDER_MODULE", "SPIDER_MODULES"}
)


class Addon:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        guest.crawlers.add(crawler)
        hide_secrets()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: BaseSettings) -> None:
        spider = self._crawler.spider  # None in `scrapy shell`
        settings.setdict({name: value for name, value in os.environ.items() if name.startswith("IMGSPIDER_")}, "addon")
        stock_settings.require_asyncio_reactor(settings)
        if isinstance(spider, LinkSpider):
            _apply_project_defaults(settings)
        config = Config.parse(settings)
        if config.contact:
            settings.set("USER_AGENT", config.agent_with_contact, ABOVE_COMMAND_LINE)
        if has_downloader := config.guard_all_requests or isinstance(spider, LinkSpider):
            _add_downloader(settings)
        arguments = spider.arguments if isinstance(spider, LinkSpider) else Arguments.parse(config.arguments)
        _add_archives(settings, arguments, has_downloader=has_downloader)
        if isinstance(spider, LinkSpider):
            _add_page_tracking(settings)
            read_providers(config.oembed_providers)  # so that a bad list stops the start
        if isinstance(spider, PreviewSpider):
            _add_job(settings, spider, config)
        # `scrapy fetch`, `shell` and `check` make no items, and should leave no output folder behind.
        if self._crawler.spidercls is not DefaultSpider and not os.environ.get("SCRAPY_CHECK"):
            _add_image_pipelines(settings, spider)
            if not isinstance(spider, LookupSpider):
                _add_output(settings, spider, config)


def _apply_project_defaults(settings: BaseSettings) -> None:
    for name, value in vars(project).items():
        if name.isupper() and name not in _NOT_FOR_OTHER_PROJECTS and value != {}:
            settings.set(name, value, "addon")
    settings.set("FEED_EXPORTERS", project.FEED_EXPORTERS | settings.getdict("FEED_EXPORTERS"), "cmdline")


def _add_downloader(settings: BaseSettings) -> None:
    stock_settings.refuse_unsupported(settings, stock_settings.DOWNLOADER_EXCEPTIONS)
    stock_settings.check_http_auth(settings)
    if not settings.getbool("REMOTE_CONTROL_ENABLED"):  # Scrapy would import aiohttp only to switch it off
        settings["EXTENSIONS_BASE"].pop("scrapy.extensions.remote_control.RemoteControl", None)
    settings.set("DOWNLOADER", "imgspider.downloader.downloader.PoliteDownloader", "cmdline")
    handlers = dict.fromkeys(("http", "https"), "imgspider.middlewares.download_handler.DownloadHandler")
    off = dict.fromkeys(("data", "file", "ftp", "s3"))
    settings.set("DOWNLOAD_HANDLERS", off | settings.getdict("DOWNLOAD_HANDLERS") | handlers, "cmdline")
    for stock, ours in _REPLACED_MIDDLEWARES.items():
        _replace(settings, "DOWNLOADER_MIDDLEWARES", stock, ours)


def _add_archives(settings: BaseSettings, arguments: Arguments, *, has_downloader: bool) -> None:
    if (arguments.archive or arguments.record) and not has_downloader:
        raise SetupError("With a spider of your own, archive and record need IMGSPIDER_GUARD_ALL_REQUESTS=true.")
    if arguments.record:
        _add(settings, "DOWNLOADER_MIDDLEWARES", _OURS + "archives.RecordMiddleware", 950)
    if arguments.archive:
        _add(settings, "DOWNLOADER_MIDDLEWARES", _OURS + "archives.ReplayMiddleware", 960)
        if arguments.missing is Missing.FAIL:  # it would answer the same
            settings.set("RETRY_ENABLED", False, ABOVE_COMMAND_LINE)


def _add_page_tracking(settings: BaseSettings) -> None:
    stock_settings.refuse_unsupported(settings, stock_settings.PREVIEW_EXCEPTIONS)
    settings.set("DOWNLOADER", "imgspider.downloader.downloader.PageDownloader", "cmdline")
    for name, components in _PREVIEW_COMPONENTS.items():
        for path, priority in components.items():
            _add(settings, name, path, priority)


def _add_job(settings: BaseSettings, spider: PreviewSpider, config: Config) -> None:
    settings.set("SCHEDULER", "imgspider.crawl.scheduler.Scheduler", "cmdline")
    _add(settings, "SPIDER_MIDDLEWARES", _OURS + "start.StartBatchMiddleware", -3)
    # After redirects, so that each hop has its own validators.
    _add(settings, "DOWNLOADER_MIDDLEWARES", _OURS + "conditional.ConditionalRequestMiddleware", 650)
    if config.redis_url:
        _add(settings, "EXTENSIONS", "imgspider.distributed.redis.queue.RedisPageQueue", 0)
    _replace(settings, "EXTENSIONS", "scrapy.extensions.logstats.LogStats", "imgspider.extensions.monitor.Monitor")
    _replace(
        settings, "EXTENSIONS", "scrapy.extensions.feedexport.FeedExporter", "imgspider.extensions.feeds.FeedExporter"
    )
    if type(spider) is PreviewSpider:  # it keeps nothing in `spider.state`, whose file a crash can tear
        settings["EXTENSIONS_BASE"].pop("scrapy.extensions.spiderstate.SpiderState", None)
    if spider.arguments.depth:
        settings.set("AUTOTHROTTLE_ENABLED", True, "addon")
        # Nobody waits for a harvest, and a refused pause fails a site's whole queue.
        settings.setdefault("IMGSPIDER_MAX_WAIT", 600, "addon")
    if settings.get("LOG_FILE") and settings.get("LOG_LEVEL") == project.LOG_LEVEL:
        settings.set("LOG_LEVEL", "INFO", "project")
    feeds = {uri: with_fixed_columns(feed) for uri, feed in settings.getdict("FEEDS").items()}
    settings.set("FEEDS", feeds, "cmdline")


def _add_image_pipelines(settings: BaseSettings, spider: object) -> None:
    _replace(settings, "ITEM_PIPELINES", "scrapy.pipelines.images.ImagesPipeline", _IMAGE_PIPELINE)
    _add(settings, "ITEM_PIPELINES", _IMAGE_PIPELINE, 100)
    images_at = _components(settings, "ITEM_PIPELINES")[_IMAGE_PIPELINE]
    if images_at is None and isinstance(spider, PreviewSpider) and spider.arguments.images is Images.ALL:
        raise SetupError(
            "ITEM_PIPELINES switches the image pipeline off, so no image could be kept; use -a images=none."
        )
    _add(settings, "ITEM_PIPELINES", "imgspider.pipelines.thumbnail.ThumbnailPipeline", max(200, (images_at or 0) + 1))


def _add_output(settings: BaseSettings, spider: object, config: Config) -> None:
    # scrapyd runs every job in one working directory.
    job_folder = re.sub(r"[^\w-]", "_", getattr(spider, "_job", None) or "")
    output = str(config.output or Path("output", job_folder)).replace("%(job)s", job_folder)
    if config.output or config.guard_all_requests or isinstance(spider, PreviewSpider):
        settings.set("IMGSPIDER_OUTPUT", output, "cmdline")
        # Past the usual range of 0 to 1000, so that every pipeline of yours can change or drop an item first.
        _add(settings, "ITEM_PIPELINES", _JSON_LINES + "JsonLinesPipeline", 2000)
    if isinstance(spider, PreviewSpider):
        _replace(settings, "ITEM_PIPELINES", _JSON_LINES + "JsonLinesPipeline", _JSON_LINES + "JobJsonLinesPipeline")
    if not settings.get("IMAGES_STORE"):
        settings.set("IMAGES_STORE", str(Path(output, "images")), "cmdline")


def _path_of(component: str | type) -> str:
    """Users may list a class in place of its path."""
    return component if isinstance(component, str) else f"{component.__module__}.{component.__name__}"


def _components(settings: BaseSettings, name: str) -> dict[str, int | None]:
    return {_path_of(key): priority for key, priority in settings.getdict(name).items()}


def _add(settings: BaseSettings, name: str, path: str, priority: int | None) -> None:
    """Unless the user has placed it, or switched it off."""
    if path not in _components(settings, name):
        settings.set(name, settings.getdict(name) | {path: priority}, settings.getpriority(name) or 0)


def _replace(settings: BaseSettings, name: str, stock: str, ours: str) -> None:
    # Taken out, not set to None: Scrapy imports even a component that is off, and the stock cookie middleware is slow.
    usual = settings[f"{name}_BASE"].pop(stock, None)
    placed = _components(settings, name)
    if stock in placed or usual is not None:
        others = {key: at for key, at in settings.getdict(name).items() if _path_of(key) != stock}
        settings.set(name, others, settings.getpriority(name) or 0)
        _add(settings, name, ours, placed.get(stock, usual))
