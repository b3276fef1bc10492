"""Make a request outside the scheduler, and read the reply's headers."""

from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.http.request import NO_CALLBACK

from imgspider.net.errand import Errand
from imgspider.net.failures import as_link_error
from imgspider.net.intake import CUT, Appetite
from imgspider.urls import origin_of, resolve


async def fetch(
    crawler: Crawler,
    url: str,
    errand: Errand,
    appetite: Appetite,
    headers: dict[str, str] | None = None,
    **meta: Any,
) -> Response:
    """Passes every downloader middleware, so robots.txt, redirects and retries apply. Raises only LinkError."""
    try:
        meta |= {"errand": errand, "appetite": appetite}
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


def referer(page_url: str, target: str) -> dict[str, str]:
    """What a browser sends by default: hosts that guard against hot-linking want it."""
    if page_url.startswith("https:") and target.startswith("http:"):
        return {}
    return {"Referer": page_url if origin_of(page_url) == origin_of(target) else origin_of(page_url) + "/"}
