"""The parts that all of a crawler's requests share, and the way to make a request outside the scheduler."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.spidermiddlewares.referer import RefererMiddleware

from imgspider.config.model import Config
from imgspider.downloader.address_guard import AddressGuard
from imgspider.downloader.browser.chromium import Browser
from imgspider.downloader.cookie_file import CookieFile
from imgspider.downloader.dns import NameResolver
from imgspider.downloader.failures import as_link_error
from imgspider.downloader.fetch import Fetch, as_written
from imgspider.downloader.host_limiter import HostDelays, HostLimiter
from imgspider.downloader.memory_budget import MemoryBudget
from imgspider.downloader.signatures import Signer
from imgspider.downloader.transport import GuardedTransport
from imgspider.downloader.width import Width

if TYPE_CHECKING:
    from imgspider.downloader.archives.replay import Archive


class Network:
    def __init__(
        self, crawler: Crawler, config: Config, cookie_file: str | None, delays: HostDelays, archive: "Archive | None"
    ) -> None:
        self.crawler, self.config, self.archive = crawler, config, archive
        self.cookies = CookieFile(cookie_file)
        self.budget = MemoryBudget()
        self.width = Width(config.concurrency, config.download_timeout, self.budget)
        self.limiter = HostLimiter(config, delays, self.width.gate)
        guard = AddressGuard(config, NameResolver(crawler.settings))
        self.browser = Browser(crawler, config, guard, self.cookies, Signer(config))
        self.transport = GuardedTransport(crawler, config, guard, self.limiter, self.width, self.budget, self.browser)

    async def fetch(self, url: str, fetch: Fetch, headers: dict[str, str] | None = None, **meta: Any) -> Response:
        """Passes every downloader middleware, so robots.txt, redirects and retries apply. Raises only LinkError."""
        try:
            meta = {**as_written(url), **fetch.context.meta, "allow_offsite": True, Fetch.META_KEY: fetch, **meta}
            return await self.crawler.engine.download_async(Request(url, NO_CALLBACK, headers=headers, meta=meta))
        except Exception as error:
            raise as_link_error(error) from None

    async def can_render(self, url: str, how: str) -> bool:
        """A saved page has only its saved rendering: today's scripts would make another page of it."""
        if self.archive and await self.archive.answers(url):
            return await self.archive.has_rendering(url, how)
        return await self.browser.is_available()

    def referer(self, page_url: str, target: str, meta: Mapping[str, Any]) -> dict[str, str]:
        """Hosts that guard against hot-linking want one, or none. The page's own policy says which."""
        if not (middleware := self.crawler.get_spider_middleware(RefererMiddleware)):
            return {}
        policy = middleware.default_policy
        if policy.name != "no-referrer":
            policy = middleware.policies.get(meta.get("referrer_policy") or "-", policy)
        return {"Referer": value} if (value := policy().referrer(page_url, target)) else {}
