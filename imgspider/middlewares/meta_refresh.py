"""Scrapy's meta refresh, for every request but a preview's."""

from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import redirect
from scrapy.http import Response

from imgspider.downloader.fetch import Fetch


class MetaRefreshMiddleware(redirect.MetaRefreshMiddleware):
    """A preview follows a refresh from its one parse of the page, where it also looks for walls."""

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        return response if Fetch.carried_by(request) else super().process_response(request, response)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if crawler.settings.getbool("REFERER_ENABLED"):
            return super().from_crawler(crawler)
        (middleware := cls(crawler.settings)).crawler = crawler  # the stock one would warn that it has no referrer
        return middleware
