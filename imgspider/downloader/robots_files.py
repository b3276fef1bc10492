"""Each site's robots.txt, read once for the middleware that obeys it and for the harvest that asks what it reserves."""

import re
from dataclasses import dataclass

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.robotstxt import ProtegoRobotParser, RobotParser
from scrapy.utils.misc import build_from_crawler, load_object

from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.network import Network
from imgspider.downloader.site_files import SiteFiles
from imgspider.extract.site_files.robots_outline import forbidden_starts, may_be_forbidden
from imgspider.extract.site_files.usage_preferences import UsageRules
from imgspider.reasons import LinkError, Reason
from imgspider.urls.parsing import origin_of, path_of

_AGENT = re.compile(rb"(user[- ]?agent[ \t]*:[ \t]*)(\*(?!\w)|[^\s/#*;(]++)[^\r\n]*", re.I)


class ForbiddenError(LinkError, IgnoreRequest):
    """Also of the type that the stock middleware raises."""


@dataclass(slots=True)
class _Robots:
    """It is parsed when a path first comes near one of its rules."""

    body: bytes = b""
    starts: tuple[str, ...] | None = ()
    usage: UsageRules | None = None
    access: RobotParser | None = None


class RobotsFiles:
    def __init__(self, network: Network) -> None:
        self._crawler, self._agent = network.crawler, network.config.robot_name
        self._archive = network.archive
        self._parser = load_object(network.crawler.settings["ROBOTSTXT_PARSER"])
        self._files = SiteFiles(network, "/robots.txt", self._read)

    async def check(self, url: str, context: LinkContext) -> float:
        """Gives the Crawl-delay. Raises LinkError."""
        saved = await self._archive.answers(url) if self._archive else False
        robots = await self._files.get(origin := origin_of(url), context, saved=saved)
        if robots.starts is not None and not may_be_forbidden(path_of(url), robots.starts):
            return 0
        if not (rules := robots.access):
            rules = robots.access = build_from_crawler(
                self._parser, self._crawler, _AGENT.sub(self._exact, robots.body)
            )
            robots.body, robots.starts = b"", None
        if not rules.allowed(url, self._agent):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise ForbiddenError(Reason.ROBOTS, f"{origin}/robots.txt forbids this address to {self._agent}.")
        return rules.crawl_delay(self._agent) or 0

    async def forbid_training(self, url: str, context: LinkContext, *, saved: bool) -> bool:
        rules = (await self._files.get(origin_of(url), context, saved=saved)).usage
        return bool(rules and rules.forbid_training(path_of(url)))

    def _read(self, response: Response | None) -> _Robots:
        if response and (response.status >= 500 or response.status == 429):
            detail = f"{response.url} answered {response.status}, which forbids crawling for now."
            raise LinkError(Reason.ROBOTS, detail, retryable=True)
        body = response.body if response and 200 <= response.status < 300 else b""
        has_groups, has_usage = (word in body.lower() for word in (b"user-agent", b"content-"))
        text = body.decode("utf-8-sig", errors="replace")
        usage = UsageRules(text, self._agent) if has_usage else None
        if not has_groups:
            return _Robots(usage=usage)
        return _Robots(body, forbidden_starts(text) if self._parser is ProtegoRobotParser else None, usage)

    def _exact(self, line: re.Match[bytes]) -> bytes:
        """A group is ours if it has our whole name, with a version or without. Protego would match any prefix."""
        name = line[2].lower()
        return line[1] + (name if name in (b"*", self._agent.encode()) else b"~")
