"""robots.txt, as RFC 9309 has it.

Scrapy's middleware allows everything when the file is unreachable, ignores Crawl-delay, parses error
pages as rules, and keeps every host's rules for ever.
"""

from typing import Self

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from imgspider.config import Config
from imgspider.net.errand import Errand
from imgspider.net.site_files import SiteFiles
from imgspider.reasons import LinkError, Reason
from imgspider.urls import origin_of


class RobotsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._config = Config.of(crawler)
        self._files = SiteFiles(crawler, "/robots.txt", _read)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            return
        errand = request.meta.get("errand") or Errand(self._config.link_timeout)
        rules = await self._files.get(origin_of(request.url), errand)
        agent = self._config.robot_name
        if rules and not rules.can_fetch(request.url, agent):
            raise LinkError(Reason.ROBOTS, f"{origin_of(request.url)}/robots.txt forbids this address to {agent}.")
        request.meta["crawl_delay"] = (rules and rules.crawl_delay(agent)) or 0


def _read(response: Response | None) -> Protego | None:
    if not response:
        return None
    if response.status >= 500:
        raise LinkError(Reason.ROBOTS, f"{response.url} answered {response.status}, which forbids crawling for now.")
    if not 200 <= response.status < 300 or b"user-agent" not in response.body.lower():
        return None
    return Protego.parse(response.body.decode("utf-8-sig", "replace"))
