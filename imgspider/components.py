"""Two ways in which our Scrapy components find what they share: through the crawler, and through a request."""

from typing import ClassVar, Self

from scrapy import Request
from scrapy.crawler import Crawler

META_PREFIX = "imgspider."


class PerCrawler:
    """Made on first use. Scrapy's `get_extension` cannot be called while the extensions are being built.

    A component asks for it when it is made, and hands it on to its own parts.
    """

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        if (name := f"_imgspider_{cls.__name__}") not in vars(crawler):
            vars(crawler)[name] = cls(crawler)
        found: Self = vars(crawler)[name]
        return found


class InMeta:
    """Travels in `request.meta`, under a key that is no user's."""

    __slots__ = ()
    META_KEY: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.META_KEY = META_PREFIX + cls.__name__

    @classmethod
    def carried_by(cls, request: Request | None) -> Self | None:
        return request.meta.get(cls.META_KEY) if request else None

    def attach_to(self, request: Request) -> Request:
        request.meta[self.META_KEY] = self
        return request
