"""IMGSPIDER_PROXY, and `meta["proxy"]` whether or not proxies are taken from the environment."""

from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware

from imgspider.context import CrawlerContext


class ProxyMiddleware(HttpProxyMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler.settings.get("HTTPPROXY_AUTH_ENCODING"))
        self._proxy = CrawlerContext.of(crawler).config.proxy
        if not crawler.settings.getbool("HTTPPROXY_ENABLED"):
            self.proxies.clear()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        if self._proxy:
            request.meta.setdefault("proxy", self._proxy)
        super().process_request(request)
