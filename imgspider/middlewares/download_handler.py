"""The download handler for http and https."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.context import CrawlerContext


class DownloadHandler:
    """Scrapy builds a handler for each scheme; both lead to one connection pool and one browser."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._transport = CrawlerContext.of(crawler).network.transport

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        return await self._transport.download(request)

    async def close(self) -> None:
        """The transport closes itself when the engine stops."""
