"""Make a request outside the scheduler, and read the reply's headers."""

import re
from collections.abc import Mapping
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.http.request import NO_CALLBACK
from scrapy.spidermiddlewares.referer import RefererMiddleware

from imgspider.downloader.body_reader import CUT, BodyLimit
from imgspider.downloader.failures import as_link_error
from imgspider.downloader.link_context import LinkContext
from imgspider.urls.parsing import resolve

VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
ACCEPT_PICTURES = "image/*,*/*;q=0.8"
_LEFT_ALONE = re.compile(r"\?.*[|^`{}\[\]\\]")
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
        return await crawler.engine.download_async(
            Request(url, NO_CALLBACK, headers=headers, meta=as_written(url) | meta)
        )
    except Exception as error:
        raise as_link_error(error) from None


def as_written(url: str) -> dict[str, bool]:
    """The meta that keeps Scrapy from escaping what a browser leaves alone, and so from breaking a signed address."""
    return {"verbatim_url": True} if _LEFT_ALONE.search(url) else {}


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


def referer(crawler: Crawler, page_url: str, target: str, meta: Mapping[str, Any]) -> dict[str, str]:
    """Hosts that guard against hot-linking want one, or none. The page knows which, unless REFERRER_POLICY is none."""
    if not (middleware := crawler.get_spider_middleware(RefererMiddleware)):
        return {}
    usual = middleware.default_policy
    policy = (
        usual if usual.name == "no-referrer" else middleware.policies.get(meta.get("referrer_policy") or "-", usual)
    )
    return {"Referer": value} if (value := policy().referrer(page_url, target)) else {}
