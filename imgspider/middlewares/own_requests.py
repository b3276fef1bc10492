"""Put our own requests behind the guard in a project that keeps its downloader and its middlewares."""

from scrapy import Request
from scrapy.crawler import Crawler

from imgspider.components import PerCrawler
from imgspider.downloader import internals
from imgspider.downloader.downloader import PoliteDownloader
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.network import Network
from imgspider.middlewares.robotstxt import RobotsTxtMiddleware

_CHECKED = "by imgspider"


class OwnRequestsMiddleware(PerCrawler):
    """Installs itself on first use, so that the image pipeline is safe even where it is listed without the add-on."""

    def __init__(self, crawler: Crawler) -> None:
        network = Network.of(crawler)
        self._proxy = network.config.proxy
        # The one that is in force, if any.
        self.robots = crawler.get_downloader_middleware(RobotsTxtMiddleware)
        if not isinstance(crawler.engine.downloader, PoliteDownloader):
            self.robots = RobotsTxtMiddleware(crawler) if crawler.settings.getbool("ROBOTSTXT_OBEY") else None
            internals.divert_our_requests(crawler.engine, self.process_request, network.transport.download)

    async def process_request(self, request: Request) -> None:
        if not Fetch.carried_by(request):
            return
        if self._proxy:
            request.meta.setdefault("proxy", self._proxy)
        if self.robots and request.meta.get("dont_obey_robotstxt", _CHECKED) == _CHECKED:
            await self.robots.check(request)
            # The stock middleware would fetch a stranger's robots.txt with a request of its own, past the guard.
            request.meta["dont_obey_robotstxt"] = _CHECKED
