"""Make a request outside the scheduler, and read the reply's headers."""

from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.http.request import NO_CALLBACK
from scrapy.spidermiddlewares.referer import RefererMiddleware

from imgspider.downloader.body_reader import CUT, BodyLimit
from imgspider.downloader.failures import as_link_error
from imgspider.downloader.link_context import LinkContext
from imgspider.urls import resolve

VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
UNCHANGED = "unchanged"  # a response flag: the server said 304, and this is the stored copy


async def fetch(
    crawler: Crawler,
    url: str,
    context: LinkContext,
    limit: BodyLimit,
    headers: dict[str, str] | None = None,
    **meta: Any,
) -> Response:
    """Passes every downloader middleware, so robots.txt, redirects and retries apply. Raises only LinkError."""
    try:
        meta = {**context.meta, "link_context": context, "body_limit": limit, "allow_offsite": True, **meta}
        return await crawler.engine.download_async(Request(url, NO_CALLBACK, headers=headers, meta=meta))
    except Exception as error:
        raise as_link_error(error) from None


def header(headers: Headers, name: str) -> str | None:
    value = headers.get(name)
    return value.decode("latin-1") if value else None


def all_headers(headers: Headers, name: str) -> list[str]:
    return [value.decode("latin-1") for value in headers.getlist(name)]


def body_length(response: Response) -> int | None:
    """The length of the whole body, though only its start may have been read."""
    if CUT not in response.flags:
        return len(response.body) or None
    stated = header(response.headers, "Content-Length") or ""
    return int(stated) if stated.isdecimal() and len(stated) < 19 else None


def final_url(response: Response) -> str:
    return resolve(response.url, response.url) or response.url


def referer(crawler: Crawler, page_url: str, target: str) -> dict[str, str]:
    """What REFERRER_POLICY allows. Hosts that guard against hot-linking want it."""
    middleware = crawler.get_spider_middleware(RefererMiddleware)
    value = middleware.default_policy().referrer(page_url, target) if middleware else None
    return {"Referer": value} if value else {}
