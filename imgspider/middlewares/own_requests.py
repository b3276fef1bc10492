"""Put our own requests behind the guard in a project that keeps its downloader and its middlewares."""

from scrapy import Request

from imgspider.context import CrawlerContext
from imgspider.downloader import internals
from imgspider.downloader.downloader import PoliteDownloader
from imgspider.downloader.fetch import Fetch
from imgspider.middlewares.robotstxt import RobotsTxtMiddleware

_CHECKED = "by imgspider"


def guard_own_requests(context: CrawlerContext) -> bool:
    """Called by the image pipeline, so that it is safe even without the add-on. Gives whether robots.txt applies."""
    crawler = context.crawler
    robots = crawler.get_downloader_middleware(RobotsTxtMiddleware)
    if not isinstance(crawler.engine.downloader, PoliteDownloader):
        robots = RobotsTxtMiddleware(crawler) if crawler.settings.getbool("ROBOTSTXT_OBEY") else None
        middleware = _OwnRequestsMiddleware(context.config.proxy, robots)
        internals.divert_our_requests(crawler.engine, middleware.process_request, context.network.transport.download)
    return robots is not None


class _OwnRequestsMiddleware:
    def __init__(self, proxy: str | None, robots: RobotsTxtMiddleware | None) -> None:
        self._proxy, self.robots = proxy, robots

    async def process_request(self, request: Request) -> None:
        if not Fetch.carried_by(request):
            return
        if self._proxy:
            request.meta.setdefault("proxy", self._proxy)
        if self.robots and request.meta.get("dont_obey_robotstxt", _CHECKED) == _CHECKED:
            await self.robots.check(request)
            # The stock middleware would fetch a stranger's robots.txt with a request of its own, past the guard.
            request.meta["dont_obey_robotstxt"] = _CHECKED
