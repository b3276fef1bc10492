"""Scrapy's downloader, for crawls whose limits are held by the HostLimiter."""

from typing import Any

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.http import Response
from twisted.internet.defer import Deferred

from imgspider.downloader.transport import GuardedTransport
from imgspider.urls.parsing import host_of, hostname_of

# What says which page a request is for. A middleware that makes a new request need not know of them.
_PAGE_KEYS = ("open_page", "preview_link", "link_context", "body_limit", "is_page", "depth")


class _HostSlot(str):
    """A slot key that we chose. Scrapy keeps it in `meta`, where it would follow a redirect to another host."""


class PoliteDownloader(Downloader):
    def get_slot_key(self, request: Request) -> str:
        """Stock keys ignore the port."""
        chosen = request.meta.get(self.DOWNLOAD_SLOT)
        if chosen is not None and not isinstance(chosen, _HostSlot):
            return str(chosen)
        if not request.url.startswith("http"):
            return ""
        named = self.per_slot_settings and hostname_of(request.url) in self.per_slot_settings
        return _HostSlot(hostname_of(request.url) if named else host_of(request.url))

    def needs_backout(self) -> bool:
        """Requests queued for one slow host must not stop the others, and our scheduler bounds its own pages."""
        return super().needs_backout() and not GuardedTransport.of(self.crawler).has_bounded_pages

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        fetching: Deferred[Response | Request] = super().fetch(request)
        return fetching.addCallback(self._follow, request) if "open_page" in request.meta else fetching

    def _follow(self, result: Response | Request, request: Request) -> Any:
        """A page's redirects and retries stay in the downloader, so that each way ends in its callback or errback."""
        if isinstance(result, Response):
            result.request = result.request or request
            _carry_over(request, result.request)
            return result
        _carry_over(request, result)
        # While stopping, the request goes back to the scheduler, and the page is left for the resumed job.
        return self.fetch(result) if self.crawler.engine.running else result


def _carry_over(request: Request, successor: Request) -> None:
    if "open_page" not in successor.meta:
        successor.meta.update({key: request.meta[key] for key in _PAGE_KEYS if key in request.meta})
        successor.callback = successor.callback or request.callback
