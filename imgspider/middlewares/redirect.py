"""Follow redirects as a browser does, and name the ones that cannot be followed."""

from string import punctuation
from urllib.parse import quote_from_bytes

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from w3lib.url import safe_url_string

from imgspider.context import CrawlerContext
from imgspider.downloader.failures import too_many_redirects
from imgspider.downloader.fetch import as_written
from imgspider.downloader.network import Network
from imgspider.reasons import LinkError, Reason
from imgspider.urls.parsing import resolve


class RedirectMiddleware(redirect.RedirectMiddleware):
    _network: Network

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "RedirectMiddleware":
        middleware = cls(crawler.settings)
        middleware.crawler, middleware._network = crawler, CrawlerContext.of(crawler).network
        return middleware

    def handle_referer(self, request: Request, response: Response) -> None:
        """The page stays the referrer, as in a browser. Scrapy would name the address that redirected."""
        if page_url := request.headers.pop("Referer", None):
            request.headers.update(self._network.referer(page_url[0].decode(), request.url, request.meta))

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        location = response.headers.get("Location")
        if (
            not location
            or response.status not in (301, 302, 303, 307, 308)
            or self._is_left_to_spider(request, response)
        ):
            return response
        # Escaped byte for byte, so that a Location in any encoding goes back to the server as it came.
        if not (target := resolve(request.url, quote_from_bytes(location, safe=punctuation))):
            raise LinkError(Reason.INVALID_URL, "The server redirects to something that is no http(s) address.")
        try:
            response.headers["Location"] = safe_url_string(target)
            redirected = super().process_response(request, response)
        except ValueError:
            raise LinkError(Reason.INVALID_URL, "The server redirects to a malformed address.") from None
        except IgnoreRequest:
            raise too_many_redirects(self.max_redirect_times) from None
        if isinstance(redirected, Request) and (meta := as_written(target)):
            return redirected.replace(url=target, meta=redirected.meta | meta)
        return redirected

    def _is_left_to_spider(self, request: Request, response: Response) -> bool:
        meta, by_spider = request.meta, getattr(self.crawler.spider, "handle_httpstatus_list", ())
        handled = response.status in by_spider or response.status in meta.get("handle_httpstatus_list", ())
        return bool(handled or meta.get("dont_redirect") or meta.get("handle_httpstatus_all"))
