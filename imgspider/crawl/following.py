"""Which of a page's links, and a sitemap's entries, the crawl goes on to."""

from collections.abc import Mapping
from dataclasses import replace

from imgspider.config.arguments import Arguments, Order, Scope
from imgspider.extract.html.action_links import action_in
from imgspider.extract.html.links import Place
from imgspider.extract.site_files.sitemaps import parse_sitemap
from imgspider.previews.parsed_page import ParsedPage
from imgspider.scheduling.traits import LinkDescriber
from imgspider.storage.page_request import SITEMAP, PageRequest
from imgspider.urls.parsing import host_of, hostname_of, without_noise
from imgspider.urls.public_suffix import registered_domain

_SITEMAP_LEVELS = 4  # robots.txt, an index, an index within it, a list of pages
MOST_SITEMAPS_IN_AN_INDEX = 1000


def is_in_scope(url: str, home: str, scope: Scope) -> bool:
    if scope is Scope.HOST:
        return host_of(url).removeprefix("www.") == home.removeprefix("www.")
    return scope is Scope.ANY or registered_domain(hostname_of(url)) == registered_domain(
        hostname_of(f"http://{home}/")
    )


def is_followed(url: str, home: str, arguments: Arguments) -> bool:
    return arguments.admits(url) and is_in_scope(url, home, arguments.scope)


def is_skipped_action(url: str, page: ParsedPage, arguments: Arguments) -> bool:
    """`allow=/photos/` is about where to go. Only a pattern that matches the action itself asks for it."""
    if url not in page.action_links:
        return False
    return not (arguments.allow and (verb := action_in(url)) and verb in arguments.allow.pattern.lower())


def linked_pages(
    parent: PageRequest, here: str, home: str, links: Mapping[str, Place], arguments: Arguments
) -> list[PageRequest]:
    describer = LinkDescriber(here, links) if arguments.order is Order.YIELD else None
    return [
        PageRequest(
            url,
            parent.depth + 1,
            parent.site,
            home,
            describer.traits(url, place) if describer else "",
            input=parent.input,
            found_on=here,
        )
        for url, place in links.items()
    ]


def sitemap_entries(parent: PageRequest, body: bytes, url: str, arguments: Arguments) -> list[PageRequest]:
    assert parent.home
    sitemap = parse_sitemap(body, url)
    # A site that has moved redirects these files too; but a sitemap alone may be served from a CDN.
    elsewhere = sitemap.pages and not any(is_in_scope(page, parent.home, arguments.scope) for page in sitemap.pages)
    moved = parent.sitemap_level == 1 and (parent.url.endswith("/robots.txt") or elsewhere)
    home = host_of(url) if moved else parent.home
    children = sitemap.sitemaps[:MOST_SITEMAPS_IN_AN_INDEX] if parent.sitemap_level < _SITEMAP_LEVELS else []
    images = {without_noise(page): each for page, each in sitemap.pages.items() if is_followed(page, home, arguments)}
    places = {page: Place.THUMBNAIL if images[page] else Place.CONTENT for page in images}
    return [
        *(
            PageRequest(
                child, 0, parent.site, home, SITEMAP, sitemap_level=parent.sitemap_level + 1, input=parent.input
            )
            for child in children
        ),
        *(replace(page, images=images[page.url]) for page in linked_pages(parent, url, home, places, arguments)),
    ]
