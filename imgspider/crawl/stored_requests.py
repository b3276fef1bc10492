"""A Scrapy request as the queue stores it, and back."""

import base64
import pickle
import uuid
from dataclasses import replace
from typing import Any

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from imgspider.config.arguments import Arguments
from imgspider.crawl.link_requests import PageSpider, PlannedPage
from imgspider.downloader.fetch import as_written
from imgspider.request_meta import META_PREFIX
from imgspider.storage.page_request import PageRequest
from imgspider.urls.parsing import resolve


class UnstorableError(Exception):
    """The request has a callback that is no method of the spider, or meta that cannot be pickled."""


def is_for_preview(request: Request, spider: Spider) -> bool:
    return request.callback is None or request.callback == spider.parse


def page_for(request: Request, parent: PageRequest | None, spider: Spider, arguments: Arguments) -> PageRequest:
    """Where the request stands in the crawl."""
    planned = PlannedPage.carried_by(request)
    url = resolve(request.url, request.url) or request.url
    if planned:
        page = planned.page if planned.url == request.url else replace(planned.page, url=url, shown=None, problem=None)
    else:
        # `depth` limits the links that the spider follows, not the requests that a user makes.
        page = PageRequest(url, min(request.meta.get("depth", 0), arguments.depth))
        if arguments.depth and is_for_preview(request, spider):
            page = replace(page, site=parent.site if parent and parent.site else page.key or 1)
    changes: dict[str, Any] = {}
    if referer := request.headers.get("Referer"):
        changes["referer"] = referer.decode("latin-1")
    if request.priority and not page.sitemap_level:
        changes["traits"] = f"{page.traits} priority={request.priority}".strip()
    is_plain_page = page.sitemap_level or (is_for_preview(request, spider) and request.method == "GET")
    if request.dont_filter and not (is_plain_page and (parent is None or page.sitemap_level)):
        changes["variant"] = uuid.uuid4().hex  # but a seed is previewed once, however often the job is resumed
    elif not is_plain_page:
        changes["variant"] = spider.crawler.request_fingerprinter.fingerprint(request).hex()
    return replace(page, **changes) if changes else page


def with_extras(page: PageRequest, request: Request, spider: PageSpider) -> PageRequest:
    """Add whatever a user has put on the request. Raises UnstorableError."""
    meta = _users_meta(request)
    if not PlannedPage.carried_by(request):
        meta["depth"] = request.meta.get("depth", 0)
    elif not (
        meta.keys() - as_written(page.url).keys()
        or request.cookies
        or request.cb_kwargs
        or request.flags
        or page.variant
        or request.headers.keys() - {b"Referer"}
        or request.errback != spider.parse_failure
    ):
        return page
    try:
        described = request.replace(meta=meta).to_dict(spider=spider)
        return replace(page, pickled=base64.b64encode(pickle.dumps(described, protocol=4)).decode())
    except (ValueError, TypeError, AttributeError, pickle.PicklingError) as error:
        raise UnstorableError(str(error)) from None


def users_request(page: PageRequest, spider: Spider) -> Request | None:
    return request_from_dict(pickle.loads(base64.b64decode(page.pickled)), spider=spider) if page.pickled else None


def without_transient_meta(request: Request) -> Request:
    return request.replace(meta=_users_meta(request) | {"depth": request.meta.get("depth", 0)})


def _users_meta(request: Request) -> dict[str, Any]:
    """Ours is set anew when a request is handed out. Users copy it from a response's meta along with theirs."""
    return {
        key: value
        for key, value in request.meta.items()
        if not str(key).startswith(META_PREFIX) and key not in ("depth", "is_start_request")
    }
