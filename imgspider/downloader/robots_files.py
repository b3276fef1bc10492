"""Each site's robots.txt, read once for the middleware that obeys it and for the harvest that asks what it reserves."""

import re
from typing import NamedTuple

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.robotstxt import RobotParser
from scrapy.utils.misc import build_from_crawler, load_object

from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.network import Network
from imgspider.downloader.site_files import SiteFiles
from imgspider.extract.site_files.usage_preferences import UsageRules
from imgspider.reasons import ROBOTS_FORBID, LinkError, Reason
from imgspider.urls.parsing import origin_of, path_of

_AGENT = re.compile(rb"(user[- ]?agent[ \t]*:[ \t]*)(\*(?!\w)|[^\s/#*;(]++)[^\r\n]*", re.I)


class ForbiddenError(LinkError, IgnoreRequest):
    """Also of the type that the stock middleware raises."""


class _Robots(NamedTuple):
    access: RobotParser | None = None
    usage: UsageRules | None = None


class RobotsFiles:
    def __init__(self, network: Network) -> None:
        self._crawler, self._agent = network.crawler, network.config.robot_name
        self._parser = load_object(network.crawler.settings["ROBOTSTXT_PARSER"])
        self._files = SiteFiles(network, "/robots.txt", self._read)

    async def check(self, url: str, context: LinkContext) -> float:
        """Gives the Crawl-delay. Raises LinkError."""
        rules = (await self._files.get(origin := origin_of(url), context)).access
        if rules and not rules.allowed(url, self._agent):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise ForbiddenError(Reason.ROBOTS, f"{origin}/{ROBOTS_FORBID} this address to {self._agent}.")
        return (rules and rules.crawl_delay(self._agent)) or 0

    async def forbid_training(self, url: str, context: LinkContext) -> bool:
        rules = (await self._files.get(origin_of(url), context)).usage
        return bool(rules and rules.forbid_training(path_of(url)))

    def _read(self, response: Response | None) -> _Robots:
        if response and (response.status >= 500 or response.status == 429):
            detail = f"{response.url} answered {response.status}, which forbids crawling for now."
            raise LinkError(Reason.ROBOTS, detail)
        body = response.body if response and 200 <= response.status < 300 else b""
        has_groups, has_usage = (word in body.lower() for word in (b"user-agent", b"content-"))
        return _Robots(
            build_from_crawler(self._parser, self._crawler, _AGENT.sub(self._exact, body)) if has_groups else None,
            UsageRules(body.decode(errors="replace"), self._agent) if has_usage else None,
        )

    def _exact(self, line: re.Match[bytes]) -> bytes:
        """A group is ours if it has our whole name, with a version or without. Protego would match any prefix."""
        name = line[2].lower()
        return line[1] + (name if name in (b"*", self._agent.encode()) else b"~")
