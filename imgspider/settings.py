"""Project settings. docs/settings.md describes them; `-s NAME=VALUE` overrides any."""

import os
import sys

from imgspider import __version__

BOT_NAME = "imgspider"
USER_AGENT = f"imgspider/{__version__} (link preview and image bot)"
SPIDER_MODULES = ["imgspider.spiders"]
NEWSPIDER_MODULE = "" if "site-packages" in __file__ else "imgspider.spiders"
COMMANDS_MODULE = "imgspider.commands"

# The add-on registers our components, so the settings below it are yours to fill.
ADDONS = {"imgspider.Addon": 100}
DOWNLOADER_MIDDLEWARES: dict[str, int | None] = {}
SPIDER_MIDDLEWARES: dict[str, int | None] = {}
ITEM_PIPELINES: dict[str, int | None] = {}
EXTENSIONS: dict[str, int | None] = {}

# Our own settings have their defaults in config/model.py, and may also come from the environment.
IMGSPIDER_GUARD_ALL_REQUESTS = True
globals().update({name: value for name, value in os.environ.items() if name.startswith("IMGSPIDER_")})

# Safety. Scrapy's defaults are the reverse of each of these.
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
HTTPPROXY_ENABLED = False  # whether to take a proxy from the environment; IMGSPIDER_PROXY works either way

# Limits.
DOWNLOAD_TIMEOUT = 20
DNS_TIMEOUT = 10
REDIRECT_MAX_TIMES = 10
METAREFRESH_MAXDELAY = 11  # a longer delay is a page that reloads while it is read, not a forwarding address
URLLENGTH_LIMIT = 8192

# Politeness. AutoThrottle is switched on for crawls that follow links.
ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS = 64
CONCURRENT_REQUESTS_PER_DOMAIN = 8
AUTOTHROTTLE_START_DELAY = 0
AUTOTHROTTLE_MAX_DELAY = 10
AUTOTHROTTLE_TARGET_CONCURRENCY = 4
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en,*;q=0.5"}
REFERRER_POLICY = "strict-origin-when-cross-origin"  # as browsers have it

IMAGES_THUMBS = {"preview": (400, 400)}
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    "csv": "imgspider.extensions.exporters.SafeCsvExporter",
    "xml": "imgspider.extensions.exporters.XmlExporter",
}
LOG_LEVEL = "WARNING"
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"  # the record says so

# Speed. The image pipeline fetches a whole page's images side by side, so items need no workers of
# their own; Scrapy would start a hundred tasks for every response.
CONCURRENT_ITEMS = 1
# Pages that wait for their images count against this.
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 64 * 1024 * 1024
WARN_ON_GENERATOR_RETURN_VALUE = False
if sys.platform != "win32":
    ASYNCIO_EVENT_LOOP = "uvloop.Loop"
