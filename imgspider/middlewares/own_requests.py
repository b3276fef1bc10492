"""Put our own requests behind the guard in a project that keeps its downloader and its middlewares."""

from scrapy import Request
from scrapy.crawler import Crawler

from imgspider.components import PerCrawler
from imgspider.config.model import Config
from imgspider.downloader import internals
from imgspider.downloader.downloader import PoliteDownloader
from imgspider.downloader.transport import GuardedTransport
from imgspider.middlewares.robotstxt import RobotsTxtMiddleware

_CHECKED = "by imgspider"


class OwnRequestsMiddleware(PerCrawler):
    """Installs itself on first use, so that the image pipeline is safe even where it is listed without the add-on."""

    def __init__(self, crawler: Crawler) -> None:
        if isinstance(crawler.engine.downloader, PoliteDownloader):
            return
        self._robots = RobotsTxtMiddleware(crawler) if crawler.settings.getbool("ROBOTSTXT_OBEY") else None
        self._proxy = Config.of(crawler).proxy
        internals.divert_our_requests(crawler.engine, self.process_request, GuardedTransport.of(crawler).download)

    async def process_request(self, request: Request) -> None:
        if "link_context" not in request.meta:
            return
        if self._proxy:
            request.meta.setdefault("proxy", self._proxy)
        if self._robots and request.meta.get("dont_obey_robotstxt", _CHECKED) == _CHECKED:
            await self._robots.check(request)
            # The stock middleware would fetch a stranger's robots.txt with a request of its own, past the guard.
            request.meta["dont_obey_robotstxt"] = _CHECKED
