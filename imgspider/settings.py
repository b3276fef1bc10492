"""Project settings. docs/settings.md describes them; `-s NAME=VALUE` overrides any."""

import os
import sys

from imgspider import __version__

BOT_NAME = "imgspider"
USER_AGENT = f"imgspider/{__version__} (link preview and image crawler)"
SPIDER_MODULES = ["imgspider.spiders"]
COMMANDS_MODULE = "imgspider.commands"

# Our own settings have their defaults in config.py, and may also come from the environment.
globals().update({name: value for name, value in os.environ.items() if name.startswith("IMGSPIDER_")})

# Safety. Scrapy's defaults are the reverse of each of these.
TWISTED_DNS_RESOLVER = "imgspider.net.address_guard.AddressGuard"
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOADER = "imgspider.net.downloader.PoliteDownloader"
DOWNLOAD_HANDLERS = {
    "http": "imgspider.net.downloader.DownloadHandler",
    "https": "imgspider.net.downloader.DownloadHandler",
    "data": None,
    "file": None,
    "ftp": None,
    "s3": None,
}

# Limits. Scrapy's size limit fails a request; ours cut the body and keep its start.
DOWNLOAD_MAXSIZE = 0
DOWNLOAD_WARNSIZE = 0
DOWNLOAD_TIMEOUT = 20
REDIRECT_MAX_TIMES = 10

# Politeness. AutoThrottle is switched on for crawls that follow links.
ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS = 64
CONCURRENT_REQUESTS_PER_DOMAIN = 8
AUTOTHROTTLE_START_DELAY = 0
AUTOTHROTTLE_MAX_DELAY = 10
AUTOTHROTTLE_TARGET_CONCURRENCY = 4
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en,*;q=0.5"}

DOWNLOADER_MIDDLEWARES = {
    # First, so that what is known already costs no robots.txt.
    "imgspider.frontier.foregone.Foregone": 50,
    "imgspider.net.robots.RobotsMiddleware": 100,
    "imgspider.net.retries.Retries": 550,
    "imgspider.net.outages.Outages": 560,
    "imgspider.net.redirects.Redirects": 600,
    # After redirects, so that each hop has its own validators and cookies.
    "imgspider.frontier.conditional.ConditionalRequests": 650,
    "imgspider.net.identity.Identity": 700,
    # Replaced by the above, by the download handler, or by the spider's one parse.
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
    "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": None,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
}
# Scrapy would take a proxy from the environment unasked. IMGSPIDER_PROXY switches this on.
HTTPPROXY_ENABLED = False
# The frontier tracks depth, and an error page is a record like any other.
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
SCHEDULER = "imgspider.frontier.scheduler.Scheduler"

ITEM_PIPELINES = {
    "imgspider.pipelines.images.ImagePipeline": 100,
    "imgspider.pipelines.thumbnail.ThumbnailPipeline": 200,
    # Late, so that pipelines of your own can change or drop an item before it is written.
    "imgspider.pipelines.jsonlines.JsonLinesPipeline": 900,
}
IMAGES_THUMBS = {"preview": (400, 400)}

EXTENSIONS = {
    "imgspider.frontier.job.Job": 0,
    "imgspider.monitor.extension.Monitor": 10,
    "scrapy.extensions.logstats.LogStats": None,
    "scrapy.extensions.spiderstate.SpiderState": None,
}
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {"csv": "imgspider.feeds.SafeCsvExporter", "xml": "imgspider.feeds.XmlExporter"}
LOG_LEVEL = "WARNING"

PLAYWRIGHT_ABORT_REQUEST = "imgspider.net.browser.is_not_needed"
PLAYWRIGHT_PROCESS_REQUEST_HEADERS = None

# Speed. The image pipeline fetches a whole page's images side by side, so items need no workers of
# their own; Scrapy would start a hundred tasks for every response.
CONCURRENT_ITEMS = 1
# Pages that wait for their images count against this.
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 64 * 1024 * 1024
# These threads only wait for DNS, and a dead name holds one for many seconds.
REACTOR_THREADPOOL_MAXSIZE = 32
WARN_ON_GENERATOR_RETURN_VALUE = False
if sys.platform != "win32":
    ASYNCIO_EVENT_LOOP = "uvloop.Loop"
