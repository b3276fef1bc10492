"""The links that a run was given, as page requests."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from imgspider.config.arguments import Arguments
from imgspider.downloader.link_context import Login
from imgspider.storage.page_request import SITEMAP, PageRequest
from imgspider.urls.parsing import InvalidUrlError, origin_of, parse_link


def seed(text: str, arguments: Arguments, columns: dict[str, Any] | None = None) -> tuple[PageRequest, Login | None]:
    """The login stays out of the request, because requests are stored."""
    try:
        link = parse_link(text)
    except InvalidUrlError as error:
        return PageRequest(error.shown or "(blank)", problem=str(error), input=columns), None
    page = PageRequest(link.url.partition("#")[0] if arguments.depth else link.url, shown=link.shown, input=columns)
    if arguments.depth:
        page = replace(page, site=page.key or 1)
    return page, Login(origin_of(link.url), link.authorization) if link.authorization else None


def sitemaps_of(page: PageRequest) -> Iterator[PageRequest]:
    for path in ("/robots.txt", "/sitemap.xml") if not page.problem else ():
        yield PageRequest(
            origin_of(page.url) + path, 0, page.site, page.host, SITEMAP, sitemap_level=1, input=page.input
        )
