"""robots.txt, as RFC 9309 has it.

Scrapy's middleware allows everything when the file is unreachable, ignores Crawl-delay, parses error
pages as rules, and keeps every host's rules for ever.
"""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from imgspider.context import CrawlerContext
from imgspider.downloader.fetch import CRAWL_DELAY, Fetch
from imgspider.downloader.link_context import LinkContext


class RobotsTxtMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        context = CrawlerContext.of(crawler)
        self._link_timeout, self._files = context.config.link_timeout, context.robots

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if not request.meta.get("dont_obey_robotstxt") and request.url.startswith("http"):
            await self.check(request)

    async def check(self, request: Request) -> None:
        fetch = Fetch.carried_by(request)
        context = fetch.context if fetch else LinkContext(self._link_timeout, meta=request.meta)
        request.meta[CRAWL_DELAY] = await self._files.check(request.url, context)
