"""Scrapy's downloader, for crawls whose limits are held by the HostLimiter."""

from typing import Any

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.http import Response
from twisted.internet.defer import Deferred, succeed

from imgspider.downloader.fetch import Fetch
from imgspider.request_meta import META_PREFIX
from imgspider.urls.parsing import host_of, hostname_of

OPEN_PAGE = META_PREFIX + "OpenPage"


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


class PageDownloader(PoliteDownloader):
    """For our own spiders, which limit the pages that are open and must hear how each one ends."""

    def needs_backout(self) -> bool:
        """Requests that are queued for one slow host must not stop the others."""
        return False

    def fetch(self, request: Request, spider: Spider | None = None) -> Deferred[Response | Request]:
        if (fetch := Fetch.carried_by(request)) and fetch.known_reply:
            return succeed(fetch.known_reply.replace(request=request))
        fetching: Deferred[Response | Request] = super().fetch(request)
        return fetching.addCallback(self._follow, request) if OPEN_PAGE in request.meta else fetching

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
    """A middleware that makes a new request need not know what says which page it is for."""
    if OPEN_PAGE not in successor.meta:
        ours = (key for key in request.meta if key == "depth" or str(key).startswith(META_PREFIX))
        successor.meta.update({key: request.meta[key] for key in ours})
        successor.callback = successor.callback or request.callback
