"""Follow redirects as a browser does, and name the ones that cannot be followed."""

from string import punctuation
from urllib.parse import quote_from_bytes

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from w3lib.url import safe_url_string

from imgspider.net.fetch import referer
from imgspider.reasons import LinkError, Reason
from imgspider.urls import resolve


class Redirects(RedirectMiddleware):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "Redirects":
        middleware = cls(crawler.settings)
        middleware.crawler = crawler
        return middleware

    def handle_referer(self, request: Request, response: Response) -> None:
        if page_url := request.headers.pop("Referer", None):
            request.headers.update(referer(page_url[0].decode(), request.url))

    def process_response(
        self, request: Request, response: Response, spider: Spider | None = None
    ) -> Request | Response:
        location = response.headers.get("Location")
        if not location or response.status not in (301, 302, 303, 307, 308):
            return response
        # Escaped byte for byte, so that a Location in any encoding goes back to the server as it came.
        if not (target := resolve(request.url, quote_from_bytes(location, safe=punctuation))):
            raise LinkError(Reason.INVALID_URL, "The server redirects to something that is no http(s) address.")
        try:
            response.headers["Location"] = safe_url_string(target)
            return super().process_response(request, response)
        except ValueError:
            raise LinkError(Reason.INVALID_URL, "The server redirects to a malformed address.") from None
        except IgnoreRequest:
            raise too_many_redirects(self.max_redirect_times) from None


def too_many_redirects(limit: int) -> LinkError:
    return LinkError(Reason.REDIRECT_LOOP, f"The link was still redirecting after REDIRECT_MAX_TIMES={limit} hops.")
