"""robots.txt, as RFC 9309 has it.

Scrapy's middleware allows everything when the file is unreachable, ignores Crawl-delay, parses error
pages as rules, and keeps every host's rules for ever.
"""

import re
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.robotstxt import RobotParser
from scrapy.utils.misc import build_from_crawler, load_object

from imgspider.config import Config
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.site_files import SiteFiles
from imgspider.reasons import LinkError, Reason
from imgspider.urls import origin_of

_AGENT = re.compile(rb"(user[- ]?agent[ \t]*:[ \t]*)(\*(?!\w)|[^\s/#*;(]++)[^\r\n]*", re.I)


class ForbiddenError(LinkError, IgnoreRequest):
    """Also of the type that the stock middleware raises."""


class RobotsTxtMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._crawler = crawler
        self._config = Config.of(crawler)
        self._parser = load_object(crawler.settings["ROBOTSTXT_PARSER"])
        self._files = SiteFiles(crawler, "/robots.txt", self._read)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if not request.meta.get("dont_obey_robotstxt") and request.url.startswith("http"):
            await self.check(request)

    async def check(self, request: Request) -> None:
        context = request.meta.get("link_context") or LinkContext(self._config.link_timeout, meta=request.meta)
        rules = await self._files.get(origin := origin_of(request.url), context)
        agent = self._config.robot_name
        if rules and not rules.allowed(request.url, agent):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise ForbiddenError(Reason.ROBOTS, f"{origin}/robots.txt forbids this address to {agent}.")
        request.meta["crawl_delay"] = (rules and rules.crawl_delay(agent)) or 0

    def _read(self, response: Response | None) -> RobotParser | None:
        if not response:
            return None
        if response.status >= 500 or response.status == 429:
            detail = f"{response.url} answered {response.status}, which forbids crawling for now."
            raise LinkError(Reason.ROBOTS, detail)
        if not 200 <= response.status < 300 or b"user-agent" not in response.body.lower():
            return None
        parser: RobotParser = build_from_crawler(self._parser, self._crawler, _AGENT.sub(self._exact, response.body))
        return parser

    def _exact(self, line: re.Match[bytes]) -> bytes:
        """A group is ours if it has our whole name, with a version or without. Protego would match any prefix."""
        name = line[2].lower()
        return line[1] + (name if name in (b"*", self._config.robot_name.encode()) else b"~")
