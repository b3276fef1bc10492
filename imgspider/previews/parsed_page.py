"""All that is read from a page's HTML, as plain data. One function makes it, with no network and no Scrapy."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from imgspider.extract.fields.site import language_tag
from imgspider.extract.html.action_links import is_action_address, is_action_anchor
from imgspider.extract.html.document import Document
from imgspider.extract.html.exit_pages import exit_target
from imgspider.extract.html.frames import main_frame
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.links import Place, find_links, place_of
from imgspider.extract.html.notices import find_notice, is_empty_shell
from imgspider.extract.html.referrers import referrer_policy
from imgspider.extract.html.refresh import refresh_target
from imgspider.extract.html.script_navigation import Navigation, outcome_of
from imgspider.extract.html.site_wide import Claims
from imgspider.extract.html.walls import find_wall
from imgspider.extract.images.classic import classic_candidates
from imgspider.extract.images.fragments import image_fragments
from imgspider.extract.images.other_images import Drawn, OtherImages, find_other_images
from imgspider.extract.page import Page, read_page
from imgspider.extract.site_files import oembed
from imgspider.extract.site_rules.rule import SiteRule
from imgspider.imaging.candidates import Candidate
from imgspider.reasons import LinkError

_ERROR_PAGE_BYTES = 512 * 1024
_MOST_PLACES_KEPT = 50_000
# Only the first page to have a link decides its traits, and a site's menus are on every page.
_places: OrderedDict[int, Place] = OrderedDict()


# These have no slots: they go to another process and back, and a frozen class with slots is slow to pickle.
@dataclass(frozen=True)
class RawPage:
    url: str
    requested_url: str
    status: int
    headers: Mapping[str, list[str]]  # by lower-case name
    body: bytes | str
    drawn: Drawn = field(default_factory=Drawn)
    navigation: Navigation | None = None

    def header(self, name: str) -> str | None:
        return values[-1] if (values := self.headers.get(name)) else None


@dataclass(frozen=True)
class ParseOptions:
    robot_name: str
    all_images: bool = False
    fallbacks: bool = True
    harvests: bool = False
    document: bool = False
    image_fragments: bool = False
    classic_candidates: bool = False
    links: bool = False
    logged_in: bool = False
    link_places: bool = False
    # A refresh that comes sooner than this is followed.
    refresh_seconds: float = 0
    site_wide: frozenset[int] = frozenset()
    rule: SiteRule | None = None


@dataclass(frozen=True)
class ParsedPage:
    url: str
    page: Page = field(default_factory=Page)
    # Where either is set, nothing else was read.
    wall: LinkError | None = None
    refresh_url: str | None = None

    main_frame_url: str | None = None
    truncated: bool = False
    is_empty_shell: bool = False
    notice: LinkError | None = None  # all that the page says, unless its scripts or its provider have more
    robots_tags: tuple[str, ...] = ()
    tdm_reservation: str | None = None
    oembed_url: str | None = None
    referrer_policy: str | None = None
    claims: Claims = field(default_factory=Claims)
    classic_candidates: tuple[Candidate, ...] = ()
    links: Mapping[str, Place] = field(default_factory=dict)
    action_links: frozenset[str] = frozenset()  # told only to a crawl that is logged in
    linked_images: tuple[str, ...] = ()
    others: OtherImages = field(default_factory=OtherImages)
    image_fragments: tuple[str, ...] = ()


# Reads a page again, with its body's images.
Unread = Callable[[], Awaitable[ParsedPage]]


class Reading(NamedTuple):
    parsed: ParsedPage
    unread: Unread | None


def parse_page(raw: RawPage, options: ParseOptions) -> ParsedPage:
    is_error = not 200 <= raw.status < 300
    document = Document(
        raw.body[:_ERROR_PAGE_BYTES] if is_error else raw.body,
        raw.url,
        raw.header("content-type"),
        raw.requested_url.partition("#")[2],
    )
    layout = Layout(document, options.site_wide, options.rule)
    if (wall := find_wall(layout, raw.requested_url, raw.status)) or is_error:
        return ParsedPage(raw.url, wall=wall)
    target = refresh_target(document, raw.header("refresh"), options.refresh_seconds)
    if target := target or (exit_target(layout) if options.refresh_seconds else None):
        return ParsedPage(raw.url, refresh_url=target)
    if raw.navigation and is_empty_shell(layout) and (outcome := outcome_of(raw.navigation, document, raw.status)):
        return (
            ParsedPage(raw.url, refresh_url=outcome) if isinstance(outcome, str) else ParsedPage(raw.url, wall=outcome)
        )
    page = read_page(
        layout, options.all_images, options.harvests, fallbacks=options.fallbacks, document=options.document
    )
    if notice := find_notice(layout):
        page = page.of_its_site()
    page.offer("language", language_tag(raw.header("content-language") or ""), "Content-Language header")
    links, pictures, actions = _links(layout, options) if options.links else ({}, (), frozenset())
    return ParsedPage(
        raw.url,
        page,
        main_frame_url=main_frame(document),
        truncated=document.truncated,
        is_empty_shell=bool(notice and document.scripts) or is_empty_shell(layout),
        notice=notice,
        robots_tags=(*document.all_meta("robots"), *document.all_meta(options.robot_name)),
        tdm_reservation=document.meta("tdm-reservation"),
        oembed_url=oembed.discover(document, raw.headers.get("link", ())),
        referrer_policy=referrer_policy([*raw.headers.get("referrer-policy", ()), *document.all_meta("referrer")]),
        claims=layout.claims,
        classic_candidates=tuple(classic_candidates(document)) if options.classic_candidates else (),
        links=links,
        action_links=actions,
        linked_images=pictures,
        image_fragments=image_fragments(document) if options.image_fragments else (),
        others=find_other_images(layout, page.candidates, raw.drawn) if options.harvests else OtherImages(),
    )


def _links(layout: Layout, options: ParseOptions) -> tuple[dict[str, Place], tuple[str, ...], frozenset[str]]:
    found = find_links(layout)
    links = dict.fromkeys(found.pages, Place.CONTENT)
    for url, anchors in found.pages.items() if options.link_places else ():
        if (key := hash(url)) not in _places:
            _places[key] = place_of(layout, anchors)
            if len(_places) > _MOST_PLACES_KEPT:
                _places.popitem(last=False)
        links[url] = _places[key]
    pages = found.pages.items() if options.logged_in else ()
    actions = frozenset(
        url for url, anchors in pages if is_action_address(url) or any(map(is_action_anchor, anchors[:5]))
    )
    return links, tuple(dict.fromkeys(found.pictures)), actions
