"""The parts that all of a crawler's requests share, and the way to make a request outside the scheduler."""

from collections.abc import Mapping
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.spidermiddlewares.referer import RefererMiddleware

from imgspider.components import PerCrawler
from imgspider.config.model import Config, arguments_of
from imgspider.downloader.address_guard import AddressGuard
from imgspider.downloader.browser.chromium import Browser
from imgspider.downloader.cookie_file import CookieFile
from imgspider.downloader.failures import as_link_error
from imgspider.downloader.fetch import Fetch, as_written
from imgspider.downloader.host_limiter import HostDelays, HostLimiter
from imgspider.downloader.memory_budget import MemoryBudget
from imgspider.downloader.transport import GuardedTransport


class Network(PerCrawler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.config = config = Config.of(crawler)
        self.cookies = CookieFile(arguments_of(crawler).cookies)
        self.budget = MemoryBudget()
        self.limiter = HostLimiter(config, crawler.get_extension(HostDelays) or HostDelays())
        guard = AddressGuard(config, crawler.settings)
        self.browser = Browser(crawler, config, guard, self.cookies)
        self.transport = GuardedTransport(crawler, config, guard, self.limiter, self.budget, self.browser)

    async def fetch(self, url: str, fetch: Fetch, headers: dict[str, str] | None = None, **meta: Any) -> Response:
        """Passes every downloader middleware, so robots.txt, redirects and retries apply. Raises only LinkError."""
        try:
            meta = {**as_written(url), **fetch.context.meta, "allow_offsite": True, Fetch.META_KEY: fetch, **meta}
            return await self.crawler.engine.download_async(Request(url, NO_CALLBACK, headers=headers, meta=meta))
        except Exception as error:
            raise as_link_error(error) from None

    def referer(self, page_url: str, target: str, meta: Mapping[str, Any]) -> dict[str, str]:
        """Hosts that guard against hot-linking want one, or none. The page's own policy says which."""
        if not (middleware := self.crawler.get_spider_middleware(RefererMiddleware)):
            return {}
        policy = middleware.default_policy
        if policy.name != "no-referrer":
            policy = middleware.policies.get(meta.get("referrer_policy") or "-", policy)
        return {"Referer": value} if (value := policy().referrer(page_url, target)) else {}
