"""`imgspider crawl`: `scrapy crawl preview`, from any folder."""

import os
from collections.abc import Sequence


def run_scrapy(options: Sequence[str]) -> int:
    """The options are Scrapy's own, so they are left for it to parse."""
    from scrapy.cmdline import execute

    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "imgspider.settings")
    execute(["scrapy", "crawl", "preview", *options])
    return 0
