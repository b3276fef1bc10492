"""A look-up's settings: a crawl's, but for a caller who waits."""

from collections.abc import Mapping

from scrapy.settings import Settings

from imgspider.runner import project_settings
from imgspider.storage.image_store import NO_STORE

LOOKUP_DEFAULTS = {
    # One person's look-up of one link is no crawl, so robots.txt does not apply unless the operator says so.
    "ROBOTSTXT_OBEY": False,
    "CONCURRENT_REQUESTS": 256,
    "RETRY_TIMES": 1,
    "IMGSPIDER_MAX_PAUSE": 10,
    "IMGSPIDER_DECODE_PROCESSES": 0,  # a batch would keep its first caller waiting
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 256 * 1024 * 1024,
}
LOOKUP_ARGUMENTS = {"images": "best", "icons": "true"}


def lookup_settings(given: Mapping[str, object]) -> Settings:
    settings = project_settings(given, LOOKUP_DEFAULTS)
    settings.set("IMAGES_STORE", settings["IMAGES_STORE"] or NO_STORE, "cmdline")
    return settings
