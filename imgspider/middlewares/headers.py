"""The headers that depend on a request's address. They are set for each hop, so none follows a redirect."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from imgspider.context import CrawlerContext
from imgspider.downloader.fetch import ACCEPT_IMAGES, Fetch
from imgspider.extract.images.renditions import is_image_address
from imgspider.request_meta import META_PREFIX
from imgspider.urls.parsing import is_within_domains

_REPLACED = META_PREFIX + "replaced_headers"


class HeadersMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._by_site = sorted(CrawlerContext.of(crawler).config.site_headers.items(), key=lambda site: len(site[0]))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        for name, usual in request.meta.pop(_REPLACED, {}).items():
            request.headers.setlist(name, usual) if usual else request.headers.pop(name, None)
        if (fetch := Fetch.carried_by(request)) and (language := fetch.context.language):
            base = language.partition("-")[0]
            fallback = f",{base};q=0.9" * (base != language)
            request.headers["Accept-Language"] = f"{language}{fallback},*;q=0.5"
        # Picture hosts show a page around the picture to whoever asks for HTML.
        if fetch and fetch.is_page and is_image_address(request.url):
            _replace(request, "Accept", ACCEPT_IMAGES)
        for site, headers in self._by_site:
            for name, value in headers.items() if is_within_domains(request.url, [site]) else ():
                _replace(request, name, value)


def _replace(request: Request, name: str, value: str) -> None:
    usual = [] if name.lower() in ("cookie", "authorization") else request.headers.getlist(name)
    request.meta.setdefault(_REPLACED, {}).setdefault(name, usual)
    request.headers[name] = value
