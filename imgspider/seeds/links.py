"""The links that a run was given, as page requests."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from imgspider.config.arguments import Arguments, Expect
from imgspider.downloader.link_context import Login
from imgspider.extract.images.renditions import is_image_address
from imgspider.seeds.lists import Row
from imgspider.storage.page_request import SITEMAP, PageRequest
from imgspider.urls.parsing import InvalidUrlError, origin_of, parse_link

if TYPE_CHECKING:
    from imgspider.downloader.archives.index import ArchiveIndex

_FEWEST_ROWS, FIRST_ROWS = 5, 100
LISTS_IMAGES = "The list starts with pictures, so expect=images. If they are pages, give -a expect=pages."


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


def saved_pages(index: "ArchiveIndex", arguments: Arguments, on_error: Callable[[str], None]) -> Iterator[Row]:
    url = None
    for url in index.pages():
        if arguments.admits(url):
            yield Row(url)
    if not url:
        on_error(f"archive={arguments.archive} holds no web page. For other files in it, give url or urls_file.")


def sitemaps_of(page: PageRequest) -> Iterator[PageRequest]:
    for path in ("/robots.txt", "/sitemap.xml") if not page.problem else ():
        yield PageRequest(
            origin_of(page.url) + path, 0, page.site, page.host, SITEMAP, sitemap_level=1, input=page.input
        )


def lists_images(first: Sequence[str], arguments: Arguments) -> bool:
    """Whether a list that starts with these links is taken for one of images, though the arguments do not say."""
    is_open = (
        arguments.expect is Expect.AUTO
        and not (arguments.depth or arguments.takes_saved_pages)
        and len(first) >= _FEWEST_ROWS
    )
    return is_open and sum(is_image_address(link.partition("?")[0]) for link in first) >= 0.9 * len(first)
