"""Objects that several of a crawler's components share."""

from typing import Self

from scrapy.crawler import Crawler


class PerCrawler:
    """Made on first use. Scrapy's `get_extension` cannot be called while the extensions are being built."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        if (found := cls.find(crawler)) is None:
            found = vars(crawler)[f"_imgspider_{cls.__name__}"] = cls(crawler)
        return found

    @classmethod
    def find(cls, crawler: Crawler) -> Self | None:
        """None unless some component has asked for it."""
        return vars(crawler).get(f"_imgspider_{cls.__name__}")
