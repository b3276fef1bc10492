"""Which of a page's links, and a sitemap's entries, the crawl goes on to."""

from collections.abc import Callable, Collection

from scrapy.crawler import Crawler

from imgspider.arguments import Arguments, Order, Scope
from imgspider.extract.layout import Layout
from imgspider.extract.links import Place, find_links, place_of
from imgspider.extract.sitemaps import parse_sitemap
from imgspider.frontier.job import Job
from imgspider.frontier.task import SITEMAP, Task, page_key
from imgspider.frontier.traits import LinkDescriber
from imgspider.frontier.visit import Visit
from imgspider.imaging.candidates import Candidate, Source
from imgspider.net.public_suffix import registered_domain
from imgspider.urls import host_of, hostname_of, without_noise

_SITEMAP_LEVELS = 4  # robots.txt, an index, an index within it, a list of pages
MOST_SITEMAPS_IN_AN_INDEX = 1000


def is_in_scope(url: str, home: str, scope: Scope) -> bool:
    if scope is Scope.HOST:
        return host_of(url).removeprefix("www.") == home.removeprefix("www.")
    return scope is Scope.ANY or registered_domain(hostname_of(url)) == registered_domain(
        hostname_of(f"http://{home}/")
    )


def is_followed(url: str, home: str, arguments: Arguments) -> bool:
    if (arguments.allow and not arguments.allow.search(url)) or (arguments.deny and arguments.deny.search(url)):
        return False
    return is_in_scope(url, home, arguments.scope)


def follow_links(crawler: Crawler, visit: Visit, layout: Layout) -> None:
    task, arguments, here = visit.task, visit.arguments, layout.document.url
    # A seed's site is wherever the seed redirects to.
    home = task.home or host_of(here)
    if not is_in_scope(here, home, arguments.scope):
        visit.page.candidates = [each for each in visit.page.candidates if each.declared]
        return
    links = find_links(layout)
    shown = {each.url for each in visit.page.candidates}
    visit.linked_pictures = [
        Candidate(url, Source.ORIGINAL) for url in dict.fromkeys(links.pictures) if url not in shown
    ]
    followed = {page_key(url): url for url in links.pages if url != here and is_followed(url, home, arguments)}
    visit.links = list(followed)
    unseen = Job.of(crawler).backlog.unseen(visit.links)
    new = [url for key, url in followed.items() if key in unseen]
    visit.found = _tasks(visit, here, home, new, lambda url: place_of(layout, links.pages[url]))


def _tasks(visit: Visit, here: str, home: str, urls: Collection[str], place: Callable[[str], Place]) -> list[Task]:
    describer = LinkDescriber(here, urls) if visit.arguments.order is Order.YIELD else None
    depth, site = visit.task.depth + 1, visit.task.site
    return [Task(url, depth, site, home, describer.traits(url, place(url)) if describer else "") for url in urls]


def follow_sitemap(visit: Visit, body: bytes, url: str) -> None:
    task, arguments = visit.task, visit.arguments
    assert task.home
    sitemap = parse_sitemap(body, url)
    # A site that has moved redirects these files too; but a sitemap alone may be served from a CDN.
    elsewhere = sitemap.pages and not any(is_in_scope(page, task.home, arguments.scope) for page in sitemap.pages)
    moved = task.sitemap_level == 1 and (task.url.endswith("/robots.txt") or elsewhere)
    home = host_of(url) if moved else task.home
    for child in sitemap.sitemaps[:MOST_SITEMAPS_IN_AN_INDEX] if task.sitemap_level < _SITEMAP_LEVELS else ():
        visit.found.append(Task(child, 0, task.site, home, SITEMAP, sitemap_level=task.sitemap_level + 1))
    pages = {
        without_noise(page): images for page, images in sitemap.pages.items() if is_followed(page, home, arguments)
    }
    for listed in _tasks(visit, url, home, pages, lambda page: Place.THUMBNAIL if pages[page] else Place.CONTENT):
        listed.images = pages[listed.url]
        visit.found.append(listed)
