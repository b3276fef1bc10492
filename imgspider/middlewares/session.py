"""Cookies and a link's login, set for each hop.

What a site sets while a link is previewed lives as long as that link, so one stranger's link cannot colour
another's, and memory stays flat. Everything else goes to Scrapy's usual jars, which links read too: a request's own
`cookies`, a request with a `cookiejar`, and requests that are no preview, such as a login form's.

The stock middleware is not subclassed because it lets tldextract download its list, past the guard.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.python import to_unicode

from imgspider.context import CrawlerContext
from imgspider.downloader.fetch import Fetch
from imgspider.urls.parsing import hostname_of, origin_of
from imgspider.urls.public_suffix import is_public_suffix

logger = logging.getLogger(__name__)

_MOST_LINK_COOKIES = 50


class SessionMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self.jars: defaultdict[object, CookieJar] = defaultdict(CookieJar)
        self._enabled = crawler.settings.getbool("COOKIES_ENABLED")
        self._file = CrawlerContext.of(crawler).network.cookies
        self._debug = crawler.settings.getbool("COOKIES_DEBUG") and not self._file.is_given

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        context = fetch.context if (fetch := Fetch.carried_by(request)) else None
        if context and context.login and origin_of(request.url) in _where_valid(context.login.origin):
            request.headers["Authorization"] = context.login.authorization
        if not self._handles(request):
            return
        if request.cookies:
            given = Response(request.url, headers={"Set-Cookie": list(_set_cookie_lines(request))})
            _keep(self.jars[request.meta.get("cookiejar")], given, request)
        jars = [jar for jar in (self.jars.get(request.meta.get("cookiejar")), context and context.cookies) if jar]
        if jars or self._file.is_given:
            pairs = {pair.partition(b"=")[0]: pair for jar in jars for pair in _pairs(jar, request)}
            from_file = self._file.pairs_for(request.url)
            own = [pair for pair in from_file if pair.partition(b"=")[0] not in pairs]
            request.headers["Cookie"] = b"; ".join([*own, *pairs.values()]) or None
            if from_file:
                request.meta["dont_cache"] = True
            if from_file and fetch:
                fetch.is_private = True
            if self._debug and pairs:
                logger.debug(
                    "Sending cookies to: %s\nCookie: %s",
                    request,
                    to_unicode(b"; ".join(pairs.values()), errors="replace"),
                )

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" not in response.headers or not self._handles(request):
            return response
        if self._debug:
            lines = (
                f"Set-Cookie: {to_unicode(line, errors='replace')}" for line in response.headers.getlist("Set-Cookie")
            )
            logger.debug("Received cookies from: %s\n%s", response, "\n".join(lines))
        if (fetch := Fetch.carried_by(request)) and "cookiejar" not in request.meta:
            fetch.context.cookies = jar = fetch.context.cookies or CookieJar()
            _keep(jar, response, request, max(0, _MOST_LINK_COOKIES - len(jar)))
        else:
            _keep(self.jars[request.meta.get("cookiejar")], response, request)
        return response

    def _handles(self, request: Request) -> bool:
        return self._enabled and not request.meta.get("dont_merge_cookies") and request.url.startswith("http")


def _where_valid(origin: str) -> tuple[str, str]:
    return origin, origin.replace("http://", "https://", 1)


def _keep(jar: CookieJar, response: Response, request: Request, most: int | None = None) -> None:
    for cookie in jar.make_cookies(response, request)[:most]:
        domain = cookie.domain.removeprefix(".")
        if not cookie.domain_specified or domain == hostname_of(request.url) or not is_public_suffix(domain):
            jar.set_cookie_if_ok(cookie, request)


def _pairs(jar: CookieJar, request: Request) -> list[bytes]:
    request.headers.pop("Cookie", None)
    jar.add_cookie_header(request)
    return [pair for line in request.headers.getlist("Cookie") for pair in line.split(b"; ")]


def _set_cookie_lines(request: Request) -> Iterator[str]:
    """`Request.cookies` is a dict of names and values, or a list of dicts with a cookie's attributes."""
    given: Any = request.cookies
    for cookie in (
        ({"name": name, "value": value} for name, value in given.items()) if isinstance(given, dict) else given
    ):
        text = {key: value.decode("latin-1") if isinstance(value, bytes) else value for key, value in cookie.items()}
        attributes = [f"{key}={text[key]}" for key in ("domain", "path") if text.get(key)]
        secure = ["Secure"] * bool(text.get("secure", request.url.startswith("https:")))
        yield "; ".join([f"{text['name']}={text['value']}", *attributes, *secure])
