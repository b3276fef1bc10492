"""Apply a site rule's `rewrite`, and note each address on a page's way."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.context import CrawlerContext
from imgspider.downloader.fetch import Fetch
from imgspider.extract.site_rules.tables import SiteRules


class RewriteMiddleware:
    """As a redirect, so that the new address meets the guard and robots.txt, and gets no other site's secrets."""

    def __init__(self, rules: SiteRules) -> None:
        self._rules = rules

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlerContext.of(crawler).config.site_rules)

    def process_request(self, request: Request) -> Response | None:
        """Once a link, since a pattern may match what it has made."""
        if not ((fetch := Fetch.carried_by(request)) and fetch.is_page):
            return None
        fetch.context.addresses.append(request.url)
        if fetch.context.rewritten_from or not (rule := self._rules.of(request.url)):
            return None
        if (fetch.in_harvest and not rule.rewrites_harvests) or (url := rule.rewritten(request.url)) == request.url:
            return None
        fetch.context.rewritten_from = request.url
        return Response(request.url, 307, {"Location": url}, request=request)
