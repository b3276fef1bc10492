"""Cookies, a login and the proxy, set for each hop.

Cookies live as long as one link, so one stranger's link cannot colour another's, and memory stays flat.
"""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from imgspider.config import Config
from imgspider.net.errand import Errand
from imgspider.net.public_suffix import is_public_suffix
from imgspider.urls import hostname_of, origin_of

_MOST_COOKIES = 50


class Identity:
    def __init__(self, crawler: Crawler) -> None:
        self._proxy = Config.of(crawler).proxy
        self._keep_cookies = crawler.settings.getbool("COOKIES_ENABLED")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if self._proxy:
            request.meta["proxy"] = self._proxy
        errand: Errand | None = request.meta.get("errand")
        if errand and errand.login and origin_of(request.url) in _where_valid(errand.login.origin):
            request.headers["Authorization"] = errand.login.authorization
        if errand and errand.cookies:
            request.headers.pop("Cookie", None)
            errand.cookies.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        errand: Errand | None = request.meta.get("errand")
        if errand and self._keep_cookies and b"Set-Cookie" in response.headers:
            jar = errand.cookies = errand.cookies or CookieJar()
            for cookie in jar.make_cookies(response, request)[: max(0, _MOST_COOKIES - len(jar))]:
                domain = cookie.domain.removeprefix(".")
                if not cookie.domain_specified or domain == hostname_of(request.url) or not is_public_suffix(domain):
                    jar.set_cookie_if_ok(cookie, request)
        return response


def _where_valid(origin: str) -> tuple[str, str]:
    return origin, origin.replace("http://", "https://", 1)
