"""Apply a site rule's `rewrite`."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from imgspider.config.model import Config
from imgspider.config.site_rules import SiteRules
from imgspider.downloader.fetch import Fetch


class RewriteMiddleware:
    """As a redirect, so that the new address meets the guard and robots.txt, and gets no other site's secrets."""

    def __init__(self, rules: SiteRules) -> None:
        self._rules = rules

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        rules = Config.of(crawler).site_rules
        if not any(each.rewrite for each in rules.by_domain.values()):
            raise NotConfigured
        return cls(rules)

    def process_request(self, request: Request) -> Response | None:
        """Once a link, since a pattern may match what it has made."""
        fetch, rule = Fetch.carried_by(request), self._rules.of(request.url)
        if not (fetch and rule and fetch.is_page) or fetch.context.rewritten_from:
            return None
        if (url := rule.rewritten(request.url)) == request.url:
            return None
        fetch.context.rewritten_from = request.url
        return Response(request.url, 307, {"Location": url}, request=request)
